//! What in a metric makes the controller refuse to start its run.

use super::{MetricSpec, Schedule, has_tag};
use crate::model::duration;

/// A field of a metric, what is wrong with it, and the remedy.
pub struct Flaw(pub &'static str, pub String, pub String);

/// The first thing that the controller finds wrong when the run starts.
pub fn flaw(metric: &MetricSpec) -> Option<Flaw> {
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
    Some(Flaw(field, what, duration::WRITE_A_UNIT.into()))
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

fn limit_flaw(metric: &MetricSpec) -> Option<Flaw> {
    let count = Schedule::number(&metric.count)?;
    let failures = Schedule::number(&metric.failure_limit)?;
    let successes = Schedule::number(&metric.consecutive_success_limit)?;
    let inconclusive = Schedule::number(&metric.inconclusive_limit)?;
    let errors = Schedule::number(&metric.consecutive_error_limit)?;
    let floors = [
        ("consecutiveSuccessLimit", successes, 0),
        ("failureLimit", failures, -1),
        ("inconclusiveLimit", inconclusive, 0),
        ("consecutiveErrorLimit", errors, 0),
    ];
    if let Some((field, _, floor)) = floors.into_iter().find(|(_, limit, floor)| limit < floor) {
        let what = format!("`{field}` is below {floor}");
        return Some(Flaw(field, what, "set it to 0 or more".into()));
    }
    let needed = failures.max(0).saturating_add(successes).max(inconclusive);
    if failures == -1 && successes == 0 {
        let what = "`failureLimit` is off, and there is no `consecutiveSuccessLimit`";
        Some(Flaw(
            "failureLimit",
            what.into(),
            "set one of the two".into(),
        ))
    } else if (1..needed).contains(&count) {
        let what =
            format!("`count` is {count}, and the metric's limits need {needed} measurements");
        let remedy = "raise `count`, or lower the limits";
        Some(Flaw("count", what, remedy.into()))
    } else if count > 1 && metric.interval.is_empty() {
        let what = format!("`count` is {count}, and there is no `interval`");
        Some(Flaw(
            "count",
            what,
            "add one, such as `interval: 1m`".into(),
        ))
    } else {
        None
    }
}
