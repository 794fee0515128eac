//! What a bad release does once it has traffic, and whether the way back from it works.

use super::Reporter;
use crate::{
    forecast::{Forecast, Revert, RolloutPlan},
    model::{At, Event, FrameName, Problem, Rule, Scenario, words},
    timeline::{Moment, Revision, Stall},
};

/// The controller takes the weight off dead pods only while stable has the pods for all the
/// traffic. A guard that is too strict keeps a weight too, and is told as the stall that it causes.
pub fn check_crashes(forecast: &Forecast, plan: &RolloutPlan, report: &mut Reporter) {
    if !plan.rollout.is_dynamic() {
        return;
    }
    let weight_left = |moment: &Moment| {
        let rounds = plan.after(moment, &[Event::Crash], |_| false);
        rounds.last()?.state.weight().filter(|&weight| weight > 0)
    };
    let steps = plan
        .course()
        .iter()
        .filter(|moment| matches!(moment.name, FrameName::Step(_)));
    let exposed: Vec<_> = steps
        .filter_map(|moment| Some((weight_left(moment)?, moment.name)))
        .collect();
    // Of the steps with the highest weight, the first.
    let worst = exposed.iter().rev().max_by_key(|(weight, _)| weight);
    if let Some(problem) = worst.and_then(|&(weight, frame)| crash(forecast, plan, frame, weight)) {
        report.add_in(exposed.iter().map(|&(_, frame)| frame), problem);
    }
}

fn crash(
    forecast: &Forecast,
    plan: &RolloutPlan,
    frame: FrameName,
    weight: i32,
) -> Option<Problem> {
    let at = At::Frame(frame);
    let rest = forecast
        .frames(plan, Scenario::From(at, &[Event::Crash]))
        .ok()?
        .pop()?;
    let failing = rest.traffic?.failing;
    let harm = if failing > 0.0 {
        format!("{} of the requests fail", words::percent(failing))
    } else {
        let stable = rest.moment.state.pods(Revision::Old).available;
        format!(
            "the balancer sends every request to {stable} of {} pods",
            plan.rollout.replicas
        )
    };
    let message = format!(
        "if the new pods crash at {frame}, the controller leaves weight {weight} on them, \
         and {harm} until someone aborts"
    );
    let remedy = format!(
        "turn `dynamicStableScale` off, or abort at once; \
         `rollcast plan --scenario crash+abort@{at}` shows that way back"
    );
    let place = plan.rollout.place("dynamicStableScale");
    Some(Rule::CrashKeepsWeight.at(place, message, remedy))
}

pub fn check_way_back(plan: &RolloutPlan, report: &mut Reporter) {
    let Some(way_back) = plan.way_back() else {
        return;
    };
    if let Some(Stall {
        reason,
        remedy,
        cause: Some(cause),
    }) = way_back.stall
    {
        let message = format!("rollback@active never ends: {reason}");
        report.add_in(
            [FrameName::Active],
            Rule::RollbackStalls.at(cause, message, remedy),
        );
    }
    let (field, message, remedy) = match way_back.revert {
        Revert::NoOldPods => (
            plan.controller.limit_on_old_pods().field(),
            "the old pods go with the promotion, so a revert must start new ones".into(),
            "set it to 1 or more, or remove it",
        ),
        Revert::ThroughPreview(count) => (
            "previewReplicaCount",
            format!(
                "a revert within the scale-down delay first resizes the old revision to {}, \
                 and then goes through the preview",
                words::count(count.max(0) as usize, "pod")
            ),
            "remove it, if the way back must be quick",
        ),
        Revert::QuickFor(_) | Revert::QuickForGood | Revert::OldPodsStay | Revert::Stalls => return,
    };
    report.add(Rule::WayBackClosed.at(plan.rollout.place(field), message, remedy));
}
