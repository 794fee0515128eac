//! `route` and `check` for Istio and Traefik. The answers are those of their references and their source.

use serde_json::{Value, json};

use crate::{check::rules_in, route::answers, support::*};

const ISTIO: &str = "fixtures/traffic/istio-routes/app.yaml";
const TRAEFIK: &str = "fixtures/traffic/traefik-routes/app.yaml";

fn route(request: &str, app: &str) -> Run {
    rollcast(&format!("route {request} -")).stdin(app)
}

fn frame(request: &str, app: &str, name: &str) -> Value {
    let route = route(&format!("{request} --format json"), app).json();
    let mut frames = items(&route["frames"]).iter();
    frames
        .find(|frame| frame["name"] == name)
        .expect("a frame of that name")
        .clone()
}

fn subsets(frame: &Value) -> Value {
    let backends = items(&frame["backends"]).iter();
    backends
        .map(|to| json!([to["subset"], to["revision"], to["share"]]))
        .collect()
}

#[test]
fn istio_tries_the_routes_in_order() {
    let app = read(ISTIO);
    for (request, expected) in [
        ("https://kiln.example.com/old", json!(308)),
        ("https://kiln.example.com/old/", json!(404)),
        ("https://kiln.example.com/pINGs", json!(204)),
        (
            "https://kiln.example.com/v2/invoices -X POST",
            json!({"invoices": 10_000}),
        ),
        ("https://kiln.example.com/v2/invoices/7 -X POST", json!(404)),
        ("https://kiln.example.com/v2/invoices", json!(404)),
        (
            "https://kiln.example.com/kiln/?bill",
            json!({"invoices": 10_000}),
        ),
        ("https://kiln.example.com/kiln/", json!({"kiln": 10_000})),
        ("https://kiln.example.com/kiln/ -H X-Blocked:1", json!(404)),
        ("http://kiln.example.com/kiln/", json!(301)),
        ("https://other.example.com/kiln/", json!(404)),
    ] {
        assert_eq!(
            answers(route(request, &app))["step-0"],
            expected,
            "{request}"
        );
    }
}

#[test]
fn a_delegate_gets_its_roots_match_and_rewrite() {
    let app = read(ISTIO);
    let plain = frame("https://kiln.example.com/kiln/cart", &app, "step-1");
    assert_eq!(
        subsets(&plain),
        json!([["canary", "new", 0.2], ["stable", "old", 0.8]])
    );
    assert_eq!(plain["rewrite"], "kiln.example.com/cart");
    let tester = |path| {
        frame(
            &format!("https://kiln.example.com{path} -H X-Tester:on-duty"),
            &app,
            "step-1",
        )
    };
    assert_eq!(
        subsets(&tester("/kiln/cart")),
        json!([["canary", "new", 1.0]])
    );
    assert_eq!(tester("/elsewhere")["status"], 404);
    rollcast("check --strict").arg(ISTIO).exits(0);
}

#[test]
fn a_delegates_route_outside_its_roots_path_is_dropped() {
    let app = read(ISTIO).edit(
        "- name: main\n",
        "- name: main\n      match: [{uri: {prefix: /}}]\n",
    );
    assert_eq!(
        answers(route("https://kiln.example.com/kiln/", &app))["step-0"],
        404
    );
}

#[test]
fn a_regex_rewrite_fills_in_its_groups() {
    let frame = frame(
        "https://kiln.example.com/v2/invoices -X POST",
        &read(ISTIO),
        "initial",
    );
    assert_eq!(frame["rewrite"], "kiln.example.com/invoices/2");
}

#[test]
fn a_service_in_the_mesh_answers_to_each_of_its_names_and_is_mirrored() {
    for host in ["pricing", "pricing.shop", "pricing.shop.svc.cluster.local"] {
        let frame = frame(&format!("http://{host}/"), &example("istio"), "step-1");
        assert_eq!(subsets(&frame), json!([["stable", "old", 1.0]]), "{host}");
        assert_eq!(frame["mirrors"][0]["share"], 0.25);
        assert_eq!(frame["mirrors"][0]["revision"], "new");
    }
    let write = frame("http://pricing/ -X PUT", &example("istio"), "step-1");
    assert_eq!(write["mirrors"], json!([]));
}

