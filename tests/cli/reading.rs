//! What the reader must never do: lose an object, print a Secret, or leave the repository.

use serde_json::{Value, json};

use crate::{applications::MAP, support::*};

fn case(name: &str) -> Sandbox {
    Sandbox::copy_of(&format!("fixtures/reading/{name}"))
}

/// The plugin in a folder of the sandbox, whose top is the repository.
fn generate(sandbox: &Sandbox, folder: &str, parameters: Value) -> Run {
    rollcast("argocd generate")
        .dir(sandbox.path(folder))
        .env("ARGOCD_APP_NAME", "shop")
        .env("ARGOCD_APP_SOURCE_PATH", folder.trim_start_matches("repo/"))
        .env("ARGOCD_APP_PARAMETERS", parameters.to_string())
}

#[test]
fn a_stray_separator_is_refused_wherever_it_cuts() {
    let whole = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  b: c\n";
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    for at in 1..lines.len() {
        let sandbox = Sandbox::new();
        let cut = [lines[..at].concat(), lines[at..].concat()].join("---\n");
        sandbox.write("app/map.yaml", cut);
        for run in [
            sandbox.rollcast("build app"),
            generate(&sandbox, "app", json!([])),
        ] {
            run.refusal().has("stray `---`").has("map.yaml:");
        }
    }
}

