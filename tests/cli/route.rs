//! `route`, against the balancers' own code and the Gateway API's specification.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

/// By frame: the status, or else each Service's share in ten-thousandths.
pub fn answers(route: Run) -> BTreeMap<String, Value> {
    let answer = |frame: &Value| {
        let mut shares = BTreeMap::<_, f64>::new();
        for backend in items(&frame["backends"]) {
            *shares.entry(text(&backend["service"])).or_default() +=
                backend["share"].as_f64().expect("a share");
        }
        if frame["status"].is_null() {
            rounded(&Value::from_iter(shares))
        } else {
            frame["status"].clone()
        }
    };
    let route = route.args(["--format", "json"]).json();
    items(&route["frames"])
        .iter()
        .map(|frame| (text(&frame["name"]).into(), answer(frame)))
        .collect()
}

fn rounded(answer: &Value) -> Value {
    let Some(shares) = answer.as_object() else {
        return answer.clone();
    };
    let parts = shares.iter().map(|(service, share)| {
        (
            service,
            (share.as_f64().expect("a share") * 1e4).round() as u32,
        )
    });
    parts.filter(|(_, part)| *part > 0).collect()
}

#[test]
fn every_recorded_request_goes_where_the_balancer_sent_it() {
    for case in entries("fixtures/routes") {
        for line in read(case.join("requests.jsonl")).lines() {
            let request: Value = serde_json::from_str(line).unwrap();
            let mut route = rollcast("route")
                .arg(text(&request["url"]))
                .arg(case.join("app.yaml"));
            for (flag, key) in [
                ("-X", "method"),
                ("-H", "headers"),
                ("--cookie", "cookies"),
                ("--source-ip", "sourceIp"),
            ] {
                let values = request[key]
                    .as_str()
                    .into_iter()
                    .chain(items(&request[key]).iter().map(text));
                route = route.args(values.flat_map(|value| [flag, value]));
            }
            let answers = answers(route);
            for (frame, expected) in request["frames"].as_object().unwrap() {
                assert_eq!(
                    answers[frame],
                    rounded(expected),
                    "{frame} of {case:?}: {line}"
                );
            }
        }
    }
}

#[test]
fn equal_frames_fold_and_name_their_rule() {
    let shown = rollcast("route https://shop.example.com/cart examples/nginx").output();
    shown.has("step-2 to step-3 30% storefront-canary (new), 70% storefront-stable (old)");
    shown
        .has("promoted 100% storefront-stable (new)")
        .has("examples/nginx/ingress.yaml:15");
}

#[test]
fn a_second_balancer_on_the_host_is_mentioned() {
    let internal =
        read("examples/nginx/ingress.yaml").edit("name: storefront\n", "name: internal\n");
    let app = format!(
        "{}---\n{}",
        example("nginx"),
        internal.edit("ClassName: nginx", "ClassName: nginx-internal")
    );
    rollcast("route https://shop.example.com/ -")
        .stdin(app)
        .output()
        .has("another load balancer");
}

#[test]
fn a_line_of_built_input_is_told_apart() {
    let built = format!(
        "# Source: shop/templates/ingress.yaml\n{}",
        read("examples/nginx/ingress.yaml")
    );
    let route =
        rollcast("route https://shop.example.com/ - examples/nginx/rollout.yaml").stdin(built);
    route
        .output()
        .has("shop/templates/ingress.yaml")
        .has("as built");
}

#[test]
fn a_miss_names_the_nearest_rule() {
    let shown = rollcast("route https://shop.example.org/ examples/nginx").output();
    shown
        .has("404")
        .has("shop.example.com")
        .has("ingress.yaml:");
}

