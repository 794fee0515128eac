//! Analyses that the controller refuses, that end in an error, or that cannot do their job.
//! A template may live outside the input, so only those that are in it are judged.

mod arguments;
mod conditions;
mod gates;
mod jobs;
mod metrics;
mod templates;

use std::fmt::Display;

use super::Reporter;
use crate::{
    model::{
        App, Place, Problem, Rollout, Rule,
        analysis::{Role, Site, Template, sites},
    },
    timeline::Quirks,
};

/// When a fault comes to light.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The Rollout is validated, before anything moves.
    Validation,
    /// The controller creates the run, and tries again for ever if it cannot.
    Creation,
    /// The run starts.
    Start,
}

pub fn check(rollout: &Rollout, app: &App, quirks: Quirks, report: &mut Reporter) {
    let sites = sites(rollout, app);
    let step_patterns = templates::step_patterns(rollout);
    for site in &sites {
        templates::check(site, &step_patterns, report);
        arguments::check(site, report);
        metrics::check(site, report);
        conditions::check(site, report);
        jobs::check(site, quirks, report);
    }
    gates::check(rollout, app, report);
}

impl Site<'_> {
    /// Whether the controller validates each template by itself, as one whose run must end.
    fn is_validated_alone(&self) -> bool {
        matches!(self.role, Role::Step | Role::Promotion)
    }

    /// When the templates are first merged.
    fn merge_stage(&self) -> Stage {
        match self.is_validated() {
            true => Stage::Validation,
            false => Stage::Start,
        }
    }

    /// The entry that names a template, or the whole analysis for a template that is nested.
    fn place_of(&self, template: &Template) -> Place {
        let name = &*template.object.key.name;
        let mut named = self.run.analysis.templates.iter();
        match named.position(|entry| entry.template_name == name) {
            Some(index) if self.role != Role::Experiment => {
                self.place.clone().key("templates").index(index)
            }
            _ => self.place.clone(),
        }
    }

    /// Points from a finding in a template to the analysis that uses the template.
    fn used_by(&self, problem: Problem) -> Problem {
        problem.see(self.place.clone(), "used here")
    }
}

impl Stage {
    fn fault(self, place: Place, what: impl Display, remedy: impl Into<String>) -> Problem {
        let (rule, outcome) = match self {
            Stage::Validation => (Rule::AnalysisTemplate, "the controller refuses the Rollout"),
            Stage::Creation => (
                Rule::AnalysisInvalid,
                "the rollout stops where the run is due",
            ),
            Stage::Start => (
                Rule::AnalysisInvalid,
                "the run ends in Error and aborts the rollout",
            ),
        };
        rule.at(place, format!("{what}, so {outcome}"), remedy)
    }
}
