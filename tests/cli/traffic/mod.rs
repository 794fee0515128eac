//! One answer for traffic, and what the balancers refuse, on the cases in `fixtures/traffic`.

mod alb;
mod gateway;
mod istio;
mod nginx;

use serde_json::{Value, json};

use crate::{check::rules_in, route::answers, support::*};

pub fn case(name: &str) -> String {
    match name.split_once('/') {
        Some(_) => read(format!("fixtures/traffic/{name}.yaml")),
        None => read(format!("fixtures/traffic/{name}/app.yaml")),
    }
}

fn plan(app: &str, options: &str) -> Value {
    let ran = rollcast(&format!("plan - --format json {options}"))
        .stdin(app)
        .exits(0);
    ran.json()["rollouts"][0].take()
}

/// The share and the failing part of one frame.
fn traffic(app: &str, options: &str, name: &str) -> Value {
    let plan = plan(app, options);
    let frame = items(&plan["frames"])
        .iter()
        .find(|frame| frame["name"] == name)
        .expect("a frame of that name");
    json!([frame["share"], frame["failing"]])
}

fn route(request: &str, app: &str) -> Run {
    rollcast(&format!("route {request} -")).stdin(app)
}

#[track_caller]
fn assert_finds(app: &str, options: &str, rule: &str, words: &str) {
    let ran = rollcast(&format!("check - --format json {options}"))
        .stdin(app)
        .run();
    let findings = ran.json()["findings"].take();
    let is_it =
        |finding: &Value| finding["rule"] == rule && text(&finding["message"]).contains(words);
    assert!(
        items(&findings).iter().any(is_it),
        "no {rule} with {words:?} in {findings:#}"
    );
}

#[test]
fn with_no_router_the_stable_service_gets_no_new_pod_and_then_none() {
    assert_eq!(
        traffic(&case("pinned-stable"), "", "step-3"),
        json!([0.0, 0.0])
    );
    let outage = case("pinned-stable/outage");
    assert_eq!(traffic(&outage, "", "step-5"), json!([0.0, 1.0]));
    assert_finds(&outage, "", "stable-empty", "100% of the requests fail");
    assert_finds(
        &outage,
        "",
        "unmanaged-backend",
        "selects only the stable pods",
    );
    // The remedy.
    let mended = outage.canary("stableService", Value::Null);
    assert_eq!(traffic(&mended, "", "step-3"), json!([0.5, 0.0]));
    rollcast("check - --strict").stdin(mended).exits(0);
}

#[test]
fn an_ingress_of_any_class_is_followed() {
    let app = case("pinned-stable").edit("ingressClassName: nginx", "ingressClassName: haproxy");
    assert_eq!(traffic(&app, "", "step-3"), json!([0.0, 0.0]));
    route("https://pay.example.com/", &app)
        .output()
        .has("100% pay (old)")
        .has("not modelled");
}

#[test]
fn with_no_rule_the_plan_says_what_it_assumes() {
    let app = read("fixtures/recordings/traefik-basic/input/app.yaml");
    let plan = plan(&app, "");
    assert_eq!(plan["request"], Value::Null);
    plan["assumptions"]
        .to_string()
        .has("traffic follows the weight");
    route("https://shop.example.com/", &app)
        .refusal()
        .has("no HTTP rule")
        .has("rollcast plan");
}

#[test]
fn an_experiment_takes_its_part_and_its_backend_outlasts_it() {
    let app = case("gateway-experiment");
    // Stable has 70, the canary 20 and the experiment 30.
    assert_eq!(traffic(&app, "", "step-2"), json!([0.416666666667, 0.0]));
    assert_eq!(
        traffic(&app, "", "promoted"),
        json!([0.769230769231, 0.230769230769])
    );
}

#[test]
fn findings_never_feed_the_share() {
    assert_eq!(traffic(&case("shadowed"), "", "step-5"), json!([0.0, 0.0]));
    for config in ["", "--config fixtures/traffic/ignored-rule/rollcast.yaml"] {
        let input = if config.is_empty() {
            "fixtures/traffic/ignored-rule/app.yaml"
        } else {
            ""
        };
        let plan = rollcast(&format!("plan {input} {config} --format json"))
            .exits(0)
            .json();
        assert_eq!(plan["rollouts"][0]["frames"][1]["share"], 0.0);
    }
}

#[test]
fn the_measured_request_avoids_a_rule_that_takes_only_the_root() {
    let app = case("shadowed").edit(
        "{path: /*, pathType: ImplementationSpecific",
        "{path: /, pathType: Exact",
    );
    assert_eq!(
        plan(&app, "")["request"],
        "https://checkout.example.com/any"
    );
    assert_eq!(traffic(&app, "", "step-5"), json!([0.5, 0.0]));
}

