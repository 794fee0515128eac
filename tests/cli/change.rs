//! `--base PATH`: what a change does to a Rollout, in words.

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

fn held(app: &str, frame: &str) -> String {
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
fn a_background_analysis_that_goes_or_begins_later_is_a_lost_gate() {
    let app = fixture("migration/before");
    summary(&app, &app.canary("analysis", Value::Null)).has("the background analysis is removed");
    summary(&app, &app.edit("startingStep: 1", "startingStep: 4"))
        .has("begins at 50%, and began at 10%");
}

#[test]
fn a_background_analysis_that_cannot_abort_is_no_gate_to_keep_or_lose() {
    let app = fixture("migration/before");
    let dry_run = json!([{"metricName": ".*"}]);
    let template = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "AnalysisTemplate",
        "metadata": {"name": "watch", "namespace": "prod"},
        "spec": {"metrics": [{"name": "up", "interval": "1m", "provider": {"job": {}}}]},
    });
    let app = [app, stream([&template])].join("\n---\n");
    let watched = app.canary("analysis/templates/0/templateName", "watch".into());
    let dry = watched.canary("analysis/dryRun", dry_run);
    let without_step =
        |app: &String| summary(app, &app.canary("steps/2", json!({"setWeight": 10})));
    without_step(&watched).has("besides the one in the background");
    without_step(&dry).has("no analysis").lacks("besides");
    let late = watched
        .edit("\"up\"", "\"up\", \"initialDelay\": \"1h\"")
        .canary("steps/4", json!({"pause": {"duration": "1m"}}));
    without_step(&late).has("no analysis").lacks("besides");

    let removed = |app: &String| {
        let sandbox = sides(app, &app.canary("analysis", Value::Null));
        sandbox
            .rollcast("plan app.yaml --base base.yaml")
            .run()
            .stdout
    };
    removed(&watched).has("Risk");
    removed(&dry).has("is removed").lacks("Risk");
}

#[test]
fn the_weight_of_an_experiment_counts_toward_what_a_gate_guards() {
    let variant = json!({"name": "a", "specRef": "canary", "weight": 50});
    let experiment = json!({"experiment": {"duration": "5m", "templates": [variant]}});
    let app = |steps| example("istio").canary("steps", steps);
    let before = app(json!([{"setWeight": 5}, {"pause": {}}, experiment]));
    let after = app(json!([{"setWeight": 5}, experiment, {"pause": {}}]));
    summary(&before, &after).has("55% is now reached with no manual gate before it");
}

#[test]
fn a_blue_green_that_promotes_itself_has_lost_its_gate() {
    let app = fixture("blue-green");
    let after = app.edit("autoPromotionEnabled: false", "autoPromotionEnabled: true");
    summary(&app, &after).has("100% is now reached with no manual gate before it");
}

#[test]
fn configuration_that_changes_in_place_is_named_by_its_keys() {
    let before = configured();
    let after = before
        .edit("\"info\"", "\"debug\"")
        .edit("first-fake", "second-fake");
    summary(&before, &after)
        .has("ConfigMap/settings changes in place (LEVEL)")
        .has("Secret/database changes in place (password)");
    for format in ["table", "json", "markdown", "html"] {
        let sandbox = sides(&before, &after);
        let plan = sandbox.rollcast("plan app.yaml --base base.yaml --diff --format");
        plan.arg(format).output().lacks("-fake");
    }
}

#[test]
fn a_password_outside_a_secret_is_not_printed_either() {
    let container = |field| format!("/spec/template/spec/containers/0/{field}");
    let setting = |name| json!([{"name": name, "value": "first-fake"}]);
    for (pointer, value) in [
        (container("args"), json!(["--password=first-fake"])),
        (
            container("command"),
            json!(["app", "--token", "first-fake"]),
        ),
        (container("args"), json!(["pg://app:first-fake@db/shop"])),
        (container("env"), setting("DATABASE_URL")),
        (
            container("env"),
            json!([{"name": "TOKEN", "value": "x"}, {"name": "TOKEN", "value": "first-fake"}]),
        ),
        (
            container("env"),
            json!([{"value": "x"}, {"name": "TOKEN", "value": "first-fake"}]),
        ),
        (
            container("readinessProbe/httpGet/httpHeaders"),
            setting("Authorization"),
        ),
        (
            "/spec/template/metadata/annotations/api-key".into(),
            json!("first-fake"),
        ),
        (
            "/spec/strategy/canary/steps/3/analysis/args".into(),
            setting("api-token"),
        ),
    ] {
        let before = example("nginx").set("Rollout", &pointer, value);
        let after = before.edit("first-fake", "second-fake");
        summary(&before, &after).has("changes").lacks("-fake");
    }
    let app = example("nginx").set("Rollout", &container("args"), json!(["--workers=2"]));
    summary(&app, &app.edit("workers=2", "workers=4")).has("workers=4");
}

