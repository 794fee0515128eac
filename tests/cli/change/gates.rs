//! The gates that a change loses or weakens.

use super::*;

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
fn a_pause_of_an_invalid_length_is_not_called_manual() {
    let app = example("nginx");
    summary(&app, &app.edit("duration: 10m", "duration: 1d"))
        .has("pause 10m → pause \"1d\"")
        .lacks("for a person");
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
fn with_no_steps_a_background_analysis_begins_before_any_traffic() {
    let after = fixture("migration/before").canary("steps", json!([]));
    let after = after.canary("trafficRouting", json!({"smi": {}}));
    summary(&after.canary("analysis", Value::Null), &after).has("is added, from 0%");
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
fn a_new_warning_about_an_abort_gets_a_sentence() {
    let case = "fixtures/mistakes/abort-stalls-on-min-pods";
    let line = format!("plan {case}/bad.yaml --base {case}/good.yaml --format markdown");
    rollcast(&line).output().has("never ends");
}

#[test]
fn another_default_of_a_templates_argument_is_told() {
    let with = |service| {
        let arguments = json!([{"name": "service", "value": service}]);
        example("nginx").set("AnalysisTemplate", "/spec/args", arguments)
    };
    summary(&with("one"), &with("two")).has("args.service.value: one → two");
}

#[test]
fn an_empty_field_that_the_controller_hashes_restarts_the_steps() {
    let variant = json!({"name": "a", "specRef": "canary"});
    let mut with_service = variant.clone();
    with_service["service"] = json!({});
    let experiment = |one| json!({"experiment": {"duration": "1m", "templates": [one]}});
    let plugin = |config| json!({"plugin": {"name": "acme/gate", "config": config}});
    for (was, is) in [
        (experiment(variant), experiment(with_service)),
        (plugin(json!({})), plugin(json!({"strict": false}))),
    ] {
        let [before, after] = [was, is].map(|step| example("istio").canary("steps", json!([step])));
        summary(&before, &after).has("restarts it at step 0");
    }
}

#[test]
fn a_metric_is_weaker_if_it_passes_after_fewer_measurements() {
    let with = |count: i32, successes: i32| {
        example("nginx")
            .set("AnalysisTemplate", "/spec/metrics/0/count", count.into())
            .set(
                "AnalysisTemplate",
                "/spec/metrics/0/consecutiveSuccessLimit",
                successes.into(),
            )
    };
    summary(&with(20, 10), &with(20, 1)).has("weaker");
    summary(&with(20, 10), &with(15, 10)).lacks("weaker");
}

#[test]
fn a_background_analysis_that_may_come_too_late_excuses_no_lost_gate() {
    let variant = json!({"name": "a", "specRef": "canary"});
    let experiment = json!({"experiment": {"duration": "10s", "templates": [variant]}});
    let analysis = json!({"templates": [{"templateName": "error-rate"}]});
    let app = example("nginx")
        .set(
            "AnalysisTemplate",
            "/spec/metrics/0/initialDelay",
            "10m".into(),
        )
        .canary("analysis", analysis.clone());
    let before = app.canary(
        "steps",
        json!([{"setWeight": 25}, experiment, {"analysis": analysis}]),
    );
    let after = app.canary("steps", json!([{"setWeight": 25}, experiment]));
    summary(&before, &after)
        .has("no analysis")
        .lacks("besides the one in the background");
}

#[test]
fn an_endless_experiment_is_stopped_by_a_person() {
    let variant = json!({"name": "a", "specRef": "canary"});
    let app = example("nginx").canary("steps", json!([{"experiment": {"templates": [variant]}}]));
    rollcast("plan -")
        .stdin(app)
        .output()
        .has("before a person can stop it");
}

#[test]
fn a_background_analysis_that_can_no_longer_fail_in_time_is_a_lost_gate() {
    let analysis = json!({"templates": [{"templateName": "error-rate"}]});
    let steps = json!([{"setWeight": 10}, {"pause": {"duration": "10m"}}]);
    let app = example("nginx")
        .canary("steps", steps)
        .canary("analysis", analysis);
    let with = |field: &str, value: Value| {
        app.set(
            "AnalysisTemplate",
            &format!("/spec/metrics/0/{field}"),
            value,
        )
    };
    let risks = |after: &str| change(&app, after)["risks"].to_string();
    let late = with("initialDelay", "2h".into());
    summary(&app, &late).has("may now end before the background analysis can fail");
    risks(&late).has("fewer-gates");
    risks(&with("initialDelay", "2m".into())).lacks("fewer-gates");

    let endless = with("count", Value::Null).set(
        "AnalysisTemplate",
        "/spec/metrics/0/failureLimit",
        2.into(),
    );
    let once = endless.set("AnalysisTemplate", "/spec/metrics/0/interval", Value::Null);
    summary(&endless, &once).has("the background analysis can no longer fail");
}
