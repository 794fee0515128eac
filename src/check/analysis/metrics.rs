//! Counts, limits and intervals that are invalid, never end, or can never fail.

use super::{Site, Stage};
use crate::{
    check::{Reporter, remedies},
    model::{
        Problem, Rule,
        analysis::{Abort, Arguments, Flaw, Metric, MetricSpec, Schedule, has_tag, limit_flaw},
        duration, words,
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
    if site.is_awaited() {
        check_ends(site, report);
    }
    if is_valid && site.run.earliest_abort().is_none() {
        report.extend(nothing_is_judged(site));
    }
}

/// The first thing that the controller finds wrong when the run starts.
fn flaw(metric: &MetricSpec) -> Option<Flaw> {
    limit_flaw(metric)
        .or_else(|| duration_flaw("interval", &metric.interval))
        .or_else(|| duration_flaw("initialDelay", &metric.initial_delay))
        .or_else(|| provider_flaw(metric))
}

fn duration_flaw(field: &'static str, text: &str) -> Option<Flaw> {
    if text.is_empty() || has_tag(text) || duration::parse(text).is_some() {
        return None;
    }
    let what = format!("`{text}` is no duration");
    let remedy = remedies::WRITE_A_UNIT;
    Some(Flaw(field, what, remedy.into()))
}

fn provider_flaw(metric: &MetricSpec) -> Option<Flaw> {
    let (what, remedy) = match metric.providers().len() {
        0 => (
            "this metric has no provider",
            "add one, such as `prometheus`, `web` or `job`",
        ),
        1 => return None,
        _ => (
            "this metric has several providers",
            "give each a metric of its own",
        ),
    };
    Some(Flaw("provider", what.into(), remedy.into()))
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
            let problem = if is_endless(&written.with(&defaults)) {
                let what = format!("the rollout waits for the metric `{name}`, which never ends");
                let remedy = if written.count.is_string() {
                    "give the argument in `count` a default above 0; validation reads no other"
                } else {
                    "give the metric a `count`"
                };
                Stage::Validation.fault(site.place_of(template), what, remedy)
            } else if metric.passes_after().is_none() {
                let message = format!("the metric `{name}` gets no count here, so it never ends");
                let remedy = "pass a whole number above 0";
                Rule::AnalysisCannotPass.at(site.place.clone().key("args"), message, remedy)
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
    if let Some(needed) = schedule.success_limit.filter(|needed| *needed > count) {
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
