//! An Application's syncs beside the controller. The expected answers are those that a real Argo CD
//! gave, which `docs/argocd.md` lists.

use serde_json::{Value, json};

use crate::{
    check::{findings, rules_in},
    support::*,
    validation::{Case, alarms, assert_found},
};

const RESPECT: &str = "RespectIgnoreDifferences=true";
const ONLY: &str = "ApplyOutOfSyncOnly=true";
const WEIGHTS: &str = ".spec.http[].route[].weight";
const MIRROR: &str = r#".spec.http[] | select(.name == "shadow")"#;
const ACTION: &str = "alb.ingress.kubernetes.io/actions.shop-stable";

pub fn application(ignored: Value, options: &[&str]) -> String {
    stream([&json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "shop", "namespace": "argocd"},
        "spec": {"ignoreDifferences": ignored, "syncPolicy": {"syncOptions": options}},
    })])
}

/// An Istio canary with a mirror route, under an Application that ignores these paths.
fn mirrored(paths: &[&str], options: &[&str]) -> String {
    read("fixtures/mistakes/istio-selfheal-undoes-mirror/good.yaml")
        .set(
            "Application",
            "/spec/ignoreDifferences/0/jqPathExpressions",
            json!(paths),
        )
        .set(
            "Application",
            "/spec/syncPolicy/syncOptions",
            json!(options),
        )
}

fn with_redirect(app: &str) -> String {
    let mut routes = named(&documents(app), "VirtualService/kiln")["spec"]["http"].clone();
    let redirect =
        json!({"name": "old", "match": [{"uri": {"exact": "/old"}}], "redirect": {"uri": "/"}});
    routes.as_array_mut().expect("a list").push(redirect);
    app.set("VirtualService", "/spec/http", routes).annotate(
        "Rollout",
        "rollcast/ignore",
        "managed-route-elsewhere",
    )
}

fn action_in_git() -> String {
    read("fixtures/mistakes/alb-action-committed/bad.yaml")
}

fn ignoring_action(options: &[&str]) -> String {
    let path = format!(".metadata.annotations[\"{ACTION}\"]");
    let entry = json!({"group": "*", "kind": "Ingress", "jqPathExpressions": [path]});
    action_in_git() + &application(json!([entry]), options)
}

/// The rules about Argo CD's syncs that an app breaks.
fn rules_of_syncs(app: &str) -> Vec<String> {
    let rules = rules_in(app, "").into_iter();
    rules
        .filter(|rule| rule.starts_with("sync-") || rule.ends_with("-committed"))
        .collect()
}

pub fn cases() -> Vec<Case> {
    let undone = "sync-undoes-rollout";
    let right = mirrored(&[WEIGHTS, MIRROR], &[ONLY]);
    vec![
        (undone, "`selfHeal` undoes", mirrored(&[], &[ONLY])),
        (undone, "shadow", mirrored(&[WEIGHTS], &[ONLY])),
        (undone, "only hides", mirrored(&[WEIGHTS, MIRROR], &[])),
        (undone, "only hides", ignoring_action(&[])),
        (
            undone,
            "weight",
            right.set(
                "Application",
                "/spec/ignoreDifferences/0/name",
                "other".into(),
            ),
        ),
        (
            undone,
            "weight",
            right.set(
                "Application",
                "/spec/ignoreDifferences/0/group",
                Value::Null,
            ),
        ),
        // jq cannot iterate over the redirect's missing `route`.
        (undone, "weight", with_redirect(&right)),
        (
            "sync-never-lands",
            "ever lands",
            mirrored(&[WEIGHTS, MIRROR], &[RESPECT]),
        ),
        (
            "sync-never-lands",
            "ever lands",
            mirrored(&[".spec.http"], &[RESPECT, ONLY]),
        ),
    ]
}

#[test]
fn a_sync_that_undoes_the_controller_or_loses_an_edit_is_found() {
    assert_found(cases());
}

