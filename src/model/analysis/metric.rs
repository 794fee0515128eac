//! One thing that an analysis measures, and when a measurement counts as a failure.

use std::{fmt, time::Duration};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Abort, Arguments, Schedule};
use crate::model::{Object, Place, duration, json::Json, words};

/// A metric as its template writes it. A count or a limit is a number, or a string with a tag.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetricSpec {
    pub name: String,
    pub interval: String,
    pub initial_delay: String,
    pub count: Value,
    pub failure_limit: Value,
    pub inconclusive_limit: Value,
    pub consecutive_error_limit: Value,
    pub consecutive_success_limit: Value,
    pub success_condition: String,
    pub failure_condition: String,
    pub provider: Map<String, Value>,
}

impl MetricSpec {
    /// The metric with the known arguments filled in, but for those of its provider.
    pub fn with(&self, arguments: &Arguments) -> MetricSpec {
        let number = |value: &Value| match value {
            Value::String(text) => arguments.fill(text).into(),
            other => other.clone(),
        };
        MetricSpec {
            name: arguments.fill(&self.name),
            interval: arguments.fill(&self.interval),
            initial_delay: arguments.fill(&self.initial_delay),
            count: number(&self.count),
            failure_limit: number(&self.failure_limit),
            inconclusive_limit: number(&self.inconclusive_limit),
            consecutive_error_limit: number(&self.consecutive_error_limit),
            consecutive_success_limit: number(&self.consecutive_success_limit),
            success_condition: arguments.fill(&self.success_condition),
            failure_condition: arguments.fill(&self.failure_condition),
            provider: self.provider.clone(),
        }
    }

    /// The providers that the controller knows. A valid metric has one.
    pub fn providers(&self) -> Vec<Provider> {
        let mut providers = Vec::new();
        for (key, settings) in &self.provider {
            if key == "plugin" {
                let names = settings.entries().map(|(name, _)| name.clone());
                providers.extend(names.map(Provider::Plugin));
            } else {
                providers.extend(Provider::built_in(key));
            }
        }
        providers
    }

    /// Whether a measurement can count as a failure: by a condition, or by the provider's own verdict.
    pub fn can_fail(&self) -> bool {
        use Provider::{Prometheus, Query, Web};
        self.has_condition()
            || !matches!(self.providers().first(), Some(Prometheus | Query(_) | Web))
    }

    pub fn has_condition(&self) -> bool {
        !(self.success_condition.is_empty() && self.failure_condition.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Provider {
    Prometheus,
    /// An answer that is not 2xx is an error, with or without a condition.
    Web,
    /// The Job's own success is the measurement.
    Job,
    /// It judges by its own thresholds.
    Kayenta,
    Plugin(String),
    /// Another service that answers a query, by its name.
    Query(&'static str),
}

impl Provider {
    fn built_in(key: &str) -> Option<Provider> {
        Some(match key {
            "prometheus" => Provider::Prometheus,
            "web" => Provider::Web,
            "job" => Provider::Job,
            "kayenta" => Provider::Kayenta,
            "cloudWatch" => Provider::Query("CloudWatch"),
            "datadog" => Provider::Query("Datadog"),
            "graphite" => Provider::Query("Graphite"),
            "influxdb" => Provider::Query("InfluxDB"),
            "newRelic" => Provider::Query("New Relic"),
            "skywalking" => Provider::Query("SkyWalking"),
            "wavefront" => Provider::Query("Wavefront"),
            _ => return None,
        })
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Provider::Prometheus => f.write_str("Prometheus"),
            Provider::Web => f.write_str("a web request"),
            Provider::Job => f.write_str("a Job"),
            Provider::Kayenta => f.write_str("Kayenta"),
            Provider::Plugin(name) => write!(f, "the plugin {name}"),
            Provider::Query(name) => f.write_str(name),
        }
    }
}

/// A metric of a run.
#[derive(Clone, Debug)]
pub struct Metric {
    /// With the arguments filled in.
    pub spec: MetricSpec,
    /// The same for printing, without the arguments that may be secret.
    pub shown: MetricSpec,
    /// None if the schedule is invalid, or rests on a value that only the cluster knows.
    pub schedule: Option<Schedule>,
    /// The run waits for the metric and ignores its result.
    pub is_dry_run: bool,
    pub template: Object,
    /// Among the template's metrics.
    pub index: usize,
}

impl Metric {
    pub fn place(&self) -> Place {
        self.template.place("spec.metrics").index(self.index)
    }

    /// The least time in which the metric ends well. None if it measures until it is stopped.
    pub fn passes_after(&self) -> Option<Duration> {
        match &self.schedule {
            Some(schedule) => schedule.passes_after(),
            None => Some(Duration::ZERO),
        }
    }

    /// How a bad release first makes the metric abort the rollout.
    pub fn abort(&self) -> Abort {
        if self.is_dry_run {
            return Abort::Never;
        }
        let Some(schedule) = &self.schedule else {
            return Abort::Unknown;
        };
        match self.spec.providers().first() {
            _ if self.spec.can_fail() => schedule.abort_by_failures(),
            Some(Provider::Web) => schedule.abort_by_errors(),
            _ => Abort::Never,
        }
    }

    /// "Prometheus gives result[0] < 0.01".
    fn measures(&self) -> String {
        let provider = words::list(self.spec.providers());
        let success = words::one_line(&self.shown.success_condition);
        let failure = words::one_line(&self.shown.failure_condition);
        match self.spec.providers().first() {
            None => "it has a provider".into(),
            Some(Provider::Job | Provider::Kayenta) => format!("{provider} succeeds"),
            _ if !success.is_empty() => format!("{provider} gives {success}"),
            _ if !failure.is_empty() => format!("{provider} does not give {failure}"),
            _ => format!("{provider} succeeds"),
        }
    }
}

/// The metric in a line: how often it measures, how soon it can abort, and what passes it.
impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.spec.name;
        let measures = self.measures();
        let Some(schedule) = &self.schedule else {
            return write!(f, "{name}: its timing is not known; passes if {measures}");
        };
        write!(f, "{name}: {schedule}, ")?;
        if self.is_dry_run {
            f.write_str("a dry run that never aborts")?;
        } else {
            write!(f, "{}", self.abort())?;
        }
        match schedule.passes_after() {
            _ if schedule.successes_out_of_reach().is_some() => f.write_str("; never passes"),
            None => write!(f, "; goes on while {measures}"),
            Some(Duration::ZERO) => write!(f, "; passes if {measures}"),
            Some(time) => {
                let time = duration::spell(time.as_secs());
                write!(f, "; passes after {time} if {measures}")
            }
        }
    }
}