#[test]
fn each_balancer_treats_a_weight_on_dead_pods_in_its_own_way() {
    // With `dynamicStableScale`, an abort keeps the weight until stable has its pods again.
    // ingress-nginx falls back to stable. The others have no failover.
    for (name, failing) in [("nginx", 0.0), ("alb", 0.5), ("gateway", 0.6)] {
        let app = example(name).canary("dynamicStableScale", true.into());
        let dead = traffic(&app, "--scenario crash+abort@last", "abort-0");
        assert_eq!(dead, json!([0.0, failing]), "{name}");
    }
}

#[test]
fn blue_green_is_measured_at_the_active_host_and_routed_at_both() {
    let host = |name: &str, service: &str| {
        let backend = json!({"service": {"name": service, "port": {"number": 80}}});
        json!({"host": name, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}})
    };
    let strategy = json!({"blueGreen": {"activeService": "pay", "previewService": "pay-canary"}});
    let rules = json!([
        host("preview.example.com", "pay-canary"),
        host("pay.example.com", "pay")
    ]);
    let app = case("pinned-stable")
        .set("Rollout", "/spec/strategy", strategy)
        .set("Ingress", "/spec/rules", rules);
    assert_eq!(plan(&app, "")["request"], "https://pay.example.com/");
    assert_eq!(traffic(&app, "", "preview"), json!([0.0, 0.0]));
    assert_eq!(traffic(&app, "", "active"), json!([1.0, 0.0]));
    route("https://pay.example.com/", &app)
        .output()
        .has("initial to preview 100% pay (old)");
    route("https://preview.example.com/", &app)
        .output()
        .has("preview to promoted 100% pay-canary (new)");
}

#[test]
fn another_way_into_the_pods_is_named() {
    let app = case("unnamed-httproute");
    assert_eq!(traffic(&app, "", "step-0"), json!([0.1, 0.0]));
    assert_finds(&app, "", "unmanaged-backend", "HTTPRoute/pay");
}

#[test]
fn a_zero_value_in_a_port_is_no_value() {
    let app = case("ingress-zero-port");
    let by_name = app
        .edit("name: ''", "name: http")
        .edit("number: 80", "number: 0");
    for app in [app, by_name] {
        rollcast("check -").stdin(&app).exits(0);
        assert_eq!(traffic(&app, "", "step-0"), json!([0.1, 0.0]));
    }
}

#[test]
fn traefiks_two_groups_hold_different_objects() {
    let built = rollcast("build -")
        .stdin(case("traefik-two-groups"))
        .exits(0);
    assert_eq!(documents(&built.stdout).len(), 2);
    let new = case("traefik-default-group");
    let old = new.edit("traefik.io", "traefik.containo.us");
    let is_noted = |app, version| {
        rules_in(app, &format!("--controller {version}")).contains("traefik-api-group")
    };
    assert!(is_noted(&new, "1.9") && !is_noted(&new, "1.10"));
    assert!(is_noted(&old, "1.10") && !is_noted(&old, "1.9"));
}

#[test]
fn an_experiment_moves_traffic_only_with_a_weight() {
    let is_told = |weight: Value| {
        let variant = json!({"name": "a", "specRef": "canary", "weight": weight});
        let steps = json!([
            {"setCanaryScale": {"weight": 20}},
            {"experiment": {"duration": "1m", "templates": [variant]}},
        ]);
        rules_in(&example("istio").canary("steps", steps), "").contains("no-step-moves-traffic")
    };
    assert!(is_told(Value::Null));
    assert!(!is_told(20.into()));
}

#[test]
fn a_step_that_sends_nothing_to_the_new_revision_moves_no_traffic() {
    let baseline = json!({"name": "a", "specRef": "stable", "weight": 20});
    for step in [
        json!({"experiment": {"duration": "1m", "templates": [baseline]}}),
        json!({"setHeaderRoute": {"name": "testers"}}),
    ] {
        let steps = json!([{"setCanaryScale": {"weight": 20}}, step]);
        let app = example("istio").canary("steps", steps);
        assert!(rules_in(&app, "").contains("no-step-moves-traffic"));
    }
}

#[test]
fn a_plan_names_the_total_that_the_router_counts_from() {
    let total = |name, most: i32| {
        let path = "/spec/strategy/canary/trafficRouting/maxTrafficWeight";
        let app = example(name).set("Rollout", path, most.into());
        rollcast("plan -").stdin(app).run().stdout
    };
    total("nginx", 1000).has("with weights out of 1000");
    total("nginx", 60).lacks("with weights out of");
    total("alb", 1000).lacks("with weights out of");
}

#[test]
fn a_stable_service_that_is_drained_with_no_router_blames_the_scaling() {
    let app = case("pinned-stable/outage")
        .canary("trafficRouting", json!({}))
        .canary("dynamicStableScale", true.into());
    let found = rollcast("check -").stdin(app).run().stdout;
    found
        .has("turn `dynamicStableScale` off")
        .lacks("add `trafficRouting`");
}

