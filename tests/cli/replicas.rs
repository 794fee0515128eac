//! Autoscalers, and the pods of a `workloadRef`'s Deployment.

use serde_json::{Value, json};

use crate::{
    support::*,
    sync::application,
    validation::{Case, alarms, assert_found},
};

const HPA: &str = "HorizontalPodAutoscaler";

fn autoscaler(kind: &str, name: &str, mut spec: Value) -> String {
    spec["scaleTargetRef"] =
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "storefront"});
    stream([&json!({
        "apiVersion": if kind == HPA { "autoscaling/v2" } else { "keda.sh/v1alpha1" },
        "kind": kind,
        "metadata": {"name": name, "namespace": "shop"},
        "spec": spec,
    })])
}

fn sizeless() -> String {
    example("nginx").set("Rollout", "/spec/replicas", Value::Null)
}

fn scaled() -> String {
    sizeless()
        + &autoscaler(
            HPA,
            "storefront",
            json!({"minReplicas": 20, "maxReplicas": 60}),
        )
}

/// Ten pods of a Rollout with no router, beside ten of its Deployment.
fn beside_deployment() -> String {
    read("fixtures/mistakes/deployment-replicas-in-git/bad.yaml")
}

pub fn migrating() -> String {
    beside_deployment().set("Rollout", "/spec/workloadRef/scaleDown", Value::Null)
}

fn plan(app: &str, options: &str) -> Value {
    let mut plan = rollcast(&format!("plan - --format json {options}"))
        .stdin(app)
        .json();
    plan["rollouts"][0].take()
}

pub fn cases() -> Vec<Case> {
    let target = |field, value: &str| {
        scaled().set(HPA, &format!("/spec/scaleTargetRef/{field}"), value.into())
    };
    let lender = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "kiln"});
    let by_reference = read("fixtures/mistakes/deployment-replicas-in-git/good.yaml");
    let on_lender = autoscaler(HPA, "kiln", json!({"maxReplicas": 5}))
        .set(HPA, "/spec/scaleTargetRef", lender)
        .set(HPA, "/metadata/namespace", Value::Null);
    let cases = [
        (
            "no Rollout/storefront in `apps/v1`",
            target("apiVersion", "apps/v1"),
        ),
        ("no Deployment/storefront", target("kind", "Deployment")),
        ("no Rollout/storefrnt", target("name", "storefrnt")),
        ("only lends its template", by_reference + &on_lender),
        (
            "scales Rollout/storefront too",
            scaled() + &autoscaler("ScaledObject", "queue", json!({})),
        ),
    ];
    cases
        .map(|(words, app)| ("autoscaler-target", words, app))
        .into()
}

#[test]
fn an_autoscaler_that_misses_its_rollout_is_found() {
    assert_found(cases());
    let elsewhere = scaled().set(HPA, "/spec/scaleTargetRef/name", "billing".into());
    assert!(alarms(&elsewhere.set("Rollout", "/spec/replicas", 10.into())).is_empty());
}

#[test]
fn a_plan_takes_the_autoscalers_minimum() {
    let keda = |spec| sizeless() + &autoscaler("ScaledObject", "storefront", spec);
    let cases = [
        (scaled(), "", 20),
        (scaled(), "--replicas 7", 7),
        (keda(json!({"minReplicaCount": 4})), "", 4),
        (keda(json!({"minReplicaCount": 0})), "", 1),
        (
            scaled().set(HPA, "/spec/scaleTargetRef/apiVersion", "apps/v1".into()),
            "",
            1,
        ),
    ];
    for (app, options, pods) in cases {
        assert_eq!(
            plan(&app, options)["frames"][0]["pods"]["old"]["desired"],
            pods
        );
    }
}

#[test]
fn a_plan_gives_the_peak_at_the_maximum_too() {
    let app = scaled().canary("dynamicStableScale", false.into());
    let plan = plan(&app, "");
    // Stable stays whole until the canary is whole too.
    assert_eq!(plan["peakPods"], 40);
    assert_eq!(plan["autoscaler"]["peakPods"], 120);
    rollcast("plan -").stdin(app).output().has("40, and 120 at");
}

#[test]
fn replicas_in_git_are_safe_only_where_the_application_keeps_the_clusters() {
    let app = scaled().set("Rollout", "/spec/replicas", 20.into());
    let entry =
        json!({"group": "argoproj.io", "kind": "Rollout", "jsonPointers": ["/spec/replicas"]});
    let hidden = app.clone() + &application(json!([entry]), &[]);
    assert_found(vec![("replicas-committed", "back to 20", hidden)]);
    let kept = app + &application(json!([entry]), &["RespectIgnoreDifferences=true"]);
    assert!(alarms(&kept).is_empty());
}

