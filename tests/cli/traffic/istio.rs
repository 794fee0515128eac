//! How Istio answers, and the routes that no request reaches.

use super::*;

#[test]
fn a_virtual_service_answers_beside_an_ingress() {
    let shown = route("http://pricing/", &case("istio-beside-nginx")).output();
    shown.has("25% pricing/canary (new), 75% pricing/stable (old)");
}

#[test]
fn istio_got_a_negative_weight_before_1_9() {
    let app = case("istio-negative-weight");
    let has_it = |version| {
        let plan = plan(
            &app,
            &format!("--controller {version} --scenario promote-full@last"),
        );
        plan["frames"].to_string().contains(r#""weight":-50"#)
    };
    assert!(has_it("1.8") && !has_it("1.9"));
    assert_finds(&app, "--controller 1.8", "router-jams", "the weight -50");
    assert!(!rules_in(&app, "--controller 1.9").contains("router-jams"));
}

#[test]
fn an_istio_route_hides_those_after_it_if_every_request_matches() {
    for (entry, hides) in [
        ("uri: {prefix: /}", true),
        ("uri: {regex: .*}", true),
        ("uri: {prefix: /old}", false),
        ("uri: {prefix: /}, method: {exact: GET}", false),
        ("uri: {prefix: /}, gateways: [public]", false),
        ("uri: {prefix: /}, gateways: [mesh]", true),
    ] {
        let to = "route: [{destination: {host: other}}]";
        let first = format!("  http:\n    - {{name: first, match: [{{{entry}}}], {to}}}\n");
        let app = example("istio").edit("  http:\n", &first);
        let report = rollcast("check -").stdin(app).run().stdout;
        assert_eq!(report.contains("route-shadowed"), hides, "{entry}");
    }
}

#[test]
fn istio_deletes_no_route_behind_a_virtual_service_without_http() {
    let own = json!({"name": "pricing", "routes": ["primary"]});
    let mut tcp = named(&documents(&example("istio")), "VirtualService/pricing").clone();
    let route = tcp["spec"]["http"][0]["route"].take();
    tcp["metadata"]["name"] = "raw".into();
    tcp["spec"] = json!({"hosts": ["raw"], "tcp": [{"route": route}]});
    let is_told = |order: Value| {
        let first = "  http:\n    - {name: shadow, match: [{uri: {exact: /a}}], route: [{destination: {host: a}}]}\n";
        let app = example("istio")
            .edit("  http:\n", first)
            .canary("trafficRouting/istio/virtualService", Value::Null)
            .canary("trafficRouting/istio/virtualServices", order);
        rules_in(&(app + &stream([&tcp])), "").contains("route-deleted")
    };
    assert!(is_told(json!([own, {"name": "raw"}])));
    assert!(!is_told(json!([{"name": "raw"}, own])));
}

#[test]
fn a_service_answers_to_its_short_name_in_any_cluster_domain() {
    let hosts = json!(["pricing.shop.svc.corp.internal"]);
    let app = example("istio").set("VirtualService", "/spec/hosts", hosts);
    let route = rollcast("route http://pricing/ -").stdin(app);
    route.output().has("75%").lacks("404");
}

#[test]
fn a_delegate_is_shadowed_on_the_gateway_of_its_root() {
    let first = "  http:\n    - {name: first, match: [{gateways: [public]}], route: [{destination: {host: a}}]}\n";
    let delegate = example("istio").edit("  http:\n", first);
    let delegate = delegate.set("VirtualService", "/spec/hosts", Value::Null);
    let is_told = |gateway: &str| {
        let to = json!({"delegate": {"name": "pricing"}});
        let root = json!({
            "apiVersion": "networking.istio.io/v1",
            "kind": "VirtualService",
            "metadata": {"name": "root", "namespace": "shop"},
            "spec": {"hosts": ["a.example.com"], "gateways": [gateway], "http": [to]},
        });
        rules_in(&(delegate.clone() + &stream([&root])), "").contains("route-shadowed")
    };
    assert!(is_told("public"));
    assert!(!is_told("private"));
}

#[test]
fn a_virtual_service_with_hosts_is_no_delegate() {
    let root = json!({
        "apiVersion": "networking.istio.io/v1",
        "kind": "VirtualService",
        "metadata": {"name": "root", "namespace": "shop"},
        "spec": {"hosts": ["root"], "http": [{"delegate": {"name": "pricing"}}]},
    });
    let app = example("istio") + &stream([&root]);
    let answer = |host| {
        rollcast(&format!("route http://{host}/ -"))
            .stdin(&app)
            .run()
    };
    answer("pricing").stdout.has("75%");
    answer("root").stdout.lacks("75%");
}

#[test]
fn a_mirror_route_takes_nothing_from_a_route_of_another_gateway() {
    let is_told = |gateway: &str| {
        let entry = format!("{{uri: {{prefix: /api}}, gateways: [{gateway}]}}");
        let to = "route: [{destination: {host: other}}]";
        let first = format!("  http:\n    - {{name: first, match: [{entry}], {to}}}\n");
        rules_in(&example("istio").edit("  http:\n", &first), "")
            .contains("managed-route-elsewhere")
    };
    assert!(is_told("mesh"));
    assert!(!is_told("public"));
}

#[test]
fn an_istio_route_behind_one_of_the_same_rollout_still_follows_its_weights() {
    let app = example("istio");
    let objects = documents(&app);
    let mut second = named(&objects, "VirtualService/pricing")["spec"]["http"][0].clone();
    second["name"] = "second".into();
    let routes = |names| app.canary("trafficRouting/istio/virtualService/routes", names);
    let is_hidden = |names| {
        let first = &named(&objects, "VirtualService/pricing")["spec"]["http"][0];
        let app = routes(names).set("VirtualService", "/spec/http", json!([first, second]));
        rules_in(&app, "").contains("route-shadowed")
    };
    assert!(is_hidden(json!(["second"])));
    assert!(!is_hidden(json!(["primary", "second"])));
}

#[test]
fn a_bare_host_is_a_rival_of_the_full_name_in_any_cluster_domain() {
    let hosts = json!(["pricing.shop.svc.corp.internal"]);
    let app = example("istio").set("VirtualService", "/spec/hosts", hosts);
    let rival = json!({
        "apiVersion": "networking.istio.io/v1",
        "kind": "VirtualService",
        "metadata": {"name": "rival", "namespace": "shop"},
        "spec": {"hosts": ["pricing"], "http": [{"route": [{"destination": {"host": "other"}}]}]},
    });
    assert_finds(&(app + &stream([&rival])), "", "route-shadowed", "rival");
}

#[test]
fn ping_and_pong_are_unused_beside_subsets() {
    let sides = json!({"pingService": "ping", "pongService": "pong"});
    let app = example("istio").canary("pingPong", sides);
    assert_finds(&app, "", "router-ignores", "destinationRule");
}

#[test]
fn ping_pong_beside_one_named_service_asks_for_the_other() {
    let app = example("istio")
        .canary("trafficRouting/istio/destinationRule", Value::Null)
        .canary("stableService", "pricing".into())
        .canary(
            "pingPong",
            json!({"pingService": "ping", "pongService": "pong"}),
        );
    let found = rollcast("check -").stdin(app).run().stdout;
    found.has("name both Services, or neither").lacks("``");
}
