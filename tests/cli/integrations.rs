//! The files that put rollcast into other tools, run as far as they can be without those tools.

use serde_json::Value;

use crate::support::*;

fn shipped(path: &str) -> Value {
    documents(&read(path)).remove(0)
}

/// A Git repository with a fresh tree in its one commit, and an edit that was not rendered.
fn pull_request() -> Sandbox {
    let sandbox = Sandbox::with_app(&example("nginx"));
    sandbox.write(
        "rollcast.yaml",
        "out: rendered\napps: [{name: shop, path: app.yaml}]\n",
    );
    let git = "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false";
    sandbox
        .shell(&format!(
            "rollcast render && git init -q && git add . && {git} commit -qm base"
        ))
        .output();
    sandbox.write(
        "app.yaml",
        example("nginx").edit("setWeight: 30", "setWeight: 35"),
    );
    sandbox
}

#[test]
#[ignore = "needs git"]
fn each_ci_job_publishes_the_plan_and_fails_until_the_tree_is_fresh() {
    let (github, gitlab) = (
        shipped("deploy/ci/github.yaml"),
        shipped("deploy/ci/gitlab.yaml"),
    );
    let steps = items(&github["jobs"]["rollcast"]["steps"]).iter();
    let github = steps
        .filter(|step| step["name"] == "Describe" || step["name"] == "Check")
        .map(|step| &step["run"]);
    for script in [
        Vec::from_iter(github),
        Vec::from_iter(items(&gitlab["rollcast"]["script"])),
    ] {
        let (sandbox, script) = (
            pull_request(),
            Vec::from_iter(script.into_iter().map(text)).join("\n"),
        );
        for code in [1, 0] {
            let temporary = Sandbox::new();
            let job = sandbox
                .shell(&format!("set -e\n{script}"))
                .env("GITHUB_STEP_SUMMARY", "rollcast.md");
            let job = job
                .env("RUNNER_TEMP", temporary.path("."))
                .env("TMPDIR", temporary.path("."));
            job.env("BASE", "HEAD")
                .env("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD")
                .exits(code);
            sandbox.read("rollcast.md").has("weight 30 → weight 35");
            sandbox.shell("rm rollcast.md && rollcast render").output();
        }
    }
}

#[test]
#[ignore = "needs curl"]
fn each_ci_job_installs_a_release_with_no_variables_and_checks_it() {
    read("deploy/ci/github.yaml")
        .lacks("vars.")
        .lacks("secrets.");
    let github = shipped("deploy/ci/github.yaml");
    let mut steps = items(&github["jobs"]["rollcast"]["steps"]).iter();
    let install = steps.find(|step| step["name"] == "Install").unwrap();
    let github = format!(
        "{}PATH=$(cat \"$GITHUB_PATH\"):$PATH",
        text(&install["run"])
    );
    let gitlab = shipped("deploy/ci/gitlab.yaml");
    let gitlab = items(&gitlab["rollcast"]["before_script"]).iter();
    let gitlab = Vec::from_iter(gitlab.map(text)).join("\n");

    let sandbox = Sandbox::new();
    sandbox.write_script("rollcast", "echo from the archive");
    let pack = "tar -czf release.tar.gz rollcast && sha256sum release.tar.gz";
    let checksum = sandbox.shell(pack).output();
    let url = format!("file://{}", sandbox.path("release.tar.gz").display());
    for script in [github, gitlab] {
        let job = |checksum: &str| {
            sandbox
                .shell(&format!("set -e\n{script}\nrollcast"))
                .env("ROLLCAST_URL", &url)
                .env("ROLLCAST_SHA256", checksum)
                .env("GITHUB_PATH", sandbox.path("path"))
                .env("TMPDIR", sandbox.path("."))
        };
        job(&checksum[..64]).output().has("from the archive");
        job(&"0".repeat(64)).exits(1).stdout.has("FAILED");
    }
}

#[test]
fn the_pre_commit_hooks_render_and_check() {
    let sandbox = Sandbox::with_app(&read("fixtures/mistakes/alb-action-ignored/bad.yaml"));
    sandbox.write(
        "rollcast.yaml",
        "out: rendered\napps: [{name: shop, path: app.yaml}]\n",
    );
    let hooks = shipped(".pre-commit-hooks.yaml");
    sandbox.shell(text(&hooks[0]["entry"])).exits(1);
    sandbox.rollcast("diff").exits(0);
    sandbox.shell(text(&hooks[1]["entry"])).exits(1);
}

#[test]
#[ignore = "needs git"]
fn the_render_hook_fails_until_git_tracks_the_tree() {
    let sandbox = Sandbox::with_app(&example("nginx"));
    let config = "out: rendered\napps: [{name: shop, path: app.yaml}]\n";
    sandbox.write("rollcast.yaml", config);
    sandbox.shell("git init -q && git add .").output();
    let hooks = shipped(".pre-commit-hooks.yaml");
    let hook = || sandbox.shell(text(&hooks[0]["entry"]));
    hook().exits(1).stderr.has("git add rendered");
    hook().exits(1).stderr.has("git add rendered");
    sandbox.shell("git add rendered").output();
    sandbox.write("rendered/notes.md", "not generated");
    hook().exits(0);
}

#[test]
fn the_example_application_holds_its_app() {
    let source = shipped("deploy/argocd/application.yaml")["spec"]["source"].take();
    let generate = rollcast("argocd generate").dir(text(&source["path"]));
    let built = generate
        .env(
            "ARGOCD_APP_PARAMETERS",
            source["plugin"]["parameters"].to_string(),
        )
        .output();
    built.has("rollcast/held: step-2").lacks("stale-hold");
}

#[test]
fn weights_in_a_list_are_protected_by_the_option_that_lets_edits_land() {
    for app in ["gateway", "istio"] {
        let check = rollcast(&format!("check examples/{app} --format json")).json();
        text(&check["findings"][0]["remedy"]).has("with `ApplyOutOfSyncOnly=true` and not");
    }
}
