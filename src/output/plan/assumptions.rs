//! What a plan takes for granted, because manifests cannot tell.

use crate::{
    forecast::{Forecast, RolloutPlan},
    lower,
    model::{Rollout, json::Json, words},
};

pub fn of(forecast: &Forecast, plan: &RolloutPlan) -> Vec<String> {
    let (rollout, canary) = (&plan.rollout, plan.rollout.canary());
    let replicas = replicas(forecast, rollout);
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
        traffic(forecast, plan).map(Into::into),
        Some("every pod turns ready".into()),
        has_gates.then(|| "every analysis, experiment and plugin step passes".into()),
    ];
    all.into_iter().flatten().collect()
}

fn replicas(forecast: &Forecast, rollout: &Rollout) -> Option<String> {
    let is_stated = !rollout.object.value.at("spec.replicas").is_null();
    let why = match forecast
        .app
        .autoscaler(rollout.key())
        .map(|one| &one.object.key)
    {
        _ if forecast.assumptions.replicas.is_some() => "as given".into(),
        Some(autoscaler) if is_stated => format!("though {autoscaler} decides (--replicas)"),
        Some(autoscaler) => format!("the minimum of {autoscaler} (--replicas)"),
        None if is_stated => return None,
        None => "as none is stated (--replicas)".into(),
    };
    let replicas = words::count(rollout.replicas as usize, "replica");
    Some(format!("{replicas}, {why}"))
}

fn traffic(forecast: &Forecast, plan: &RolloutPlan) -> Option<&'static str> {
    match forecast.measured(plan) {
        Some(_) => lower::is_moved_by_git(&plan.rollout).then_some("Git moves the traffic"),
        None if plan.canary().is_none() => Some("traffic comes in by the active Service"),
        None if plan.routers.is_empty() => Some("with no router, traffic follows the ready pods"),
        None => {
            Some("traffic follows the weight, as there is no HTTP rule to send a request through")
        }
    }
}
