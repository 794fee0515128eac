//! How an ALB answers, and what it refuses.

use super::*;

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
fn a_preview_that_gives_stable_no_weight_is_no_way_past_the_steps() {
    let is_bypass = |weight| {
        let group =
            |name, weight| json!({"serviceName": name, "servicePort": "80", "weight": weight});
        let groups = [
            group("storefront-stable", weight),
            group("storefront-canary", 100),
        ];
        let action = json!({"type": "forward", "forwardConfig": {"targetGroups": groups}});
        let backend = json!({"service": {"name": "preview", "port": {"name": "use-annotation"}}});
        let annotations = json!({
            "alb.ingress.kubernetes.io/target-type": "ip",
            "alb.ingress.kubernetes.io/actions.preview": action.to_string(),
        });
        let preview = json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "Ingress",
            "metadata": {"name": "preview", "namespace": "shop", "annotations": annotations},
            "spec": {"ingressClassName": "alb", "defaultBackend": backend},
        });
        rules_in(&(example("nginx") + &stream([&preview])), "").contains("unmanaged-backend")
    };
    assert!(is_bypass(50) && !is_bypass(0));
}

#[test]
fn a_header_route_is_judged_without_the_path_that_the_controller_first_removes() {
    let any = "ImplementationSpecific";
    let action = json!({"name": "use-annotation"});
    let paths = [
        alb_path("/feed", any, "testers", action.clone()),
        alb_path("/admin/*", any, "admin", json!({"number": 80})),
        alb_path("/*", any, "checkout", action),
    ];
    let app = example("alb").set("Ingress", "/spec/rules/0/http/paths", json!(paths));
    assert_finds(&app, "", "alb-header-route-elsewhere", "/admin/*");
}
