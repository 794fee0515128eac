//! Counts and limits of a metric with which the controller refuses to start its run.

use super::{MetricSpec, Schedule};

/// A field of a metric, what is wrong with it, and the remedy.
pub struct Flaw(pub &'static str, pub String, pub String);

pub fn limit_flaw(metric: &MetricSpec) -> Option<Flaw> {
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
