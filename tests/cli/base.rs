//! `--base REF`: the base comes from Git, and only the apps whose inputs differ are built.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const GIT: &str = "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false";

impl Sandbox {
    /// Commits every file, to `main` if there is no repository yet.
    pub fn commit(&self) {
        let start = "test -d .git || git init -q -b main";
        self.shell(&format!("{start} && git add -A && {GIT} commit -qm edit"))
            .output();
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        self.write(path, self.read(path).edit(from, to));
    }
}

/// The plain apps `a`, `b` and `c`, committed.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("rollcast.yaml", "apps: [{glob: apps/*}]\n");
    for name in ["a", "b", "c"] {
        sandbox.write(&format!("apps/{name}/app.yaml"), example("nginx"));
    }
    sandbox.commit();
    sandbox
}

/// Each listed Rollout as `APP UPDATE`.
fn updates(plan: &Value) -> BTreeSet<String> {
    let update = |entry: &Value| {
        let app = text(&entry["app"]).rsplit('/').next().unwrap_or_default();
        format!("{app} {}", text(&entry["change"]["update"]))
    };
    items(&plan["rollouts"]).iter().map(update).collect()
}

fn set<const N: usize>(updates: [&str; N]) -> BTreeSet<String> {
    updates.map(String::from).into()
}

#[test]
#[ignore = "needs git and helm"]
fn the_comment_tells_which_rollouts_a_shared_values_file_starts() {
    let sandbox = Sandbox::copy_of("examples/repository");
    let app = |name: &str, values: &str| {
        format!(
            "  - {{name: {name}, path: charts/billing, namespace: {name}, values: [{values}]}}\n"
        )
    };
    let apps = [
        app("eu", "shared.yaml"),
        app("us", "shared.yaml"),
        app("pinned", "shared.yaml, pinned.yaml"),
        app("dev", ""),
    ];
    sandbox.write("rollcast.yaml", format!("apps:\n{}", apps.concat()));
    sandbox.write("shared.yaml", "tag: 1.4.0\n");
    sandbox.write("pinned.yaml", "tag: 1.0.0\n");
    sandbox.commit();
    sandbox.edit("shared.yaml", "1.4.0", "1.5.0");
    let comment = sandbox
        .rollcast("plan --base main --format markdown")
        .output();
    assert_eq!(
        comment.lines().next(),
        Some("Starts 2 rollouts; 2 unchanged apps")
    );
    comment
        .has("| eu: eu/billing | starts a rollout | image app: 1.4.0 → 1.5.0 |")
        .has("| us: us/billing | starts a rollout | image app: 1.4.0 → 1.5.0 |")
        .lacks("pinned");
}

#[test]
#[ignore = "needs git"]
fn the_base_is_the_merge_base_and_the_checkout_is_left_as_it_was() {
    let sandbox = repository();
    sandbox.shell("git branch topic").output();
    sandbox.edit("apps/a/app.yaml", "2.4.0", "9.0.0");
    sandbox.commit();
    sandbox
        .shell("git switch -q topic && git rm -qr apps/c")
        .output();
    sandbox.edit("apps/b/app.yaml", "2.4.0", "2.5.0");
    sandbox.write("apps/untracked/app.yaml", example("nginx"));
    let state = || {
        sandbox
            .shell("find . -type f | sort | xargs cksum")
            .output()
    };
    let before = state();
    let plan = sandbox.rollcast("plan --base main --format json").json();
    assert_eq!(
        updates(&plan),
        set(["b starts", "c deletes", "untracked creates"])
    );
    assert_eq!(plan["comparison"]["unchangedApps"], 1);
    assert_eq!(state(), before);
}

#[test]
#[ignore = "needs git"]
fn no_difference_is_an_empty_plan() {
    let sandbox = repository();
    let plan = sandbox.rollcast("plan --base main --format json").json();
    assert_eq!(updates(&plan), set([]));
    let table = sandbox
        .rollcast("plan --base main --rollout storefront")
        .output();
    table.has("Changes no Rollout; 3 unchanged apps");
    sandbox.rollcast("check --strict --base main").exits(0);
}

