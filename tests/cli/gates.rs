//! The gates of a plan: their times, the frames that they watch, and the exposure.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    check::rules_in,
    support::*,
    validation::{in_background, job, template, with_metric},
};

fn plan(app: &str) -> Value {
    rollcast("plan - --format json").stdin(app).json()["rollouts"][0].take()
}

fn gate_of(plan: &Value, kind: &str) -> Value {
    let mut gates = items(&plan["gates"]).iter();
    gates
        .find(|gate| gate["kind"] == kind)
        .expect("a gate of that kind")
        .clone()
}

/// The fields that scripts may rely on, as a row for each gate.
fn rows(plan: &Value) -> Value {
    let fields = ["kind", "frame", "share", "leastSeconds", "templates"];
    let gates = items(&plan["gates"]).iter();
    gates
        .map(|gate| json!(fields.map(|field| &gate[field])))
        .collect()
}

#[test]
fn gates_are_listed_in_order_and_make_up_the_least_time() {
    let background = json!({"templates": [{"templateName": "burn"}], "startingStep": 2});
    let plan = plan(&example("nginx").canary("analysis", background));
    let wanted = json!([
        ["pause", "step-1", 0.1, 600, []],
        ["background", "step-2", 0.3, 0, ["burn"]],
        ["analysis", "step-3", 0.3, 240, ["error-rate"]],
        ["person", "step-5", 0.6, 0, []],
    ]);
    assert_eq!(rows(&plan), wanted);
    assert_eq!(plan["leastSeconds"], 840);
    assert_eq!(
        plan["gates"][1]["watches"],
        json!(["step-2", "step-3", "step-4", "step-5"])
    );
}

#[test]
fn a_metric_says_how_soon_it_can_abort() {
    let gate = gate_of(&plan(&with_metric(json!({"failureLimit": 2}))), "analysis");
    let line = "error-rate: every 1m, aborts on the 3rd failure, after 2m at the earliest; \
                passes after 4m if Prometheus gives result[0] < 0.01";
    assert_eq!(gate["summary"], json!([line]));
    assert_eq!(gate["stopSeconds"], 120);
}

#[test]
fn passed_arguments_and_nested_templates_count() {
    let mut slow = job("slow");
    slow["initialDelay"] = "{{args.wait}}".into();
    let inner = json!({"args": [{"name": "wait", "value": "1m"}], "metrics": [slow]});
    let nested = json!([{"templateName": "inner", "clusterScope": true}]);
    let app = example("nginx")
        .set("AnalysisTemplate", "/spec/templates", nested)
        .canary(
            "steps/3/analysis/args",
            json!([{"name": "wait", "value": "1h"}]),
        )
        + &template("ClusterAnalysisTemplate", "inner", inner);
    assert_eq!(gate_of(&plan(&app), "analysis")["leastSeconds"], 3600);
}

#[test]
fn required_analyses_end_an_experiment_and_else_its_duration_does() {
    for (is_required, seconds) in [(true, 240), (false, 1800)] {
        let analysis = json!({"name": "a", "templateName": "error-rate", "requiredForCompletion": is_required});
        let templates = json!([{"name": "a", "specRef": "canary"}]);
        let experiment = json!({"duration": "30m", "templates": templates, "analyses": [analysis]});
        let app = example("nginx").canary("steps/3", json!({"experiment": experiment}));
        assert_eq!(gate_of(&plan(&app), "experiment")["leastSeconds"], seconds);
    }
}

#[test]
fn exposure_ends_at_the_first_gate_that_can_stop_a_release() {
    let endless =
        |limit| in_background(&with_metric(json!({"count": null, "failureLimit": limit})));
    let cases = [
        (example("nginx"), json!([0.3, "step-3", "analysis"])),
        (
            with_metric(json!({"failureLimit": 5})),
            json!([0.6, "step-5", "person"]),
        ),
        // The pauses end after 10 and 15 minutes, and a failure comes each minute.
        (endless(9), json!([0.1, "step-1", "background"])),
        (endless(10), json!([0.3, "step-3", "background"])),
        (endless(15), json!([0.6, "step-5", "person"])),
        (
            endless(15).canary("steps/5/pause/duration", 0.into()),
            json!([1.0, null, null]),
        ),
    ];
    for (app, wanted) in cases {
        let exposure = &plan(&app)["exposure"];
        assert_eq!(
            json!([exposure["share"], exposure["frame"], exposure["kind"]]),
            wanted
        );
    }
}

