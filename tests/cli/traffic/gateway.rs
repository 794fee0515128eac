//! How a Gateway answers, and what its plugin cannot write.

use super::*;

#[test]
fn a_route_serves_only_its_listener() {
    let split = json!({"accounts-stable": 8000, "accounts-canary": 2000});
    let guessed = case("gateway-section-name");
    route("https://accounts.example.com/", &guessed)
        .output()
        .has("the app has no Gateway");
    let listeners = json!([
        {"name": "a", "protocol": "HTTPS", "port": 443},
        {"name": "b", "protocol": "HTTP", "port": 80},
    ]);
    let gateway = json!({
        "apiVersion": "gateway.networking.k8s.io/v1",
        "kind": "Gateway",
        "metadata": {"name": "public", "namespace": "gateways"},
        "spec": {"listeners": listeners},
    });
    let renamed = guessed
        .edit("sectionName: https", "sectionName: a")
        .edit("sectionName: http", "sectionName: b");
    let stated = renamed + &stream([&gateway]);
    route("https://accounts.example.com/", &stated)
        .output()
        .lacks("caveat");
    for app in [guessed, stated] {
        assert_eq!(
            answers(route("https://accounts.example.com/", &app))["step-0"],
            split
        );
        assert_eq!(
            answers(route("http://accounts.example.com/", &app))["step-0"],
            301
        );
    }
}

#[test]
fn a_rule_keeps_its_line_when_an_earlier_one_is_deleted() {
    let app = case("gateway-deleted-rule");
    let lines: Vec<_> = app.lines().collect();
    let line = lines
        .iter()
        .rposition(|line| *line == "  - matches:")
        .unwrap()
        + 1;
    let route = route("https://kiln.example.com/ --format json", &app).json();
    assert_eq!(route["frames"][1]["line"], line);
}

#[test]
fn a_write_that_the_routes_schema_refuses_jams() {
    assert_finds(
        &case("gateway-write-refused/rules-18"),
        "",
        "router-jams",
        "18 rules",
    );
    assert_finds(
        &case("gateway-write-refused/weight-1000"),
        "",
        "router-jams",
        "the weight -400",
    );
    let test = json!({"headerName": "X-Tester", "headerValue": {"exact": "true"}});
    let twice = example("gateway").canary("steps/1/setHeaderRoute/match", json!([test, test]));
    assert_finds(&twice, "", "router-jams", "`X-Tester` twice");
    let misnamed = example("gateway").replace("name: testers", "name: Testers");
    assert_finds(&misnamed, "", "router-jams", "`Testers` as a rule's name");
}

#[test]
fn a_backend_in_the_routes_namespace_is_not_the_rollouts() {
    assert_finds(
        &case("gateway-cross-namespace/no-namespace"),
        "",
        "missing-backend",
        "this backend is",
    );
    assert_finds(
        &case("gateway-cross-namespace/header-route"),
        "",
        "missing-backend",
        "no namespace",
    );
}

#[test]
fn a_rule_that_the_plugin_does_not_weight_needs_no_canary() {
    let own =
        named(&documents(&example("gateway")), "HTTPRoute/accounts")["spec"]["rules"][0].clone();
    let path = json!({"path": {"type": "Exact", "value": "/old"}});
    let backends = json!([{"name": "accounts-stable", "port": 80}]);
    let managed = json!({"name": "testers", "matches": [path], "backendRefs": backends});
    let plugin = json!({"httpRoutes": [{"name": "accounts"}]});
    let app = example("gateway")
        .set("HTTPRoute", "/spec/rules", json!([own, managed]))
        .canary("trafficRouting/plugins/argoproj-labs~1gatewayAPI", plugin);
    let told = rollcast("check -").stdin(app).run().stdout;
    told.has("past the weights").lacks("sets stable's to 0");
}

#[test]
fn a_route_that_the_plugin_finds_in_another_namespace_has_its_backends_there() {
    let app = example("gateway")
        .set("HTTPRoute", "/metadata/namespace", Value::Null)
        .canary(
            "trafficRouting/plugins/argoproj-labs~1gatewayAPI/namespace",
            "default".into(),
        );
    assert_finds(&app, "", "missing-backend", "the Rollout's is in `shop`");
}

#[test]
fn a_repeated_header_name_gives_an_http_route_no_precedence() {
    let header = |name, value| json!({"name": name, "value": value});
    let rule = |headers, to| json!({"matches": [{"headers": headers}], "backendRefs": [{"name": to, "port": 80}]});
    let rules = json!([
        rule(json!([header("a", "1")]), "first"),
        rule(json!([header("a", "1"), header("A", "2")]), "second"),
    ]);
    let mut other = named(&documents(&example("gateway")), "HTTPRoute/accounts").clone();
    other["metadata"]["name"] = "other".into();
    other["spec"]["rules"] = rules;
    let app = [example("gateway"), stream([&other])].join("\n---\n");
    let route = rollcast("route https://accounts.example.com/ - -H a:1").stdin(app);
    route.output().has("first").lacks("second");
}

#[test]
fn a_backend_with_a_namespace_needs_one_on_its_rollout() {
    let mut objects = documents(&example("gateway"));
    for object in &mut objects {
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("namespace");
    }
    let backend = "/spec/rules/0/backendRefs/0/namespace";
    let app = stream(&objects).set("HTTPRoute", backend, "prod".into());
    assert_finds(&app, "", "namespace-unstated", "deployed to `prod`");
    assert!(!rules_in(&app, "--namespace prod").contains("namespace-unstated"));
}

#[test]
fn a_route_that_gets_no_header_rule_has_no_backend_to_miss() {
    let to = |name| json!({"name": name, "namespace": "shop", "port": 80});
    let header = json!({"headerName": "a", "headerValue": {"exact": "1"}});
    let steps = json!([{"setWeight": 10}, {"setHeaderRoute": {"name": "a", "match": [header]}}]);
    let plugin = "trafficRouting/plugins/argoproj-labs~1gatewayAPI";
    let routes = json!([{"name": "accounts", "useHeaderRoutes": true}]);
    let app = example("gateway")
        .set("HTTPRoute", "/metadata/namespace", "edge".into())
        .canary(plugin, json!({"namespace": "edge", "httpRoutes": routes}))
        .canary("trafficRouting/managedRoutes", json!([{"name": "a"}]))
        .canary("steps", steps);
    let is_told = |rules: Value| {
        let app = app.set("HTTPRoute", "/spec/rules", rules);
        let found = rollcast("check -").stdin(app).run().stdout;
        found.contains("backend no namespace")
    };
    let [stable, canary] = ["accounts-stable", "accounts-canary"].map(to);
    assert!(is_told(json!([{"backendRefs": [stable, canary]}])));
    assert!(!is_told(
        json!([{"backendRefs": [stable]}, {"backendRefs": [to("other"), canary]}])
    ));
}