#[test]
fn a_key_that_no_pod_reads_or_that_is_only_respelt_bypasses_nothing() {
    let before = configured();
    assert_eq!(
        summary(
            &before,
            &before.set("Secret", "/stringData/unread", "two".into())
        ),
        ""
    );
    let encoded = before
        .set("Secret", "/stringData/password", Value::Null)
        .set("Secret", "/data/password", "Zmlyc3QtZmFrZQ==".into());
    assert_eq!(summary(&before, &encoded), "");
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
fn a_negative_size_of_a_new_rollout_does_not_wrap_around() {
    let after = fixture("first-install/after").set("Rollout", "/spec/replicas", json!(-2));
    let sandbox = sides(&fixture("first-install/before"), &after);
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --replicas 3");
    plan.run().stdout.has("the Rollout starts with 3 pods");
}

#[test]
fn a_rollout_that_takes_over_from_a_larger_deployment_loses_pods() {
    let before = fixture("first-install/before");
    let after = fixture("first-install/after");
    let created = entry(&before, &after);
    assert_eq!(created["change"]["update"], "creates");
    assert_eq!(created["peakPods"], 1);
    created["findings"].to_string().lacks("error");
    summary(&before, &after)
        .has("the Rollout starts with 1 pod")
        .has("the 20 pods of Deployment/kiln are scaled away");
    let sized = after.set("Rollout", "/spec/replicas", 20.into());
    assert!(!rules_brought(&before, &sized).contains("takeover-shrinks"));
    assert_eq!(change(&after, &before)["update"], "deletes");
}

#[test]
fn a_deployment_that_the_controller_never_scales_down_is_not_said_to_go() {
    let before = fixture("first-install/before");
    let strategy = json!({"blueGreen": {
        "activeService": "kiln",
        "postPromotionAnalysis": {"templates": [{"templateName": "smoke"}]},
    }});
    let after = fixture("first-install/after")
        .edit("scaleDown: progressively", "scaleDown: onsuccess")
        .set("Rollout", "/spec/strategy", strategy);
    summary(&before, &after).has("the 20 pods of Deployment/kiln keep running beside it");
    assert!(!rules_brought(&before, &after).contains("takeover-shrinks"));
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
fn a_pause_of_an_invalid_length_is_not_called_manual() {
    let app = example("nginx");
    summary(&app, &app.edit("duration: 10m", "duration: 1d"))
        .has("pause 10m → pause \"1d\"")
        .lacks("for a person");
}

#[test]
fn a_hold_is_shown_with_no_start_too() {
    let hold = |app: &str| {
        rollcast("plan - --format json").stdin(app).json()["rollouts"][0]["hold"].take()
    };
    let app = example("nginx");
    assert_eq!(hold(&app), Value::Null);
    // The order of docs/build.md, where this example cannot be held at `full`.
    for (frame, next) in [
        ("initial", "step-0"),
        ("step-1", "step-2"),
        ("step-4", "promoted"),
    ] {
        let hold = hold(&held(&app, frame));
        assert_eq!(hold["frame"], frame);
        assert_eq!(hold["stale"], false);
        assert_eq!(hold["next"], format!("{next}@5b091d91"));
    }
    assert_eq!(hold(&held(&app, "promoted"))["next"], Value::Null);
}

#[test]
fn a_hold_that_moves_names_each_gate_that_it_skips() {
    let app = example("nginx");
    let moved = |from, to| summary(&held(&app, from), &held(&app, to));
    for (from, to) in [
        ("initial", "step-0"),
        ("step-0", "step-2"),
        ("step-2", "step-4"),
        ("step-4", "promoted"),
    ] {
        moved(from, to)
            .has(&format!("the hold moves: {from} → {to}"))
            .lacks("skips");
    }
    moved("step-0", "promoted")
        .has("skips the analysis error-rate at step-3, the manual gate at step-5");
}

#[test]
fn a_new_image_under_a_promoted_hold_passes_every_gate_and_its_revert_waits() {
    let promoted = fixture("hold/promoted");
    let older = promoted.edit("pay:2.0.0", "pay:1.0.0");
    summary(&older, &promoted).has("to 100% past every gate");
    let revert = entry(&promoted, &older);
    assert_eq!(revert["hold"]["stale"], true);
    assert_eq!(
        revert["hold"]["next"],
        format!("step-0@{}", text(&revert["release"]))
    );
    revert["change"]["summary"]
        .to_string()
        .has("is stale, so this release waits at 0%");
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
fn a_rollout_that_is_scaled_to_nothing_loses_no_requests() {
    let app = example("nginx").set("Rollout", "/spec/replicas", 0.into());
    rollcast("plan -").stdin(app).output().lacks("get an error");
}

#[test]
fn a_size_that_the_application_ignores_resizes_nothing() {
    let entry =
        json!({"group": "argoproj.io", "kind": "Rollout", "jsonPointers": ["/spec/replicas"]});
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "shop"},
        "spec": {
            "ignoreDifferences": [entry],
            "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]},
        },
    });
    let before = format!("{}\n---\n{application}", example("nginx"));
    let after = before.edit("replicas: 10", "replicas: 4");
    summary(&before, &after).has("in Git only").lacks("resizes");
    let plan = self::entry(&before, &after);
    for frame in items(&plan["frames"]) {
        assert_eq!(frame["pods"]["old"]["desired"], 10, "{}", frame["name"]);
    }
}