#[test]
fn the_weight_of_an_experiment_with_no_service_fails() {
    let variant = json!({"name": "a", "specRef": "canary", "weight": 20});
    let step = json!({"experiment": {"duration": "1m", "templates": [variant]}});
    let app = example("istio").canary("steps", json!([step])).set(
        "Rollout",
        "/spec/template/spec/containers/0/ports",
        json!([]),
    );
    let unrendered = app
        .canary("trafficRouting", json!({"smi": {}}))
        .canary("stableService", "a".into())
        .canary("canaryService", "b".into());
    for app in [app, unrendered] {
        assert_eq!(traffic(&app, "", "step-0"), json!([0.0, 0.2]));
    }
}

#[test]
fn a_scale_is_judged_by_the_size_that_it_fixes() {
    let rules = |scales: &[Value]| {
        let steps = scales.iter().map(|scale| json!({"setCanaryScale": scale}));
        rules_in(&example("istio").canary("steps", steps.collect()), "")
    };
    let follows = json!({"matchTrafficWeight": true});
    assert!(rules(&[json!({"replicas": 2}), json!({})]).contains("canary-recreated"));
    assert!(!rules(&[follows]).contains("canary-recreated"));
    let overruled = json!({"weight": 20, "matchTrafficWeight": true});
    assert!(!rules(&[overruled]).contains("no-step-moves-traffic"));
}

#[test]
fn an_empty_namespace_in_a_reference_is_none() {
    let app = example("gateway");
    let empty = app.set(
        "HTTPRoute",
        "/spec/rules/0/backendRefs/1/namespace",
        "".into(),
    );
    assert_eq!(traffic(&empty, "", "step-0"), traffic(&app, "", "step-0"));
}

#[test]
fn with_no_router_ping_is_tied_to_one_revision_as_a_stable_service_is() {
    let sides = json!({"pingService": "storefront-stable", "pongService": "storefront-canary"});
    let strategy = json!({"canary": {"pingPong": sides, "steps": [{"setWeight": 20}]}});
    let app = example("nginx").set("Rollout", "/spec/strategy", strategy);
    assert_finds(
        &app,
        "",
        "unmanaged-backend",
        "selects only the stable pods",
    );
}

#[test]
fn an_unknown_plugin_with_no_canary_service_is_taken_to_weigh_ping_and_pong() {
    let app = example("alb")
        .canary("trafficRouting", json!({"plugins": {"acme/router": {}}}))
        .canary("stableService", "outside".into())
        .canary("steps", json!([{"setWeight": 25}]));
    let plan = rollcast("plan - --format json").stdin(app).json();
    assert_eq!(plan["rollouts"][0]["frames"][1]["share"], 0.25);
}

#[test]
fn of_several_routers_the_one_that_sends_most_to_the_canary_judges_the_steps() {
    let nginx = documents(&example("nginx"));
    let mut ingress = named(&nginx, "Ingress/storefront").clone();
    let backend = json!({"service": {"name": "root", "port": {"name": "use-annotation"}}});
    ingress["metadata"]["name"] = "edge".into();
    ingress["spec"] = json!({"ingressClassName": "alb", "rules": [{
        "host": "edge.example.com",
        "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]},
    }]});
    let alb = json!({"ingress": "edge", "servicePort": 80, "rootService": "root"});
    let template = json!({"name": "trial", "specRef": "canary", "weight": 30});
    let experiment = json!({"experiment": {"duration": "5m", "templates": [template]}});
    let app = example("nginx")
        .canary("dynamicStableScale", Value::Null)
        .canary("trafficRouting/alb", alb)
        .canary("steps", json!([{"setWeight": 10}, experiment]))
        + &stream([&ingress]);
    let plan = rollcast("plan - --format json").stdin(&app).json();
    assert_eq!(plan["rollouts"][0]["frames"][2]["share"], 0.4);
    let refusal = rollcast("build - --step 1").stdin(&app).refusal();
    refusal.has("an experiment's weights");
}

#[test]
fn a_service_that_another_canary_steers_leads_to_that_one_alone() {
    let first = example("nginx").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let mut objects = documents(&first);
    objects.retain(|object| object["kind"] != "AnalysisTemplate");
    // Both keep the pod label `app: storefront`.
    let second = stream(&objects)
        .replace("\"app\": \"storefront\"", "\"app\": \"shared\"")
        .replace("storefront", "api")
        .replace("\"shared\"", "\"storefront\"")
        .set("Ingress", "/spec/rules/0/host", "api.example.com".into());
    let app = first + &second;
    let found = rollcast("check -").stdin(&app).run().stdout;
    found.lacks("service-selects-both");
    let route = rollcast("route https://api.example.com/ -").stdin(&app);
    route.output().has("api-canary");
}