#[test]
fn a_background_analysis_with_a_count_stops_watching() {
    let plan = plan(&in_background(&example("nginx")));
    assert_eq!(
        gate_of(&plan, "background")["watches"],
        json!(["step-0", "step-1"])
    );
}

/// When a metric whose measurements all agree ends, and whether it has failed: the controller's
/// assessment, one measurement at a time.
fn measure(count: i64, failure_limit: i64, success_limit: i64, succeeds: bool) -> (i64, bool) {
    for taken in 1..count {
        if succeeds && taken == success_limit {
            return (taken, false);
        }
        if !succeeds && (0..taken).contains(&failure_limit) {
            return (taken, true);
        }
    }
    (count, !succeeds && failure_limit < count)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn times_agree_with_measuring_one_by_one(
        failure_limit in -1..4_i64,
        success_limit in 0..4_i64,
        spare in 0..3_i64,
        delay in 0..100_i64,
    ) {
        let count = failure_limit.max(0) + success_limit + spare;
        prop_assume!(count > 0 && (failure_limit >= 0 || success_limit > 0));
        let app = with_metric(json!({
            "count": count,
            "failureLimit": failure_limit,
            "consecutiveSuccessLimit": success_limit,
            "initialDelay": format!("{delay}s"),
        }));
        let plan: Value = serde_json::from_str(&rollcast::plan(&app, "promote")?)?;
        let gate = gate_of(&plan["rollouts"][0], "analysis");
        let time = |taken: i64| delay + 60 * (taken - 1);
        let (to_pass, _) = measure(count, failure_limit, success_limit, true);
        let (to_end, has_failed) = measure(count, failure_limit, success_limit, false);
        prop_assert_eq!(gate["leastSeconds"].as_i64(), Some(time(to_pass)));
        prop_assert_eq!(gate["stopSeconds"].as_i64(), has_failed.then(|| time(to_end)));
    }
}

#[test]
fn a_metric_that_ends_inconclusive_can_stop_a_release() {
    let metric = |app: String, field: &str, value: Value| {
        app.set(
            "AnalysisTemplate",
            &format!("/spec/metrics/0/{field}"),
            value,
        )
    };
    let once = metric(
        metric(example("nginx"), "count", Value::Null),
        "interval",
        Value::Null,
    );
    let app = metric(
        metric(once, "failureLimit", 1.into()),
        "consecutiveSuccessLimit",
        1.into(),
    );
    let plan = rollcast("plan -").stdin(app).output();
    plan.has("pauses the rollout if it ends unpassed")
        .has("before the analysis can stop it");
}

#[test]
fn a_metric_that_cannot_start_is_not_said_to_pass() {
    let app = example("nginx").set("AnalysisTemplate", "/spec/metrics/0/failureLimit", 9.into());
    rollcast("plan -")
        .stdin(app)
        .output()
        .has("its timing is not known")
        .lacks("cannot fail");
}

#[test]
fn a_web_request_that_aborts_by_errors_is_not_said_to_pass_whatever_happens() {
    let metric =
        json!({"name": "up", "failureLimit": 1, "provider": {"web": {"url": "http://shop"}}});
    let app = example("nginx").set("AnalysisTemplate", "/spec/metrics/0", metric);
    rollcast("check -")
        .stdin(app)
        .run()
        .stdout
        .lacks("passes even if");
}

#[test]
fn an_experiment_that_nothing_ends_waits_for_a_person() {
    let experiment = json!({"experiment": {"templates": [{"name": "a", "specRef": "canary"}]}});
    let app = example("nginx").canary("steps/3", experiment);
    let shown = rollcast("plan -").stdin(&app).output();
    shown.has("until someone promotes").lacks("its analyses");
    let empty = app.canary("steps/3/experiment/templates/0/specRef", "".into());
    assert!(crate::check::rules_in(&empty, "").contains("experiment-stalls"));
}

#[test]
fn a_background_analysis_watches_for_as_long_as_a_bad_release_keeps_it_running() {
    let limits = json!({"count": 30, "failureLimit": 12, "consecutiveSuccessLimit": 2});
    let plan = plan(&in_background(&with_metric(limits)));
    assert_eq!(plan["exposure"]["frame"], "step-3");
}

