//! The ConfigMaps and Secrets that a change edits.

use super::*;

#[test]
fn configuration_that_changes_in_place_is_named_by_its_keys() {
    let before = configured();
    let after = before
        .edit("\"info\"", "\"debug\"")
        .edit("first-fake", "second-fake");
    summary(&before, &after)
        .has("ConfigMap/settings changes in place (LEVEL)")
        .has("Secret/database changes in place (password)");
    for format in ["table", "json", "markdown", "html"] {
        let sandbox = sides(&before, &after);
        let plan = sandbox.rollcast("plan app.yaml --base base.yaml --diff --format");
        plan.arg(format).output().lacks("-fake");
    }
}

#[test]
fn a_password_outside_a_secret_is_not_printed_either() {
    let container = |field| format!("/spec/template/spec/containers/0/{field}");
    let setting = |name| json!([{"name": name, "value": "first-fake"}]);
    for (pointer, value) in [
        (container("args"), json!(["--password=first-fake"])),
        (
            container("command"),
            json!(["app", "--token", "first-fake"]),
        ),
        (container("args"), json!(["pg://app:first-fake@db/shop"])),
        (container("env"), setting("DATABASE_URL")),
        (
            container("env"),
            json!([{"name": "TOKEN", "value": "x"}, {"name": "TOKEN", "value": "first-fake"}]),
        ),
        (
            container("env"),
            json!([{"value": "x"}, {"name": "TOKEN", "value": "first-fake"}]),
        ),
        (
            container("readinessProbe/httpGet/httpHeaders"),
            setting("Authorization"),
        ),
        (
            "/spec/template/metadata/annotations/api-key".into(),
            json!("first-fake"),
        ),
        (
            "/spec/strategy/canary/steps/3/analysis/args".into(),
            setting("api-token"),
        ),
    ] {
        let before = example("nginx").set("Rollout", &pointer, value);
        let after = before.edit("first-fake", "second-fake");
        summary(&before, &after).has("changes").lacks("-fake");
    }
    let app = example("nginx").set("Rollout", &container("args"), json!(["--workers=2"]));
    summary(&app, &app.edit("workers=2", "workers=4")).has("workers=4");
}

#[test]
fn a_key_that_no_pod_reads_or_that_is_only_respelt_bypasses_nothing() {
    let before = configured();
    assert_eq!(
        summary(
            &before,
            &before.set("Secret", "/stringData/unread", "two".into())
        ),
        ""
    );
    let encoded = before
        .set("Secret", "/stringData/password", Value::Null)
        .set("Secret", "/data/password", "Zmlyc3QtZmFrZQ==".into());
    assert_eq!(summary(&before, &encoded), "");
}

#[test]
fn a_secret_does_not_stand_in_for_a_config_map_of_its_name() {
    let reference = "/spec/template/spec/containers/0/envFrom";
    let after = configured()
        .set("ConfigMap", "/metadata/name", "unread".into())
        .set(
            "Rollout",
            reference,
            json!([{"secretRef": {"name": "settings"}}]),
        );
    summary(&configured(), &after).has("ConfigMap/settings leaves the app");
    assert_eq!(change(&configured(), &after)["risks"], json!([]));
}

#[test]
fn a_sealed_secret_supplies_a_pod_whatever_else_looks_like_it() {
    let app = configured().set("Secret", "/metadata/name", "database-2456789bcd".into());
    let sealed = "---\napiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\n\
        metadata: {name: database, namespace: shop}\n";
    let is_told = |app: &str| crate::check::rules_in(app, "").contains("config-renamed");
    assert!(is_told(&app));
    assert!(!is_told(&(app + sealed)));
}

#[test]
fn an_external_secret_that_fetches_other_keys_changes_in_place() {
    let app = |key: &str| {
        let secret = json!({
            "apiVersion": "external-secrets.io/v1",
            "kind": "ExternalSecret",
            "metadata": {"name": "database", "namespace": "shop"},
            "spec": {"dataFrom": [{"extract": {"key": key}}]},
        });
        configured().set("Secret", "/metadata/name", "unread".into()) + &stream([&secret])
    };
    summary(&app("a"), &app("b")).has("ExternalSecret/database changes in place (dataFrom)");
}

#[test]
fn an_edit_that_no_sentence_tells_is_listed() {
    let before = configured();
    let after = before.set("Secret", "/stringData/unread", json!("two"));
    let sandbox = sides(&before, &after);
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml").output();
    plan.has("Also changed").has("Secret/database");
}

#[test]
fn another_assumed_side_alone_sends_no_request_elsewhere() {
    let admin = "---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: admin, namespace: shop}
spec:
  ingressClassName: nginx
  defaultBackend: {service: {name: checkout-ping, port: {number: 80}}}
";
    let sandbox = Sandbox::new();
    for (side, stable) in [("base", "ping"), ("now", "pong")] {
        sandbox.write(&format!("{side}/app.yaml"), example("alb") + admin);
        let config = format!("apps: [{{path: app.yaml, stable: {stable}}}]");
        sandbox.write(&format!("{side}/rollcast.yaml"), config);
    }
    let plan = sandbox.shell("cd now && rollcast plan --base ../base");
    // The cluster keeps the side that it had, and so do the frames.
    plan.output().has("ping is stable").lacks("the request ");
}

#[test]
fn a_hash_that_pins_a_service_of_no_rollout_is_an_edit_of_its_selector() {
    let with = |selector: Value| {
        let spec = json!({"selector": selector, "ports": [{"port": 80}]});
        let metadata = json!({"name": "internal", "namespace": "shop"});
        let service =
            json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
        example("nginx") + &stream([&service])
    };
    let pinned = json!({"app": "storefront", "rollouts-pod-template-hash": "5d8f7c9b6"});
    let before = with(json!({"app": "storefront"}));
    summary(&before, &with(pinned.clone())).has("Service/internal changes its selector at once");
    // On the Rollout's own Service, the hash is the controller's.
    summary(&before, &before.set("Service", "/spec/selector", pinned))
        .lacks("changes its selector");
}
