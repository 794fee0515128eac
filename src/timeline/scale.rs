//! The scaling that both strategies share: resizes, the delay after an abort, and the delay before
//! old pods go.

use std::cmp::Reverse;

use super::{
    Controller, Edit, Revision, Selects, State,
    state::{Deadline, ReplicaSet},
};
use crate::model::{ServiceRole, Strategy};

/// The controller looks at a deadline only once it is nearer than its resync period.
const RESYNC_SECONDS: i32 = 900;
const DEFAULT_DELAY_SECONDS: i32 = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum OldPodsLimit {
    DynamicScale,
    Revisions,
    Delay,
}

impl OldPodsLimit {
    /// Its field in the strategy.
    pub fn field(self) -> &'static str {
        match self {
            OldPodsLimit::DynamicScale => "dynamicStableScale",
            OldPodsLimit::Revisions => "scaleDownDelayRevisionLimit",
            OldPodsLimit::Delay => "scaleDownDelaySeconds",
        }
    }
}

impl Controller {
    /// Whether `replicas` has changed. The controller then scales, and does nothing else in that
    /// pass.
    pub(super) fn is_resized(&self, state: &State) -> bool {
        let is_stale =
            |pods: ReplicaSet| pods.desired > 0 && pods.sized_for != self.rollout.replicas;
        is_stale(state.template_pods()) || is_stale(state.stable_pods())
    }

    /// Whether the controller leaves all sizes as they are. A blue-green Rollout is scaled even
    /// while it is halted.
    pub(super) fn defers_scaling(&self, state: &State) -> bool {
        self.rollout.canary().is_some() && state.is_halted()
    }

    /// Whether a size that these manifests bring, when they are applied in state `from`, waits
    /// until somebody resumes the Rollout.
    pub fn defers_new_size(&self, from: &State) -> bool {
        let mut state = from.clone();
        let edit = Edit {
            template: from.template,
            steps_changed: false,
        };
        self.edit(&mut state, edit);
        self.defers_scaling(&state)
    }

    /// Scales a ReplicaSet, given as the pass found it, and returns whether its size changed.
    pub(super) fn resize(&self, state: &mut State, found: ReplicaSet, count: i32) -> bool {
        let replicas = self.rollout.replicas;
        let is_done = found.desired == count && found.sized_for == replicas;
        // The API server refuses a negative size.
        if is_done || count < 0 {
            return false;
        }
        let drops_deadline = count == 0 && self.abort_delay(state).is_none();
        let pods = state.pods_mut(found.revision);
        pods.desired = count;
        pods.sized_for = replicas;
        if drops_deadline {
            pods.deadline = Deadline::Unset;
        }
        found.desired != count
    }

    /// Pods that are wanted again must not go at their deadline.
    pub(super) fn lift_deadlines(&self, state: &mut State) {
        let template = self.abort_delay(state).is_none().then_some(state.template);
        for revision in template.into_iter().chain(state.stable) {
            state.pods_mut(revision).deadline = Deadline::Unset;
        }
    }

    /// Scales the template's ReplicaSet to `count`, unless the delay after an abort decides its
    /// size.
    pub(super) fn scale_template(&self, state: &mut State, found: &State, count: i32) -> bool {
        let pods = found.template_pods();
        let Some(delay) = self.abort_delay(state) else {
            return self.resize(state, pods, count);
        };
        match pods.deadline {
            Deadline::Passed => return self.resize(state, pods, 0),
            Deadline::Pending if delay > RESYNC_SECONDS => return self.resize(state, pods, count),
            Deadline::Pending => {}
            Deadline::Unset if self.is_stable_restored(found) => {
                state.pods_mut(pods.revision).deadline = Deadline::Pending;
            }
            Deadline::Unset => {}
        }
        if self.quirks.notes_resize_in_abort_delay {
            self.resize(state, pods, pods.desired);
        }
        false
    }

    fn is_stable_restored(&self, state: &State) -> bool {
        let available = state.stable_pods().available;
        let replicas = self.rollout.replicas;
        available == replicas || (available > replicas && self.quirks.delays_beside_large_stable)
    }

