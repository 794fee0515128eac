//! One answer for traffic, and what the balancers refuse, on the cases in `fixtures/traffic`.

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
fn what_stops_an_ingress_group_is_an_error_and_leaves_no_share() {
    let conflict = case("alb-group-conflict");
    let agreed = conflict.edit("scheme: internal", "scheme: internet-facing");
    rollcast("check -").stdin(&agreed).exits(0);
    let both = |name: &str, first: &str, second: &str| {
        let group = "    alb.ingress.kubernetes.io/group.name: g\n";
        let with = |value| {
            format!(
                "    alb.ingress.kubernetes.io/group.name: 'g'\n    alb.ingress.kubernetes.io/{name}: '{value}'\n"
            )
        };
        agreed.edit(group, &with(first)).edit(group, &with(second))
    };
    rollcast("check -")
        .stdin(both("subnets", "a, b", "b,a"))
        .exits(0);
    rollcast("check -")
        .stdin(both("tags", "team=a", "env=b"))
        .exits(0);
    for (app, words) in [
        (
            case("alb-ssl-redirect-no-listener"),
            "port 443, which has no listener",
        ),
        (conflict.clone(), "`scheme` another value"),
        (both("subnets", "a,b", "a,c"), "`subnets` another value"),
        (both("tags", "team=a", "team=b"), "`team` in `tags`"),
        (both("ssl-policy", "a", "b"), "`ssl-policy` another value"),
        (
            both("inbound-cidrs", "10.0.0.1", "10.0.0.1"),
            "`inbound-cidrs` is not valid",
        ),
        (
            agreed.edit("HTTPS", "HTTP"),
            "both HTTP on port 443 and HTTPS",
        ),
        (
            agreed.replace("group.name: g", "group.name: G"),
            "`group.name` is not valid",
        ),
    ] {
        assert_finds(&app, "", "alb-invalid-ingress", words);
        assert_eq!(traffic(&app, "", "step-0"), json!([null, null]), "{words}");
    }
}

#[test]
fn only_the_original_of_a_split_orders_a_certificate_and_it_keeps_every_host() {
    const ORDERS: &str = "alb.ingress.kubernetes.io/create-acm-cert";
    let app = case("alb-split-acm");
    let mut rules = items(&named(&documents(&app), "Ingress/orders")["spec"]["rules"]).to_vec();
    let last = rules[0]["http"]["paths"][2].clone();
    rules.push(json!({"host": "late.example.com", "http": {"paths": [last]}}));
    let app = app.set("Ingress", "/spec/rules", rules.into());
    let built = documents(&rollcast("build -").stdin(app).exits(0).stdout);
    let original = named(&built, "Ingress/orders");
    assert_eq!(original["metadata"]["annotations"][ORDERS], "true");
    assert_eq!(
        original["spec"]["tls"],
        json!([{"hosts": ["api.example.com"]}, {"hosts": ["late.example.com"]}])
    );
    assert_eq!(
        named(&built, "Ingress/orders-1")["metadata"]["annotations"][ORDERS],
        Value::Null
    );
}

#[test]
fn the_members_of_a_split_serve_https_when_an_empty_arn_stands_beside_an_ordered_certificate() {
    const PORTS: &str = "alb.ingress.kubernetes.io/listen-ports";
    let app = case("alb-split-acm")
        .edit(PORTS, "example.com/unread")
        .annotate("Ingress", "alb.ingress.kubernetes.io/certificate-arn", "");
    let built = documents(&rollcast("build -").stdin(app).exits(0).stdout);
    let member = named(&built, "Ingress/orders-1");
    assert_eq!(
        member["metadata"]["annotations"][PORTS],
        r#"[{"HTTPS": 443}]"#
    );
}