#[test]
#[ignore = "needs git"]
fn a_path_is_found_in_the_base_from_wherever_it_is_named() {
    let sandbox = repository();
    sandbox.edit("apps/a/app.yaml", "2.4.0", "2.5.0");
    sandbox.write("apps/new/app.yaml", example("nginx"));
    let plan = |path: &str| sandbox.rollcast("plan --base main --format json").arg(path);
    let absolute = sandbox.path("apps/a").display().to_string();
    for run in [
        plan("apps/a"),
        plan("../a/app.yaml").dir(sandbox.path("apps/b")),
        plan(&absolute),
        plan(&absolute).dir("/"),
        plan(&absolute[1..]).dir("/"),
    ] {
        assert_eq!(updates(&run.json()), set([". starts"]));
    }
    assert_eq!(
        updates(&plan(".").dir(sandbox.path("apps/new")).json()),
        set([". creates"])
    );
}

#[test]
#[ignore = "needs git"]
fn a_repository_that_is_named_by_its_absolute_path_has_unchanged_apps_too() {
    let sandbox = deployed("kind: [broken", "");
    for folder in ["", "shop", "/"] {
        let check = sandbox.rollcast("check --base main").arg(sandbox.path(""));
        check
            .dir(sandbox.path(folder))
            .output()
            .has("1 unchanged app");
    }
}

#[test]
#[ignore = "needs git"]
fn a_run_in_a_subfolder_points_to_the_top() {
    let sandbox = deployed(&example("nginx"), "");
    let plan = || sandbox.rollcast("plan --base main");
    let inside = plan().dir(sandbox.path("shop")).exits(0);
    inside.stderr.has("only this folder is compared");
    plan().exits(0).stderr.lacks("only this folder");
}

#[test]
#[ignore = "needs git"]
fn route_follows_a_request_from_the_base() {
    let sandbox = repository();
    sandbox.edit("apps/a/app.yaml", "2.4.0", "2.5.0");
    let route = sandbox.rollcast("route https://shop.example.com/ --base main --app *a");
    route.output().has("now").has("sync-0").has("promoted");
}

#[test]
#[ignore = "needs git"]
fn a_base_that_cannot_be_found_says_how_to_get_it() {
    let sandbox = repository();
    sandbox
        .rollcast("plan --base nope")
        .refusal()
        .has("no path and no Git ref");
    sandbox
        .rollcast("plan --base=--output=written")
        .refusal()
        .has("no path and no Git ref");
    sandbox
        .rollcast("plan - --base main")
        .refusal()
        .has("stdin");
    Sandbox::with_app(&example("nginx"))
        .rollcast("plan app.yaml --base main")
        .refusal()
        .has("git finds no repository");

    sandbox.shell("git switch -qc topic").output();
    sandbox.edit("apps/a/app.yaml", "2.4.0", "2.5.0");
    sandbox.commit();
    let clone = Sandbox::new();
    let script = "git clone -q --depth 1 --no-single-branch \"file://$0\" .";
    clone.shell(script).arg(sandbox.path("")).output();
    clone
        .rollcast("plan --base main")
        .refusal()
        .has("name `origin/main`");
    clone
        .rollcast("plan --base origin/main")
        .refusal()
        .has("shallow")
        .has("git fetch --unshallow");
    clone.shell("git fetch -q --unshallow").output();
    clone
        .rollcast("plan --base origin/main")
        .output()
        .has("Starts 1 rollout");
}

#[test]
#[ignore = "needs git"]
fn nothing_that_the_repository_configures_is_run() {
    let sandbox = repository();
    sandbox.write(".gitattributes", "* filter=mark diff=mark\n");
    sandbox.commit();
    sandbox.edit("apps/a/app.yaml", "2.4.0", "2.5.0");
    for key in [
        "filter.mark.clean",
        "filter.mark.smudge",
        "diff.mark.textconv",
        "core.fsmonitor",
    ] {
        sandbox
            .shell(&format!("git config {key} 'touch ran; cat'"))
            .output();
    }
    sandbox
        .rollcast("plan --base main")
        .output()
        .has("Starts 1 rollout");
    assert!(!sandbox.path("ran").exists());
}

