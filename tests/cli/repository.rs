//! `rollcast.yaml`: many apps at once.

use serde_json::json;

use crate::support::*;

const CONFIG: &str = "out: rendered\ncontroller: \"1.8\"\nscenarios: [promote, abort@last]\napps:\n  - glob: apps/*\n";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("rollcast.yaml", CONFIG);
    for name in ["alb", "gateway", "istio", "nginx"] {
        sandbox.write(&format!("apps/{name}/app.yaml"), example(name));
    }
    sandbox.write("apps/plain/app.yaml", read("examples/nginx/services.yaml"));
    sandbox
}

#[test]
fn bare_commands_cover_every_app_in_order() {
    let sandbox = repository();
    sandbox
        .rollcast("render")
        .exits(0)
        .stderr
        .has("passed over 1 app")
        .has("4 Rollouts");
    sandbox
        .read("rendered/apps/nginx/shop/storefront/README.md")
        .has("controller 1.8")
        .has("abort@5");
    sandbox.rollcast("diff --prune").exits(0);
    sandbox
        .rollcast("check --strict")
        .exits(0)
        .stdout
        .has("5 apps");
    let plan = sandbox
        .rollcast("plan --format json --scenario promote")
        .json();
    let apps = Vec::from_iter(
        items(&plan["rollouts"])
            .iter()
            .map(|rollout| text(&rollout["app"])),
    );
    assert_eq!(
        apps,
        ["apps/alb", "apps/gateway", "apps/istio", "apps/nginx"]
    );
}

#[test]
fn an_app_has_its_own_settings_and_a_flag_wins() {
    let sandbox = repository();
    sandbox.write(
        "rollcast.yaml",
        format!("{CONFIG}  - {{name: big/prod, path: apps/nginx, replicas: 40}}\n"),
    );
    let pods = |options: &str| {
        let plan = rollcast(&format!(
            "plan --format json --app big/* {options} --config"
        ));
        plan.arg(sandbox.path("rollcast.yaml")).json()["rollouts"][0]["frames"][0]["pods"]["old"]["desired"]
            .take()
    };
    assert_eq!([pods(""), pods("--replicas 3")], [json!(40), json!(3)]);
    sandbox
        .rollcast("plan --app small")
        .refusal()
        .has("big/prod");
    sandbox.rollcast("build").refusal().has("--app");
}

#[test]
fn a_mistake_in_the_file_is_told_with_its_line() {
    let sandbox = repository();
    for (from, to, line, remedy) in [
        ("scenarios", "senarios", 3, "did you mean `scenarios`"),
        ("glob:", "blob:", 5, "did you mean `glob`"),
        ("\"1.8\"", "1.10", 2, "quotes"),
        ("abort@last", "abort", 3, "abort@N"),
        ("apps/*", "app/*", 5, "matches no folder"),
        ("apps/*", "apps/z*", 5, "matches no folder"),
    ] {
        sandbox.write("rollcast.yaml", CONFIG.edit(from, to));
        sandbox
            .rollcast("plan")
            .refusal()
            .has(&format!("rollcast.yaml:{line}"))
            .has(remedy);
    }
}

#[test]
fn a_broken_app_hides_no_other_and_prunes_nothing() {
    let sandbox = repository();
    sandbox.rollcast("render").output();
    let before = sandbox.files("rendered");
    sandbox.write("apps/alb/app.yaml", "kind: [\n");
    sandbox.write(
        "apps/nginx/app.yaml",
        example("nginx").edit("setWeight: 10", "setWeight: ten"),
    );
    for command in ["render --prune", "check"] {
        sandbox
            .rollcast(command)
            .refusal()
            .has("apps/alb/app.yaml:")
            .has("apps/nginx/app.yaml:");
    }
    assert_eq!(sandbox.files("rendered"), before);
}

#[test]
fn only_the_whole_repository_prunes_an_app() {
    let sandbox = repository();
    sandbox.rollcast("render").output();
    std::fs::remove_dir_all(sandbox.path("apps/istio")).unwrap();
    sandbox
        .rollcast("render --prune --app apps/alb")
        .refusal()
        .has("cannot be used with");
    sandbox
        .rollcast("render apps/alb --out rendered --prune")
        .output();
    assert!(sandbox.path("rendered/apps/istio").exists());
    sandbox.rollcast("render --prune").output();
    assert!(!sandbox.path("rendered/apps/istio").exists());
}

#[test]
fn a_glob_passes_over_the_output_folder_of_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("rollcast.yaml", "apps: [{glob: '*'}]");
    sandbox.write("shop/app.yaml", example("nginx"));
    sandbox.rollcast("render --out rendered").output();
    assert_eq!(sandbox.rollcast("diff --out rendered").output(), "");
}

#[test]
fn a_namespace_that_is_no_name_is_refused_at_its_line() {
    let sandbox = Sandbox::with_app(&example("nginx"));
    sandbox.write(
        "rollcast.yaml",
        "apps:\n- path: app.yaml\n  namespace: Bad NS\n",
    );
    sandbox
        .rollcast("check")
        .refusal()
        .has("not the name of a namespace")
        .has("rollcast.yaml:3");
}
