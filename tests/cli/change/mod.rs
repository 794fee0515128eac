//! `--base PATH`: what a change does to a Rollout, in words.

mod config;
mod gates;
mod holds;
mod pods;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const CONFIG: &str = "---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data: {LEVEL: info, OTHER: one}
---
apiVersion: v1
kind: Secret
metadata: {name: database, namespace: shop}
stringData: {password: first-fake, unread: one}
";

fn sides(before: &str, after: &str) -> Sandbox {
    let sandbox = Sandbox::with_app(after);
    sandbox.write("base.yaml", before);
    sandbox
}

fn entry(before: &str, after: &str) -> Value {
    let sandbox = sides(before, after);
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --format json");
    plan.json()["rollouts"][0].take()
}

fn change(before: &str, after: &str) -> Value {
    entry(before, after)["change"].take()
}

fn summary(before: &str, after: &str) -> String {
    let change = change(before, after);
    Vec::from_iter(items(&change["summary"]).iter().map(text)).join("\n")
}

fn fixture(name: &str) -> String {
    read(format!("fixtures/changes/{name}.yaml"))
}

/// The example, with pods that read `CONFIG`.
fn configured() -> String {
    let container = "/spec/template/spec/containers/0";
    let secret = json!({"secretKeyRef": {"name": "database", "key": "password"}});
    (example("nginx") + CONFIG)
        .set(
            "Rollout",
            &format!("{container}/envFrom"),
            json!([{"configMapRef": {"name": "settings"}}]),
        )
        .set(
            "Rollout",
            &format!("{container}/env"),
            json!([{"name": "DB", "valueFrom": secret}]),
        )
}

pub fn held(app: &str, frame: &str) -> String {
    let plan = rollcast("plan - --format json").stdin(app).json();
    let hold = format!("{frame}@{}", text(&plan["rollouts"][0]["release"]));
    app.annotate("Rollout", "rollcast/step", &hold)
}

fn rules_brought(before: &str, after: &str) -> BTreeSet<String> {
    let sandbox = sides(before, after);
    let ran = sandbox
        .rollcast("check app.yaml --base base.yaml --format json")
        .run();
    let rule = |finding: &Value| text(&finding["rule"]).to_owned();
    items(&ran.json()["findings"]).iter().map(rule).collect()
}

/// The rules that only a change can break, each seen to be broken.
pub fn rules_of_changes() -> BTreeSet<String> {
    let app = example("nginx");
    let promoted = fixture("hold/promoted");
    let cases = [
        (
            "selector-changed",
            app.clone(),
            app.replace("app: storefront", "app: shop"),
        ),
        (
            "takeover-shrinks",
            fixture("first-install/before"),
            fixture("first-install/after"),
        ),
        (
            "hold-skips-gates",
            promoted.edit("pay:2.0.0", "pay:1.0.0"),
            promoted,
        ),
    ];
    let seen = |(rule, before, after): (&str, String, String)| {
        let found = rules_brought(&before, &after);
        assert!(found.contains(rule), "no {rule} among {found:?}");
        rule.to_owned()
    };
    cases.into_iter().map(seen).collect()
}

#[test]
fn a_new_image_starts_a_rollout_of_either_strategy() {
    for (app, old, new) in [
        (example("nginx"), "2.4.0", "2.5.0"),
        (fixture("blue-green"), "1.0.0", "1.1.0"),
    ] {
        let change = change(&app, &app.edit(old, new));
        assert_eq!(change["update"], "starts");
        assert_eq!(
            change["summary"],
            json!([format!("image app: {old} → {new}")])
        );
    }
}

#[test]
fn a_default_that_is_written_out_changes_nothing() {
    let app = example("nginx");
    let spelt = app
        .edit("containerPort: 8080", "containerPort: 8080, protocol: TCP")
        .edit("targetPort: http", "targetPort: http, protocol: TCP");
    let change = change(&app, &spelt);
    assert_eq!(change["update"], "none");
    assert_eq!(change["summary"], json!([]));
}