#[test]
#[ignore = "needs git"]
fn a_base_whose_list_of_apps_is_broken_blocks_nothing() {
    let sandbox = repository();
    sandbox.edit("rollcast.yaml", "apps:", "aps:");
    sandbox.commit();
    sandbox.edit("rollcast.yaml", "aps:", "apps:");
    sandbox
        .rollcast("check --base main")
        .exits(0)
        .stderr
        .has("cannot be listed");
    sandbox.edit("apps/a/app.yaml", "2.4.0", "2.5.0");
    sandbox
        .rollcast("plan --base main")
        .output()
        .has("Starts 1 rollout; 2 unchanged apps");
}

#[test]
#[ignore = "needs git"]
fn a_rule_that_the_change_stops_ignoring_brings_its_findings() {
    let sandbox = repository();
    let ignore = ", ignore: [analysis-cannot-fail]";
    sandbox.edit("rollcast.yaml", "apps/*", &format!("apps/*{ignore}"));
    sandbox.edit("apps/a/app.yaml", "successCondition: result[0] < 0.01", "");
    sandbox.commit();
    sandbox.edit("rollcast.yaml", ignore, "");
    let alone = sandbox.rollcast("plan --base main").output();
    alone.has("analysis-cannot-fail");
    sandbox.edit("apps/a/app.yaml", "2.4.0", "2.5.0");

    let check = sandbox.rollcast("check --base main --format json").json();
    let findings = items(&check["findings"]);
    let brought = findings
        .iter()
        .find(|finding| finding["rule"] == "analysis-cannot-fail")
        .expect("the finding is new");
    let plan = sandbox.rollcast("plan --base main --format json").json();
    let summary = items(&plan["rollouts"][0]["change"]["summary"]);
    let sentences: Vec<_> = summary.iter().map(text).collect();
    sentences.join("\n").has(text(&brought["message"]));
}

const APPLICATION: &str = "
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {namespace: shop, name: west}
  source:
    repoURL: https://git.example.com/acme/gitops.git
    path: shop
";

/// The app `shop`, committed with an Application whose source has one more line.
pub fn deployed(manifests: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop/app.yaml", manifests);
    sandbox.write("argocd/shop.yaml", format!("{APPLICATION}    {source}\n"));
    sandbox.commit();
    sandbox
}

#[test]
#[ignore = "needs git"]
fn an_application_that_moves_to_another_revision_or_cluster_is_not_called_unchanged() {
    for (from, to, why) in [
        ("1.0", "1.1", "targetRevision changes from v1.0 to v1.1"),
        (
            "v1.0",
            "HEAD",
            "targetRevision changes from v1.0 to the trunk",
        ),
        ("west", "east", "the destination changes from west to east"),
    ] {
        let sandbox = deployed(&example("nginx"), "targetRevision: v1.0");
        sandbox.edit("argocd/shop.yaml", from, to);
        let comment = sandbox.rollcast("plan --base main --format markdown");
        comment.output().has("Cannot compare 1 app").has(why);
    }
}

#[test]
#[ignore = "needs git"]
fn the_comment_says_that_a_pinned_application_does_not_follow_the_merge() {
    for (revision, is_pinned) in [("v1", true), ("main", false), ("HEAD", false)] {
        let sandbox = deployed(&example("nginx"), &format!("targetRevision: {revision}"));
        sandbox.shell("git switch -qc topic").output();
        sandbox.edit("shop/app.yaml", "2.4.0", "2.5.0");
        let comment = sandbox.rollcast("plan --base main --format markdown");
        let comment = comment.output();
        comment.has("Starts 1 rollout");
        assert_eq!(comment.contains("targetRevision"), is_pinned, "{comment}");
    }
}