#[test]
fn a_return_to_the_stable_revision_lists_no_analysis_as_the_controller_starts_none() {
    let plan = rollcast("plan commits/v1.yaml --live live.yaml --controller 1.9")
        .dir("fixtures/live/analysis-blue-green");
    let plan = plan.args(["--format", "json"]).json()["rollouts"][0].take();
    assert_eq!(rows(&plan), json!([["person", "preview", 1.0, 0, []]]));
}

#[test]
fn a_step_whose_analysis_has_no_template_stalls_and_is_reported_once() {
    let canary = example("nginx").canary("steps/3/analysis", json!({}));
    let analysis = "/spec/strategy/blueGreen/prePromotionAnalysis";
    let blue_green = example("blue-green").set("Rollout", analysis, json!({}));
    for app in [canary, blue_green] {
        let plan = plan(&app);
        let last = items(&plan["frames"]).last().unwrap();
        text(&last["stalled"]).has("has no template");
        let findings = plan["findings"].to_string();
        findings.has("analysis-invalid").lacks("rollout-stalls");
    }
}

#[test]
fn a_metric_that_cannot_start_or_cannot_pass_is_given_no_time_to_pass() {
    let says = |fields| gate_of(&plan(&with_metric(fields)), "analysis")["summary"].to_string();
    says(json!({"provider": {}})).lacks("passes after");
    says(json!({"count": null, "interval": null, "failureLimit": 0, "consecutiveSuccessLimit": 3}))
        .has("never passes");
}

#[test]
fn an_experiment_with_no_end_is_a_manual_gate() {
    let experiment = json!({"experiment": {"templates": [{"name": "a", "specRef": "canary"}]}});
    let plan = plan(&example("nginx").canary("steps", json!([{"setWeight": 10}, experiment])));
    assert_eq!(plan["manualGates"], json!(["step-1"]));
    assert_eq!(plan["exposure"]["share"], 0.1);
}

#[test]
fn the_page_marks_an_experiment_with_no_end_as_a_manual_gate() {
    let experiment = json!({"experiment": {"templates": [{"name": "a", "specRef": "canary"}]}});
    let app = example("nginx").canary("steps", json!([{"setWeight": 10}, experiment]));
    let page = rollcast("plan - --format html").stdin(app).output();
    page.has(r#"<b class="gate person">a person</b>"#);
}

/// With the example's `error-rate` as the one analysis of an experiment.
fn with_experiment(app: String, duration: &str, is_required: bool) -> String {
    let mut analysis = json!({"name": "a", "templateName": "error-rate"});
    analysis["args"] = json!([{"name": "service", "value": "storefront"}]);
    analysis["requiredForCompletion"] = is_required.into();
    let templates = json!([{"name": "a", "specRef": "canary"}]);
    let experiment = json!({"duration": duration, "templates": templates, "analyses": [analysis]});
    app.canary("steps/3", json!({"experiment": experiment}))
}

#[test]
fn a_required_analysis_ends_its_experiment_for_the_checks_as_for_the_plan() {
    for is_required in [true, false] {
        let endless = with_experiment(with_metric(json!({"count": null})), "5m", is_required);
        let never_passes = rules_in(&endless, "").contains("analysis-cannot-pass");
        assert_eq!(never_passes, is_required);

        let untimed = with_experiment(example("nginx"), "1d", is_required);
        let stalls = rules_in(&untimed, "").contains("experiment-stalls");
        assert_eq!(stalls, !is_required);
    }
}

#[test]
fn an_empty_analysis_that_nothing_waits_for_does_not_stall() {
    let step = json!({"setCanaryScale": {"replicas": 1}, "analysis": {"templates": []}});
    let rules = rules_in(&example("nginx").canary("steps/3", step), "");
    assert!(rules.contains("gate-skipped") && !rules.contains("analysis-invalid"));
}

#[test]
fn the_table_paints_an_experiment_with_no_end_as_it_does_a_pause() {
    let experiment = json!({"experiment": {"templates": [{"name": "a", "specRef": "canary"}]}});
    let style_of = |step| {
        let app = example("nginx").canary("steps", json!([step]));
        let table = rollcast("plan - --color always").stdin(app).output();
        let (before, _) = table.split_once("a person").expect("a manual gate");
        before.rsplit(' ').next().map(str::to_owned)
    };
    assert_eq!(style_of(experiment), style_of(json!({"pause": {}})));
}