#[test]
fn a_secret_does_not_stand_in_for_a_config_map_of_its_name() {
    let reference = "/spec/template/spec/containers/0/envFrom";
    let after = configured()
        .set("ConfigMap", "/metadata/name", "unread".into())
        .set(
            "Rollout",
            reference,
            json!([{"secretRef": {"name": "settings"}}]),
        );
    summary(&configured(), &after).has("ConfigMap/settings leaves the app");
    assert_eq!(change(&configured(), &after)["risks"], json!([]));
}

#[test]
fn a_hold_that_the_background_analysis_has_watched_does_not_skip_it() {
    let analysis = json!({"startingStep": 1, "templates": [{"templateName": "error-rate"}]});
    let steps =
        json!([{"setWeight": 20}, {"pause": {"duration": "1h"}}, {"setWeight": 50}, {"pause": {}}]);
    let app = example("nginx")
        .canary("analysis", analysis)
        .canary("steps", steps);
    let said = |from| {
        let sandbox = sides(&held(&app, from), &held(&app, "promoted"));
        sandbox
            .rollcast("check app.yaml --base base.yaml")
            .run()
            .stdout
    };
    said("initial").has("the background analysis");
    said("step-0").lacks("the background analysis");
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
fn a_skipped_analysis_is_not_hidden_by_a_later_one_like_it() {
    let app = with_steps("10 analysis 30 analysis 60 pause");
    summary(&held(&app, "step-0"), &held(&app, "step-4"))
        .has("skips the analysis error-rate at step-1");
}

#[test]
fn a_base_that_was_built_for_a_weight_is_held_at_that_weights_step() {
    let app = with_steps("10 pause 30 pause 60 pause");
    let built = rollcast("build - --weight 10").stdin(&app).output();
    summary(&built, &held(&app, "step-4")).has("skips the manual gate at step-3");
}

#[test]
fn a_hold_that_passes_a_route_skips_the_pause_behind_it() {
    let app = example("gateway");
    summary(&held(&app, "step-0"), &held(&app, "step-3")).has("skips the manual gate at step-2");
}

#[test]
fn an_ignored_skip_still_explains_the_verdict() {
    let app = with_steps("10 pause 30 pause 60 pause").annotate(
        "Rollout",
        "rollcast/ignore",
        "hold-skips-gates",
    );
    let sandbox = sides(&held(&app, "step-0"), &held(&app, "step-4"));
    sandbox
        .rollcast("plan app.yaml --base base.yaml")
        .output()
        .has("skips the manual gate");
}

#[test]
fn the_page_marks_the_built_pause_as_the_hold() {
    let app = with_steps("10 pause 30 pause 60 pause");
    let sandbox = sides(&app, &held(&app.replace("2.4.0", "2.5.0"), "step-4"));
    sandbox
        .rollcast("plan app.yaml --base base.yaml --format html")
        .output()
        .has("held here");
}

#[test]
fn an_analysis_that_can_no_longer_fail_guards_nothing() {
    let before = with_steps("10 analysis 100");
    let after = before.replace("error-rate", "other").set(
        "AnalysisTemplate",
        "/spec/dryRun",
        json!([{"metricName": ".*"}]),
    );
    summary(&before, &after).has("100% is now reached with no analysis before it");
}

#[test]
fn a_background_analysis_begins_at_the_weight_in_force() {
    let before = with_steps("50 pause 10 pause");
    let analysis = json!({"startingStep": 3, "templates": [{"templateName": "error-rate"}]});
    summary(&before, &before.canary("analysis", analysis)).has("is added, from 10%");
}

#[test]
fn a_template_that_stays_is_not_said_to_leave() {
    let before = example("nginx");
    let after = before.canary("steps/3/analysis/templates/0/clusterScope", true.into());
    summary(&before, &after).lacks("leaves the app");
}

#[test]
fn a_new_rollout_that_fails_requests_is_not_also_said_to_drain() {
    let sandbox = sides(CONFIG, &with_steps("100 pause"));
    sandbox
        .rollcast("plan app.yaml --base base.yaml")
        .output()
        .lacks("stable-drained");
}

#[test]
fn a_weight_is_told_as_the_part_of_the_traffic_that_it_gets() {
    let total = json!({"canary-weight-total": "1000"});
    let app = example("nginx").canary("trafficRouting/nginx/additionalIngressAnnotations", total);
    let sooner = app.edit("10m", "1m");
    summary(&app, &sooner).has("the least time to 3% falls");
}

#[test]
fn a_job_is_no_weaker_without_a_condition_that_it_never_needed() {
    let metric = json!({"provider": {"job": {"spec": {}}}});
    let app = crate::validation::with_metric(metric);
    let bare = app.set(
        "AnalysisTemplate",
        "/spec/metrics/0/successCondition",
        Value::Null,
    );
    summary(&app, &bare).has("changes: successCondition");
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
fn a_deployment_keeps_its_pods_if_argo_cd_ignores_its_replicas() {
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "kiln"},
        "spec": {
            "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]},
            "ignoreDifferences": [{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}],
        },
    });
    let before = fixture("first-install/before");
    let after = fixture("first-install/after")
        .edit("progressively", "never")
        .set("Deployment", "/spec/replicas", 0.into());
    summary(&before, &after).has("are scaled away at once");
    summary(&before, &(after + &stream([&application]))).has("keep running beside it");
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
fn a_takeover_says_that_replicas_in_git_bring_the_deployments_pods_back() {
    let after = fixture("first-install/after").set("Deployment", "/spec/replicas", 20.into());
    summary(&fixture("first-install/before"), &after).has("until a sync restores its `replicas`");
}

