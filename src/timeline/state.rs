//! All that the controller remembers between passes.

use std::ops::{Index, IndexMut};

use super::{DeploymentPods, Revision, RunningExperiment, Selects};
use crate::model::{FrameName, Rollout, ServiceRole, Side};

/// When a ReplicaSet that is no longer needed may be scaled down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Deadline {
    #[default]
    Unset,
    Pending,
    Passed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReplicaSet {
    pub revision: Revision,
    pub desired: i32,
    pub available: i32,
    /// Its pods never turn ready.
    pub is_crashing: bool,
    pub(super) deadline: Deadline,
    /// The Rollout's `replicas` when this was last scaled. Another value shows a resize.
    pub(super) sized_for: i32,
    /// The controller's revision number, which a rollback raises above all others.
    pub(super) number: u64,
}

impl ReplicaSet {
    pub fn is_settled(self) -> bool {
        self.available == self.desired
    }

    /// Whether time alone will bring it to the pods that it asks for.
    pub fn is_catching_up(self) -> bool {
        !self.is_settled() && !self.is_crashing
    }

    /// Whether it has all its pods, and they are `count`.
    pub(super) fn has_exactly(self, count: i32) -> bool {
        self.desired == count && self.is_settled()
    }
}

/// What was last written to the routers: `status.canary.weights`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Written {
    pub weight: i32,
    pub stable_weight: i32,
    pub canary: Revision,
    pub stable: Revision,
    pub side: Side,
    pub experiment: Option<RunningExperiment>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Selectors {
    services: [Selects; ServiceRole::ALL.len()],
    /// The stable and the canary subset, where a router has them.
    pub subsets: Option<(Revision, Revision)>,
}

impl Index<ServiceRole> for Selectors {
    type Output = Selects;

    fn index(&self, role: ServiceRole) -> &Selects {
        &self.services[role as usize]
    }
}

