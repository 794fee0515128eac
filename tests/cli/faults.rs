//! The tree, when the disk, the pipe, the names or another run work against it.

// They are made with signals, file modes and `ulimit`.
#![cfg(unix)]

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, process::Stdio};

use serde_json::{Value, json};

use crate::support::*;

const RENDER: &str = "render app.yaml --out out";
type Tree = BTreeMap<String, String>;

fn tree_of(app: &str) -> Tree {
    let sandbox = Sandbox::with_app(app);
    sandbox.rollcast(RENDER).output();
    sandbox.files("out")
}

/// An app whose every file changes with `host`, and whose README is far larger than its other files.
fn app(host: &str) -> String {
    let steps = Value::from_iter((0..200).map(|step| json!({"setWeight": host.len() + step % 50})));
    example("nginx")
        .replace("shop.example.com", host)
        .canary("steps", steps)
}

/// A rendered tree, with an edit waiting to be rendered.
fn stale() -> (Sandbox, Tree) {
    let sandbox = Sandbox::with_app(&app("old.example.com"));
    sandbox.rollcast(RENDER).output();
    sandbox.write("app.yaml", app("newer.example.com"));
    let tree = sandbox.files("out");
    (sandbox, tree)
}

#[test]
fn a_kill_in_mid_write_leaves_whole_files_and_the_next_run_mends_all() {
    let (sandbox, old) = stale();
    // The system kills a process that writes past this size.
    let killed = sandbox
        .shell(&format!("ulimit -c 0; ulimit -f 8; exec rollcast {RENDER}"))
        .run();
    assert_eq!(killed.code, None, "{killed:?}");
    let bytes = |path: &String| fs::read(sandbox.path("out").join(path)).unwrap();
    assert!(
        old.iter()
            .all(|(path, text)| bytes(path) == text.as_bytes())
    );
    assert!(
        sandbox
            .path("out/shop/storefront")
            .read_dir()
            .unwrap()
            .count()
            > old.len(),
        "it left a temporary file"
    );
    sandbox.rollcast(RENDER).output();
    assert_eq!(sandbox.files("out"), tree_of(&app("newer.example.com")));
}

#[test]
fn a_disk_that_fills_leaves_the_tree_as_it_was() {
    let (sandbox, old) = stale();
    let message = sandbox
        .shell(&format!(
            "trap '' XFSZ; ulimit -f 8; exec rollcast {RENDER}"
        ))
        .refusal();
    message
        .has("cannot write out/shop/storefront/README.md")
        .has("make room");
    assert_eq!(sandbox.files("out"), old);
}

#[test]
fn a_read_only_folder_leaves_the_tree_as_it_was() {
    let (sandbox, old) = stale();
    // The other Rollout's folder could be written, and must not be.
    sandbox.write(
        "app.yaml",
        [app("newer.example.com"), example("alb")].join("---\n"),
    );
    ["out", "out/shop"]
        .into_iter()
        .for_each(|folder| sandbox.set_mode(folder, 0o777));
    sandbox.set_mode("out/shop/storefront", 0o555);
    sandbox
        .unprivileged("rollcast", RENDER)
        .refusal()
        .has("cannot write")
        .has("permission");
    sandbox.set_mode("out/shop/storefront", 0o755);
    assert_eq!(sandbox.files("out"), old);
    assert!(!sandbox.path("out/shop/checkout").exists());
}

#[test]
fn renders_at_once_leave_the_tree_of_one() {
    let (sandbox, hosts) = (
        Sandbox::new(),
        ["a.example.com", "bb.example.com", "ccc.example.com"],
    );
    std::thread::scope(|scope| {
        for render in hosts.map(|host| sandbox.rollcast("render - --out out").stdin(app(host))) {
            scope.spawn(|| render.output());
        }
    });
    assert!(
        hosts
            .map(|host| tree_of(&app(host)))
            .contains(&sandbox.files("out"))
    );
}

#[test]
fn a_file_that_rollcast_did_not_write_is_never_overwritten() {
    let (sandbox, _) = stale();
    sandbox.write("out/shop/storefront/README.md", "My notes\n");
    let before = sandbox.files("out");
    sandbox
        .rollcast(RENDER)
        .refusal()
        .has("did not write out/shop/storefront/README.md");
    assert_eq!(sandbox.files("out"), before);
}

