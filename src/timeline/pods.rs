//! How many pods each ReplicaSet should have, and the part of a pass that scales one.

use super::{
    Controller, Selects, State,
    state::{Deadline, ReplicaSet, Written},
};
use crate::model::Rollout;

/// The controller looks at a deadline only once it is nearer than its resync period.
const RESYNC_SECONDS: i32 = 900;
const DEFAULT_DELAY_SECONDS: i32 = 30;

#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub canary: i32,
    pub stable: i32,
}

/// The pods that a weight stands for, rounded up.
pub(super) fn share_of(rollout: &Rollout, weight: i32) -> i32 {
    (f64::from(weight) * f64::from(rollout.replicas) / f64::from(rollout.max_weight())).ceil()
        as i32
}

impl Controller {
    /// Scales the first that needs it: stable, the canary, the ReplicaSet left over.
    /// Stable is sized from the weights of the pass before, so that it shrinks only after they are written.
    pub(super) fn scale_one(&self, state: &mut State, written_before: Option<Written>) {
        let abort_delay = self.abort_delay(state);
        if abort_delay.is_none() {
            state.pods_mut(state.current).deadline = Deadline::Unset;
        }
        if let Some(stable) = state.stable.filter(|_| !state.is_promoted()) {
            let count = self.counts(state, written_before).stable;
            if resize(state.pods_mut(stable), count) {
                return;
            }
        }
        if !self.scale_canary(state, abort_delay) && state.is_promoted() {
            self.scale_leftover(state, written_before);
        }
    }

    fn scale_canary(&self, state: &mut State, abort_delay: Option<i32>) -> bool {
        let (count, stable) = (
            self.counts(state, state.written).canary,
            state.stable_pods().available,
        );
        let canary = state.pods_mut(state.current);
        match (abort_delay, canary.deadline) {
            (Some(_), Deadline::Unset) => {
                let replicas = self.rollout.replicas;
                if stable == replicas
                    || (stable > replicas && self.quirks.delays_beside_large_stable)
                {
                    canary.deadline = Deadline::Pending;
                }
                false
            }
            (Some(seconds), Deadline::Pending) if seconds <= RESYNC_SECONDS => false,
            (Some(_), Deadline::Passed) => resize(canary, 0),
            _ => resize(canary, count),
        }
    }

    /// The previous stable, or a canary that a rollback abandoned.
    fn scale_leftover(&self, state: &mut State, written_before: Option<Written>) {
        let leftover = state.current.other();
        let spare = state
            .old
            .available
            .saturating_add(state.new.available)
            .saturating_sub(self.least_available());
        let selected =
            [state.selectors.stable, state.selectors.canary].contains(&Selects::Only(leftover));
        let weighted = written_before
            .is_some_and(|written| [written.canary, written.stable].contains(&leftover));
        let subsets = state
            .selectors
            .subsets
            .filter(|_| self.quirks.subsets_keep_pods);
        let in_use =
            selected || weighted || subsets.is_some_and(|(a, b)| [a, b].contains(&leftover));
        let (pods, canary) = (state.pods_mut(leftover), &self.rollout.canary);
        if pods.available > pods.desired {
            return;
        }
        pods.desired = pods.available;
        if pods.desired == 0 || spare <= 0 {
            return;
        }
        let may_wait = !self.is_dynamic()
            && canary
                .scale_down_delay_revision_limit
                .is_none_or(|limit| limit > 0);
        if !self.is_routed() {
            pods.desired = (pods.desired - spare).max(0);
        } else if in_use {
            // It stays for as long as anything points at it.
        } else if !may_wait || pods.deadline == Deadline::Passed {
            *pods = ReplicaSet {
                desired: 0,
                deadline: Deadline::Unset,
                ..*pods
            };
        } else if self.scale_down_delay() != 0 {
            // A delay of 0 sets no deadline, so the pods stay for good.
            pods.deadline = Deadline::Pending;
        }
    }

