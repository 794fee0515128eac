//! What `build` refuses of an app that it deploys, and a hold that it does not follow.

use super::Reporter;
use crate::{
    forecast::{Forecast, RolloutPlan},
    lower,
    model::{FrameName, Place, Problem, Report, Rollout, Rule, Severity, annotation},
};

pub fn check_hold(rollout: &Rollout, forecast: &Forecast, report: &mut Reporter) {
    let hold = match lower::committed(rollout) {
        Ok(Some(hold)) => hold,
        Ok(None) => return,
        Err(problem) => return report.add(problem),
    };
    let plan = forecast.plan(rollout.key());
    if let Some(written) = &hold.stale {
        report.add(stale(written, rollout, plan, forecast));
    }
    report.extend(plan.and_then(|plan| refused(plan, forecast)));
}

/// A note or a warning that stops `build` fails every sync, where `build` deploys the app.
pub fn check_blockers(forecast: &Forecast, report: &mut Report) {
    if !lower::is_deployed_by_build(forecast) {
        return;
    }
    let mut mild = report.findings.clone();
    mild.retain(|one| one.rule.info().effect.stops_build() && one.severity() < Severity::Error);
    for finding in mild {
        let message = format!(
            "`build` deploys this app, and refuses it for `{}`",
            finding.rule.info().id
        );
        let place = finding.problem.place.clone();
        let refusal =
            place.map(|place| Rule::BuildRefuses.at(place, message, &finding.problem.remedy));
        report.on(&finding.rollouts).extend(refusal);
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

fn refused(plan: &RolloutPlan, forecast: &Forecast) -> Option<Problem> {
    let why = lower::try_hold(plan, None, forecast)
        .err()?
        .0
        .into_iter()
        .next()?;
    let problem = Rule::BuildRefuses.at(place(&plan.rollout), &why.message, &why.remedy);
    Some(match why.place.clone() {
        Some(cause) => problem.see(cause, "`build` refuses this"),
        None => problem,
    })
}
