//! What `build` refuses of an app that it deploys, and a hold that it does not follow.

use super::{Depth, Finding, Reporter};
use crate::{
    forecast::{Forecast, RolloutPlan, Unplanned},
    lower,
    model::{FrameName, Place, Problem, Report, Rollout, Rule, Severity, annotation},
};

pub fn check_hold(rollout: &Rollout, forecast: &Forecast, report: &mut Reporter) {
    let plan = forecast.plan(rollout.key());
    match lower::committed(rollout) {
        Ok(hold) => {
            let written = hold.and_then(|hold| hold.stale);
            report.extend(written.map(|written| stale(&written, rollout, plan, forecast)));
        }
        Err(problem) if plan.is_none() => report.add(problem),
        Err(_) => {}
    }
    // Where a flag or a parameter has Git move the traffic, the hold may come with it.
    let is_held = annotation::has_hold(&rollout.object) || rollout.is_built();
    report.extend(
        plan.filter(|_| is_held)
            .and_then(|plan| refused(plan, forecast)),
    );
}

/// Whether a finding stops `build` whatever the holds are: by its rule, or as it leaves a held
/// Rollout with no plan.
fn stops_build(forecast: &Forecast) -> impl Fn(&Finding) -> bool + use<> {
    let unholdable = lower::unholdable(forecast);
    move |one| one.rule.info().effect.stops_build() || unholdable.iter().any(|why| one.is_of(why))
}

/// The findings for which `build` refuses an app.
pub fn refusals(forecast: &Forecast) -> Vec<Finding> {
    let stops_build = stops_build(forecast);
    let mut findings = super::run(forecast.of_build(), Depth::Errors).findings;
    findings.retain(|one| stops_build(one) || one.rule == Rule::BuildRefuses);
    findings
}

/// Why `build` refuses an app, whichever hold is committed.
pub fn blockers(forecast: &Forecast) -> Vec<Problem> {
    let forecast = forecast.of_build();
    let fatal = forecast.unplanned.iter().flat_map(Unplanned::fatal);
    let findings = super::run(forecast, Depth::Errors).findings.into_iter();
    let stopping = findings.filter(stops_build(forecast));
    let problems = stopping.map(|one| one.problem);
    fatal.cloned().chain(problems).collect()
}

/// A note or a warning that stops `build` fails every sync, where `build` deploys the app.
pub fn check_blockers(forecast: &Forecast, report: &mut Report) {
    if !lower::is_deployed_by_build(forecast) {
        return;
    }
    // This report does not show what `build` finds under other assumptions.
    if !std::ptr::eq(forecast.of_build(), forecast) {
        return super::add_unknown(&mut report.findings, refusals(forecast));
    }
    let stops_build = stops_build(forecast);
    let is_mild = |one: &&Finding| one.severity() < Severity::Error && stops_build(one);
    let mild: Vec<_> = report.findings.iter().filter(is_mild).cloned().collect();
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
    if why.rule.is_some() {
        return Some(why);
    }
    let problem = Rule::BuildRefuses.at(place(&plan.rollout), &why.message, &why.remedy);
    Some(match why.place.clone() {
        Some(cause) => problem.see(cause, "`build` refuses this"),
        None => problem,
    })
}
