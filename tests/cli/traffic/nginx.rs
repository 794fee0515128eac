//! How ingress-nginx answers, and the ways past its weights.

use super::*;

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
fn old_pods_that_a_weight_keeps_are_not_blamed_on_the_delay() {
    let app = example("nginx")
        .canary("dynamicStableScale", json!(false))
        .canary("trafficRouting/maxTrafficWeight", json!(200))
        .canary("steps", json!([{"setWeight": 160}, {"pause": {}}]));
    assert_finds(
        &app,
        "--controller 1.8",
        "old-pods-stay",
        "the weight stays 200",
    );
}

#[test]
fn only_the_rollouts_that_name_an_ingress_count_as_copying_it() {
    let app = example("nginx");
    let objects = documents(&app);
    let mut rollout = named(&objects, "Rollout/storefront").clone();
    let own = &named(&objects, "Ingress/storefront")["spec"]["rules"][0]["http"]["paths"][0];
    let mut paths = vec![own.clone()];
    let mut others = Vec::new();
    for index in 0..501 {
        let name = format!("other-{index}");
        let backend = json!({"service": {"name": name, "port": {"number": 80}}});
        paths.push(json!({"path": format!("/{name}"), "pathType": "Exact", "backend": backend}));
        rollout["metadata"]["name"] = name.as_str().into();
        rollout["spec"]["strategy"] = json!({"canary": {"stableService": name}});
        others.push(rollout.clone());
    }
    let app = app.set("Ingress", "/spec/rules/0/http/paths", paths.into()) + &stream(&others);
    let rendered = rollcast("render - --all --rollout storefront").stdin(app);
    rendered.output().has("canary-weight");
}
