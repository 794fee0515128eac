//! The pods that the Deployment of a `workloadRef` runs itself, beside those of the Rollout.

use serde_json::Value;

use super::{App, Key, Kind, Object, Rollout, Strategy, json::Json};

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
    /// Git has ceased to state `replicas`, so this sync sets the default. Beside a new Rollout that
    /// is paused, it need never have stated them.
    ReplicasRemoved,
    /// `onsuccess` waits for an analysis after promotion, which revision 1 never runs.
    NeverSucceeds,
}

impl WorkloadPods {
    /// None if the workload is no Deployment, or rests at 0. Where a plan has a start, the workload
    /// comes with the size that the sync leaves it at.
    pub fn of(
        rollout: &Object,
        strategy: &Strategy,
        workload: &Object,
        app: &App,
    ) -> Option<WorkloadPods> {
        Rollout::lender_of(rollout)?;
        let has_size = |value: &Value| value.at("spec.replicas").is_u64();
        let is_sized_by_sync = has_size(&workload.value) && !has_size(&workload.origin.value);
        let cause = never_scaled_down(rollout, strategy)
            .or(app
                .replicas_in_git(workload)
                .map(|_| WhyRunning::ReplicasInGit))
            .or(is_sized_by_sync.then_some(WhyRunning::ReplicasRemoved))?;
        let count = i32::try_from(app.fewest_pods(workload)).ok()?;
        (count > 0).then_some(WorkloadPods { count, cause })
    }
}

impl Rollout {
    /// The Deployment of a Rollout's `workloadRef`. The pods of no other kind are modelled.
    pub fn lender_of(rollout: &Object) -> Option<Key> {
        Rollout::workload_of(rollout).filter(|key| key.kind == Kind::DEPLOYMENT)
    }

    /// Whether the controller scales the Deployment of its `workloadRef` down in revision 1.
    pub fn scales_deployment_down(&self) -> bool {
        Rollout::lender_of(&self.object).is_some()
            && never_scaled_down(&self.object, &self.strategy).is_none()
    }
}

fn never_scaled_down(rollout: &Object, strategy: &Strategy) -> Option<WhyRunning> {
    let is_analysed =
        matches!(strategy, Strategy::BlueGreen(own) if own.is_analysed_after_switch());
    match rollout.value.at("spec.workloadRef.scaleDown").text() {
        "onsuccess" if is_analysed => Some(WhyRunning::NeverSucceeds),
        "onsuccess" | "progressively" => None,
        _ => Some(WhyRunning::NoScaleDown),
    }
}
