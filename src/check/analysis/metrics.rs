//! Counts, limits and intervals that are invalid, never end, or can never fail.

use super::{Site, Stage};
use crate::{
    check::Reporter,
    model::{
        Problem, Rule,
        analysis::{Abort, Arguments, Flaw, Metric, MetricSpec, Schedule, flaw},
        words,
    },
};

pub fn check(site: &Site, report: &mut Reporter) {
    let mut is_valid = true;
    for metric in &site.run.metrics {
        if let Some(Flaw(field, what, remedy)) = flaw(&metric.spec) {
            let problem = Stage::Start.fault(metric.place().key(field), what, remedy);
            report.add(site.used_by(problem));
            is_valid = false;
        } else {
            let problem = limit_out_of_reach(metric);
            report.extend(problem.map(|problem| site.used_by(problem)));
        }
    }
    check_ends(site, report);
    if is_valid && site.run.earliest_abort().is_none() {
        report.extend(nothing_is_judged(site));
    }
}

/// Validation fills a template from its own defaults, whatever the Rollout passes.
fn check_ends(site: &Site, report: &mut Reporter) {
    let is_endless = |metric: &MetricSpec| {
        Schedule::count(metric, Schedule::number(&metric.count).unwrap_or(0)).is_none()
    };
    let mut metrics = site.run.metrics.iter();
    for template in &site.run.templates {
        let defaults = Arguments::merge(template.spec.args.iter(), &[], site.rollout);
        for (written, metric) in template.spec.metrics.iter().zip(&mut metrics) {
            let name = &metric.spec.name;
            let problem = if site.is_validated_alone() && is_endless(&written.with(&defaults)) {
                let what = format!("the rollout waits for the metric `{name}`, which never ends");
                let remedy = if written.count.is_string() {
                    "give the argument in `count` a default above 0; validation reads no other"
                } else {
                    "give the metric a `count`"
                };
                Stage::Validation.fault(site.place_of(template), what, remedy)
            } else if site.is_awaited && metric.passes_after().is_none() {
                let message = format!("the metric `{name}` gets no count here, so it never ends");
                let (place, remedy) = match written.count.is_string() {
                    true => (
                        site.place.clone().key("args"),
                        "pass a whole number above 0",
                    ),
                    false => (site.place.clone(), "give the metric a `count`"),
                };
                Rule::AnalysisCannotPass.at(place, message, remedy)
            } else {
                continue;
            };
            report.add(problem.see(metric.place(), "declared here"));
        }
    }
}

fn limit_out_of_reach(metric: &Metric) -> Option<Problem> {
    let schedule = metric.schedule.filter(|_| !metric.is_dry_run)?;
    let count = schedule.count?;
    let name = &metric.spec.name;
    if let Some(needed) = schedule.successes_out_of_reach() {
        let message =
            format!("`{name}` measures once and needs {needed} successes, so it never passes");
        let place = metric.place().key("consecutiveSuccessLimit");
        return Some(Rule::AnalysisCannotPass.at(place, message, "add `interval` and `count`"));
    }
    let limit = schedule.failure_limit?;
    if schedule.abort_by_failures() != Abort::Never || metric.abort() != Abort::Never {
        return None;
    }
    let message = format!(
        "`{name}` takes {} and tolerates {}, so it passes even if every one fails",
        words::count(count as usize, "measurement"),
        words::count(limit as usize, "failure"),
    );
    let remedy = format!(
        "set `failureLimit` to {} or less, or measure more often",
        count - 1
    );
    Some(Rule::AnalysisCannotFail.at(metric.place().key("failureLimit"), message, remedy))
}

/// One metric may be there only to be looked at, but then another has to judge.
fn nothing_is_judged(site: &Site) -> Option<Problem> {
    let metrics = &site.run.metrics;
    let is_unjudged = |metric: &&Metric| {
        let could_fail = metric
            .schedule
            .is_some_and(|one| one.abort_by_failures() != Abort::Never);
        !metric.is_dry_run && could_fail
    };
    if let Some(metric) = metrics.iter().find(is_unjudged) {
        let message = format!(
            "`{}` has no condition, so every value passes",
            metric.spec.name
        );
        let remedy = "add a `successCondition`, such as `result[0] < 0.01`";
        return Some(site.used_by(Rule::AnalysisCannotFail.at(metric.place(), message, remedy)));
    }
    let is_all_dry = !metrics.is_empty() && metrics.iter().all(|metric| metric.is_dry_run);
    is_all_dry.then(|| {
        let message = "every metric of this analysis is a dry run, so it lets every release by";
        let remedy = "take a metric out of `dryRun` once you trust it";
        Rule::AnalysisCannotFail.at(site.place.clone(), message, remedy)
    })
}
