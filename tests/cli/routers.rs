//! Routers whose objects are not rendered. The recordings cover the others.

use serde_json::json;

use crate::support::*;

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
