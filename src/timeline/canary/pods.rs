//! How many pods each ReplicaSet of a canary should have, and the part of a pass that scales one.

use super::CanaryPass;
use crate::{
    model::{CanarySize, Rollout, Threshold},
    timeline::{
        OldPodsLimit, Selects, State,
        scale::running_leftovers,
        state::{Deadline, ReplicaSet, Written},
    },
};

#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub canary: i32,
    pub stable: i32,
}

/// The pods that a weight stands for, rounded up.
pub(super) fn pods_for(rollout: &Rollout, weight: i32) -> i32 {
    let exact = f64::from(weight) * f64::from(rollout.replicas) / f64::from(rollout.max_weight());
    exact.ceil() as i32
}

impl CanaryPass<'_> {
    /// Scales the first that needs it: stable, the canary, the ReplicaSets left over.
    pub(super) fn scale_one(&self, state: &mut State) {
        let Self {
            controller, found, ..
        } = self;
        if controller.defers_scaling(found) {
            return;
        }
        controller.lift_deadlines(state);
        // Stable is sized from the weights of the pass before, so it shrinks only after they are
        // written.
        if found.outgoing().is_some()
            && controller.resize(
                state,
                found.stable_pods(),
                self.counts(found.written).stable,
            )
        {
            return;
        }
        let canary = self.counts(state.written).canary;
        if !controller.scale_template(state, found, canary) {
            self.scale_leftovers(state);
        }
    }

    /// The previous stable, and canaries that a rollback or another update abandoned.
    fn scale_leftovers(&self, state: &mut State) {
        let Self {
            controller, found, ..
        } = self;
        // First the pods that are not ready go. Pods that are still going end the pass.
        for pods in found
            .leftovers()
            .filter(|pods| pods.desired > 0 && !pods.is_settled())
        {
            if pods.available > pods.desired {
                return;
            }
            controller.resize(state, pods, pods.available);
        }
        let available = found.reached(Selects::Any, |pods| pods.available);
        let mut spare = available.saturating_sub(self.least_available());
        let mut delayed = 0;
        for pods in running_leftovers(state) {
            if spare <= 0 {
                break;
            }
            let count = if !self.is_routed() {
                (pods.desired - spare).max(0)
            } else if controller.is_in_use(state, found, pods.revision) {
                pods.desired
            } else if self.may_delay(pods) {
                let stays = controller.delays(state, pods, delayed);
                delayed += 1;
                if stays { pods.desired } else { 0 }
            } else {
                0
            };
            if count != pods.desired {
                controller.resize(state, pods, count);
                spare -= pods.desired - count;
            }
        }
    }

    /// A canary that another update has overtaken gets no delay.
    fn may_delay(&self, pods: ReplicaSet) -> bool {
        self.controller.limit_on_old_pods() != OldPodsLimit::DynamicScale
            && (self.found.is_promoted() || pods.deadline != Deadline::Unset)
    }

    fn counts(&self, written: Option<Written>) -> Counts {
        let found = self.found;
        let max_weight = self.canary.max_weight;
        let is_whole = found.progress.promote_full || found.stable.is_none() || found.is_promoted();
        let keeps_scale = !found.progress.aborted || self.canary.outlives_abort();
        let scale = self.controller.scale_at(found.progress.step);
        let scale = scale.filter(|_| !is_whole && keeps_scale && self.is_routed());
        let (pinned, weight) = match scale.map(|scale| scale.size) {
            _ if is_whole => (None, max_weight),
            Some(CanarySize::Pods(count)) => (Some(count), 0),
            Some(CanarySize::Weight(weight)) => (None, weight),
            None => (None, self.target_weight()),
        };
        if !self.is_routed() {
            return self.basic_counts(weight);
        }

        let pods = |weight| pods_for(self.rollout, weight);
        let mut canary = pinned.unwrap_or_else(|| self.with_min_pods(pods(weight)));
        if !self.canary.dynamic_stable_scale {
            let stable = self.rollout.replicas;
            return Counts { canary, stable };
        }
        let mut stable = pods(max_weight.wrapping_sub(weight));
        if let Some(written) = written {
            stable = stable.max(pods(written.stable_weight));
            if found.progress.aborted {
                canary = canary.max(pods(written.weight));
            }
        }
        Counts {
            canary: self.with_min_pods(canary),
            stable: self.with_min_pods(stable),
        }
    }

    fn with_min_pods(&self, count: i32) -> i32 {
        match self.canary.min_pods_per_replica_set.filter(|_| count != 0) {
            Some(least) if self.quirks.caps_min_pods => count.max(least.min(self.rollout.replicas)),
            Some(least) => count.max(least),
            None => count,
        }
    }

    pub(super) fn has_desired_pods(&self, written: Option<Written>) -> bool {
        let found = self.found;
        let counts = self.counts(written);
        let stable_is_sized = found.stable_pods().has_exactly(counts.stable);
        let rest_is_sized = if self.is_routed() {
            stable_is_sized || self.canary.dynamic_stable_scale
        } else {
            stable_is_sized && found.leftovers().all(|pods| pods.available == 0)
        };
        rest_is_sized && self.is_ready(found.template_pods(), counts.canary)
    }

    /// `replicaProgressThreshold`, if the controller heeds it.
    pub(super) fn threshold(&self) -> Option<&Threshold> {
        let threshold = self.canary.replica_progress_threshold.as_ref();
        threshold.filter(|threshold| threshold.value >= 0 && self.quirks.has_progress_threshold)
    }

    /// Whether a ReplicaSet counts as having reached `target` pods.
    pub(super) fn is_ready(&self, pods: ReplicaSet, target: i32) -> bool {
        match self.threshold() {
            None => pods.has_exactly(target),
            Some(threshold) if threshold.unit != "Percent" => pods.available >= threshold.value,
            Some(threshold) => {
                let percent = f64::from(pods.available) / f64::from(target) * 100.0;
                target == 0 || percent + 1e-10 >= f64::from(threshold.value)
            }
        }
    }
}
