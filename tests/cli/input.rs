//! Manifests as people save them, and the paths that they are found by.

use serde_json::{Value, json};

use crate::support::*;

const PLAN: &str = "plan --format json";

fn plan_of(bytes: impl AsRef<[u8]>) -> String {
    rollcast(PLAN).arg("-").stdin(bytes).output()
}

#[test]
fn every_way_to_save_an_app_gives_one_result() {
    let app = example("alb-conditions");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{feff}{app}").encode_utf16().flat_map(bytes))
    };
    let objects = documents(&app);
    let saved: [Vec<u8>; 11] = [
        app.replace('\n', "\r").into(),
        app.replace('\n', "\r\n").into(),
        format!("\u{feff}{app}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        app.trim_end().into(),
        app.replace('\n', "  \n").into(),
        format!("---\n# A comment\n--- # more\n{app}---\n").into(),
        stream(&objects).into(),
        stream(&objects).replace("---\n", "").into(),
        json!({"apiVersion": "v1", "kind": "List", "items": objects})
            .to_string()
            .into(),
    ];
    let clean = plan_of(&app);
    for (index, bytes) in saved.iter().enumerate() {
        assert_eq!(plan_of(bytes), clean, "variant {index}");
    }
}

#[test]
fn a_walk_reads_manifests_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("app/rollout.yaml", read("examples/nginx/rollout.yaml"));
    sandbox.write("app/analysis.yaml", read("examples/nginx/analysis.yaml"));
    sandbox.write("app/net/ingress.yml", read("examples/nginx/ingress.yaml"));
    sandbox.write(
        "app/services.json",
        stream(&documents(&read("examples/nginx/services.yaml"))).replace("---", ""),
    );
    sandbox.write("app/.gitignore", "net\n");
    sandbox.write("app/notes.txt", "{{{");
    sandbox.write("app/tests/broken.yaml", "{{{");
    sandbox.write(
        "app/skipped.yaml",
        format!("# +argocd:skip-file-rendering\n{}", example("alb")),
    );
    sandbox
        .rollcast(PLAN)
        .arg("app")
        .refusal()
        .has("app/tests/broken.yaml:1");
    let walked = sandbox
        .rollcast(PLAN)
        .args(["app", "app/rollout.yaml", "--exclude", "tests"])
        .output();
    assert_eq!(walked, plan_of(example("nginx")));
}

#[test]
fn bad_input_is_told_with_its_place_and_a_remedy() {
    let app = read("examples/nginx/rollout.yaml");
    for (bytes, place, cause) in [
        (
            app.edit("  replicas: 10", "\treplicas: 10").into_bytes(),
            "app.yaml:7",
            "tab",
        ),
        (
            app.edit("replicas: 10", "replicas: {{ .Values.replicas }}")
                .into(),
            "app.yaml:7",
            "template",
        ),
        (
            app.edit("setWeight: 30", "setWeight: thirty").into(),
            "app.yaml:34",
            "setWeight",
        ),
        (
            app.edit("apiVersion: ", "apiVersion:\u{a0}").into(),
            "app.yaml:2",
            "no-break",
        ),
        (
            format!("```yaml\n{app}```\n").into(),
            "app.yaml:1",
            "Markdown fence",
        ),
        (
            [b"# caf\xe9\n", app.as_bytes()].concat(),
            "app.yaml:1",
            "UTF-8",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("app.yaml", bytes);
        sandbox
            .rollcast("plan app.yaml")
            .refusal()
            .has(place)
            .has(cause)
            .has("help:");
    }
    rollcast("plan nowhere.yaml")
        .refusal()
        .has("cannot read nowhere.yaml");
    rollcast("plan examples/nginx/services.yaml")
        .refusal()
        .has("there is no Rollout");
    rollcast("check -")
        .stdin("")
        .refusal()
        .has("no Kubernetes objects in stdin");
}

#[test]
fn a_chart_inside_a_walk_is_named_with_the_remedies() {
    rollcast("plan examples/repository examples/nginx")
        .refusal()
        .has("charts/billing/Chart.yaml")
        .has("--exclude")
        .has("--raw");
    rollcast("plan examples/repository/services/search/base --raw")
        .output()
        .has("search");
}

#[test]
fn the_namespace_flag_is_for_objects_that_state_none() {
    let namespace = |app: &str| {
        rollcast(PLAN).args(["-", "-n", "team"]).stdin(app).json()["rollouts"][0]["namespace"]
            .take()
    };
    assert_eq!(namespace(&example("nginx")), "shop");
    assert_eq!(
        namespace(&example("nginx").replace("  namespace: shop\n", "")),
        "team"
    );
}

/// An Ingress that holds each tricky string as a key and as a value, as rollcast writes it.
fn written_strings() -> (Value, String) {
    let strings: Vec<String> =
        serde_json::from_str(&read("fixtures/yaml/strings.json")).expect("a list of strings");
    let map = Value::from_iter(strings.into_iter().map(|string| (string.clone(), string)));
    let app = example("alb").set("Ingress", "/strings", map.clone());
    // As JSON, which takes characters that YAML would have escaped.
    (
        map,
        rollcast("render - --step initial")
            .stdin(app.replace("---\n", ""))
            .output(),
    )
}

#[test]
fn written_strings_are_read_back_unchanged() {
    let (strings, written) = written_strings();
    let app = [
        written.edit("+argocd:skip", ""),
        read("examples/alb/rollout.yaml"),
    ]
    .join("---\n");
    let plan: Value = serde_json::from_str(&plan_of(app)).unwrap();
    assert_eq!(
        plan["rollouts"][0]["frames"][0]["objects"][0]["strings"],
        strings
    );
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_reads_written_strings_back_unchanged() {
    let (strings, written) = written_strings();
    assert_eq!(
        program("kubectl", "label --local -f - read=yes -o json")
            .stdin(written)
            .json()["strings"],
        strings
    );
}

#[test]
fn no_message_quotes_a_secret() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData:\n  password: hunter2\n";
    let inline =
        "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {password: hunter2}}\n";
    for faulty in [
        format!("{secret}  password: hunter2\n"),
        format!("{secret}   token: hunter2\n"),
        secret.edit("hunter2", "\"hunter2"),
        secret.edit("hunter2", "*hunter2"),
        secret.edit("hunter2", "!!int hunter2"),
        secret.edit("hunter2", "{{ hunter2 }}"),
        format!(
            "stringData:\n  password: [hunter2\n{}",
            secret.edit("hunter2", "x")
        ),
        format!("{inline}---\n{inline}"),
        inline.edit("name: keys", ""),
        format!(
            "{{apiVersion: v1, kind: List, items: [{inline}, {{apiVersion: v1, kind: Service}}]}}"
        )
        .replace('\n', ""),
    ] {
        for command in [
            "check -",
            "check - --format sarif",
            "check - --format github",
            "build -",
            "plan -",
        ] {
            let ran = rollcast(command)
                .stdin([&*example("nginx"), &faulty].join("---\n"))
                .run();
            ran.stderr.lacks("hunter2");
            if command != "build -" {
                ran.stdout.lacks("hunter2");
            }
            if command == "check -" {
                (ran.stdout + &ran.stderr).has("<stdin>:");
            }
        }
    }
}
