//! A hold in a Rollout's annotation that `build` refuses, or does not follow.

use super::Reporter;
use crate::{
    forecast::{Forecast, RolloutPlan},
    lower::{self, Point},
    model::{FrameName, Place, Problem, Rollout, Rule, annotation},
};

pub fn check(rollout: &Rollout, forecast: &Forecast, report: &mut Reporter) {
    let hold = match lower::committed(rollout) {
        Ok(Some(hold)) => hold,
        Ok(None) => return,
        Err(problem) => return report.add(problem),
    };
    let plan = forecast.plan(rollout.key());
    if let Some(written) = &hold.stale {
        report.add(stale(written, rollout, plan, forecast));
    }
    if let Some(plan) = plan.filter(|_| !rollout.is_built()) {
        report.extend(refused(plan, hold.point, forecast));
    }
}

fn place(rollout: &Rollout) -> Place {
    rollout.object.annotation_place(annotation::STEP)
}

fn stale(
    written: &str,
    rollout: &Rollout,
    plan: Option<&RolloutPlan>,
    forecast: &Forecast,
) -> Problem {
    let message = format!(
        "`{written}` was written for another release, so `build` holds this one at initial"
    );
    let first = plan.and_then(|plan| lower::next_hold(plan, FrameName::Initial, forecast));
    let example = first.map_or(String::new(), |hold| format!(", such as `{hold}`"));
    let remedy = format!("to start this release, write its first hold{example}");
    Rule::StaleHold.at(place(rollout), message, remedy)
}

fn refused(plan: &RolloutPlan, point: Point, forecast: &Forecast) -> Option<Problem> {
    let why = lower::refusal(plan, point, forecast)?
        .0
        .into_iter()
        .next()?;
    let problem = Rule::HoldRefused.at(place(&plan.rollout), &why.message, &why.remedy);
    Some(match why.place.clone() {
        Some(cause) => problem.see(cause, "`build` refuses this"),
        None => problem,
    })
}