#[test]
fn a_right_application_silences_the_general_advice() {
    for app in [
        mirrored(&[WEIGHTS, MIRROR], &[ONLY]),
        ignoring_action(&[RESPECT]),
    ] {
        assert_eq!(rules_of_syncs(&app), [""; 0]);
    }
}

#[test]
fn jq_that_cannot_be_read_raises_no_alarm() {
    let app = mirrored(&[r#".spec.http[] | select(.name | test("sha"))"#], &[]);
    assert_eq!(rules_of_syncs(&app), ["weight-committed"]);
}

#[test]
fn the_block_that_a_finding_prints_mends_it() {
    let bare = application(Value::Null, &[]);
    let examples = ["gateway", "istio", "alb"].map(|name| example(name) + &bare);
    let others = [action_in_git() + &bare, with_redirect(&mirrored(&[], &[]))];
    for app in examples.into_iter().chain(others) {
        assert!(!alarms(&app).is_empty());
        let mut entries = Vec::new();
        let mut policy = Value::Null;
        for finding in findings(&app, "") {
            if let Some((_, block)) = text(&finding["remedy"]).split_once(":\n") {
                let spec = &documents(block)[0]["spec"];
                entries.extend_from_slice(items(&spec["ignoreDifferences"]));
                policy = spec["syncPolicy"].clone();
            }
        }
        let spec = json!({"ignoreDifferences": entries, "syncPolicy": policy});
        assert_eq!(
            rules_of_syncs(&app.set("Application", "/spec", spec)),
            [""; 0]
        );
    }
}

#[test]
fn an_empty_destination_namespace_is_none() {
    let app = read("fixtures/mistakes/istio-selfheal-undoes-mirror/bad.yaml");
    let mut objects = documents(&app.set("Application", "/spec/destination/namespace", "".into()));
    for object in &mut objects {
        object["metadata"]["namespace"] = "shop".into();
    }
    rollcast("check -")
        .stdin(stream(&objects))
        .run()
        .stdout
        .has("sync-undoes-rollout");
}

#[test]
fn an_application_that_pulls_a_chart_deploys_no_folder_beside_it() {
    let is_told = |source: Value| {
        let own = application(json!([]), &[]).set("Application", "/spec/source", source);
        let own = own.set(
            "Application",
            "/spec/syncPolicy",
            json!({"automated": {"selfHeal": true}}),
        );
        crate::check::rules_in(&(example("alb") + &own), "").contains("sync-undoes-rollout")
    };
    assert!(is_told(json!({"path": "."})));
    assert!(!is_told(json!({"path": ".", "chart": "web"})));
}

#[test]
fn the_group_of_an_ignored_difference_is_a_glob_as_argo_cd_reads_it() {
    let rules = |group: &str| {
        let ignored = json!([{"group": group, "kind": "Ingress", "jsonPointers": ["/spec/rules"]}]);
        let own = application(ignored, &["RespectIgnoreDifferences=true"]);
        crate::check::rules_in(&(example("alb") + &own), "")
    };
    assert_ne!(rules("networking.k8s.io"), rules("other"));
    assert_eq!(rules("networking.k8s.io{,x}"), rules("networking.k8s.io"));
}

#[test]
fn a_hash_in_git_that_no_sync_writes_is_no_mistake() {
    let pointer = "/spec/selector/rollouts-pod-template-hash";
    let app = example("nginx").set("Service", pointer, "abc".into());
    let entry = json!({"kind": "Service", "jsonPointers": [pointer]});
    let found = |options| {
        let app = app.clone() + &application(json!([entry]), options);
        rollcast("check -").stdin(app).run().stdout
    };
    found(&[]).has("service-hash-committed");
    found(&["ApplyOutOfSyncOnly=true"]).has("service-hash-committed");
    found(&["RespectIgnoreDifferences=true"]).lacks("service-hash-committed");
}

pub fn ignoring_replicas(kind: &str) -> String {
    let entry = json!({"group": "*", "kind": kind, "jsonPointers": ["/spec/replicas"]});
    application(json!([entry]), &["RespectIgnoreDifferences=true"])
}