#[test]
#[ignore = "needs git"]
fn parameters_that_fail_every_sync_fail_the_check() {
    let one = example("nginx");
    let two = format!("{one}\n---\n{}\n", one.replace("storefront", "cart"));
    let bogus = one.annotate("Rollout", "rollcast/step", "soon");
    for (app, parameter, words) in [
        (&one, "traffic, string: git", "set the parameter `step`"),
        (&one, "rollout, string: cart", "there is no Rollout `cart`"),
        (
            &bogus,
            "step, string: step-0@5b091d91",
            "`soon` is not a hold",
        ),
        (&one, "traffic, string: me", "`controller` or by `git`"),
        (
            &two,
            "step, string: step-0@5b091d91",
            "set the parameter `rollout`",
        ),
    ] {
        let plugin = format!("plugin: {{name: rollcast, parameters: [{{name: {parameter}}}]}}");
        let sandbox = deployed(app, &plugin);
        let checked = sandbox.rollcast("check").exits(1);
        let file = match *app == bogus {
            true => "shop/app.yaml",
            false => "argocd/shop.yaml",
        };
        checked.stdout.has("broken-app").has(file).has(words);
        checked.stderr.lacks("there is no Rollout in the input");
    }
}

#[test]
#[ignore = "needs git"]
fn a_hold_that_moves_in_an_applications_parameter_is_told() {
    let plugin = "plugin: {name: rollcast, parameters: [{name: step, string: step-0@5b091d91}]}";
    let sandbox = deployed(&example("nginx"), plugin);
    sandbox.edit("argocd/shop.yaml", "step-0", "promoted");
    let comment = sandbox
        .rollcast("plan --base main --format markdown")
        .output();
    comment
        .has("the hold moves: step-0 → promoted")
        .has("skips the analysis error-rate");
}

#[test]
#[ignore = "needs git and helm"]
fn a_folder_that_an_application_set_generates_from_creates_and_deletes() {
    let sandbox = Sandbox::new();
    for (path, text) in Sandbox::copy_of("examples/gitops").files("") {
        sandbox.write(&format!("now/{path}"), &text);
        sandbox.write(&format!("then/{path}"), &text);
    }
    let start = format!("git init -qb main && git add . && {GIT} commit -qm base");
    sandbox
        .shell(&format!("cd now && {start} && mv envs/staging envs/test"))
        .output();
    let inside = |words| sandbox.rollcast(words).dir(sandbox.path("now"));
    for run in [
        inside("plan --base main"),
        inside("plan . --base ../then"),
        sandbox.rollcast("plan now --base main"),
        sandbox.rollcast("plan now --base then"),
    ] {
        let plan = run.arg("--format=json").json();
        assert_eq!(
            updates(&plan),
            set(["billing-staging deletes", "billing-test creates"])
        );
    }
}

#[test]
#[ignore = "needs git"]
fn a_change_to_an_app_that_is_skipped_is_not_called_harmless() {
    let sandbox = Sandbox::copy_of("examples/gitops");
    sandbox.commit();
    sandbox.edit("argocd/ingress-nginx.yaml", "4.12.1", "4.13.0");
    let comment = sandbox
        .rollcast("plan --base main --format markdown")
        .output();
    assert_eq!(
        comment.lines().next(),
        Some("Cannot compare 1 app; 3 unchanged apps")
    );
    comment.has("ingress-nginx (skipped)");
}

/// Files that end up in a pod template through each kind of input, with `VALUE` to edit.
const SHARED: [(&str, &str); 9] = [
    (
        "k/base/rollout.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\nspec:\n  strategy: {canary: {}}\n  template: {metadata: {annotations: {base: VALUE}}}\n",
    ),
    (
        "k/component/patch.yaml",
        "- {op: add, path: /spec/template/metadata/annotations/component, value: VALUE}",
    ),
    (
        "k/one/patch.yaml",
        "- {op: add, path: /spec/template/metadata/annotations/own, value: VALUE}",
    ),
    (
        "k/two/named-by-transformer.yaml",
        "- {op: add, path: /spec/template/metadata/annotations/own, value: VALUE}",
    ),
    (
        "lib/templates/_note.tpl",
        "{{ define \"note\" }}VALUE{{ end }}",
    ),
    ("chart/values.yaml", "own: VALUE\n"),
    ("values/shared.yaml", "shared: VALUE\n"),
    (
        "linked/rollout.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\nspec:\n  strategy: {canary: {}}\n  template: {metadata: {annotations: {own: VALUE}}}\n",
    ),
    ("unread.yaml", "note: VALUE\n"),
];