#[test]
fn a_subset_that_is_missing_fails_its_share() {
    let app = read(ISTIO).edit("    - {name: canary, labels: {app: kiln}}\n", "");
    let plan = rollcast("plan - --format json").stdin(app).exits(0).json();
    let frame = &plan["rollouts"][0]["frames"][1];
    assert_eq!([&frame["share"], &frame["failing"]], [0.0, 0.2]);
}

#[test]
fn a_managed_route_that_loses_a_setting_is_a_finding() {
    let istio = read(ISTIO).edit("- name: main\n", "- name: main\n      timeout: 5s\n");
    let gateway = example("gateway").set(
        "HTTPRoute",
        "/spec/rules/0/timeouts",
        json!({"request": "5s"}),
    );
    for app in [istio, gateway] {
        assert!(rules_in(&app, "").contains("managed-route-differs"));
    }
}

#[test]
fn traefik_takes_the_longest_rule_unless_one_has_a_priority() {
    let app = read(TRAEFIK);
    let split = json!({"kiln-stable": 8000, "kiln-canary": 2000});
    let docs = json!({"docs": 7500, "wiki": 2500});
    for (request, expected) in [
        ("https://kiln.example.com/", &split),
        ("https://kiln.example.com/docsify", &docs),
        ("https://kiln.example.com/ -H x-docs:1", &docs),
        ("https://kiln.example.com/docs -X POST", &split),
        (
            "https://kiln.example.com/docs/42",
            &json!({"archive": 10_000}),
        ),
        ("https://kiln.example.com/docs/421", &docs),
        ("https://other.example.com/", &json!(404)),
    ] {
        assert_eq!(
            &answers(route(request, &app))["step-0"],
            expected,
            "{request}"
        );
    }
    let frame = frame("https://kiln.example.com/", &app, "step-0");
    assert_eq!(frame["mirrors"][0]["service"], "audit");
    assert_eq!(frame["mirrors"][0]["share"], 0.1);
}

#[test]
fn a_rule_that_traefik_cannot_read_is_named() {
    let app = read(TRAEFIK).edit("Host(`kiln.example.com`)\n", "Host('kiln.example.com')\n");
    let shown = route("https://kiln.example.com/", &app).output();
    shown.has("404").has("not in backticks");
}

#[test]
fn traefik_services_in_a_circle_end() {
    let app = read(TRAEFIK).edit(
        "    name: kiln\n    kind: TraefikService",
        "    name: mirrored\n    kind: TraefikService",
    );
    route("https://kiln.example.com/", &app)
        .output()
        .has("100% mirrored");
}

#[test]
fn a_route_that_delegates_takes_only_what_its_delegate_does() {
    let own =
        named(&documents(&example("istio")), "VirtualService/pricing")["spec"]["http"][0].clone();
    let routes = json!([{"name": "first", "delegate": {"name": "api"}}, own]);
    let app = example("istio").set("VirtualService", "/spec/http", routes);
    let is_shadowed = |prefix: &str| {
        let route = json!({"match": [{"uri": {"prefix": prefix}}], "route": [{"destination": {"host": "api"}}]});
        let delegate = json!({
            "apiVersion": "networking.istio.io/v1",
            "kind": "VirtualService",
            "metadata": {"name": "api", "namespace": "shop"},
            "spec": {"http": [route]},
        });
        crate::check::rules_in(&(app.clone() + &stream([&delegate])), "").contains("route-shadowed")
    };
    assert!(is_shadowed("/"));
    assert!(!is_shadowed("/api"));
}

