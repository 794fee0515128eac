//! What `check` says of an ALB's rules is what `route` finds in them.

use serde_json::{Value, json};

use crate::{check::rules_in, route::answers, support::*};

const PORTS: &str = "alb.ingress.kubernetes.io/listen-ports";
const REDIRECT: &str = "alb.ingress.kubernetes.io/ssl-redirect";
const GROUP: &str = "alb.ingress.kubernetes.io/group.name";

/// The example, in a group behind an Ingress that sends its one rule to `other`.
fn behind(edit: impl Fn(String) -> String) -> String {
    let app = example("alb").annotate("Ingress", GROUP, "shop").annotate(
        "Ingress",
        PORTS,
        r#"[{"HTTP": 80}, {"HTTPS": 443}]"#,
    );
    let service = json!({"name": "other", "port": {"number": 80}});
    let earlier = stream([named(&documents(&app), "Ingress/checkout")])
        .set("Ingress", "/metadata/name", "a".into())
        .set(
            "Ingress",
            "/spec/rules/0/http/paths/0/backend/service",
            service,
        );
    app + &edit(earlier)
}

fn at_step(app: &str, url: &str) -> Value {
    answers(rollcast("route").args([url, "-"]).stdin(app))["step-3"].clone()
}

#[test]
fn a_rule_is_shadowed_whenever_no_request_reaches_it() {
    let ports = |ports: &'static str| behind(move |one| one.annotate("Ingress", PORTS, ports));
    let set = |field: &str, value: Value| behind(|one| one.set("Ingress", field, value.clone()));
    for (app, is_shadowed) in [
        (set("/spec/rules/0/http/paths/0/path", Value::Null), true),
        (set("/spec/rules/0/host", "*.example.com".into()), true),
        (set("/spec/rules/0/host", "*.example.org".into()), false),
        (ports(r#"[{"HTTPS": 443}, {"HTTP": 80}]"#), true),
        (
            ports(r#"[{"HTTP": 80}, {"HTTP": 81}, {"HTTPS": 443}]"#),
            true,
        ),
        (ports(r#"[{"HTTP": 80}]"#), false),
    ] {
        let is_taken = at_step(&app, "https://checkout.example.com") == json!({"other": 10_000});
        assert_eq!(is_taken, is_shadowed, "{app}");
        assert_eq!(
            rules_in(&app, "").contains("route-shadowed"),
            is_shadowed,
            "{app}"
        );
    }
}

#[test]
fn a_service_with_the_actions_name_shadows_the_action() {
    let service = "/spec/rules/0/http/paths";
    let path = |port| json!({"path": "/*", "pathType": "ImplementationSpecific", "backend": {"service": {"name": "checkout", "port": port}}});
    let paths = json!([
        path(json!({"number": 80})),
        path(json!({"name": "use-annotation"}))
    ]);
    assert!(
        rules_in(&example("alb").set("Ingress", service, paths), "").contains("route-shadowed")
    );
}

#[test]
fn one_member_redirects_plain_http_for_the_whole_group() {
    let app = behind(|one| {
        one.annotate("Ingress", PORTS, r#"[{"HTTPS": 443}]"#)
            .annotate("Ingress", REDIRECT, "443")
    });
    assert_eq!(at_step(&app, "http://checkout.example.com"), 301);
}

#[test]
fn a_redirect_to_what_is_no_port_is_refused() {
    let app = example("alb").annotate("Ingress", REDIRECT, "84430");
    assert!(rules_in(&app, "").contains("alb-invalid-ingress"));
}

#[test]
fn a_class_is_another_controllers_by_its_object_or_else_by_its_name() {
    for (class, controller, is_wrong) in [
        ("nginx-internal", None, true),
        ("public", Some("k8s.io/ingress-nginx"), true),
        ("nginx", Some("ingress.k8s.aws/alb"), false),
    ] {
        let object = controller.map(|id| {
            json!({
                "apiVersion": "networking.k8s.io/v1",
                "kind": "IngressClass",
                "metadata": {"name": class},
                "spec": {"controller": id},
            })
        });
        let app = example("alb").set("Ingress", "/spec/ingressClassName", class.into())
            + &stream(&object);
        assert_eq!(
            rules_in(&app, "").contains("router-ignores"),
            is_wrong,
            "{class}"
        );
    }
}

#[test]
fn a_header_route_is_not_elsewhere_for_a_path_that_only_has_the_wrong_port() {
    let port = "/spec/rules/0/http/paths/0/backend/service/port";
    let rules = rules_in(
        &example("alb").set("Ingress", port, json!({"number": 80})),
        "",
    );
    assert!(rules.contains("alb-action-ignored"));
    assert!(!rules.contains("alb-header-route-elsewhere"));
}

#[test]
fn another_rollouts_path_shadows_as_any_other_does() {
    let app = example("alb").annotate("Ingress", GROUP, "shop");
    let other = app
        .replace("checkout", "a")
        .replace("a.example", "checkout.example");
    let both = app + &other;
    assert_eq!(
        at_step(&both, "https://checkout.example.com")["a-ping"],
        7_500
    );
    assert!(rules_in(&both, "").contains("route-shadowed"));
}

#[test]
fn an_action_is_committed_only_on_an_ingress_that_uses_it() {
    let app = example("alb");
    let action = "alb.ingress.kubernetes.io/actions.checkout";
    let fixed = r#"{"type": "fixed-response", "fixedResponseConfig": {"statusCode": "404"}}"#;
    let second = stream([named(&documents(&app), "Ingress/checkout")])
        .replace("checkout", "second")
        .annotate("Ingress", action, fixed);
    let settings = json!({"ingresses": ["checkout", "second"], "actionNames": ["checkout", "second"], "servicePort": 80});
    let app = app.canary("trafficRouting/alb", settings) + &second;
    assert!(!rules_in(&app, "").contains("alb-action-committed"));
    let used = app.annotate("Ingress", action, fixed);
    assert!(rules_in(&used, "").contains("alb-action-committed"));
}

#[test]
fn a_split_is_refused_for_a_neighbour_that_joins_its_group_under_another_prefix() {
    let app = example("alb-conditions");
    let objects = documents(&app);
    let original = objects.iter().find(|one| one["kind"] == "Ingress").unwrap();
    let mut neighbour = original.clone();
    let name = format!("{}-0x", text(&original["metadata"]["name"]));
    neighbour["metadata"]["name"] = name.into();
    neighbour["metadata"]["annotations"] = json!({"other.example.com/group.name": "api"});
    assert!(rules_in(&(app + &stream([&neighbour])), "").contains("alb-split-refused"));
}