    /// The seconds for which the pods of an aborted update keep their number.
    fn abort_delay(&self, state: &State) -> Option<i32> {
        if !state.progress.aborted || state.stable.is_none() {
            return None;
        }
        match &self.rollout.strategy {
            Strategy::Canary(canary) if canary.traffic_routing.is_none() => None,
            Strategy::Canary(canary) if canary.outlives_abort() => None,
            Strategy::Canary(canary) if canary.dynamic_stable_scale => canary.stated_abort_delay(),
            Strategy::Canary(canary) => canary.stated_abort_delay().or(Some(DEFAULT_DELAY_SECONDS)),
            Strategy::BlueGreen(blue_green) => {
                let seconds = blue_green.abort_scale_down_delay_seconds;
                Some(seconds.unwrap_or(DEFAULT_DELAY_SECONDS)).filter(|&seconds| seconds != 0)
            }
        }
    }

    /// How long the old pods outlive a promotion, unless stable is scaled dynamically.
    pub(super) fn scale_down_delay(&self) -> i32 {
        let stated = match &self.rollout.strategy {
            Strategy::Canary(canary) => canary.scale_down_delay_seconds,
            Strategy::BlueGreen(blue_green) => blue_green.scale_down_delay_seconds,
        };
        stated.unwrap_or(DEFAULT_DELAY_SECONDS)
    }

    /// The setting that takes the old pods away soonest after a promotion.
    pub fn limit_on_old_pods(&self) -> OldPodsLimit {
        if self.rollout.is_dynamic() {
            OldPodsLimit::DynamicScale
        } else if self.fills_revision_limit(0) {
            OldPodsLimit::Revisions
        } else {
            OldPodsLimit::Delay
        }
    }

    /// Whether so many younger ReplicaSets use up `scaleDownDelayRevisionLimit`.
    pub(super) fn fills_revision_limit(&self, younger: i32) -> bool {
        let limit = match &self.rollout.strategy {
            Strategy::Canary(canary) => canary.scale_down_delay_revision_limit,
            Strategy::BlueGreen(blue_green) => blue_green.scale_down_delay_revision_limit,
        };
        limit.is_some_and(|limit| younger >= limit)
    }

    /// Whether old pods stay for their delay, given how many younger ReplicaSets already do. It
    /// sets their deadline if they have none.
    pub(super) fn delays(&self, state: &mut State, pods: ReplicaSet, younger: i32) -> bool {
        if self.fills_revision_limit(younger) || pods.deadline == Deadline::Passed {
            return false;
        }
        // A delay of 0 sets no deadline, so the pods stay for good.
        if self.scale_down_delay() != 0 {
            state.pods_mut(pods.revision).deadline = Deadline::Pending;
        }
        true
    }

    /// Whether a Service or the status still points at a revision, which keeps its pods.
    pub(super) fn is_in_use(&self, state: &State, found: &State, revision: Revision) -> bool {
        use ServiceRole::{Active, Canary, Preview, Stable};
        let selects = |state: &State, role| state.selectors[role] == Selects::Only(revision);
        let subsets = state
            .selectors
            .subsets
            .filter(|_| self.quirks.subsets_keep_pods);
        found.current == revision
            || [Stable, Canary, Active, Preview]
                .into_iter()
                .any(|role| selects(state, role))
            || [Active, Preview]
                .into_iter()
                .any(|role| selects(found, role))
            || found
                .written
                .is_some_and(|written| [written.canary, written.stable].contains(&revision))
            || subsets.is_some_and(|(stable, canary)| [stable, canary].contains(&revision))
    }

    /// Whether the controller passes over every step, pause and analysis.
    pub(super) fn skips_gates(&self, state: &State) -> bool {
        state.progress.promote_full || self.is_in_rollback_window(state)
    }

    /// Whether a canary's template runs no step: it replaces no other, or it is a recent one.
    pub(super) fn skips_steps(&self, state: &State) -> bool {
        state.outgoing().is_none() || self.is_in_rollback_window(state)
    }

    /// Whether the template's ReplicaSet is at most `rollbackWindow.revisions` older than stable.
    pub(super) fn is_in_rollback_window(&self, state: &State) -> bool {
        let stable = state.stable.and_then(|stable| state.age(stable));
        let older_by = stable
            .zip(state.age(state.template))
            .and_then(|(stable, template)| stable.checked_sub(template));
        older_by.is_some_and(|older_by| older_by > 0 && older_by <= self.rollout.rollback_window())
    }
}

/// The leftover ReplicaSets that ask for pods, from the latest revision back.
pub(super) fn running_leftovers(state: &State) -> Vec<ReplicaSet> {
    let mut running: Vec<_> = state.leftovers().filter(|pods| pods.desired > 0).collect();
    running.sort_by_key(|pods| Reverse(pods.number));
    running
}