#[test]
fn a_mirror_takes_a_route_whose_path_ignores_case() {
    let own =
        named(&documents(&example("istio")), "VirtualService/pricing")["spec"]["http"][0].clone();
    let test = json!({"uri": {"prefix": "/API"}, "ignoreUriCase": true});
    let other =
        json!({"name": "api", "match": [test], "route": [{"destination": {"host": "api"}}]});
    let app = example("istio")
        .set("VirtualService", "/spec/http", json!([other, own]))
        .canary(
            "steps/1/setMirrorRoute/match",
            json!([{"path": {"prefix": "/api"}}]),
        );
    assert!(crate::check::rules_in(&app, "").contains("managed-route-elsewhere"));
}

#[test]
fn a_mirror_takes_another_route_only_if_it_matches_that_routes_path() {
    let own =
        named(&documents(&example("istio")), "VirtualService/pricing")["spec"]["http"][0].clone();
    let test = json!({"uri": {"prefix": "/api/v2"}});
    let other = json!({"match": [test], "route": [{"destination": {"host": "api"}}]});
    let app = example("istio").set("VirtualService", "/spec/http", json!([other, own]));
    for (path, is_taken) in [
        (json!({"exact": "/api"}), false),
        (json!({"exact": "/api/v2"}), true),
        (json!({"regex": "/api/.*"}), true),
        (json!({"regex": "/web/.*"}), false),
    ] {
        let app = app.canary("steps/1/setMirrorRoute/match", json!([{"path": path}]));
        let rules = rules_in(&app, "");
        assert_eq!(
            rules.contains("managed-route-elsewhere"),
            is_taken,
            "{path}"
        );
    }
}

#[test]
fn a_redirect_that_is_left_empty_is_none() {
    let app = example("istio").edit("- name: primary\n", "- name: primary\n      redirect:\n");
    let answer = &answers(route("http://pricing", &app))["initial"];
    assert_eq!(*answer, json!({"pricing": 10_000}));
}

#[test]
fn a_second_virtual_service_for_the_host_is_a_rival_only_on_sidecars() {
    let app = example("istio");
    let mut other = named(&documents(&app), "VirtualService/pricing").clone();
    other["metadata"]["name"] = "timeouts".into();
    other["spec"]["hosts"] = json!(["pricing.shop.svc.cluster.local"]);
    let is_shadowed = |app: &str, other: &Value| {
        rules_in(&format!("{app}{}", stream([other])), "").contains("route-shadowed")
    };
    assert!(is_shadowed(&app, &other));
    other["metadata"]["namespace"] = "web".into();
    assert!(is_shadowed(&app, &other));
    other["spec"]["exportTo"] = json!(["."]);
    assert!(!is_shadowed(&app, &other));
    let mut local = other.clone();
    local["spec"]["http"] = json!([{"route": [{"destination": {"host": "mock"}}]}]);
    let request = "http://pricing.shop.svc.cluster.local/";
    let found = answers(route(request, &(stream([&local]) + "---\n" + &app)));
    assert_eq!(found["promoted"], json!({"pricing": 10_000}));
    other["metadata"]["namespace"] = "shop".into();
    other["spec"]["gateways"] = json!(["edge"]);
    assert!(!is_shadowed(&app, &other));
    let at_gateway = app.set("VirtualService", "/spec/gateways", json!(["edge"]));
    assert!(!is_shadowed(&at_gateway, &other));
}

#[test]
fn istio_passes_over_ping_and_pong_beside_a_stable_service() {
    let app = read("fixtures/recordings/istio-hosts/input/app.yaml");
    assert!(!rules_in(&app, "").contains("router-ignores"));
    let sides = json!({"pingService": "ping", "pongService": "pong"});
    assert!(rules_in(&app.canary("pingPong", sides.clone()), "").contains("router-ignores"));
    let by_subsets = example("istio")
        .canary("stableService", json!("pricing"))
        .canary("pingPong", sides);
    assert!(rules_in(&by_subsets, "").contains("router-ignores"));
}