#[test]
fn each_edit_has_its_sentence_and_its_risk() {
    let app = example("nginx");
    let analysis =
        "        - analysis:\n            templates:\n              - templateName: error-rate\n";
    let gates = Some("fewer-gates");
    for (from, to, sentence, risk) in [
        (
            analysis,
            "",
            "100% is now reached with no analysis before it",
            gates,
        ),
        (analysis, "", "removes step 3: analysis error-rate", gates),
        (
            "        - pause: {}\n",
            "",
            "100% is now reached with no manual gate",
            gates,
        ),
        (
            "duration: 10m",
            "duration: 1m",
            "the least time to 30% falls from 10m to 1m",
            gates,
        ),
        (
            "duration: 10m",
            "duration: 1h",
            "step 1: pause 10m → pause 1h",
            None,
        ),
        (
            "duration: 10m",
            "duration: 1h",
            "restarts it at step 0, and relaunches it if aborted",
            None,
        ),
        (
            "setWeight: 30",
            "setWeight: 50",
            "50% is now reached with no analysis before it",
            gates,
        ),
        (
            "setWeight: 30",
            "setWeight: 20",
            "step 2: weight 30 → weight 20",
            None,
        ),
        (
            "< 0.01",
            "< 0.1",
            "is weaker: successCondition result[0] < 0.01 → result[0] < 0.1",
            gates,
        ),
        ("< 0.01", "< 0.001", "changes: successCondition", None),
        (
            "count: 5",
            "count: 5\n      failureLimit: 3",
            "is weaker: failureLimit none → 3",
            gates,
        ),
        (
            "ratio_rate1m",
            "ratio_rate5m",
            "changes: prometheus.query",
            None,
        ),
        (
            "replicas: 10",
            "replicas: 4",
            "10 → 4, which resizes the stable pods",
            Some("bypasses"),
        ),
        (
            "  replicas: 10\n",
            "",
            "cuts the stable pods from 10 to 1",
            Some("bypasses"),
        ),
        (
            "targetPort: http",
            "targetPort: 9090",
            "http 80:http → http 80:9090",
            Some("bypasses"),
        ),
        (
            "dynamicStableScale: true",
            "dynamicStableScale: false",
            "dynamicStableScale: true → false",
            None,
        ),
        (
            "path: /healthz",
            "path: /ready",
            "readinessProbe.httpGet.path of app: /healthz → /ready",
            None,
        ),
    ] {
        let change = change(&app, &app.edit(from, to));
        change["summary"].to_string().has(sentence);
        assert_eq!(change["risks"][0].as_str(), risk, "{change:#}");
    }
}

#[test]
fn edits_that_weaken_nothing_raise_no_alarm() {
    let app = example("nginx");
    let renamed = app.edit("    - name: error-rate", "    - name: errors");
    let pauses_first = app.edit("        - setWeight: 10\n", "");
    let argument = app.canary(
        "steps/3/analysis/args",
        json!([{"name": "zone", "value": "a"}]),
    );
    for (after, sentence) in [
        (renamed, "metric errors of error-rate is added"),
        (pauses_first, "removes step 0"),
        (argument, "step 3: analysis.args.zone is added"),
    ] {
        let change = change(&app, &after);
        change["summary"].to_string().has(sentence);
        assert_eq!(change["risks"], json!([]), "{change:#}");
    }
}

#[test]
fn a_change_that_starts_nothing_is_told_whatever_the_scenario() {
    let app = example("nginx");
    let sandbox = sides(&app, &app.edit("replicas: 10", "replicas: 4"));
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --scenario abort@1");
    plan.output().has("replicas: 10 → 4");
}

#[test]
fn a_new_selector_is_refused_from_1_9_on() {
    let app = example("nginx");
    let sandbox = sides(&app, &app.replace("app: storefront", "app: shop"));
    let plan = |version| {
        sandbox
            .rollcast("plan app.yaml --base base.yaml --controller")
            .arg(version)
            .output()
    };
    plan("1.9").has("Fails to sync 1 Rollout");
    plan("1.8").has("may lose its stable pods").lacks("refuse");
}

