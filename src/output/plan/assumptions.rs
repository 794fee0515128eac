//! What a plan takes for granted, because manifests cannot tell.

use crate::{
    forecast::{Forecast, RolloutPlan},
    lower,
    model::{json::Json, words},
};

pub fn of(forecast: &Forecast, plan: &RolloutPlan) -> Vec<String> {
    let (rollout, canary) = (&plan.rollout, plan.rollout.canary());
    let replicas = words::count(rollout.replicas as usize, "replica");
    let replicas = match forecast.autoscaler(rollout.key()) {
        _ if forecast.assumptions.replicas.is_some() => Some(format!("{replicas}, as given")),
        Some(autoscaler) => Some(format!(
            "{replicas}, though {autoscaler} decides (--replicas)"
        )),
        None => rollout
            .object
            .value
            .at("spec.replicas")
            .is_null()
            .then(|| format!("{replicas}, as none is stated (--replicas)")),
    };
    let has_gates = canary.is_some_and(|canary| canary.analysis.is_some())
        || rollout.steps().iter().any(|step| {
            step.analysis.is_some() || step.experiment.is_some() || step.plugin.is_some()
        });
    let all = [
        Some(format!("controller {}", forecast.assumptions.version)),
        (!rollout.object.origin.has_namespace).then(|| "namespace default (--namespace)".into()),
        replicas,
        canary
            .and_then(|canary| canary.ping_pong.as_ref())
            .map(|_| {
                format!(
                    "{} is stable at the start (--stable)",
                    plan.promote[0].state.side
                )
            }),
        match lower::is_moved_by_git(rollout) {
            true => Some("Git moves the traffic, which `rollcast route` shows".into()),
            false => plan
                .routers
                .is_empty()
                .then(|| "with no router, traffic follows the ready pods".into()),
        },
        Some("every pod turns ready".into()),
        has_gates.then(|| "every analysis, experiment and plugin step passes".into()),
    ];
    all.into_iter().flatten().collect()
}