/// The Service that a request reaches before the update, with these rules after the example's catch-all.
fn winner(matches: &[(&str, Value)], request: &str) -> String {
    let mut app = example("gateway");
    let mut rules = items(&named(&documents(&app), "HTTPRoute/accounts")["spec"]["rules"]).to_vec();
    for (service, test) in matches {
        rules.push(json!({"matches": [test], "backendRefs": [{"name": service, "port": 80}]}));
    }
    app = app.set("HTTPRoute", "/spec/rules", rules.into());
    let answers =
        answers(rollcast(&format!("route https://accounts.example.com{request} -")).stdin(app));
    answers["initial"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(service, _)| service.as_str())
        .collect()
}

/// The order is the specification's, in `HTTPRouteRule.matches`.
#[test]
fn an_http_route_ranks_path_method_headers_and_query() {
    let prefix = |value| json!({"type": "PathPrefix", "value": value});
    let header = |name| json!({"name": name, "value": "1"});
    let ranked = [
        ("first", json!({"path": prefix("/a")})),
        ("tie", json!({"path": prefix("/a")})),
        (
            "query",
            json!({"path": prefix("/a"), "queryParams": [header("q")]}),
        ),
        (
            "header",
            json!({"path": prefix("/a"), "headers": [header("X-One")]}),
        ),
        (
            "headers",
            json!({"path": prefix("/a"), "headers": [header("X-One"), header("X-Two")]}),
        ),
        ("method", json!({"path": prefix("/a"), "method": "PUT"})),
        ("longer", json!({"path": prefix("/a/b")})),
        (
            "exact",
            json!({"path": {"type": "Exact", "value": "/a/b/c"}}),
        ),
    ];
    for count in 1..=ranked.len() {
        let expected = if count == 2 {
            "first"
        } else {
            ranked[count - 1].0
        };
        assert_eq!(
            winner(&ranked[..count], "/a/b/c?q=1 -X PUT -H x-one:1 -H X-TWO:1"),
            expected
        );
    }
}

#[test]
fn a_prefix_matches_whole_elements_and_minds_case() {
    let rule = [(
        "abc",
        json!({"path": {"type": "PathPrefix", "value": "/abc/"}}),
    )];
    for (path, is_match) in [
        ("/abc", true),
        ("/abc/", true),
        ("/abc/def", true),
        ("/abcd", false),
        ("/ABC", false),
    ] {
        assert_eq!(
            winner(&rule, path),
            if is_match { "abc" } else { "accounts-stable" },
            "{path}"
        );
    }
}

#[test]
fn an_http_route_follows_weights_header_routes_and_hosts() {
    let route = |request: &str| answers(rollcast(&format!("route {request} examples/gateway")));
    assert_eq!(
        route("https://accounts.example.com/")["step-2"],
        json!({"accounts-stable": 8000, "accounts-canary": 2000})
    );
    assert_eq!(
        route("https://accounts.example.com/ -H X-Tester:true")["step-2"],
        json!({"accounts-canary": 10_000})
    );
    assert_eq!(route("https://other.example.com/")["step-2"], 404);
}

#[test]
fn an_empty_ssl_redirect_redirects_nothing() {
    let app = example("alb").annotate(
        "Ingress",
        "alb.ingress.kubernetes.io/listen-ports",
        r#"[{"HTTP": 80}]"#,
    );
    let route = |app: &str| answers(rollcast("route http://checkout.example.com -").stdin(app));
    let empty = app.annotate("Ingress", "alb.ingress.kubernetes.io/ssl-redirect", "");
    assert_eq!(route(&empty), route(&app));
}

#[test]
fn of_two_ingresses_in_a_dump_the_one_created_first_is_older() {
    let created = |app: &str, year: &str| {
        app.set(
            "Ingress",
            "/metadata/creationTimestamp",
            format!("{year}-01-01T00:00:00Z").into(),
        )
    };
    let other = stream([named(&documents(&example("nginx")), "Ingress/storefront")])
        .set("Ingress", "/metadata/name", "other".into())
        .edit("storefront-stable", "other");
    let app = created(&example("nginx"), "2025") + &created(&other, "2020");
    let answers = answers(rollcast("route https://shop.example.com -").stdin(app));
    assert_eq!(answers["initial"], json!({"other": 10_000}));
}