#[test]
fn a_migration_names_the_request_that_goes_elsewhere() {
    let before = fixture("migration/before");
    let after = fixture("migration/after");
    summary(&before, &after)
        .has("X-Canary: always' no longer reaches the new revision")
        .has("the weights are the same at every step");
    let by_weight_alone = before.canary(
        "trafficRouting/nginx/additionalIngressAnnotations",
        Value::Null,
    );
    summary(&by_weight_alone, &after).has("no request goes elsewhere");
    assert_eq!(change(&by_weight_alone, &after)["risks"], json!([]));
}

#[test]
fn a_host_that_is_renamed_loses_its_requests() {
    let app = example("nginx");
    summary(&app, &app.replace("shop.example.com", "store.example.com"))
        .has("now goes to no rule, and went to this Rollout")
        .has("is new, and goes to this Rollout");
}

#[test]
fn a_new_finding_is_told_only_in_the_namespace_of_its_object() {
    let in_namespace = |namespace: &str, app: &str| {
        let moved = documents(app).into_iter().map(|mut object| {
            object["metadata"]["namespace"] = namespace.into();
            format!("---\n{object}\n")
        });
        String::from_iter(moved).replace("example.com", &format!("{namespace}.example.com"))
    };
    let app = example("nginx");
    let broken = app.edit("            pathType: Prefix\n", "");
    let before = in_namespace("a", &app) + &in_namespace("b", &app);
    let after = in_namespace("a", &app) + &in_namespace("b", &broken);
    let sandbox = sides(&before, &after);
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --format json");
    let plan = plan.run().json();
    let told = |namespace: &str| {
        let mut entries = items(&plan["rollouts"]).iter();
        let entry = entries.find(|entry| entry["namespace"] == namespace);
        entry.expect("both are listed")["change"]["summary"].to_string()
    };
    told("a").lacks("pathType");
    told("b").has("new error in Ingress/").has("pathType");
}

#[test]
fn check_reports_what_the_change_brings_and_counts_the_rest() {
    let old = example("nginx").edit("  replicas: 10\n", "  replicas: 10\n  replica: 3\n");
    let moved = format!(
        "# A comment moves every line.\n{}",
        old.edit("2.4.0", "2.5.0")
    );
    let sandbox = sides(&old, &moved);
    sandbox.rollcast("check app.yaml").exits(1);
    let check = || sandbox.rollcast("check app.yaml --base base.yaml");
    check().output().has("in the base too").lacks("`replica`");
    sandbox.write("app.yaml", moved.edit("dynamicStableScale", "dynamicScale"));
    check()
        .exits(1)
        .stdout
        .has("dynamicScale")
        .lacks("`replica`");
}

#[test]
fn the_comment_names_a_new_error_and_no_old_one() {
    let app = example("nginx");
    let refused = app.canary("scaleDownDelaySeconds", 30.into());
    let verdict = |before: &str, after: &str| {
        let sandbox = sides(before, after);
        let comment = sandbox
            .rollcast("plan app.yaml --base base.yaml --format markdown")
            .output();
        comment.split("<details>").next().unwrap().to_owned()
    };
    verdict(&app, &refused)
        .has("in place with a new error")
        .has("exclude each other");
    verdict(&refused, &refused.edit("2.4.0", "2.5.0")).lacks("error");
}

#[test]
fn a_new_error_in_an_object_that_the_rollout_uses_breaks_it() {
    let app = example("nginx");
    for (after, object) in [
        (
            app.edit("count: 5", "count: 5\n      failureLimt: 2"),
            "AnalysisTemplate/error-rate",
        ),
        (app.edit("pathType:", "pathtype:"), "Ingress/storefront"),
    ] {
        let change = change(&app, &after);
        assert_eq!(change["risks"][0], "breaks", "{change:#}");
        let summary = change["summary"].to_string();
        summary.has(&format!("new error in {object}"));
    }
}

