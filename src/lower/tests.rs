//! Holds as successive commits to one running controller. No command takes two commits, so these
//! tests drive the state machine itself.

use std::path::Path;

use serde_json::{Value, json};

use super::{BuildOptions, Hold, Point, build};
use crate::{
    forecast::{Assumptions, Forecast, RolloutPlan},
    model::{Event, Failure, FrameName, Version, json::Json},
    read,
    timeline::{Moment, Op, Revision, State},
};

fn forecast(path: &Path, assumptions: Assumptions) -> Forecast {
    Forecast::new(read::app_at(path).unwrap(), assumptions)
}

fn hold(forecast: &Forecast, plan: &RolloutPlan, frame: FrameName) -> Result<RolloutPlan, Failure> {
    let hold = Some(Hold {
        point: Point::Frame(frame),
        release: None,
    });
    let built = build(
        forecast,
        &BuildOptions {
            hold,
            ..BuildOptions::default()
        },
    )?;
    plan.with_manifest(
        built
            .iter()
            .find(|object| object.key == *plan.rollout.key())
            .unwrap(),
        forecast,
    )
}

/// Commits each hold that `build` accepts after the one before, and returns how many there were.
fn walk(forecast: &Forecast, case: &str) -> usize {
    let plan = forecast.selected().next().unwrap();
    let controller = &plan.controller;
    let mut state = plan.promote[0].state.clone();
    let mut commits = 0;
    let mut before = &plan.promote[0];
    let mut live_steps = Value::Null;
    let frames = forecast.frames_from_rest(plan);
    let mut objects = frames[0].objects.clone();
    for (frame, expected) in plan.promote.iter().zip(&frames) {
        let held = match hold(forecast, plan, frame.name) {
            Ok(held) => held,
            Err(Failure(refusals)) => {
                let why = &refusals[0].message;
                assert!(
                    why.contains("would have no pods") || why.contains("experiment"),
                    "{case}: {why}"
                );
                continue;
            }
        };
        // The controller restarts the steps only when their hash changes.
        if live_steps == *held.rollout.field("steps") {
            assert_eq!(
                controller.intended_share(&state),
                controller.intended_share(&frame.state),
                "{case}"
            );
            continue;
        }
        live_steps = held.rollout.field("steps").clone();
        let rest = held.controller.commit(&state, frame.name);
        let at = format!("{} of {case}", frame.name);
        let outcome = |state: &State| {
            (
                state.weight().unwrap_or(0),
                state.pods(Revision::New).available,
                state.is_promoted(),
            )
        };
        assert!(rest.stall.is_none(), "{at}");
        // `full` passes in a moment, and its hold rests just short of it.
        let is_promoted = frame.name == FrameName::Promoted;
        let (weight, pods, _) = outcome(&frame.state);
        assert_eq!(outcome(&rest.state), (weight, pods, is_promoted), "{at}");
        // `routes_in_force` foretells what the routers remove, and only this holds it to them.
        held.advance(&rest, &forecast.rest, &mut objects);
        for (object, expected) in objects.objects().zip(expected.objects.objects()) {
            assert_eq!(object.value["spec"], expected.value["spec"], "{at}");
        }

        let mut floor = controller
            .intended_share(&before.state)
            .min(controller.intended_share(&frame.state));
        if !controller.has_router() {
            floor = floor.min(frame.least_share);
        }
        assert!(
            rest.least_share >= floor,
            "{at} dips to {}",
            rest.least_share
        );
        (state, before, commits) = (rest.state, frame, commits + 1);
    }
    commits
}

#[test]
fn successive_holds_reach_their_frames_without_a_dip() {
    let mut commits = 0;
    for case in Path::new("fixtures/recordings")
        .read_dir()
        .unwrap()
        .map(|case| case.unwrap().path())
    {
        if case.to_string_lossy().contains("/install-") {
            continue;
        }
        for version in ["1.8", "1.9", "1.10"].map(|version| version.parse::<Version>().unwrap()) {
            let input = case.join("input");
            let plans = forecast(&input, Assumptions::default()).plans;
            for plan in plans.iter().filter(|plan| plan.canary().is_some()) {
                let rollout = Some(plan.rollout.name().into());
                let one = forecast(
                    &input,
                    Assumptions {
                        version,
                        rollout,
                        ..Assumptions::default()
                    },
                );
                commits += walk(&one, &format!("{case:?} on {version}"));
            }
        }
    }
    assert!(commits > 0);
}

