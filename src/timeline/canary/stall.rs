//! Why a canary can go no further.

use super::CanaryPass;
use crate::{model::Completion, timeline::Stall};

impl CanaryPass<'_> {
    pub fn diagnose(&self) -> Stall {
        let Self {
            rollout,
            canary,
            found,
            quirks,
            ..
        } = self;
        let stall = |field: &str, reason: String, remedy| Stall {
            reason,
            remedy,
            cause: Some(rollout.place(field)),
        };
        let step = found.progress.step;
        let is_aborted = found.progress.aborted;
        let available = found.template_pods().available;
        let weight = found.weight().unwrap_or(0);
        let least = canary.min_pods_per_replica_set.unwrap_or(0);

        let endless = self.current_step();
        if let Some(endless) = endless.filter(|step| step.completion() == Completion::Never) {
            let lack = endless.deciding_kind().map_or("kind", |_| "template");
            Stall::told_elsewhere(format!("step {step} has no {lack}, so it never ends"))
        } else if let Some(remedy) = self.controller.guard_too_strict().filter(|_| weight > 0) {
            let reason = format!(
                "this controller blocks low weights when the maximum is above 100, \
                 so the weight stays {weight}"
            );
            stall("trafficRouting.maxTrafficWeight", reason, remedy)
        } else if is_aborted
            && self.canary.stated_abort_delay().is_some()
            && !quirks.abort_ignores_held_canary
        {
            let reason = format!(
                "the abort delay keeps the canary large, which keeps stable small, \
                 so the weight stays {weight}"
            );
            let remedy = "remove abortScaleDownDelaySeconds, or run controller 1.10";
            stall("abortScaleDownDelaySeconds", reason, remedy)
        } else if is_aborted && self.controller.scale_at(0).is_some() && canary.outlives_abort() {
            let reason = format!(
                "the setCanaryScale of step 0 stays in force, so the weight stays {weight}"
            );
            let remedy = "remove abortScaleDownDelaySeconds: 0";
            stall("abortScaleDownDelaySeconds", reason, remedy)
        } else if is_aborted && least > 0 {
            let reason = format!(
                "the canary may not shrink below {least} pods, so the weight stays {weight}"
            );
            let remedy = "make every setWeight need at least that many pods, or lower the minimum";
            stall("minPodsPerReplicaSet", reason, remedy)
        } else if least > rollout.replicas && !quirks.caps_min_pods {
            let reason = format!(
                "the canary keeps {least} pods, and this controller promotes only at exactly {}",
                rollout.replicas
            );
            stall(
                "minPodsPerReplicaSet",
                reason,
                "lower it to `replicas` or less",
            )
        } else if let Some(threshold) = self.threshold() {
            let reason = format!(
                "the threshold of {} is never met: the canary has {available} pods",
                threshold.value
            );
            let remedy = "lower the threshold, or use `type: Percent`";
            stall("replicaProgressThreshold", reason, remedy)
        } else {
            Stall {
                reason: format!(
                    "the pods never reach the count that the controller waits for; \
                     the canary has {available}"
                ),
                remedy: "check this step's sizes against `replicas`",
                cause: Some(rollout.step_place(step)),
            }
        }
    }
}
