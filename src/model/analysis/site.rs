//! Every analysis that a Rollout writes, whether the controller comes to run it or not.

use super::{Analysis, AnalysisRun};
use crate::model::{App, BlueGreen, Place, Rollout, StepKind};

/// Where a Rollout asks for an analysis, which decides how much of it the controller validates.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Step,
    Background,
    /// Before or after a blue-green promotion.
    Promotion,
    Experiment,
}

/// One analysis of a Rollout.
pub struct Site<'a> {
    pub rollout: &'a Rollout,
    pub role: Role,
    /// The rollout goes on only when the run has passed.
    pub is_awaited: bool,
    pub place: Place,
    pub run: AnalysisRun,
}

pub fn sites<'a>(rollout: &'a Rollout, app: &App) -> Vec<Site<'a>> {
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
    for (field, _, analysis) in rollout
        .blue_green()
        .into_iter()
        .flat_map(BlueGreen::analyses)
    {
        add(
            Role::Promotion,
            true,
            rollout.place(field),
            analysis.clone(),
        );
    }
    sites
}

impl Site<'_> {
    /// Whether the controller looks its templates up when it validates the Rollout.
    pub fn is_validated(&self) -> bool {
        self.role != Role::Experiment
    }
}