#[test]
fn a_template_that_is_removed_while_it_is_used_breaks_the_rollout() {
    let app = example("nginx");
    let mut objects = documents(&app);
    objects.retain(|object| object["kind"] != "AnalysisTemplate");
    let change = change(&app, &stream(&objects));
    assert_eq!(change["risks"], json!(["breaks"]));
    text(&change["summary"][0]).has("AnalysisTemplate/error-rate leaves the app");
}

#[test]
fn a_broken_base_does_not_block_the_change_that_mends_it() {
    let app = example("nginx");
    for broken in [
        app.edit("replicas: 10", "replicas: [10"),
        app.edit("stableIngress: storefront", "stableIngress: gone"),
    ] {
        let sandbox = sides(&broken, &app);
        sandbox.rollcast("check app.yaml --base base.yaml").exits(0);
        let ran = sandbox
            .rollcast("plan app.yaml --base base.yaml --format markdown")
            .exits(0);
        ran.stderr.has("not compared");
        ran.stdout.has("Cannot compare 1 app").has("step-5");
    }
}

#[test]
fn the_comment_fits_and_keeps_the_riskiest_row() {
    let fleet = |app: &str| -> String {
        let copy = |number| app.replace("namespace: shop", &format!("namespace: team-{number}"));
        Vec::from_iter((0..80).map(copy)).join("---\n")
    };
    let app = example("nginx");
    let after = fleet(&app.edit("2.4.0", "2.5.0"));
    let (head, tail) = after.rsplit_once("< 0.01").unwrap();
    let sandbox = sides(&fleet(&app), &format!("{head}< 0.5{tail}"));
    let comment = sandbox
        .rollcast("plan app.yaml --base base.yaml --format markdown")
        .output();
    assert!(comment.chars().count() <= 65_536);
    assert_eq!(
        comment.lines().next(),
        Some("Starts 80 rollouts, 1 with fewer gates")
    );
    let rows = Vec::from_iter(comment.lines().filter(|line| line.starts_with("| team-")));
    assert_eq!(rows.len(), 80);
    rows[0].has("team-79/storefront").has("is weaker");
    comment.has("There is no room here for");
    assert_eq!(
        comment.matches("<details>").count(),
        comment.matches("</details>").count()
    );
}

#[test]
fn a_users_text_stays_text_in_the_comment() {
    let app = example("nginx");
    let note = "</details> | [a](b) @team\n# `x`";
    let after = app.set(
        "Rollout",
        "/spec/template/metadata/annotations/note",
        note.into(),
    );
    let sandbox = sides(&app, &after);
    let comment = sandbox
        .rollcast("plan app.yaml --base base.yaml --format markdown")
        .output();
    comment.has(r"&lt;/details> \| \[a\](b) @&#8203;team \# \`x\`");
    assert_eq!(comment.matches("</details>").count(), 1);
}

#[test]
fn a_rollout_that_turns_blue_green_has_no_steps_to_restart() {
    let strategy = json!({"blueGreen": {"activeService": "storefront-stable"}});
    let after = example("nginx").set("Rollout", "/spec/strategy", strategy);
    assert_eq!(change(&example("nginx"), &after)["inFlight"], "none");
}

fn with_steps(steps: &str) -> String {
    let step = |word: &str| match word {
        "pause" => json!({"pause": {}}),
        "analysis" => json!({"analysis": {"templates": [{"templateName": "error-rate"}]}}),
        weight => json!({"setWeight": weight.parse::<i32>().expect("a weight")}),
    };
    example("nginx").canary("steps", steps.split(' ').map(step).collect())
}