#[test]
fn the_deployments_own_pods_count_in_the_share_and_the_peak() {
    let alone = plan(
        &beside_deployment().set("Deployment", "/spec/replicas", 0.into()),
        "",
    );
    let both = plan(&beside_deployment(), "--scenario abort@1");
    let shares: Vec<_> = items(&both["frames"])
        .iter()
        .map(|frame| &frame["share"])
        .collect();
    // The Deployment's ten pods take the new template at once, and keep it through an abort.
    assert_eq!(shares[..2], [0.0, 0.6]);
    assert_eq!(shares[shares.len() - 1], 0.5);
    let peak = |plan: &Value| plan["peakPods"].as_i64().expect("a number");
    assert_eq!(peak(&plan(&beside_deployment(), "")), peak(&alone) + 10);
}

#[test]
fn scale_down_holds_where_git_gives_the_deployment_no_replicas() {
    let app = beside_deployment().set("Deployment", "/spec/replicas", Value::Null);
    assert!(alarms(&app).is_empty());
}

#[test]
fn an_autoscaler_raises_the_deployments_own_pods() {
    let objects = documents(&beside_deployment());
    let deployment = objects
        .iter()
        .find(|one| one["kind"] == "Deployment")
        .expect("it is there");
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": deployment["metadata"]["name"]});
    let hpa = autoscaler(HPA, "own", json!({"minReplicas": 77, "maxReplicas": 99}))
        .set(HPA, "/spec/scaleTargetRef", target)
        .set(HPA, "/metadata", deployment["metadata"].clone());
    rollcast("check -")
        .stdin(beside_deployment() + &hpa)
        .run()
        .stdout
        .has("keeps 77 pods");
}

#[test]
fn a_scaled_object_wins_over_the_copy_that_keda_makes_of_it() {
    let target =
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "storefront"});
    let owner = json!({"kind": "ScaledObject", "name": "own", "controller": true});
    let copy = json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "copy", "namespace": "shop", "ownerReferences": [owner]},
        "spec": {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 4},
    });
    let own = json!({
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "metadata": {"name": "own", "namespace": "shop"},
        "spec": {"scaleTargetRef": target, "minReplicaCount": 8},
    });
    let app = example("nginx") + &stream([&copy, &own]);
    let plan = rollcast("plan - --format json").stdin(app).json();
    assert_eq!(plan["rollouts"][0]["autoscaler"]["minReplicas"], 8);
}

#[test]
fn an_autoscaler_that_no_controller_made_is_checked() {
    let target = json!({"apiVersion": "apps/v1", "kind": "Rollout", "name": "storefront"});
    let autoscaler = json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "own", "namespace": "shop", "ownerReferences": []},
        "spec": {"scaleTargetRef": target, "maxReplicas": 4},
    });
    let app = example("nginx") + &stream([&autoscaler]);
    let found = rollcast("check -").stdin(app).run().stdout;
    found.has("autoscaler-target");
}

#[test]
fn an_autoscaler_that_cannot_resize_a_rollout_decides_nothing() {
    let scaled = |replicas: i32, max: i32| {
        let range = json!({"minReplicas": 2, "maxReplicas": max});
        let app = example("nginx")
            .set("Rollout", "/spec/replicas", replicas.into())
            .canary("trafficRouting", Value::Null)
            .canary("dynamicStableScale", Value::Null);
        let app = app + &autoscaler("HorizontalPodAutoscaler", "storefront", range);
        plan(&app, "").to_string()
    };
    scaled(2, 10).has("decides").has("replicas-committed");
    scaled(2, 2).lacks("decides");
    scaled(0, 10)
        .has(r#""peakPods":null"#)
        .lacks("decides")
        .lacks("replicas-committed");
}

#[test]
fn a_rollout_that_the_base_cannot_plan_is_not_taken_for_new() {
    let app = beside_deployment()
        .set("Deployment", "/spec/replicas", Value::Null)
        .set("Rollout", "/spec/paused", true.into());
    let sandbox = Sandbox::with_app(&app);
    sandbox.write(
        "base.yaml",
        app.canary("steps", json!([{"setWeight": "25"}])),
    );
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml").run();
    plan.stdout.has("Not compared").lacks("of its own");
}