const WIRING: [(&str, &str); 9] = [
    ("k/base/kustomization.yaml", "resources: [rollout.yaml]"),
    (
        "k/component/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: patch.yaml, target: {kind: Rollout}}]",
    ),
    (
        "k/one/kustomization.yaml",
        "resources: [../base]\ncomponents: [../component]\npatches: [{path: patch.yaml, target: {kind: Rollout}}]",
    ),
    (
        "k/two/kustomization.yaml",
        "resources: [../base]\ntransformers: [transformer.yaml]",
    ),
    (
        "k/two/transformer.yaml",
        "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: own}\npath: named-by-transformer.yaml\ntarget: {kind: Rollout}",
    ),
    (
        "lib/Chart.yaml",
        "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
    ),
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]}",
    ),
    (
        "chart/templates/rollout.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\nspec:\n  strategy: {canary: {}}\n  template: {metadata: {annotations: {all: '{{ include \"note\" . }} {{ .Values.own }} {{ .Values.shared }}'}}}\n",
    ),
    (
        "rollcast.yaml",
        "apps:\n  - {name: one, path: k/one}\n  - {name: two, path: k/two}\n  - {name: bare, path: chart}\n  - {name: valued, path: chart, values: [values/shared.yaml]}\n  - {name: plain, path: plain}\n",
    ),
];

fn wired() -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in SHARED.iter().chain(&WIRING) {
        sandbox.write(path, text);
    }
    sandbox
        .shell("mkdir plain && ln -s ../linked/rollout.yaml plain/")
        .output();
    sandbox.commit();
    sandbox
}

/// Each app with its release, from a build of everything.
fn releases(sandbox: &Sandbox) -> BTreeSet<(String, String)> {
    let plan = sandbox.rollcast("plan --format json").json();
    let release = |entry: &Value| (text(&entry["app"]).into(), text(&entry["release"]).into());
    items(&plan["rollouts"]).iter().map(release).collect()
}

#[test]
#[ignore = "needs git, helm and kustomize"]
fn an_edit_reaches_the_same_apps_as_a_build_of_everything() {
    let sandbox = wired();
    let before = releases(&sandbox);
    let holds_for = |edited: &[usize]| {
        sandbox.shell("git checkout -q .").output();
        for &index in edited {
            sandbox.edit(SHARED[index].0, "VALUE", "EDITED");
        }
        let differing = &releases(&sandbox) - &before;
        let expected = differing.iter().map(|(app, _)| format!("{app} starts"));
        let plan = sandbox.rollcast("plan --base main --format json").json();
        assert_eq!(updates(&plan), expected.collect(), "{edited:?}");
    };
    // Alone, no other edit can hide one that is missed.
    (0..SHARED.len()).for_each(|index| holds_for(&[index]));
    let some = proptest::sample::subsequence(Vec::from_iter(0..SHARED.len()), 2..4);
    proptest!(seeded(4), |(edited in some)| holds_for(&edited));
}

#[test]
#[ignore = "needs git and kustomize"]
fn kustomize_runs_only_for_the_app_that_changed() {
    let sandbox = wired();
    sandbox.edit("k/one/patch.yaml", "VALUE", "EDITED");
    let tools = Sandbox::new();
    let real = sandbox.shell("command -v kustomize").output();
    let log = tools.path("log").display().to_string();
    for tool in ["helm", "kustomize"] {
        let script = format!("echo \"$@\" >> '{log}'\nexec '{}' \"$@\"", real.trim());
        tools.write_script(tool, &script);
    }
    let plan = sandbox.shell("PATH=\"$0:$PATH\" rollcast plan --base main");
    plan.arg(tools.path(""))
        .output()
        .has("Starts 1 rollout; 4 unchanged apps");
    let runs = tools.read("log");
    assert_eq!(runs.lines().filter(|run| run.contains("k/one")).count(), 2);
    assert_eq!(runs.lines().count(), 2, "{runs}");
}

#[test]
#[ignore = "needs git"]
fn the_base_is_listed_by_the_file_that_the_flag_names() {
    let sandbox = repository();
    sandbox.shell("git mv rollcast.yaml prod.yaml").output();
    sandbox.commit();
    sandbox.write("rollcast.yaml", "apps: [{path: apps/a}]");
    sandbox.shell("rm -r apps/c").output();
    let plan = sandbox.rollcast("plan --config prod.yaml --base main");
    plan.output().has("Deletes 1 Rollout");
}