impl IndexMut<ServiceRole> for Selectors {
    fn index_mut(&mut self, role: ServiceRole) -> &mut Selects {
        &mut self.services[role as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum AnalysisRun {
    #[default]
    NotStarted,
    Running,
    Passed,
}

/// How far the update has come. A new template starts it over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Progress {
    pub aborted: bool,
    pub promote_full: bool,
    /// An analysis could not decide, and the controller waits for a person.
    pub inconclusive: bool,

    /// A canary's `status.currentStepIndex`.
    pub step: usize,
    /// The step is done, and the controller waits as on a `pause: {}` that follows it.
    pub holding: bool,

    /// A blue-green preview is ready, and waits to be promoted.
    pub awaits_promotion: bool,
    /// It was promoted at its preview size, and grows: `scaleUpPreviewCheckPoint`.
    pub outgrows_preview: bool,
    pub analysis_before: AnalysisRun,
    pub analysis_after: AnalysisRun,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    /// In the order of their creation.
    pub(super) replica_sets: Vec<ReplicaSet>,
    /// The revision of the pod template in the spec.
    pub(super) template: Revision,
    /// The one that the status names. It lags until the controller has seen an edit.
    pub(super) current: Revision,
    pub stable: Option<Revision>,
    /// The steps were edited, and the controller has not yet seen it.
    pub(super) steps_changed: bool,
    /// `spec.paused`, which is taken to come with the update: the Rollout was running before.
    pub(super) paused: bool,
    pub(super) progress: Progress,
    pub written: Option<Written>,
    pub(super) selectors: Selectors,
    /// The stable side, with pingPong.
    pub side: Side,
    pub deployment_pods: DeploymentPods,
}

impl State {
    pub fn replica_sets(&self) -> &[ReplicaSet] {
        &self.replica_sets
    }

    /// A revision that has no ReplicaSet has no pods.
    pub fn pods(&self, revision: Revision) -> ReplicaSet {
        let none = ReplicaSet {
            revision,
            ..ReplicaSet::default()
        };
        self.age(revision)
            .map_or(none, |age| self.replica_sets[age])
    }

    /// Creates the ReplicaSet if there is none.
    pub(super) fn pods_mut(&mut self, revision: Revision) -> &mut ReplicaSet {
        let age = self.age(revision).unwrap_or_else(|| {
            self.replica_sets.push(self.pods(revision));
            self.replica_sets.len() - 1
        });
        &mut self.replica_sets[age]
    }

    /// How many ReplicaSets were created before this one.
    pub(super) fn age(&self, revision: Revision) -> Option<usize> {
        self.replica_sets
            .iter()
            .position(|pods| pods.revision == revision)
    }

    /// With no ready pod of the template, the controller writes weight 0 and removes its routes.
    pub fn lacks_canary_pods(&self) -> bool {
        self.template_pods().available == 0
    }

    pub fn template_pods(&self) -> ReplicaSet {
        self.pods(self.template)
    }

    pub(super) fn stable_pods(&self) -> ReplicaSet {
        self.stable
            .map(|stable| self.pods(stable))
            .unwrap_or_default()
    }

    /// The stable revision, unless it is the template's too.
    pub(super) fn outgoing(&self) -> Option<Revision> {
        self.stable.filter(|&stable| stable != self.template)
    }

    /// The ReplicaSets that are neither stable nor the template's.
    pub(super) fn leftovers(&self) -> impl Iterator<Item = ReplicaSet> {
        let is_left = |pods: &ReplicaSet| {
            pods.revision != self.template && Some(pods.revision) != self.stable
        };
        self.replica_sets.iter().copied().filter(is_left)
    }

    /// The revision of the pod template in the spec.
    pub fn template(&self) -> Revision {
        self.template
    }

    /// The revision whose share of the traffic a plan tells.
    pub fn newest(&self) -> Revision {
        if self.template == Revision::Next || self.stable == Some(Revision::Next) {
            Revision::Next
        } else {
            Revision::New
        }
    }

    pub fn is_promoted(&self) -> bool {
        self.stable == Some(self.current)
    }

    /// Whether another revision has taken the place of the one that was stable.
    pub fn supersedes(&self, earlier: &State) -> bool {
        earlier.stable.is_some() && self.stable != earlier.stable
    }

    /// Whether the newest revision has more ready pods than the Rollout has replicas.
    pub fn is_oversized(&self, rollout: &Rollout) -> bool {
        self.pods(self.newest()).available > rollout.replicas
    }

    /// Whether the controller has yet to see the template.
    pub fn has_unseen_template(&self) -> bool {
        self.template != self.current
    }

    /// Whether an update has reached its end: it is stable, and for blue-green also active.
    pub fn is_through(&self, rollout: &Rollout) -> bool {
        let is_stable = self.is_promoted() && !self.has_unseen_template();
        is_stable && (rollout.canary().is_some() || self.is_active())
    }

    /// The frame at which an update stands that is neither through nor aborted.
    pub fn frame(&self, rollout: &Rollout) -> FrameName {
        match rollout.blue_green() {
            Some(_) if self.is_active() => FrameName::Active,
            Some(_) => FrameName::Preview,
            None => FrameName::Step(self.step()),
        }
    }

    /// Whether a blue-green Rollout's active Service selects the pods of its template.
    pub fn is_active(&self) -> bool {
        self.selectors[ServiceRole::Active] == Selects::Only(self.template)
    }

    pub fn is_aborted(&self) -> bool {
        self.progress.aborted
    }

    /// The index of a canary's current step.
    pub fn step(&self) -> usize {
        self.progress.step
    }

    /// Whether the controller has been told to stop, by `spec.paused` or by an analysis.
    pub(super) fn is_halted(&self) -> bool {
        self.paused || self.progress.inconclusive
    }

    /// Whether the template has changed since the first deployment.
    pub(super) fn was_updated(&self) -> bool {
        self.template_pods().number > 1
    }

    /// The weight last given to the router.
    pub fn weight(&self) -> Option<i32> {
        self.written.map(|written| written.weight)
    }

    /// Whether every ReplicaSet has the pods that it asks for.
    pub fn is_settled(&self) -> bool {
        self.replica_sets.iter().all(|pods| pods.is_settled())
    }

    /// Whether pods wait out a scale-down delay.
    pub fn is_delayed(&self) -> bool {
        self.replica_sets
            .iter()
            .any(|pods| pods.deadline == Deadline::Pending)
    }

    pub fn selects(&self, role: ServiceRole) -> Selects {
        self.selectors[role]
    }

    /// What each Service that the Rollout names selects.
    pub fn services<'a>(
        &self,
        rollout: &'a Rollout,
    ) -> impl Iterator<Item = (&'a str, Selects)> + use<'a> {
        let selectors = self.selectors;
        let roles = ServiceRole::ALL.into_iter();
        roles.filter_map(move |role| Some((rollout.service(role)?, selectors[role])))
    }

    /// The pods that a selection reaches, counted by `count`.
    pub fn reached(&self, selects: Selects, count: fn(ReplicaSet) -> i32) -> i32 {
        match selects {
            Selects::Any => {
                let counts = self.replica_sets.iter().copied().map(count);
                counts.fold(0, i32::saturating_add)
            }
            Selects::Only(revision) => count(self.pods(revision)),
            Selects::None => 0,
        }
    }

    /// Whether a request meets the same pods in both, wherever each stands in its steps.
    pub fn serves_like(&self, other: &State) -> bool {
        let moved_on = State {
            progress: other.progress,
            ..self.clone()
        };
        moved_on == *other
    }

    /// Whether an onlooker could not tell the two apart.
    pub fn looks_like(&self, other: &State) -> bool {
        let looks = |pods: ReplicaSet| {
            (
                pods.desired,
                pods.available,
                pods.deadline == Deadline::Pending,
            )
        };
        let mut revisions = self
            .replica_sets
            .iter()
            .chain(&other.replica_sets)
            .map(|pods| pods.revision);
        self.stable == other.stable
            && self.weight() == other.weight()
            && self.selectors == other.selectors
            && revisions.all(|revision| looks(self.pods(revision)) == looks(other.pods(revision)))
    }
}