#[test]
fn a_step_is_named_as_the_table_names_it() {
    let app = example("nginx");
    let scale = json!({"setCanaryScale": {"replicas": 2, "matchTrafficWeight": true}});
    summary(&app, &app.canary("steps/1", scale)).has("pause 10m → scale with weight");
}

#[test]
fn a_template_is_missed_by_an_analysis_that_never_starts() {
    let late = json!({"startingStep": 99, "templates": [{"templateName": "error-rate"}]});
    let app = example("nginx")
        .canary("steps", json!([{"setWeight": 10}]))
        .canary("analysis", late);
    let mut objects = documents(&app);
    objects.retain(|object| object["kind"] != "AnalysisTemplate");
    summary(&app, &stream(&objects)).has("the controller refuses the Rollout");
}

#[test]
fn a_time_that_leaves_analyses_out_says_so() {
    let before = example("nginx");
    let templates = json!([{"templateName": "elsewhere"}]);
    let after = before
        .canary("steps/1", json!({"pause": {"duration": "1s"}}))
        .canary("steps/3/analysis/templates", templates);
    summary(&before, &after).has(", without analyses, falls");
}

#[test]
fn a_sync_that_raises_a_rollout_from_no_pods_is_told() {
    let sized = |replicas| example("nginx").set("Rollout", "/spec/replicas", replicas);
    summary(&sized(0.into()), &sized(Value::Null)).has("raises the stable pods from 0 to 1");
}

