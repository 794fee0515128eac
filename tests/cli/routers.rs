//! Routers whose objects are not rendered. The recordings cover the others.

use serde_json::{Value, json};

use crate::{check::rules_in, support::*};

#[test]
fn an_unrendered_router_keeps_its_weights_and_pods_and_says_so() {
    for (routing, title) in [
        (json!({"smi": {}}), "SMI"),
        (json!({"ambassador": {"mappings": ["shop"]}}), "Ambassador"),
        (
            json!({"appMesh": {"virtualService": {"name": "shop"}}}),
            "App Mesh",
        ),
        (json!({"apisix": {"route": {"name": "shop"}}}), "APISIX"),
        (
            json!({"plugins": {"argoproj-labs/contour": {}}}),
            "argoproj-labs/contour",
        ),
    ] {
        let app = example("nginx").canary("trafficRouting", routing);
        let ran = rollcast("plan - --format json").stdin(&app).exits(0);
        let frame = &ran.json()["rollouts"][0]["frames"][3];
        assert_eq!(
            json!([
                frame["weight"],
                frame["pods"]["new"]["desired"],
                frame["objects"]
            ]),
            json!([30, 3, []])
        );
        ran.stderr.has(title).has("not rendered");
        let route = rollcast("route https://shop.example.com/ -").stdin(&app);
        route.refusal().has(title).has("rollcast plan");
        rollcast("plan -")
            .stdin(&app)
            .output()
            .has(title)
            .has("not rendered");
    }
}

fn experiment_of(weight: i32) -> Value {
    let template = json!({"name": "trial", "specRef": "canary", "weight": weight});
    json!({"experiment": {"templates": [template]}})
}

#[test]
fn an_experiment_gets_no_share_of_a_grpc_route() {
    let app = read("fixtures/recordings/gateway-grpc/input/app.yaml");
    let app = app.canary("steps/1", experiment_of(90));
    let plan = rollcast("plan - --format json").stdin(&app).json();
    let frame = &plan["rollouts"][0]["frames"][2];
    assert_eq!(
        [&frame["name"], &frame["share"]],
        [&json!("step-1"), &json!(0.25)]
    );
    assert!(!rules_in(&app, "").contains("experiment-weights"));
}

#[test]
fn an_experiments_weights_are_out_of_100_where_the_router_has_no_maximum() {
    let app = example("gateway")
        .canary("trafficRouting/maxTrafficWeight", 1000.into())
        .canary("steps", json!([{"setWeight": 50}, experiment_of(60)]));
    assert!(rules_in(&app, "").contains("experiment-weights"));
}
