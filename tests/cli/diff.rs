//! `diff`: what `render` would change, by meaning and by bytes.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::*;

const DIFF: &str = "diff app.yaml --out out";

/// A tree rendered from one app, beside another app.
fn edited(before: &str, after: &str) -> Sandbox {
    let sandbox = Sandbox::with_app(before);
    sandbox.rollcast("render app.yaml --out out").output();
    assert_eq!(sandbox.rollcast(DIFF).output(), "");
    sandbox.write("app.yaml", after);
    sandbox
}

#[test]
fn it_predicts_what_render_does_and_writes_nothing() {
    let steps = json!([{"setWeight": 10}, {"setWeight": 20}, {"setWeight": 35}]);
    let sandbox = edited(&example("nginx"), &example("nginx").canary("steps", steps));
    let before = sandbox.files("out");
    let predicted = sandbox
        .rollcast(DIFF)
        .args(["--format", "json"])
        .exits(1)
        .json();
    assert_eq!(sandbox.files("out"), before);

    sandbox.rollcast("render app.yaml --out out").output();
    let after = sandbox.files("out");

    let happened = before.keys().chain(after.keys()).filter_map(|path| {
        match (before.get(path), after.get(path)) {
            (None, _) => Some(json!([path, "added"])),
            (_, None) => Some(json!([path, "removed"])),
            (old, new) => (old != new).then(|| json!([path, "changed"])),
        }
    });
    let predicted = items(&predicted["changes"])
        .iter()
        .map(|change| json!([change["path"], change["status"]]));
    assert_eq!(HashSet::<Value>::from_iter(predicted), happened.collect());
    sandbox.rollcast(DIFF).exits(0);
}

#[test]
fn each_router_shows_its_weight_first() {
    for (name, from, to, summary) in [
        (
            "nginx",
            "30",
            "35",
            "step-02 Ingress/storefront-storefront-canary canary weight 30 -> 35",
        ),
        (
            "alb",
            "25",
            "30",
            "step-03 Ingress/checkout canary weight 25 -> 30",
        ),
        (
            "gateway",
            "60",
            "70",
            "step-03 HTTPRoute/accounts accounts-canary weight 60 -> 70",
        ),
        (
            "istio",
            "25",
            "40",
            "step-04 VirtualService/pricing canary weight 25 -> 40",
        ),
    ] {
        let changed =
            example(name).edit(&format!("setWeight: {from}"), &format!("setWeight: {to}"));
        let shown = edited(&example(name), &changed)
            .rollcast(DIFF)
            .exits(1)
            .stdout;
        shown.split("\n--- ").next().unwrap().has(summary);
        shown.has("@@ -");
    }
}

#[test]
fn an_alb_change_reads_as_rules_and_weights_before_the_annotation() {
    let sandbox = edited(
        &example("alb"),
        &example("alb").edit("setWeight: 25", "setWeight: 30"),
    );
    for format in ["text", "markdown"] {
        let diff = sandbox.rollcast(DIFF).args(["--format", format]);
        let shown = diff.exits(1).stdout;
        let (rules, _) = shown.split_once("ForwardConfig").unwrap();
        rules
            .has("! rule 2: if host checkout.example.com and path /*, forward to")
            .has("! checkout-pong:80 25 -> 30 (30%) ! checkout-ping:80 75 -> 70 (70%)")
            .lacks("rule 1");
    }
}

#[test]
fn exit_zero_keeps_the_report() {
    let sandbox = edited(
        &example("nginx"),
        &example("nginx").edit("setWeight: 30", "setWeight: 35"),
    );
    let comment = sandbox
        .rollcast(DIFF)
        .args(["--exit-zero", "--format", "markdown"])
        .output();
    comment.has("<details>").has("```diff");
}