#[test]
fn notes_and_copies_of_generated_files_are_the_users() {
    let (sandbox, old) = stale();
    let copy = &old["shop/storefront/full.yaml"];
    let theirs = [
        "shop/storefront/step-999.yaml",
        "shop/kept/full.yaml",
        "shop/storefront/notes.md",
    ];
    theirs
        .iter()
        .for_each(|path| sandbox.write(&format!("out/{path}"), copy));
    sandbox.write("app.yaml", example("alb"));
    sandbox.rollcast(RENDER).arg("--prune").output();
    let mut left = sandbox.files("out");
    left.retain(|path, _| !path.starts_with("shop/checkout/"));
    assert_eq!(
        left,
        Tree::from(theirs.map(|path| (path.into(), copy.clone())))
    );
}

#[test]
fn an_empty_or_broken_pipe_never_prunes() {
    let (sandbox, old) = stale();
    let cut = &example("nginx")[..example("nginx").find("app: storefront}").unwrap()];
    for (input, cause) in [
        ("", "no Kubernetes objects"),
        ("---\n# nothing\n", "no Kubernetes objects"),
        ("Error: chart not found\n", "no Kubernetes objects"),
        (&read("examples/nginx/services.yaml"), "there is no Rollout"),
        (cut, "not valid YAML"),
    ] {
        let render = sandbox.rollcast("render - --out out --prune");
        render.stdin(input).refusal().has(cause);
        assert_eq!(sandbox.files("out"), old);
    }
}

#[test]
fn no_name_leads_out_of_the_folder() {
    let long = "a".repeat(253);
    for name in [
        "..",
        ".",
        "../../outside",
        "/outside",
        "a/b",
        "a\\b",
        ".git",
        &long,
        &"é".repeat(126),
    ] {
        for field in ["/metadata/name", "/metadata/namespace"] {
            let app = example("nginx").set("Rollout", field, name.into());
            let app = if field.ends_with("space") {
                app.set("Ingress", field, name.into())
            } else {
                app
            };
            let sandbox = Sandbox::with_app(&app);
            sandbox
                .rollcast("render app.yaml --out deep/er/out --layout dirs")
                .output();
            let files = sandbox.files(".");
            assert_eq!(files.len(), 8, "{name}");
            for path in files.keys().filter(|path| *path != "app.yaml") {
                let below = path.strip_prefix("deep/er/out/").unwrap();
                assert_eq!(
                    below.split('/').count(),
                    if path.ends_with(".md") { 3 } else { 4 },
                    "{path}"
                );
            }
            sandbox
                .rollcast("diff app.yaml --out deep/er/out --layout dirs --prune")
                .exits(0);
        }
    }
}

#[test]
fn names_that_differ_only_in_case_are_refused() {
    let shouted = example("nginx").replace("storefront", "STOREFRONT");
    let sandbox = Sandbox::with_app(&[example("nginx"), shouted].join("---\n"));
    sandbox
        .rollcast(RENDER)
        .refusal()
        .has("where case is ignored");
    assert_eq!(sandbox.files("out"), Tree::new());
}

#[test]
fn nothing_is_written_or_pruned_through_a_link() {
    let tree = tree_of(&example("alb"));
    for (link, target) in [
        ("out/shop", "outside/shop"),
        ("out/shop/checkout", "outside/shop/checkout"),
        (
            "out/shop/checkout/full.yaml",
            "outside/shop/checkout/full.yaml",
        ),
    ] {
        let sandbox = Sandbox::with_app(&example("alb").replace("checkout.example", "pay.example"));
        tree.iter()
            .for_each(|(path, text)| sandbox.write(&format!("outside/{path}"), text));
        sandbox.link(link, target);
        sandbox.rollcast(RENDER).refusal().has("symbolic link");
        sandbox.write(
            "app.yaml",
            example("nginx").replace("namespace: shop", "namespace: other"),
        );
        sandbox.rollcast(RENDER).arg("--prune").output();
        assert_eq!(sandbox.files("outside"), tree);
    }
}

#[test]
fn files_get_the_modes_of_the_umask() {
    let sandbox = Sandbox::with_app(&example("nginx"));
    sandbox
        .shell(&format!("umask 002; rollcast {RENDER}"))
        .output();
    let mode = |path| sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (
            mode("out/shop/storefront"),
            mode("out/shop/storefront/full.yaml")
        ),
        (0o775, 0o664)
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for command in [
        "render examples/nginx --all",
        "plan examples/nginx",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut run = rollcast(command);
        run.0.stdout(Stdio::from(writer));
        assert_eq!(run.exits(0).stderr, "");
    }
}