#[test]
#[ignore = "needs git"]
fn an_empty_server_does_not_hide_a_move_to_another_cluster() {
    let sandbox = deployed(&example("nginx"), "");
    sandbox.edit("argocd/shop.yaml", "name: west", "name: west, server: ''");
    sandbox.commit();
    sandbox.edit("argocd/shop.yaml", "west", "east");
    sandbox
        .rollcast("plan --base main")
        .output()
        .has("from west to east");
}

#[test]
#[ignore = "needs git and kustomize"]
fn an_edit_of_a_secrets_env_file_changes_the_app() {
    let sandbox = repository();
    let kustomization = "resources: [app.yaml]\nsecretGenerator: [{name: own, env: own.env}]\n";
    sandbox.write("apps/a/kustomization.yaml", kustomization);
    sandbox.write("apps/a/own.env", "WORD=one\n");
    sandbox.commit();
    sandbox.write("apps/a/own.env", "WORD=two\n");
    sandbox
        .rollcast("plan --base main")
        .output()
        .has("Secret/own");
}

#[test]
#[ignore = "needs git"]
fn the_local_cluster_is_the_same_by_name_and_by_address() {
    let sandbox = deployed(&example("nginx"), "");
    sandbox.edit("argocd/shop.yaml", "west", "in-cluster");
    sandbox.commit();
    sandbox.edit(
        "argocd/shop.yaml",
        "name: in-cluster",
        "server: 'https://kubernetes.default.svc'",
    );
    sandbox.edit("shop/app.yaml", "2.4.0", "2.5.0");
    let plan = sandbox.rollcast("plan --base main --format json").json();
    assert_eq!(updates(&plan), set(["shop starts"]));
}

#[test]
#[ignore = "needs helm"]
fn a_copy_of_the_repository_gets_the_same_values_and_settings() {
    let sandbox = Sandbox::new();
    let template = example("nginx").edit("2.4.0", "{{ .Values.tag }}");
    for copy in ["old", "new"] {
        sandbox.write(
            &format!("{copy}/shop/Chart.yaml"),
            crate::applications::CHART,
        );
        sandbox.write(&format!("{copy}/shop/templates/app.yaml"), &template);
        sandbox.write(&format!("{copy}/tag.txt"), format!("tag: {copy}\n"));
        sandbox.write(
            &format!("{copy}/ci/apps.yaml"),
            "apps: [{name: shop, path: ../shop}]\n",
        );
    }
    sandbox.write("tag.txt", "tag: same\n");
    let inside = sandbox.rollcast("plan new --base old --values new/tag.txt");
    inside.output().has("old → new");
    let outside = sandbox.rollcast("plan new --base old --values tag.txt --format json");
    assert_eq!(updates(&outside.json()), set([]));
    let listed = rollcast("plan --config ci/apps.yaml --base ../old").dir(sandbox.path("new"));
    listed.exits(0).stderr.lacks("cannot be listed");
}