#[test]
fn a_missing_tree_is_a_difference_and_is_not_made() {
    let sandbox = Sandbox::with_app(&example("nginx"));
    sandbox.rollcast(DIFF).exits(1);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn markdown_always_fits_a_comment() {
    let steps = Value::from_iter((0..1000).map(|step| json!({"setWeight": 1 + step % 90})));
    let sandbox = Sandbox::with_app(&example("alb").canary("steps", steps));
    let comment = sandbox
        .rollcast(DIFF)
        .args(["--format", "markdown"])
        .exits(1)
        .stdout;
    assert!(comment.chars().count() <= 65_536);
    assert_eq!(
        comment.matches("<details>").count(),
        comment.matches("</details>").count()
    );
    comment.has("Left out");
}

#[test]
fn a_checkout_with_crlf_is_no_difference() {
    let sandbox = edited(&example("nginx"), &example("nginx"));
    for (path, text) in sandbox.files("out") {
        sandbox.write(&format!("out/{path}"), text.replace('\n', "\r\n"));
    }
    sandbox.rollcast(DIFF).exits(0);
}

#[test]
fn an_annotation_that_ends_in_weight_is_no_weight_of_a_router() {
    let own = |weight: &str| json!({"example.com/hook-weight": weight});
    let app = |weight| {
        example("nginx").canary("trafficRouting/nginx/canaryIngressAnnotations", own(weight))
    };
    let sandbox = Sandbox::with_app(&app("1"));
    sandbox.rollcast("render app.yaml --out rendered").output();
    sandbox.write("app.yaml", app("2").canary("steps/0/setWeight", 20.into()));
    let said = sandbox
        .rollcast("diff app.yaml --out rendered")
        .exits(1)
        .stdout;
    said.has("canary weight 10 -> 20");
    said.has("step-00    Ingress/storefront-storefront-canary  annotations changed");
}

#[test]
fn an_object_that_comes_to_state_the_default_namespace_is_the_same_object() {
    let bare = example("nginx").replace("  namespace: shop\n", "");
    let sandbox = Sandbox::with_app(&bare);
    sandbox.rollcast("render app.yaml --out rendered").output();
    sandbox.write(
        "app.yaml",
        bare.set("Ingress", "/metadata/namespace", "default".into()),
    );
    sandbox
        .rollcast("diff app.yaml --out rendered")
        .exits(1)
        .stdout
        .lacks("removed");
}

#[test]
fn another_programs_annotation_is_not_taken_for_an_alb_action() {
    let marked = |app: String| app.annotate("Ingress", "ci.example.com/actions.run", "7");
    let faster = example("alb").edit("setWeight: 25", "setWeight: 30");
    let sandbox = edited(&marked(example("alb")), &marked(faster));
    let shown = sandbox.rollcast(DIFF).exits(1).stdout;
    shown.has("checkout-pong:80 25 -> 30 (30%)");
}

#[test]
fn a_weight_that_the_controller_does_not_move_is_a_change_beside_one_that_it_does() {
    let with = |step: i32, weight: i32| {
        let to = json!({"destination": {"host": "other"}, "weight": weight});
        let app = example("istio").canary("steps", json!([{"setWeight": step}]));
        let primary = named(&documents(&app), "VirtualService/pricing")["spec"]["http"][0].clone();
        app.set(
            "VirtualService",
            "/spec/http",
            json!([primary, {"name": "other", "route": [to]}]),
        )
    };
    let told = edited(&with(25, 100), &with(30, 0))
        .rollcast(DIFF)
        .exits(1)
        .stdout;
    told.has("canary weight 25 -> 30")
        .has("step-00    VirtualService/pricing  spec changed");
}

#[test]
fn a_users_own_alb_action_has_no_canary_weight() {
    let app = |weight: i32| {
        let group =
            |name, weight| json!({"ServiceName": name, "ServicePort": "80", "Weight": weight});
        let groups = [group("x", weight), group("y", 100 - weight)];
        let action = json!({"Type": "forward", "ForwardConfig": {"TargetGroups": groups}});
        let key = "alb.ingress.kubernetes.io/actions.own";
        example("alb").annotate("Ingress", key, &action.to_string())
    };
    let sandbox = Sandbox::with_app(&app(30));
    sandbox.rollcast("render app.yaml --out rendered").output();
    sandbox.write("app.yaml", app(40));
    let said = sandbox.rollcast("diff app.yaml --out rendered").exits(1);
    said.stdout
        .has("annotations changed")
        .lacks("canary weight");
}