#[test]
fn a_canary_annotation_that_ingress_nginx_drops_is_found() {
    const ALONE: &str = "does nothing without `canary-by-header`";
    let value_with =
        |header: Value| json!({"canary-by-header": header, "canary-by-header-value": "1"});
    for (annotations, words) in [
        (json!({"canary-by-header-value": "1"}), ALONE),
        (value_with("".into()), ALONE),
        (value_with(" ".into()), ALONE),
        (
            value_with("X;Y".into()),
            "a character that it does not allow",
        ),
        (json!({"canary-by-cokie": "beta"}), "has no annotation"),
        (json!({"canary-weight": "5"}), "the controller overwrites"),
        (json!({"canary": "false"}), "the controller overwrites"),
    ] {
        let field = "trafficRouting/nginx/additionalIngressAnnotations";
        let app = example("nginx").canary(field, annotations);
        assert_finds(&app, "", "nginx-annotation-dropped", words);
    }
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
fn an_alb_reads_a_boolean_as_go_does() {
    let shown = route(
        "https://checkout.example.com/pay/1",
        &case("alb-regex-bool"),
    )
    .output();
    shown.has("checkout-pong (new)").lacks("404");
}

#[test]
fn azures_class_is_not_aws() {
    let app = case("alb-azure-class");
    rollcast("check - --strict").stdin(&app).exits(0);
    assert!(
        rules_in(&app, "")
            .iter()
            .all(|rule| !rule.starts_with("alb-"))
    );
}

#[test]
fn controller_1_8_validates_an_albs_ingress_as_nginxs() {
    let app = case("alb-and-nginx");
    assert_finds(&app, "--controller 1.8", "invalid-spec", "beside nginx");
    assert!(!rules_in(&app, "--controller 1.9").contains("invalid-spec"));
}

#[test]
fn a_cluster_ip_is_always_an_endpoint() {
    let app = case("nginx-service-upstream");
    rollcast("check -").stdin(&app).exits(0);
    let without = app.edit("service-upstream: 'true'", "service-upstream: 'false'");
    assert!(rules_in(&without, "").contains("stable-empty"));
}

#[test]
fn an_alias_is_split_and_www_is_redirected() {
    let app = case("nginx-alias");
    let answer = |url| answers(route(url, &app))["step-0"].clone();
    assert_eq!(
        answer("https://store.example.org/"),
        json!({"storefront-stable": 9000, "storefront-canary": 1000})
    );
    assert_eq!(answer("https://www.shop.example.com/"), 308);
}

#[test]
fn a_path_in_two_ingresses_is_refused_unless_one_has_the_canary_key() {
    let app = case("nginx-overlap-refused");
    assert_finds(&app, "", "nginx-overlap-refused", "Ingress/storefront");
    let marked = app.annotate("Ingress", "nginx.ingress.kubernetes.io/canary", "false");
    assert!(!rules_in(&marked, "").contains("nginx-overlap-refused"));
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

/// A second nginx Ingress, which no Rollout names.
fn unnamed_ingress(mut spec: Value) -> String {
    spec["ingressClassName"] = "nginx".into();
    stream([&json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": "other", "namespace": "shop"},
        "spec": spec,
    })])
}

#[test]
fn an_nginx_backend_past_the_canary_is_found_as_a_default_and_beside_an_alb() {
    let backend = json!({"service": {"name": "storefront-stable", "port": {"name": "http"}}});
    let path = json!({"path": "/", "pathType": "Prefix", "backend": backend});
    let rules = json!([{"host": "other.example.com", "http": {"paths": [path]}}]);
    let with_alb = read("fixtures/traffic/alb-and-nginx/app.yaml");
    for (app, spec) in [
        (example("nginx"), json!({"defaultBackend": backend})),
        (with_alb, json!({"rules": rules})),
    ] {
        let app = app + &unnamed_ingress(spec);
        let found = answers(route("http://other.example.com", &app));
        assert_eq!(found["step-2"], json!({"storefront-stable": 10_000}));
        assert_finds(&app, "", "unmanaged-backend", "past the canary");
    }
}

#[test]
fn a_canary_ingress_that_the_rollout_owns_is_checked_as_one_that_it_creates() {
    let app = example("nginx").set("Rollout", "/metadata/uid", "u-1".into());
    let canary = rollcast("render - --step initial").stdin(&app).output();
    let owners = json!([{"uid": "u-1", "controller": true}]);
    let canary = canary.set("Ingress", "/metadata/ownerReferences", owners);
    let backend = json!({"service": {"name": "storefront-stable", "port": {"name": "http"}}});
    let app = app + &canary + &unnamed_ingress(json!({"defaultBackend": backend}));
    assert_finds(&app, "", "unmanaged-backend", "past the canary");
}