#[test]
fn a_deployment_whose_replicas_are_removed_runs_the_pod_that_the_sync_gives_it() {
    let before = fixture("first-install/after").set("Deployment", "/spec/replicas", 0.into());
    let found = |replicas| {
        let sandbox = sides(
            &before,
            &before.set("Deployment", "/spec/replicas", replicas),
        );
        sandbox
            .rollcast("plan app.yaml --base base.yaml")
            .run()
            .stdout
    };
    found(Value::Null)
        .has("1 pod of its own")
        .has("the sync that removes");
    found(0.into()).lacks("of its own");
}

#[test]
fn with_no_steps_a_background_analysis_begins_before_any_traffic() {
    let after = fixture("migration/before").canary("steps", json!([]));
    let after = after.canary("trafficRouting", json!({"smi": {}}));
    summary(&after.canary("analysis", Value::Null), &after).has("is added, from 0%");
}

#[test]
fn a_sync_resizes_from_the_size_that_the_frames_begin_at() {
    let app = example("nginx");
    let sandbox = sides(&app, &app.set("Rollout", "/spec/replicas", Value::Null));
    let plan = sandbox.rollcast("plan app.yaml --base base.yaml --replicas 8");
    plan.output().has("cuts the stable pods from 8 to 1");
}

#[test]
fn an_experiment_that_its_analyses_end_is_not_told_by_its_duration() {
    let added = |required: bool| {
        let templates = json!([{"name": "a", "specRef": "canary"}]);
        let entry =
            json!({"name": "a", "templateName": "error-rate", "requiredForCompletion": required});
        let experiment = json!({"duration": "1h", "templates": templates, "analyses": [entry]});
        let app = example("nginx");
        summary(
            &app,
            &app.canary("steps/1", json!({"experiment": experiment})),
        )
    };
    added(false).has("experiment of 1h");
    added(true).has("experiment").lacks("of 1h");
}

#[test]
fn a_sealed_secret_supplies_a_pod_whatever_else_looks_like_it() {
    let app = configured().set("Secret", "/metadata/name", "database-2456789bcd".into());
    let sealed = "---\napiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\n\
        metadata: {name: database, namespace: shop}\n";
    let is_told = |app: &str| crate::check::rules_in(app, "").contains("config-renamed");
    assert!(is_told(&app));
    assert!(!is_told(&(app + sealed)));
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
fn a_dry_run_that_is_loosened_is_no_lost_gate() {
    let verdict = |app: &String| {
        let metric = "/spec/metrics/0/failureLimit";
        let sandbox = sides(app, &app.set("AnalysisTemplate", metric, 3.into()));
        sandbox.rollcast("plan app.yaml --base base.yaml").output()
    };
    verdict(&example("nginx")).has("fewer gates");
    let dry_run = json!([{"metricName": ".*"}]);
    verdict(&example("nginx").canary("steps/3/analysis/dryRun", dry_run)).lacks("fewer gates");
}

#[test]
fn an_external_secret_that_fetches_other_keys_changes_in_place() {
    let app = |key: &str| {
        let secret = json!({
            "apiVersion": "external-secrets.io/v1",
            "kind": "ExternalSecret",
            "metadata": {"name": "database", "namespace": "shop"},
            "spec": {"dataFrom": [{"extract": {"key": key}}]},
        });
        configured().set("Secret", "/metadata/name", "unread".into()) + &stream([&secret])
    };
    summary(&app("a"), &app("b")).has("ExternalSecret/database changes in place (dataFrom)");
}
