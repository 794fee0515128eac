//! When a metric measures, and how many results end it. A measurement is taken to need no time.

use std::{fmt, time::Duration};

use serde_json::Value;

use super::{MetricSpec, flaw, has_tag};
use crate::model::{duration, words};

/// How long the controller waits to measure again after an error.
const ERROR_RETRY: Duration = Duration::from_secs(10);
const DEFAULT_ERROR_LIMIT: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub initial_delay: Duration,
    pub interval: Duration,
    /// How many measurements end the metric. With None it measures until it is stopped.
    pub count: Option<u32>,
    /// The failures that are tolerated. None is `failureLimit: -1`, which tolerates all.
    pub failure_limit: Option<u32>,
    /// The successes in a row that pass the metric early.
    pub success_limit: Option<u32>,
    pub error_limit: u32,
}

/// The first way in which a metric can abort a rollout, counted from the start of its run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Abort {
    OnFailure {
        nth: u32,
        after: Duration,
    },
    OnError {
        nth: u32,
        after: Duration,
    },
    /// The last measurement comes without enough successes in a row.
    AtEnd {
        after: Duration,
    },
    /// The same beside a `failureLimit` that is never passed. The run is then inconclusive, which
    /// pauses the rollout until someone decides.
    PausesAtEnd {
        after: Duration,
    },
    Never,
    Unknown,
}

impl Abort {
    /// None if it never aborts. What is not known may abort at once.
    pub fn earliest(self) -> Option<Duration> {
        match self {
            Abort::OnFailure { after, .. }
            | Abort::OnError { after, .. }
            | Abort::AtEnd { after }
            | Abort::PausesAtEnd { after } => Some(after),
            Abort::Unknown => Some(Duration::ZERO),
            Abort::Never => None,
        }
    }
}

impl Schedule {
    pub fn of(metric: &MetricSpec) -> Option<Schedule> {
        if flaw(metric).is_some() {
            return None;
        }
        let time = |text: &str| match text {
            "" => Some(Duration::ZERO),
            text => duration::parse(text),
        };
        let count = Schedule::count(metric, Schedule::number(&metric.count)?);
        let error_limit = match &metric.consecutive_error_limit {
            Value::Null => DEFAULT_ERROR_LIMIT,
            limit => Schedule::number(limit)?.try_into().ok()?,
        };
        let success_limit = u32::try_from(Schedule::number(&metric.consecutive_success_limit)?);
        Some(Schedule {
            initial_delay: time(&metric.initial_delay)?,
            interval: time(&metric.interval)?,
            count,
            failure_limit: Schedule::number(&metric.failure_limit)?.try_into().ok(),
            success_limit: success_limit.ok().filter(|limit| *limit > 0),
            error_limit,
        })
    }

    /// How many measurements a metric takes with this `count`. None if it never ends.
    pub fn count(metric: &MetricSpec, count: i32) -> Option<u32> {
        // The first measurement already reaches a negative count.
        (count != 0 || metric.interval.is_empty()).then(|| count.max(1).unsigned_abs())
    }

    /// A count or a limit as the controller reads it: text that is no number is 0.
    /// None while the text holds a tag.
    pub fn number(value: &Value) -> Option<i32> {
        match value {
            Value::Null => Some(0),
            Value::String(text) if has_tag(text) => None,
            Value::String(text) => Some(text.parse().unwrap_or(0)),
            other => other.as_i64()?.try_into().ok(),
        }
    }

    /// The time of the `nth` measurement, from 1.
    fn time_of(&self, nth: u32) -> Duration {
        let waits = self.interval.saturating_mul(nth - 1);
        self.initial_delay.saturating_add(waits)
    }

    /// The successes that the metric needs, if it ends before it can have them.
    pub fn successes_out_of_reach(&self) -> Option<u32> {
        let count = self.count?;
        self.success_limit.filter(|needed| *needed > count)
    }

    /// The good measurements with which it passes. None if it never ends.
    pub fn needed(&self) -> Option<u32> {
        self.count.into_iter().chain(self.success_limit).min()
    }

    pub fn passes_after(&self) -> Option<Duration> {
        Some(self.time_of(self.needed()?))
    }

    pub fn abort_by_failures(&self) -> Abort {
        match (self.failure_limit, self.count) {
            (Some(limit), count) if count.is_none_or(|count| count > limit) => Abort::OnFailure {
                nth: limit + 1,
                after: self.time_of(limit + 1),
            },
            (None, Some(count)) if self.success_limit.is_some() => Abort::AtEnd {
                after: self.time_of(count),
            },
            (Some(_), Some(count)) if self.success_limit.is_some() => Abort::PausesAtEnd {
                after: self.time_of(count),
            },
            _ => Abort::Never,
        }
    }

    pub fn abort_by_errors(&self) -> Abort {
        Abort::OnError {
            nth: self.error_limit + 1,
            after: self.initial_delay + ERROR_RETRY * self.error_limit,
        }
    }
}

/// "every 1m", or "once".
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.count {
            Some(1) => f.write_str("once"),
            _ => write!(f, "every {}", duration::spell(self.interval.as_secs())),
        }
    }
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Abort::OnFailure { nth, .. } => {
                write!(f, "aborts on the {} failure", words::ordinal(nth))?;
            }
            Abort::OnError { nth, .. } => {
                write!(f, "aborts on the {} error in a row", words::ordinal(nth))?;
            }
            Abort::AtEnd { .. } => f.write_str("aborts if it ends unpassed")?,
            Abort::PausesAtEnd { .. } => f.write_str("pauses the rollout if it ends unpassed")?,
            Abort::Never => f.write_str("cannot fail")?,
            Abort::Unknown => f.write_str("may abort")?,
        }
        match self.earliest() {
            None | Some(Duration::ZERO) => Ok(()),
            Some(time) => {
                let time = duration::spell(time.as_secs());
                write!(f, ", after {time} at the earliest")
            }
        }
    }
}