#[test]
fn a_template_that_moves_to_another_app_is_no_new_revision() {
    let app = fixture("first-install/after");
    let objects = documents(&app);
    let rest = stream(
        objects
            .iter()
            .filter(|object| object["kind"] != "Deployment"),
    );
    assert_ne!(change(&app, &rest)["update"], "starts");
    summary(&app, &rest).lacks("container app");
}

#[test]
fn a_field_that_the_controller_does_not_hash_is_no_edit_of_a_step() {
    let app = example("alb");
    let spelt = app.canary("steps/0/setCanaryScale/matchTrafficWeight", false.into());
    summary(&app, &spelt).lacks("step 0");
}

#[test]
fn a_base_that_was_saved_from_a_cluster_is_still_a_manifest() {
    let before = example("nginx").set("Rollout", "/metadata/uid", "u-1".into());
    let after = before.set("Rollout", "/spec/replicas", Value::Null);
    summary(&before, &after).has("cuts the stable pods from 10 to 1");
}

#[test]
fn a_new_rollout_has_no_stable_side_to_assume() {
    let sandbox = sides(CONFIG, &example("alb"));
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml");
    plan.output().has("Assum").lacks("--stable");
}

#[test]
fn a_step_is_named_as_the_table_names_it() {
    let app = example("nginx");
    let scale = json!({"setCanaryScale": {"replicas": 2, "matchTrafficWeight": true}});
    summary(&app, &app.canary("steps/1", scale)).has("pause 10m → scale with weight");
}

#[test]
fn a_selector_that_the_workload_lends_cannot_change_either() {
    let before = fixture("first-install/after").set("Rollout", "/spec/selector", Value::Null);
    let after = before
        .set("Deployment", "/spec/selector/matchLabels/tier", "a".into())
        .set(
            "Deployment",
            "/spec/template/metadata/labels/tier",
            "a".into(),
        );
    summary(&before, &after).has("spec.selector changes, which the API server refuses");
}

#[test]
fn an_edit_of_a_weight_reroutes_no_rule_that_has_a_third_backend() {
    let with_legacy = |weight: i32| {
        let backend = json!({"name": "legacy", "port": 80, "weight": weight});
        let app = example("gateway");
        let mut rules = named(&documents(&app), "HTTPRoute/accounts")["spec"]["rules"].clone();
        let mut old = rules[0].clone();
        old["matches"] = json!([{"path": {"type": "PathPrefix", "value": "/old"}}]);
        old["backendRefs"]
            .as_array_mut()
            .expect("a list")
            .push(backend);
        rules.as_array_mut().expect("a list").push(old);
        app.set("HTTPRoute", "/spec/rules", rules)
    };
    let before = with_legacy(25);
    summary(
        &before,
        &before.edit("\"setWeight\": 60", "\"setWeight\": 50"),
    )
    .lacks("/old");
    summary(&before, &with_legacy(50)).has("/old");
}

#[test]
fn a_rule_that_answered_404_is_not_taken_for_no_rule() {
    let after = example("alb");
    let own = named(&documents(&after), "Ingress/checkout")["spec"]["rules"][0]["http"]["paths"][0]
        .clone();
    let blocked = json!({"path": "/admin", "pathType": "Exact",
        "backend": {"service": {"name": "deny", "port": {"name": "use-annotation"}}}});
    let action = json!({"type": "fixed-response", "fixedResponseConfig": {"statusCode": "404"}});
    let before = after
        .set("Ingress", "/spec/rules/0/http/paths", json!([blocked, own]))
        .annotate(
            "Ingress",
            "alb.ingress.kubernetes.io/actions.deny",
            &action.to_string(),
        );
    let mut reached = own.clone();
    reached["path"] = "/admin".into();
    reached["pathType"] = "Exact".into();
    let after = before.set("Ingress", "/spec/rules/0/http/paths/0", reached);
    summary(&before, &after).has("went to the balancer's own 404");
}

#[test]
fn a_new_rollout_gets_no_request_before_its_sync() {
    let sandbox = sides(CONFIG, &example("nginx"));
    let route = sandbox.rollcast("route https://shop.example.com/ app.yaml --base base.yaml");
    route.output().has("sync-0").lacks("now");
}