#[test]
fn a_backend_field_that_is_left_empty_is_no_backend() {
    let backend = json!({"service": null, "serviceName": "storefront-stable", "servicePort": 80});
    let app = example("nginx")
        .set("Ingress", "/apiVersion", "extensions/v1beta1".into())
        .set("Ingress", "/spec/rules/0/http/paths/0/backend", backend);
    let rendered = rollcast("render - --step 0").stdin(app).output();
    rendered.has("serviceName: storefront-canary");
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
fn an_nginx_path_to_ping_is_past_the_weights_beside_the_nginx_router_too() {
    let sides = json!({"pingService": "storefront-ping", "pongService": "storefront-pong"});
    let objects = documents(&example("nginx"));
    let copy = |name, from, to| named(&objects, name).to_string().replace(from, to);
    let ingress = copy("Ingress/storefront", "storefront-stable", "storefront-ping")
        .replace("\"storefront\"", "\"side\"")
        .replace("shop.example.com", "side.example.com");
    let [ping, pong] =
        ["-ping", "-pong"].map(|to| copy("Service/storefront-stable", "-stable", to));
    let app = example("nginx").canary("pingPong", sides);
    let app = [app, ingress, ping, pong].join("\n---\n");
    assert_finds(&app, "", "unmanaged-backend", "Service/storefront-ping");
}

#[test]
fn a_wrong_class_is_shown_at_the_annotation_that_states_it() {
    let app = example("nginx")
        .edit("  ingressClassName: nginx\n", "")
        .annotate("Ingress", "kubernetes.io/ingress.class", "alb");
    let found = rollcast("check -").stdin(app).run().stdout;
    found
        .has("router-ignores")
        .has("kubernetes.io/ingress.class");
}

#[test]
fn only_a_mesh_excuses_an_nginx_path_past_the_weights() {
    let side = named(&documents(&example("nginx")), "Ingress/storefront")
        .to_string()
        .replace("\"storefront\"", "\"side\"")
        .replace("\"nginx\"", "\"nginx-internal\"");
    let app = [example("nginx"), side].join("\n---\n");
    let is_told = |router: &str, settings| {
        let app = app.canary(&format!("trafficRouting/{router}"), settings);
        rules_in(&app, "").contains("unmanaged-backend")
    };
    assert!(is_told("ambassador", json!({"mappings": ["storefront"]})));
    assert!(!is_told("smi", json!({})));
}

#[test]
fn whether_a_mesh_excuses_an_ingress_does_not_depend_on_the_other_routers() {
    let is_told = |class: &str, mesh: Value| {
        let mut side = named(&documents(&example("nginx")), "Ingress/storefront").clone();
        side["metadata"] = json!({"name": "side", "namespace": "shop"});
        side["spec"]["ingressClassName"] = format!("{class}-internal").into();
        side["spec"]["rules"][0]["host"] = "side.example.com".into();
        let route = json!([
            {"destination": {"host": "storefront-stable"}, "weight": 100},
            {"destination": {"host": "storefront-canary"}, "weight": 0},
        ]);
        let inner = json!({
            "apiVersion": "networking.istio.io/v1",
            "kind": "VirtualService",
            "metadata": {"name": "inner", "namespace": "shop"},
            "spec": {"hosts": ["storefront-stable"], "http": [{"route": route}]},
        });
        let own = example("nginx").set("Ingress", "/spec/ingressClassName", class.into());
        let own = own.canary("trafficRouting", mesh);
        let settings = match class {
            "alb" => json!({"ingress": "storefront", "servicePort": 80}),
            _ => json!({"stableIngress": "storefront"}),
        };
        let beside = own.canary(&format!("trafficRouting/{class}"), settings);
        [own, beside].map(|own| {
            let app = [own, stream([&side, &inner])].join("\n---\n");
            let found = rollcast("check - --format json").stdin(app).run().json();
            items(&found["findings"]).iter().any(|finding| {
                finding["rule"] == "unmanaged-backend" && finding.to_string().contains("side")
            })
        })
    };
    let istio = json!({"istio": {"virtualService": {"name": "inner"}}});
    assert_eq!(is_told("nginx", json!({"smi": {}})), [false; 2]);
    assert_eq!(is_told("nginx", istio), [true; 2]);
    assert_eq!(is_told("alb", json!({"smi": {}})), [true; 2]);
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
fn an_alb_path_is_shadowed_by_the_rules_that_its_listeners_really_get() {
    let is_told = |action: Value, ports: &str, redirects: bool| {
        let mut app = example("alb").annotate("Ingress", &alb_key("group.name"), "shop");
        let mut first = named(&documents(&app), "Ingress/checkout").clone();
        first["metadata"]["name"] = "a-first".into();
        first["metadata"]["annotations"][alb_key("actions.other")] = action.to_string().into();
        first["metadata"]["annotations"][alb_key("listen-ports")] = r#"[{"HTTPS":443}]"#.into();
        first["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] =
            "other".into();
        app = app.annotate("Ingress", &alb_key("listen-ports"), ports);
        if redirects {
            app = app.annotate("Ingress", &alb_key("ssl-redirect"), "443");
        }
        rules_in(&(app + &stream([&first])), "").contains("route-shadowed")
    };
    let [https, both] = [r#"[{"HTTPS":443}]"#, r#"[{"HTTP":80},{"HTTPS":443}]"#];
    let fixed = json!({"type": "fixed-response", "fixedResponseConfig": {"statusCode": "418"}});
    assert!(!is_told(fixed.clone(), both, false));
    assert!(is_told(fixed, both, true));
    let to = |field: &str, value: &str| json!({"type": "redirect", "redirectConfig": {field: value, "statusCode": "HTTP_301"}});
    assert!(is_told(to("host", "other.example.com"), https, false));
    assert!(!is_told(to("protocol", "HTTPS"), https, false));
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

/// The ALB example, with these paths ahead of its own and an action `redirect`.
fn alb_behind(paths: &[Value], redirect: Value) -> String {
    let own = named(&documents(&example("alb")), "Ingress/checkout").clone();
    let at = "/spec/rules/0/http/paths";
    let paths = paths
        .iter()
        .chain(items(own.pointer(at).expect("it has paths")))
        .cloned();
    let action = json!({"type": "redirect", "redirectConfig": redirect}).to_string();
    example("alb")
        .set("Ingress", at, paths.collect())
        .annotate("Ingress", &alb_key("actions.redirect"), &action)
        .annotate(
            "Ingress",
            &alb_key("listen-ports"),
            r#"[{"HTTP":80},{"HTTPS":443}]"#,
        )
}

fn alb_key(name: &str) -> String {
    format!("alb.ingress.kubernetes.io/{name}")
}

fn alb_path(path: &str, kind: &str, name: &str, port: Value) -> Value {
    json!({"path": path, "pathType": kind, "backend": {"service": {"name": name, "port": port}}})
}

#[test]
fn a_redirect_to_https_shields_no_path_from_a_header_route() {
    let paths = [
        alb_path("/", "Prefix", "redirect", json!({"name": "use-annotation"})),
        alb_path(
            "/admin/*",
            "ImplementationSpecific",
            "admin",
            json!({"number": 80}),
        ),
    ];
    let to_https = json!({"protocol": "HTTPS", "port": "443", "statusCode": "HTTP_301"});
    assert_finds(
        &alb_behind(&paths, to_https),
        "",
        "alb-header-route-elsewhere",
        "/admin/*",
    );
}

#[test]
fn a_path_that_the_controller_drops_behind_a_redirect_is_shadowed() {
    let path = alb_path(
        "/*",
        "ImplementationSpecific",
        "redirect",
        json!({"name": "use-annotation"}),
    );
    let host = json!({"regexValues": ["^old"]});
    let conditions = json!([{"field": "host-header", "hostHeaderConfig": host}]).to_string();
    let app = alb_behind(
        &[path],
        json!({"host": "new.example.com", "statusCode": "HTTP_301"}),
    )
    .set("Ingress", "/spec/rules/0/host", Value::Null)
    .annotate(
        "Ingress",
        "alb.ingress.kubernetes.io/conditions.redirect",
        &conditions,
    );
    assert_finds(&app, "", "route-shadowed", "no request reaches");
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
fn a_listener_that_only_redirects_has_no_order_to_get_wrong() {
    let app = example("alb")
        .set(
            "Ingress",
            "/spec/rules/0/http/paths/0/pathType",
            "Prefix".into(),
        )
        .set("Ingress", "/spec/rules/0/http/paths/0/path", "/".into())
        .annotate("Ingress", &alb_key("group.name"), "shop")
        .annotate("Ingress", &alb_key("listen-ports"), r#"[{"HTTP":80}]"#);
    let mut other = named(&documents(&app), "Ingress/checkout").clone();
    other["metadata"]["name"] = "other".into();
    other["metadata"]["annotations"][alb_key("listen-ports")] = r#"[{"HTTPS":443}]"#.into();
    other["metadata"]["annotations"][alb_key("ssl-redirect")] = "443".into();
    let rule = "alb-header-route-shadowed";
    assert!(rules_in(&app, "").contains(rule));
    assert!(!rules_in(&(app + &stream([&other])), "").contains(rule));
}

#[test]
fn a_target_that_stops_its_group_leaves_no_answer() {
    let no_port = example("alb").canary("trafficRouting/alb/servicePort", 81.into());
    let kind = "alb.ingress.kubernetes.io/target-type";
    for app in [
        no_port,
        example("alb").annotate("Ingress", kind, "instance"),
    ] {
        let route = rollcast("route https://checkout.example.com/ -").stdin(app);
        let ran = route.exits(2);
        ran.stderr.has("the whole IngressGroup stops updating");
    }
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
fn an_alb_action_that_a_step_writes_has_the_limits_of_any_other() {
    let app = read("fixtures/routes/alb-max-traffic-weight/app.yaml");
    assert_finds(&app, "", "alb-limit", "and AWS allows 0 to 999");
}

#[test]
fn a_full_promotion_can_write_an_alb_weight_that_aws_refuses() {
    let steps = json!([{"setCanaryScale": {"replicas": 16}}, {"setWeight": 20}, {"pause": {}}]);
    let app = example("alb")
        .canary("steps", steps)
        .canary("dynamicStableScale", true.into());
    assert_finds(&app, "--controller 1.8", "alb-limit", "the weight -100");
    assert!(!rules_in(&app, "").contains("alb-limit"));
}

#[test]
fn a_backend_with_no_weight_is_no_way_past_the_weights() {
    let is_told = |weight: i32| {
        let group =
            |name, weight| json!({"serviceName": name, "servicePort": 80, "weight": weight});
        let groups = [group("other", 100), group("storefront-stable", weight)];
        let action = json!({"type": "forward", "forwardConfig": {"targetGroups": groups}});
        let path = alb_path("/", "Prefix", "both", json!({"name": "use-annotation"}));
        let rule = json!({"host": "legacy.example.com", "http": {"paths": [path]}});
        let annotations = json!({
            "alb.ingress.kubernetes.io/actions.both": action.to_string(),
            "alb.ingress.kubernetes.io/target-type": "ip",
        });
        let legacy = json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "Ingress",
            "metadata": {"name": "legacy", "namespace": "shop", "annotations": annotations},
            "spec": {"ingressClassName": "alb", "rules": [rule]},
        });
        rules_in(&(example("nginx") + &stream([&legacy])), "").contains("unmanaged-backend")
    };
    assert!(is_told(1));
    assert!(!is_told(0));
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

#[test]
fn least_pods_above_the_replicas_can_give_an_alb_a_negative_weight() {
    let app = example("alb")
        .set("Rollout", "/spec/replicas", 2.into())
        .canary("steps", json!([{"setWeight": 20}, {"pause": {}}]))
        .canary("dynamicStableScale", true.into())
        .canary("minPodsPerReplicaSet", 3.into());
    assert_finds(&app, "--controller 1.8", "alb-limit", "the weight -50");
}

#[test]
fn the_page_gives_a_negative_weight_no_share() {
    let app = read("fixtures/routes/alb-max-traffic-weight/app.yaml");
    let page = rollcast("plan - --format html").stdin(app).run().stdout;
    page.has("-900").lacks("-900%");
}