#[test]
#[ignore = "needs git and helm"]
fn plain_manifests_that_become_a_chart_are_compared_without_its_values() {
    let sandbox = Sandbox::new();
    sandbox.write("app/templates/app.yaml", example("istio"));
    sandbox.commit();
    sandbox.write(
        "app/Chart.yaml",
        "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    );
    sandbox.edit("app/templates/app.yaml", "7.2.1", "{{ .Values.tag }}");
    let plan = sandbox
        .rollcast("plan app --set tag=8 --base main")
        .output();
    plan.has("Starts 1 rollout");
}

#[test]
#[ignore = "needs git"]
fn an_application_that_is_deleted_cannot_fail_by_what_it_once_said() {
    let app = example("nginx");
    let step = format!("step-0@{}", crate::build::release(&app));
    for (name, value) in [("step", &*step), ("rollout", "storefront"), ("stepp", "1")] {
        let plugin = json!({"name": "rollcast", "parameters": [{"name": name, "string": value}]});
        let sandbox = deployed(&app, &format!("plugin: {plugin}"));
        let other = sandbox.read("argocd/shop.yaml").replace("shop", "other");
        let other = other.replace(&format!("plugin: {plugin}"), "");
        sandbox.write("argocd/other.yaml", other);
        sandbox.write("other/app.yaml", example("istio"));
        sandbox.commit();
        sandbox.shell("rm -r argocd/shop.yaml shop").output();
        let found = sandbox.rollcast("check --base main").output();
        found.lacks("broken-app");
        let plan = sandbox.rollcast("plan --base main").output();
        assert_eq!(
            plan.contains("Deletes 1 Rollout"),
            name != "stepp",
            "{plan}"
        );
    }
}

#[test]
fn a_copy_of_the_repository_is_a_base_for_a_part_of_it() {
    let sandbox = Sandbox::new();
    for (side, apps) in [("copy", &["a", "b"][..]), ("repo", &["a"])] {
        for app in ["a", "b"] {
            sandbox.write(&format!("{side}/apps/{app}/app.yaml"), example("nginx"));
        }
        for app in apps {
            let source = json!({"path": format!("apps/{app}")});
            let application = crate::applications::application(app, source);
            sandbox.write(&format!("{side}/argocd/{app}.yaml"), application);
        }
    }
    for line in [
        "cd repo && rollcast plan argocd --base ../copy",
        "rollcast plan repo/argocd --base copy",
    ] {
        sandbox
            .shell(line)
            .output()
            .has("Deletes 1 Rollout")
            .lacks("creates");
    }
}

#[test]
#[ignore = "needs git"]
fn the_side_that_is_stable_at_the_start_is_that_of_the_base() {
    let sandbox = Sandbox::with_app(&example("alb"));
    sandbox.write("rollcast.yaml", "apps: [{path: app.yaml, stable: ping}]\n");
    sandbox.commit();
    sandbox.edit("rollcast.yaml", "ping", "pong");
    let image = "/spec/template/spec/containers/0/image";
    sandbox.write(
        "app.yaml",
        example("alb").set("Rollout", image, "checkout:9".into()),
    );
    let plan = sandbox.rollcast("plan --base HEAD --format json").json();
    plan.to_string().has("ping is stable at the start");
}

#[test]
fn a_limit_that_leaves_the_base_unread_is_told_whichever_rollout_is_selected() {
    let both = |first: i32| {
        example("alb").set("Rollout", "/spec/replicas", first.into()) + "---\n" + &example("nginx")
    };
    let sandbox = Sandbox::with_app(&both(4));
    sandbox.write("base.yaml", both(900_000));
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --rollout storefront");
    let ran = plan.run();
    (ran.stdout + &ran.stderr)
        .has("replicas")
        .lacks("Changes no Rollout");
}

#[test]
fn a_base_that_has_its_rollout_twice_is_not_compared() {
    let app = example("nginx");
    let image = "/spec/template/spec/containers/0/image";
    let older = documents(&app.set("Rollout", image, "shop:0".into()));
    let sandbox = Sandbox::with_app(&app);
    sandbox.write(
        "base.yaml",
        app + &stream([named(&older, "Rollout/storefront")]),
    );
    let ran = sandbox.rollcast("plan app.yaml --base base.yaml").exits(0);
    ran.stderr.has("given twice");
    ran.stdout.has("Not compared").lacks("unchanged");
}

#[test]
#[ignore = "needs git"]
fn a_wrong_type_is_one_finding_where_the_plugin_assumes_another_controller() {
    let threshold = json!({"type": "Percent", "value": "90"});
    let app = example("nginx")
        .canary("replicaProgressThreshold", threshold)
        .annotate("Rollout", "rollcast/step", "step-0@00000000");
    let sandbox = deployed(&app, "plugin: {name: rollcast}");
    sandbox.write(
        "rollcast.yaml",
        "{controller: '1.8', apps: [{argocd: argocd/shop.yaml}]}",
    );
    let found = sandbox.rollcast("check --format github").exits(1).stdout;
    assert_eq!(found.matches("wrong-type").count(), 1, "{found}");
}
