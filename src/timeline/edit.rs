//! What a person or a sync does to a Rollout, before the controller has seen it.

use serde_json::Value;

use super::{Controller, KnownRevision, Revision, Selects, State, state::AnalysisRun};
use crate::model::{Event, Rollout, ServiceRole, template::same_revision};

/// How new manifests differ from those that the controller has.
#[derive(Clone, Copy)]
pub struct Edit {
    pub template: Revision,
    pub steps_changed: bool,
}

impl Controller {
    pub(super) fn edit(&self, state: &mut State, edit: Edit) {
        state.set_template(edit.template);
        state.paused = self.rollout.paused;
        state.steps_changed |= edit.steps_changed;
        if edit.steps_changed
            && let Some(written) = &mut state.written
        {
            written.experiment = None;
        }
    }

    /// The state once a hold's steps are committed, with the new template.
    pub(super) fn committed(&self, from: &State) -> State {
        let mut state = from.clone();
        let edit = Edit {
            template: Revision::New,
            steps_changed: true,
        };
        self.edit(&mut state, edit);
        state
    }

    pub(super) fn provoke(&self, state: &mut State, event: Event) {
        match event {
            Event::Abort => state.progress.aborted = true,
            Event::PromoteFull => state.progress.promote_full = true,
            Event::Rollback => state.set_template(Revision::Old),
            Event::Update => state.set_template(state.next_name()),
            Event::Crash => {
                state.pods_mut(state.template).is_crashing = true;
                state.lose_pods(state.template);
            }
            Event::Retry if state.progress.aborted => {
                state.progress.aborted = false;
                state.progress.analysis_before = AnalysisRun::NotStarted;
                state.progress.analysis_after = AnalysisRun::NotStarted;
            }
            // A sync has made its own edit.
            Event::Retry | Event::Sync => {}
        }
    }
}

impl State {
    /// Whether the first revision is still to come, as it is for a Rollout that was only refused.
    pub fn has_never_run(&self) -> bool {
        self.stable.is_none()
    }

    pub(super) fn set_template(&mut self, revision: Revision) {
        if self.template != revision || self.age(revision).is_none() {
            let highest = self.replica_sets.iter().map(|pods| pods.number).max();
            self.pods_mut(revision).number = highest.unwrap_or(0).saturating_add(1);
            self.template = revision;
        }
    }

    pub fn lose_pods(&mut self, revision: Revision) {
        self.pods_mut(revision).available = 0;
    }

    /// The revision of a template that the Rollout is given. One that the cluster still has from
    /// the past gets its name in the plan.
    pub fn revision_of(&mut self, template: &Value, known: &mut [KnownRevision]) -> Revision {
        let name = self.next_name();
        let mut known = known.iter_mut();
        let Some(same) = known.find(|known| same_revision(&known.template, template)) else {
            return name;
        };
        if matches!(same.name, Revision::Other(_)) {
            self.rename(same.name, name);
            same.name = name;
        }
        same.name
    }

    /// The name for the next revision that the Rollout runs.
    pub fn next_name(&self) -> Revision {
        let names = [Revision::New, Revision::Next];
        let unused = names.into_iter().find(|&name| self.age(name).is_none());
        unused.unwrap_or(Revision::Other(self.replica_sets.len()))
    }

    fn rename(&mut self, from: Revision, to: Revision) {
        let rename = |revision: &mut Revision| {
            if *revision == from {
                *revision = to;
            }
        };
        for pods in &mut self.replica_sets {
            rename(&mut pods.revision);
        }
        for role in ServiceRole::ALL {
            if let Selects::Only(revision) = &mut self.selectors[role] {
                rename(revision);
            }
        }
        if let Some((stable, canary)) = &mut self.selectors.subsets {
            rename(stable);
            rename(canary);
        }
        if let Some(written) = &mut self.written {
            rename(&mut written.stable);
            rename(&mut written.canary);
        }
        rename(&mut self.current);
        rename(&mut self.template);
    }

    /// A selector belongs to its Service, and an edit can give that Service another role.
    pub fn recast_services(&mut self, before: &Rollout, after: &Rollout) {
        let services: Vec<_> = self.services(before).collect();
        for role in ServiceRole::ALL {
            let known = services
                .iter()
                .find(|(name, _)| Some(*name) == after.service(role));
            self.selectors[role] = known.map_or(Selects::Any, |(_, selects)| *selects);
        }
    }
}
