//! Why a run can go no further.

use super::{Controller, Gate, State};
use crate::model::{Completion, Place};

#[derive(Clone, Debug)]
pub struct Stall {
    pub reason: String,
    pub remedy: &'static str,
    /// The field at fault; none where another finding already says it.
    pub cause: Option<Place>,
}

impl Controller {
    pub(super) fn diagnose(&self, state: &State) -> Stall {
        let (rollout, canary) = (&self.rollout, state.canary_pods());
        let stall = |field: &str, reason: String, remedy| Stall {
            reason,
            remedy,
            cause: Some(rollout.place(field)),
        };
        let weight = state.weight().unwrap_or(0);
        let least = rollout.canary.min_pods_per_replica_set.unwrap_or(0);
        let jam = self.routers.iter().find_map(|wiring| match &wiring.gate {
            Gate::Jammed(problem) => Some(problem),
            _ => None,
        });
        if let Some(problem) = jam {
            Stall {
                reason: problem.message.clone(),
                remedy: "",
                cause: None,
            }
        } else if self.is_paused(state) {
            let reason = "`paused` keeps the controller from scaling pods and taking steps".into();
            Stall {
                reason,
                remedy: "remove `paused: true`",
                cause: Some(rollout.object.place("spec.paused")),
            }
        } else if self
            .current_step(state)
            .is_some_and(|step| step.completion() == Completion::Never)
        {
            Stall {
                reason: format!("step {} has no kind, so it never ends", state.step),
                remedy: "",
                cause: None,
            }
        } else if weight > 0 && rollout.max_weight() > 100 && !self.quirks.guard_uses_max_weight {
            let reason = format!(
                "this controller blocks low weights when the maximum is above 100, so the weight stays {weight}"
            );
            stall(
                "trafficRouting.maxTrafficWeight",
                reason,
                "remove maxTrafficWeight, or run controller 1.9 or later",
            )
        } else if state.aborted
            && self.has_stated_abort_delay()
            && !self.quirks.abort_ignores_held_canary
        {
            let reason = format!(
                "the abort delay keeps the canary large, which keeps stable small, so the weight stays {weight}"
            );
            stall(
                "abortScaleDownDelaySeconds",
                reason,
                "remove abortScaleDownDelaySeconds, or run controller 1.10",
            )
        } else if state.aborted
            && self.scale_at(0).is_some()
            && rollout.canary.abort_scale_down_delay_seconds == Some(0)
        {
            let reason = format!(
                "the setCanaryScale of step 0 stays in force, so the weight stays {weight}"
            );
            stall(
                "abortScaleDownDelaySeconds",
                reason,
                "remove abortScaleDownDelaySeconds: 0",
            )
        } else if state.aborted && least > 0 {
            let reason = format!(
                "the canary may not shrink below {least} pods, so the weight stays {weight}"
            );
            stall(
                "minPodsPerReplicaSet",
                reason,
                "make every setWeight need at least that many pods, or lower the minimum",
            )
        } else if least > rollout.replicas && !self.quirks.caps_min_pods {
            let reason = format!(
                "the canary keeps {least} pods, and this controller promotes only at exactly {}",
                rollout.replicas
            );
            stall(
                "minPodsPerReplicaSet",
                reason,
                "lower it to `replicas` or less",
            )
        } else if let Some(threshold) = &rollout.canary.replica_progress_threshold {
            let reason = format!(
                "the threshold of {} is never met: the canary has {} pods",
                threshold.value, canary.available
            );
            stall(
                "replicaProgressThreshold",
                reason,
                "lower the threshold, or use `type: Percent`",
            )
        } else {
            let reason = format!(
                "the pods never reach the count that the controller waits for; the canary has {}",
                canary.available
            );
            Stall {
                reason,
                remedy: "check this step's sizes against `replicas`",
                cause: Some(rollout.step_place(state.step)),
            }
        }
    }
}