/// Steps in short: `W25` sets a weight, `S3` a size, `P` pauses, and `+` joins two in one step.
fn steps(short: &str) -> Value {
    let field = |word: &str| match (&word[..1], word[1..].parse::<i32>().ok()) {
        ("W", weight) => ("setWeight", json!(weight)),
        ("S", pods) => ("setCanaryScale", json!({"replicas": pods})),
        _ => ("pause", json!({})),
    };
    short
        .split(' ')
        .map(|step| Value::from_iter(step.split('+').map(field)))
        .collect()
}

/// Commits one list of steps after another, and returns the last rest with each weight written on
/// the way.
fn observe(case: &str, first: &str, event: Option<Event>, second: &str) -> (Vec<i32>, Moment) {
    let forecast = forecast(
        &Path::new("fixtures/recordings").join(case).join("input"),
        Assumptions::default(),
    );
    let plan = &forecast.plans[0];
    let with = |short| {
        let mut object = plan.rollout.object.clone();
        object.edit()["spec"]["replicas"] = 10.into();
        object
            .edit()
            .map_at("spec.strategy.canary")
            .insert("steps".into(), steps(short));
        plan.with_manifest(&object, &forecast).unwrap()
    };
    let first = with(first);
    let mut from = first
        .controller
        .commit(&first.promote[0].state, FrameName::Full)
        .state;
    if let Some(event) = event {
        from = first
            .controller
            .after(&from, event, |_| false)
            .pop()
            .unwrap()
            .state;
    }
    let rest = with(second).controller.commit(&from, FrameName::Full);
    let written = rest.calls.iter().filter_map(|call| match call.op {
        Op::SetWeight { weight, .. } => Some(weight),
        _ => None,
    });
    let mut weights = Vec::from_iter(from.weight().into_iter().chain(written));
    weights.dedup();
    (weights.split_off(1), rest)
}

/// Observed with kubectl against a running controller, at 10 replicas.
#[test]
fn commits_move_the_weight_as_they_did_in_a_cluster() {
    for (case, first, second, observed) in [
        ("nginx-basic", "W25 P", "W25 W50 P", &[50][..]),
        ("alb-basic", "W25 P", "W25 W50 P", &[50]),
        ("nginx-dynamic-stable", "W25 P", "W25 W50 P", &[50]),
        ("nginx-basic", "W25 P", "W50 P", &[0, 50]),
        ("nginx-basic", "W50 P", "W25 W50 W80 P", &[0, 25, 50, 80]),
        ("nginx-basic", "W50 P", "W5 W25 P", &[0, 5, 25]),
        ("nginx-basic", "S3 W20 P", "S3 W20 W30 P", &[0, 20, 30]),
        ("nginx-basic", "S3 W20 P", "W20 S3 W30 P", &[0, 20, 30]),
        ("nginx-basic", "S3 W30 P", "S3+W30 W40 P", &[40]),
    ] {
        assert_eq!(
            observe(case, first, None, second).0,
            observed,
            "{first}, then {second}"
        );
    }
    let (weights, rest) = observe("nginx-basic", "W100 P", None, "W100");
    assert_eq!((weights, rest.state.is_promoted()), (vec![0], true));

    let (weights, rest) = observe("nginx-dynamic-stable", "W80 P", None, "W0 P");
    assert_eq!(
        (
            weights,
            rest.state.pods(Revision::Old).available,
            rest.state.pods(Revision::New).available
        ),
        (vec![0], 10, 0)
    );

    assert_eq!(
        observe("nginx-basic", "W25 P", Some(Event::Abort), "W25 W50 P").0,
        [25, 50]
    );
}
