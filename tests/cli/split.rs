//! `actionNames`, deployed by splitting the Ingress.

use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

use crate::{build::rollout, check::rules_in, route::answers, support::*};

const ORDERS: &str = "fixtures/extensions/action-names-split.yaml";
const ACTIONS: [&str; 3] = ["partners", "writes", "beta"];

#[test]
fn the_built_app_is_stock_clean_and_final() {
    let built = rollcast("build").arg(ORDERS).output();
    built.lacks("actionNames");
    assert_eq!(rules_in(&built, ""), [].into());
    assert_eq!(rollcast("build -").stdin(&built).output(), built);
    let alb = &rollout(&built)["spec"]["strategy"]["canary"]["trafficRouting"]["alb"];
    assert_eq!(alb["ingresses"], json!(["orders-1", "orders"]));
    let route = |path| {
        answers(rollcast(&format!("route http://api.example.com{path} - -X PUT")).stdin(&built))
    };
    assert!(
        route("/orders/export")
            .values()
            .all(|answer| *answer == json!({"reports": 10_000}))
    );
    assert_eq!(
        route("/orders/1")["step-0"],
        json!({"orders-ping": 9000, "orders-pong": 1000})
    );
}

#[test]
fn every_command_sees_the_members() {
    for command in [
        "render --all",
        "plan --format json",
        "route http://api.example.com/orders -X PUT",
    ] {
        rollcast(command).arg(ORDERS).output().has("orders-1");
    }
}

#[test]
fn a_split_that_cannot_be_exact_is_refused() {
    let (app, build) = (read(ORDERS), |app: String| {
        rollcast("build -").stdin(app).refusal()
    });
    build(app.edit("    alb.ingress.kubernetes.io/group.name: public\n", "")).has("group.name");
    build(app.edit("- writes", "- write")).has("did you mean `writes`");
    let mut neighbour = named(&documents(&app), "Ingress/orders").clone();
    neighbour["metadata"]["name"] = "orders-0".into();
    build(app + &stream([&neighbour])).has("orders-0");
}

fn path() -> impl Strategy<Value = Value> {
    let places = [
        ("/a", "Exact"),
        ("/a/b", "Exact"),
        ("/", "Prefix"),
        ("/a", "Prefix"),
        ("/a/b", "Prefix"),
    ];
    let patterns = ["/*", "/a*", "/a/b", "/b"].map(|pattern| (pattern, "ImplementationSpecific"));
    let backends = [&ACTIONS[..], &["reports", "website"]].concat();
    (select([&places[..], &patterns].concat()), select(backends)).prop_map(|((path, kind), name)| {
        let port =
            if ACTIONS.contains(&name) { json!({"name": "use-annotation"}) } else { json!({"number": 80}) };
        json!({"path": path, "pathType": kind, "backend": {"service": {"name": name, "port": port}}})
    })
}

fn rules() -> impl Strategy<Value = Vec<Value>> {
    let hosts = select(vec![
        Some("api.example.com"),
        Some("www.example.com"),
        Some("*.example.com"),
        None,
    ]);
    let rule = (hosts, prop::collection::vec(path(), 1..6)).prop_map(|(host, paths)| match host {
        Some(host) => json!({"host": host, "http": {"paths": paths}}),
        None => json!({"http": {"paths": paths}}),
    });
    prop::collection::vec(rule, 1..4)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_split_sends_every_request_where_the_original_does(rules in rules(), has_default: bool) {
        let rules = Value::from(rules);
        let used = Vec::from_iter(ACTIONS.into_iter().filter(|action| rules.to_string().contains(action)));
        prop_assume!(used.len() > 1);
        let mut app = read(ORDERS).set("Ingress", "/spec/rules", rules).canary("trafficRouting/alb/actionNames", used.into());
        if has_default {
            app = app.set("Ingress", "/spec/defaultBackend", json!({"service": {"name": "website", "port": {"number": 80}}}));
        }
        let (original, split) = (app.annotate("Rollout", "rollcast/split-ingress", "false"), rollcast("build -").stdin(&app).output());
        prop_assert!(split.contains("orders-1"));
        for host in ["api.example.com", "www.example.com", "example.org"] {
            for path in ["/a", "/a/b", "/a/b/c", "/ab", "/b"] {
                for extra in ["", "-X PUT", "-H X-Partner:acme"] {
                    let route = |app| answers(rollcast(&format!("route http://{host}{path} - {extra}")).stdin(app));
                    prop_assert_eq!(route(&split), route(&original), "{}{} {}", host, path, extra);
                }
            }
        }
    }
}

#[test]
fn an_empty_ingress_beside_the_list_is_no_ingress() {
    let app = read(ORDERS)
        .canary("trafficRouting/alb/ingress", "".into())
        .canary("trafficRouting/alb/ingresses", json!(["orders", "copy"]));
    let mut copy = named(&documents(&app), "Ingress/orders").clone();
    copy["metadata"]["name"] = "copy".into();
    let built = rollcast("build -")
        .stdin(format!("{app}\n---\n{copy}"))
        .output();
    built.has("orders-1").has("copy-1");
}

#[test]
fn a_null_setting_does_not_hide_that_another_rollout_shares_the_ingress() {
    let app = read(ORDERS);
    let alb = json!({"ingress": "orders", "servicePort": 80, "annotationPrefix": null});
    let other = stream([&rollout(&app)])
        .set("Rollout", "/metadata", json!({"name": "other"}))
        .canary("trafficRouting/alb", alb);
    rollcast("check -")
        .stdin(app + &other)
        .exits(1)
        .stdout
        .has("Rollout/other uses it too");
}

#[test]
fn a_split_does_not_mend_a_wrong_list_of_ingresses() {
    let listing = |one: &str, many: Value| {
        let app = read(ORDERS).canary("trafficRouting/alb/ingress", one.into());
        rules_in(&app.canary("trafficRouting/alb/ingresses", many), "")
    };
    assert!(listing("", json!(["", "orders"])).contains("missing-object"));
    assert!(listing("orders", json!(["orders"])).contains("invalid-spec"));
}

#[test]
fn a_rollout_whose_router_cannot_open_is_not_split() {
    let app = read(ORDERS).edit("pingPong:", "unknown:");
    let rules = rules_in(&app, "");
    assert!(rules.contains("invalid-spec") && !rules.contains("alb-split-moves-paths"));
}

#[test]
fn a_split_shows_that_build_deploys_the_app() {
    let annotate = |app: String, key, value| {
        app.annotate(
            "Ingress",
            &format!("alb.ingress.kubernetes.io/{key}"),
            value,
        )
    };
    let app = annotate(example("alb-conditions"), "target-type", "instance");
    let app = annotate(app, "target-node-labels", "zone in (a,b)");
    assert!(crate::check::rules_in(&app, "").contains("build-refuses"));
}
