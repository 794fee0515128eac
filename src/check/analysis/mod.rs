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
        analysis::{Analysis, AnalysisRun, Template},
    },
    timeline::Quirks,
};

/// Where a Rollout asks for an analysis, which decides how much of it the controller validates.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Step,
    Background,
    /// Before or after a blue-green promotion.
    Promotion,
    Experiment,
}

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

/// One analysis of a Rollout.
struct Site<'a> {
    rollout: &'a Rollout,
    role: Role,
    place: Place,
    run: AnalysisRun,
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

fn sites<'a>(rollout: &'a Rollout, app: &App) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    let mut add = |role, place, analysis: Analysis| {
        sites.push(Site {
            rollout,
            role,
            place,
            run: AnalysisRun::new(analysis, rollout, app),
        });
    };
    if let Some(analysis) = rollout.canary().and_then(|canary| canary.analysis.clone()) {
        add(Role::Background, rollout.place("analysis"), analysis);
    }
    for (index, step) in rollout.steps().iter().enumerate() {
        let place = |field| rollout.step_place(index).field(field);
        if let Some(analysis) = step.analysis.as_deref() {
            add(Role::Step, place("analysis"), analysis.clone());
        }
        if let Some(experiment) = &step.experiment {
            for (index, entry) in experiment.analyses.iter().enumerate() {
                let place = place("experiment.analyses").index(index);
                add(Role::Experiment, place, experiment.analysis(entry));
            }
        }
    }
    if let Some(blue_green) = rollout.blue_green() {
        if let Some(analysis) = blue_green.pre_promotion_analysis.clone() {
            add(
                Role::Promotion,
                rollout.place("prePromotionAnalysis"),
                analysis,
            );
        }
        if let Some(analysis) = blue_green.post_promotion_analysis.clone() {
            add(
                Role::Promotion,
                rollout.place("postPromotionAnalysis"),
                analysis,
            );
        }
    }
    sites
}

impl Site<'_> {
    /// Whether the rollout goes on only when the run has passed.
    fn is_awaited(&self) -> bool {
        matches!(self.role, Role::Step | Role::Promotion)
    }

    /// When the templates are first merged: an experiment's are not validated with the Rollout.
    fn merge_stage(&self) -> Stage {
        match self.role {
            Role::Experiment => Stage::Start,
            _ => Stage::Validation,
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
