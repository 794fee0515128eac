//! The example policy, run by the real conftest over a plan's JSON.

use serde_json::json;

use crate::{
    support::*,
    validation::{as_blue_green, with_metric},
};

/// The messages with which the policy denies an app.
fn denials(app: &str) -> Vec<String> {
    let plan = rollcast("plan - --format json").stdin(app).output();
    let words = "test --strict --policy examples/policy --parser json --output json -";
    let ran = program("conftest", words).stdin(plan).run();
    let failures = &ran.json()[0]["failures"];
    assert_eq!(ran.code, Some((!items(failures).is_empty()).into()));
    let messages = items(failures).iter().map(|failure| text(&failure["msg"]));
    messages.map(Into::into).collect()
}

#[track_caller]
fn assert_denied(app: &str, words: &str) {
    let denials = denials(app);
    assert_eq!(denials.len(), 1, "{denials:?}");
    denials[0].has(words);
}

#[test]
#[ignore = "needs conftest"]
fn a_canary_starts_small_and_meets_an_analysis_early() {
    let app = example("nginx");
    assert!(denials(&app).is_empty());
    assert_denied(&app.canary("steps/0/setWeight", 20.into()), "takes 20%");
    assert_denied(&app.canary("steps/2/setWeight", 50.into()), "no analysis");
    assert_denied(&with_metric(json!({"failureLimit": 5})), "no analysis");
}

#[test]
#[ignore = "needs conftest"]
fn a_blue_green_rollout_is_analysed_before_the_switch() {
    let app = example("nginx");
    let analysis = json!({"templates": [{"templateName": "error-rate"}]});
    assert!(
        denials(&as_blue_green(
            &app,
            json!({"prePromotionAnalysis": analysis})
        ))
        .is_empty()
    );
    let too_late = as_blue_green(&app, json!({"postPromotionAnalysis": analysis}));
    assert_denied(&too_late, "no analysis");
}

#[test]
#[ignore = "needs conftest"]
fn a_hold_names_its_release() {
    let app = example("nginx");
    let plan = rollcast("plan - --format json").stdin(&app).json();
    let release = text(&plan["rollouts"][0]["release"]);
    let held = |release| app.annotate("Rollout", "rollcast/step", &format!("step-0@{release}"));
    assert!(denials(&held(release)).is_empty());
    assert_denied(&held("00000000"), "another release");
}