    /// How long the old pods outlive a promotion, unless stable is scaled dynamically.
    pub fn scale_down_delay(&self) -> i32 {
        self.rollout
            .canary
            .scale_down_delay_seconds
            .unwrap_or(DEFAULT_DELAY_SECONDS)
    }

    /// The seconds for which an aborted canary keeps its size.
    fn abort_delay(&self, state: &State) -> Option<i32> {
        let default = (!self.is_dynamic()).then_some(DEFAULT_DELAY_SECONDS);
        let seconds = self
            .rollout
            .canary
            .abort_scale_down_delay_seconds
            .or(default);
        seconds.filter(|&seconds| seconds != 0 && state.aborted && self.is_routed())
    }

    pub(super) fn has_stated_abort_delay(&self) -> bool {
        self.rollout
            .canary
            .abort_scale_down_delay_seconds
            .is_some_and(|seconds| seconds != 0)
    }

    fn counts(&self, state: &State, written: Option<Written>) -> Counts {
        let is_whole = state.promote_full || state.stable.is_none() || state.is_promoted();
        let keeps_scale =
            !state.aborted || self.rollout.canary.abort_scale_down_delay_seconds == Some(0);
        let scale = self
            .scale_at(state.step)
            .filter(|_| !is_whole && keeps_scale && self.is_routed());
        let pinned = scale.and_then(|scale| scale.replicas);
        let weight = match scale {
            _ if is_whole => self.rollout.max_weight(),
            Some(scale) => scale.weight.filter(|_| pinned.is_none()).unwrap_or(0),
            None => self.target_weight(state),
        };
        if !self.is_routed() {
            return self.basic_counts(state, weight);
        }
        let pods = |weight| share_of(&self.rollout, weight);
        let mut canary = pinned.unwrap_or_else(|| self.with_min_pods(pods(weight)));
        if !self.is_dynamic() {
            return Counts {
                canary,
                stable: self.rollout.replicas,
            };
        }
        let mut stable = pods(self.rollout.max_weight().wrapping_sub(weight));
        if let Some(written) = written {
            stable = stable.max(pods(written.stable_weight));
            if state.aborted {
                canary = canary.max(pods(written.weight));
            }
        }
        Counts {
            canary: self.with_min_pods(canary),
            stable: self.with_min_pods(stable),
        }
    }

    fn with_min_pods(&self, count: i32) -> i32 {
        match self
            .rollout
            .canary
            .min_pods_per_replica_set
            .filter(|_| count != 0)
        {
            Some(least) if self.quirks.caps_min_pods => count.max(least.min(self.rollout.replicas)),
            Some(least) => count.max(least),
            None => count,
        }
    }

    pub(super) fn has_desired_pods(&self, state: &State, written: Option<Written>) -> bool {
        let (counts, stable) = (self.counts(state, written), state.stable_pods());
        let stable_is_sized = stable.desired == counts.stable && stable.available == counts.stable;
        self.is_ready(state.canary_pods(), counts.canary)
            && (stable_is_sized || (self.is_routed() && self.is_dynamic()))
    }

    /// Whether a ReplicaSet counts as having reached `target` pods.
    pub(super) fn is_ready(&self, pods: ReplicaSet, target: i32) -> bool {
        let threshold = self.rollout.canary.replica_progress_threshold.as_ref();
        match threshold
            .filter(|threshold| threshold.value >= 0 && self.quirks.has_progress_threshold)
        {
            None => pods.desired == target && pods.available == target,
            Some(threshold) if threshold.unit != "Percent" => pods.available >= threshold.value,
            Some(threshold) => {
                let percent = f64::from(pods.available) / f64::from(target) * 100.0;
                target == 0 || percent + 1e-10 >= f64::from(threshold.value)
            }
        }
    }
}

/// Returns whether the size changed. The API server refuses a negative one.
fn resize(pods: &mut ReplicaSet, count: i32) -> bool {
    count >= 0 && std::mem::replace(&mut pods.desired, count) != count
}
