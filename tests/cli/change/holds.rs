//! Holds that a change adds or moves.

use super::*;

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
fn a_built_hold_by_weight_is_not_looked_up_in_the_holds_own_steps() {
    let built = |options: &str| rollcast(&format!("build examples/nginx {options}")).output();
    summary(&built("--step 2"), &built("--weight 30")).has("the hold moves: step-2 → weight 30");
}

#[test]
fn the_remedy_for_a_skipped_gate_is_not_the_hold_that_skips_it() {
    let remedy = |before: &str, after: &str| {
        let sandbox = sides(before, after);
        sandbox.rollcast("check app.yaml --base base.yaml").output()
    };
    let pause = json!({"pause": {}});
    let steps = json!([pause, {"setWeight": 50}, pause, {"setWeight": 100}, pause]);
    let app = example("nginx").canary("steps", steps);
    let image = "/spec/template/spec/containers/0/image";
    let earlier = app.set("Rollout", image, json!("storefront:1"));
    remedy(&earlier, &held(&app, "step-1")).has("`initial@");
    remedy(&held(&app, "step-1"), &held(&app, "promoted")).has("no hold can stop there");
}

#[test]
fn the_page_marks_no_hold_that_lets_the_release_go() {
    let page = |frame| {
        rollcast("plan - --format html")
            .stdin(held(&example("nginx"), frame))
            .output()
    };
    page("step-1").has("held here");
    page("promoted").lacks("held here");
}

#[test]
fn a_manual_gate_after_an_analysis_takes_a_hold_of_its_own() {
    let analysis = json!({"analysis": {"templates": [{"templateName": "error-rate"}]}});
    let steps = json!([{"setWeight": 10}, analysis, {"pause": {}}, {"setWeight": 60}]);
    let app = example("nginx").canary("steps", steps);
    let first = held(&app, "step-0");
    let plan = rollcast("plan -").stdin(&first).output();
    plan.has("the next hold to commit is step-1@");
    summary(&first, &held(&app, "step-3")).has("skips the manual gate at step-2");
    for gate in ["step-1", "step-2"] {
        summary(&first, &held(&app, gate)).lacks("skips");
        summary(&held(&app, gate), &held(&app, "step-3")).lacks("skips");
    }
}

#[test]
fn a_manual_pause_in_a_plugins_step_takes_a_hold_too() {
    let approved = json!({"plugin": {"name": "acme/smoke"}, "pause": {}});
    let steps = json!([{"setWeight": 10}, approved, {"setWeight": 60}]);
    let app = held(&example("nginx").canary("steps", steps), "step-0");
    let plan = rollcast("plan -").stdin(app).output();
    plan.has("the next hold to commit is step-1@");
}

#[test]
fn an_analysis_that_a_hold_runs_only_at_full_weight_is_skipped() {
    let analysis = json!({"analysis": {"templates": [{"templateName": "error-rate"}]}});
    let app = example("nginx")
        .canary("dynamicStableScale", Value::Null)
        .canary("steps", json!([{"setWeight": 10}, analysis]));
    let moved = |from, to| summary(&held(&app, from), &held(&app, to));
    moved("step-0", "promoted").has("the analysis error-rate at step-1");
    moved("step-0", "full").lacks("error-rate");
    moved("full", "promoted").lacks("error-rate");
}