#[test]
fn another_programs_yaml_is_no_manifest() {
    let sandbox = Sandbox::copy_of("fixtures/argocd/repo/plain");
    for folder in ["other-yaml", "null-list"] {
        let built = sandbox.rollcast("build").arg(folder).output();
        named(&documents(&built), "ConfigMap/settings");
        built.lacks("datasources");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_folder_that_is_both_is_built_by_kustomize() {
    let build = rollcast("build fixtures/argocd/repo/plain/chart-and-kustomization");
    build.output().has("from-kustomize").lacks("from-helm");
}

#[test]
fn the_skip_marker_never_hides_a_file_in_silence() {
    let sandbox = case("skip-marker");
    let named = sandbox.rollcast("build app.yaml maps.yaml").output();
    named.has("name: notes").has("name: other");

    let walked = sandbox.rollcast("build .").exits(0);
    walked.stdout.lacks("name: other");
    walked.stderr.has("maps.yaml is left out");

    sandbox.write(
        "preview.yaml",
        sandbox.rollcast("render app.yaml --step 0").output(),
    );
    let rendered = sandbox.rollcast("build app.yaml preview.yaml").exits(0);
    rendered.stdout.lacks("canary-weight");
    rendered.stderr.has("preview.yaml is left out");
}

#[test]
fn a_syntax_error_has_its_cause() {
    let check = |file| case("yaml-error").rollcast("check").arg(file).refusal();
    check("indent.yaml").has("not valid YAML: mapping values are not allowed");
    check("deep.yaml").has("YAML depth 128");
}

#[test]
fn no_fragment_of_a_secret_is_quoted() {
    let sandbox = case("secret-quoted");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n";
    sandbox.write(
        "before.yaml",
        format!("data: {{a: FAKEHUNTER2}}\n---\n{secret}"),
    );
    sandbox.write(
        "after.yaml",
        format!("{secret}---\ndata: {{a: FAKEHUNTER2}}\n"),
    );
    sandbox.write(
        "keys.yaml",
        format!("{secret}data: {{FAKEHUNTER2, FAKEHUNTER2}}\n"),
    );
    for file in [
        "pem.yaml",
        "embedded.yaml",
        "before.yaml",
        "after.yaml",
        "keys.yaml",
    ] {
        let ran = sandbox.rollcast("check").arg(file).run();
        let told = ran.stdout + &ran.stderr;
        told.has(&format!("{file}:")).lacks("FAKEHUNTER2");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn no_tool_gets_to_quote_a_secret() {
    let sandbox = case("secret-quoted");
    let told = |words| {
        let message = sandbox.rollcast(words).refusal();
        message.lacks("FAKEHUNTER2");
        message
    };
    told("check kustomize").has("invalid literal source");
    told("check chart")
        .has("templates/s.yaml")
        .has("unknown anchor");
    told("check chart --set password=a,FAKEHUNTER2").has("failed parsing --set data");
    let template = sandbox.read("chart/templates/s.yaml");
    let required = template.edit(".Values.password", "required \"set a token\" .Values.token");
    sandbox.write("chart/templates/s.yaml", required);
    told("check chart").has("set a token");
}

#[test]
fn only_a_valid_release_name_reaches_helm() {
    let sandbox = case("release-is-a-template");
    let template = "{{ env \"HOME\" }}";
    let parameters = json!([{"name": "release", "string": template}]);
    let refused = "is not the name of a Helm release";
    generate(&sandbox, "chart", parameters)
        .refusal()
        .has(refused);
    sandbox.write(
        "chart/Chart.yaml",
        format!("apiVersion: v2\nname: '{template}'\n"),
    );
    sandbox.rollcast("build chart").refusal().has(refused);
}

#[test]
fn the_plugin_follows_nothing_out_of_the_repository() {
    let chart = "apiVersion: v2\nname: app\nversion: 1.0.0\n";
    let dependency =
        format!("{chart}dependencies: [{{name: a, repository: 'file://../../outside'}}]");
    for (file, text, link) in [
        ("map.yaml", MAP, Some("out.yaml")),
        ("Chart.yaml", chart, Some("templates/out.yaml")),
        ("Chart.yaml", &dependency, None),
        (
            "kustomization.yaml",
            "resources: [out.yaml]",
            Some("out.yaml"),
        ),
        ("kustomization.yaml", "resources: [../../outside]", None),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("outside/map.yaml", MAP);
        sandbox.write(&format!("repo/app/{file}"), text);
        if let Some(link) = link {
            sandbox.link(&format!("repo/app/{link}"), "outside/map.yaml");
        }
        let refusal = generate(&sandbox, "repo/app", json!([])).refusal();
        refusal.has("leads out of the repository");
    }
}

#[test]
fn an_editors_files_are_passed_over_and_hidden_manifests_are_not() {
    let sandbox = Sandbox::new();
    sandbox.write(".k8s/app.yaml", example("nginx"));
    sandbox.write(
        ".vscode/settings.json",
        "{\n  // A comment\n  \"a\": 1,\n}\n",
    );
    sandbox.write("._rollout.yaml", b"\0\x05\x16\x07\0\x02\0\0Mac OS X\xff");
    sandbox.link(".#rollout.yaml", "me@laptop.1234");
    sandbox.rollcast("plan .").output().has("storefront");
    sandbox.write(".k8s/broken.yaml", format!("{MAP} data: ["));
    sandbox
        .rollcast("plan .")
        .refusal()
        .has(".k8s/broken.yaml:");
}

#[test]
fn a_folder_that_many_links_reach_is_walked_once() {
    let sandbox = Sandbox::new();
    for level in 0..24 {
        for name in ["a", "b"] {
            sandbox.link(&format!("{level}/{name}"), &format!("{}", level + 1));
        }
    }
    sandbox.write("24/map.yaml", MAP);
    assert_eq!(documents(&sandbox.rollcast("build 0").output()).len(), 1);
}

#[test]
fn an_exclude_starts_from_the_folder_of_its_file() {
    let plan = rollcast("plan --config fixtures/reading/exclude-from-elsewhere/rollcast.yaml");
    plan.output().has("storefront");
}

#[test]
fn a_word_that_yaml_reads_as_a_boolean_is_no_name() {
    let refusal = case("namespace-no").rollcast("plan").refusal();
    refusal
        .has("`namespace` wants a string")
        .has("rollcast.yaml:1");
}

#[test]
#[ignore = "needs helm"]
fn a_local_dependency_is_read_anew_and_nothing_is_written() {
    let sandbox = case("stale-subchart");
    sandbox.rollcast("build svc").output().has("setWeight: 90");
    let template = "lib/templates/all.yaml";
    sandbox.write(
        template,
        sandbox
            .read(template)
            .edit("setWeight: 90", "setWeight: 15"),
    );
    sandbox.rollcast("build svc").output().has("setWeight: 15");
    assert_eq!(
        Vec::from_iter(sandbox.files("svc").into_keys()),
        ["Chart.yaml"]
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_finding_in_built_input_has_its_true_line_or_none() {
    let sandbox = case("built-lines");
    let position = |folder| {
        let report = sandbox
            .rollcast("check --format json")
            .arg(folder)
            .run()
            .json();
        let is_it = |finding: &&Value| text(&finding["message"]).contains("150");
        let finding = items(&report["findings"])
            .iter()
            .find(is_it)
            .expect("a finding");
        (text(&finding["file"]).to_owned(), finding["line"].as_u64())
    };
    let steps = |file: &str, weight: &str| {
        let edited =
            read(format!("fixtures/reading/built-lines/{file}")).edit("setWeight: 30", weight);
        let line = edited.lines().position(|line| line.contains(weight));
        sandbox.write(file, edited);
        (file.to_owned(), line.map(|line| line as u64 + 1))
    };
    for weight in ["setWeight: 150", "setWeight: {{ add 100 50 }}"] {
        let expected = steps("chart/templates/all.yaml", weight);
        assert_eq!(position("chart"), expected);
    }
    let expected = steps("overlay/a.yaml", "setWeight: 150");
    assert_eq!(position("overlay"), expected);

    steps("overlay/a.yaml", "setWeight: 30");
    let patch = "- {op: replace, path: /spec/strategy/canary/steps/0/setWeight, value: 150}";
    let patched = json!({"resources": ["a.yaml"], "patches": [{"target": {"kind": "Rollout"}, "patch": patch}]});
    sandbox.write("overlay/kustomization.yaml", patched.to_string());
    assert_eq!(
        position("overlay"),
        ("overlay/kustomization.yaml".into(), None)
    );
    let annotations = sandbox
        .rollcast("check --format github overlay")
        .run()
        .stdout;
    annotations.has("file=overlay/kustomization.yaml,title=");
}
