//! The pods that the Deployment of a `workloadRef` runs itself, beside those of the Rollout.

use super::{App, Application, Kind, Object, Rollout, json::Json};

/// They run the very template that the Rollout releases, so a new one reaches them with no step.
pub struct WorkloadPods<'a> {
    pub deployment: &'a Object,
    pub count: u32,
    pub cause: WhyRunning,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WhyRunning {
    /// `scaleDown` is left out, or `never`.
    NoScaleDown,
    /// The controller scales down in revision 1 only, and each sync writes `replicas` again.
    ReplicasInGit,
    /// `onsuccess` waits for an analysis after promotion, which revision 1 never runs.
    NeverSucceeds,
}

impl Rollout {
    pub fn workload_pods(&self, app: &App) -> Option<WorkloadPods<'_>> {
        let deployment =
            Some(self.template_owner()).filter(|one| one.key.kind == Kind::DEPLOYMENT)?;
        let stated = deployment.value.at("spec.replicas").as_u64();
        let stated = stated.map(|count| u32::try_from(count).unwrap_or(u32::MAX));
        let analyses_after = self
            .blue_green()
            .is_some_and(|one| one.post_promotion_analysis.is_some());
        let is_kept =
            || Application::of(deployment, app).is_some_and(|one| one.keeps_replicas(deployment));
        let cause = match self.object.value.at("spec.workloadRef.scaleDown").text() {
            "onsuccess" if analyses_after => WhyRunning::NeverSucceeds,
            "onsuccess" | "progressively" if stated.is_none() || is_kept() => return None,
            "onsuccess" | "progressively" => WhyRunning::ReplicasInGit,
            _ => WhyRunning::NoScaleDown,
        };
        let scaled = app
            .autoscaler(&deployment.key)
            .map(|autoscaler| autoscaler.min);
        let count = stated.or(scaled).unwrap_or(1);
        (count > 0).then_some(WorkloadPods {
            deployment,
            count,
            cause,
        })
    }
}
