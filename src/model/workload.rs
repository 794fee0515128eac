//! The pods that the Deployment of a `workloadRef` runs itself, beside those of the Rollout.

use super::{App, Kind, Object, json::Json};

/// They run the very template that the Rollout releases, so a new one reaches them with no step.
#[derive(Clone, Copy, Debug)]
pub struct WorkloadPods {
    pub count: i32,
    pub cause: WhyRunning,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WhyRunning {
    /// `scaleDown` is left out, or `never`.
    NoScaleDown,
    /// The controller scales down in revision 1 only, and each sync writes `replicas` again.
    ReplicasInGit,
    /// `onsuccess` waits for an analysis after promotion, which revision 1 never runs.
    NeverSucceeds,
}

impl WorkloadPods {
    /// None if the workload is no Deployment, or rests at 0.
    pub(super) fn of(rollout: &Object, workload: &Object, app: &App) -> Option<WorkloadPods> {
        if workload.key.kind != Kind::DEPLOYMENT {
            return None;
        }
        let spec = &rollout.value["spec"];
        let stated = workload.value.at("spec.replicas").as_u64();
        let analyses_after = !spec
            .at("strategy.blueGreen.postPromotionAnalysis")
            .is_null();
        let is_kept = app.keeps_replicas(workload);
        let cause = match spec.at("workloadRef.scaleDown").text() {
            "onsuccess" if analyses_after => WhyRunning::NeverSucceeds,
            "onsuccess" | "progressively" if stated.is_none() || is_kept => return None,
            "onsuccess" | "progressively" => WhyRunning::ReplicasInGit,
            _ => WhyRunning::NoScaleDown,
        };
        let count = i32::try_from(app.fewest_pods(workload)).ok()?;
        (count > 0).then_some(WorkloadPods { count, cause })
    }
}
