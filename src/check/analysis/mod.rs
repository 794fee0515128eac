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
        App, Place, Problem, Rollout, Rule, StepKind,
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
    /// The rollout goes on only when the run has passed.
    is_awaited: bool,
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
    let mut add = |role, is_awaited, place, analysis: Analysis| {
        sites.push(Site {
            rollout,
            role,
            is_awaited,
            place,
            run: AnalysisRun::new(analysis, rollout, app),
        });
    };
    if let Some(analysis) = rollout.canary().and_then(|canary| canary.analysis.clone()) {
        add(Role::Background, false, rollout.place("analysis"), analysis);
    }
    for (index, step) in rollout.steps().iter().enumerate() {
        let place = |field| rollout.step_place(index).field(field);
        let deciding = step.deciding_kind();
        if let Some(analysis) = step.analysis.as_deref() {
            let decides = matches!(deciding, Some(StepKind::Analysis(_)));
            add(Role::Step, decides, place("analysis"), analysis.clone());
        }
        if let Some(experiment) = &step.experiment {
            let decides = matches!(deciding, Some(StepKind::Experiment(_)));
            for (index, entry) in experiment.analyses.iter().enumerate() {
                let place = place("experiment.analyses").index(index);
                let is_awaited = decides && entry.required_for_completion;
                add(
                    Role::Experiment,
                    is_awaited,
                    place,
                    experiment.analysis(entry),
                );
            }
        }
    }
    if let Some(blue_green) = rollout.blue_green() {
        for (field, analysis) in [
            ("prePromotionAnalysis", &blue_green.pre_promotion_analysis),
            ("postPromotionAnalysis", &blue_green.post_promotion_analysis),
        ] {
            if let Some(analysis) = analysis.clone() {
                add(Role::Promotion, true, rollout.place(field), analysis);
            }
        }
    }
    sites
}

impl Site<'_> {
    /// Whether the controller validates each template by itself, as one whose run must end.
    fn is_validated_alone(&self) -> bool {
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