#[test]
fn a_secret_in_a_condition_or_in_a_header_stays_out_of_the_comment() {
    let with = |word: &str| {
        let header = json!({"canary-by-header": "X-Token", "canary-by-header-value": word});
        example("nginx")
            .canary("trafficRouting/nginx/additionalIngressAnnotations", header)
            .canary(
                "analysis",
                json!({"templates": [{"templateName": "error-rate"}]}),
            )
            .set(
                "AnalysisTemplate",
                "/spec/args",
                json!([{"name": "api-token", "value": word}]),
            )
            .set(
                "AnalysisTemplate",
                "/spec/metrics/0/successCondition",
                "result != '{{args.api-token}}'".into(),
            )
    };
    let sandbox = sides(&with("first-fake"), &with("second-fake"));
    let comment = sandbox.rollcast("plan app.yaml --base base.yaml --format markdown");
    comment
        .run()
        .stdout
        .has("successCondition")
        .has("X-Token")
        .lacks("-fake");
}

#[test]
fn the_settings_of_a_plugin_are_named_without_their_values() {
    let with = |hook: &str| {
        let settings = json!({"hook": hook});
        example("nginx")
            .canary(
                "trafficRouting",
                json!({"plugins": {"acme/router": settings}}),
            )
            .canary(
                "steps",
                json!([{"plugin": {"name": "acme/gate", "config": settings}}]),
            )
    };
    summary(&with("first-fake"), &with("second-fake"))
        .has("plugin.config.hook changes")
        .has("acme/router.hook changes")
        .lacks("-fake");
}

#[test]
fn a_secret_header_is_hidden_in_every_shape_and_sentence() {
    let in_route = |header: &str, value: &str| {
        let test = json!([{"headers": {header: {"exact": value}}}]);
        example("istio").set("VirtualService", "/spec/http/0/match", test)
    };
    let in_step = |header: &str, value: &str| {
        let test = json!({"headerName": header, "headerValue": {"exact": value}});
        let route = json!({"setHeaderRoute": {"name": "testers", "match": [test]}});
        example("gateway").canary("steps", json!([{"setWeight": 20}, route]))
    };
    for with in [&in_route as &dyn Fn(&str, &str) -> String, &in_step] {
        for header in ["x-api-key", "x-hook-url"] {
            summary(&with(header, "48151"), &with(header, "62342"))
                .has(header)
                .lacks("48151")
                .lacks("62342");
        }
        summary(&with("x-tester", "48151"), &with("x-tester", "62342")).has("62342");
    }
}

#[test]
fn requests_are_compared_with_the_side_that_the_base_leaves_stable() {
    let sides_of = json!({"pingService": "checkout-ping", "pongService": "checkout-pong"});
    let backend = json!({"service": {"name": "checkout-ping", "port": {"number": 80}}});
    let path = json!({"path": "/", "pathType": "Prefix", "backend": backend});
    let app = example("alb").canary("steps", json!([{"setWeight": 20}, {"pause": {}}]));
    let own = named(&documents(&app), "Ingress/checkout")["spec"]["rules"][0].clone();
    let direct = json!({"host": "direct.example.com", "http": {"paths": [path]}});
    let app = app.set("Ingress", "/spec/rules", json!([own, direct]));
    let before = app
        .canary("pingPong", Value::Null)
        .canary("stableService", "checkout-ping".into())
        .canary("canaryService", "checkout-pong".into());
    let sandbox = sides(&before, &app.canary("pingPong", sides_of));
    // A Rollout that never had pingPong starts with pong stable, whatever is assumed.
    let [ping, pong] = ["ping", "pong"].map(|side| {
        let plan = sandbox.rollcast(&format!("plan app.yaml --base base.yaml --stable {side}"));
        plan.run().stdout
    });
    ping.has("pong is stable at the start");
    assert_eq!(ping, pong);
}
