//! Analyses: what a Rollout asks for, the templates that it names, and the run made of both.

mod arguments;
mod limits;
mod metric;
mod run;
mod schedule;
mod site;
mod template;

use serde::Deserialize;

pub use arguments::{Argument, Arguments, FieldError, field_of, has_tag, tags};
pub use limits::{Flaw, flaw};
pub use metric::{Metric, MetricSpec};
pub use run::AnalysisRun;
pub use schedule::{Abort, Schedule};
pub use site::{Role, Site, sites};
pub use template::{Template, TemplateRef};

/// An analysis as a Rollout writes it: in a step, in the background, or around a promotion.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Analysis {
    pub templates: Vec<TemplateRef>,
    pub args: Vec<Argument>,
    pub dry_run: Vec<MetricPattern>,
    pub measurement_retention: Vec<MetricPattern>,
    /// Only a background analysis has one.
    pub starting_step: Option<i32>,
}

impl Analysis {
    /// With no template the controller starts no run.
    pub fn has_templates(&self) -> bool {
        !self.templates.is_empty()
    }
}

/// An entry of `dryRun` or `measurementRetention`.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct MetricPattern {
    /// A regular expression that may match any part of a metric's name.
    pub metric_name: String,
}

impl MetricPattern {
    /// The controller takes a pattern that does not compile to match nothing.
    pub fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let pattern = fancy_regex::Regex::new(&self.metric_name).ok();
        move |name| {
            pattern
                .as_ref()
                .is_some_and(|pattern| pattern.is_match(name).unwrap_or(false))
        }
    }
}
