//! What a plan takes for granted, because manifests cannot tell.

use crate::{
    forecast::{Forecast, RolloutPlan, TrafficMover},
    lower,
    model::{Gate, Rollout, Scenario, SizedBy, words},
    timeline::Update,
};

pub fn of(
    forecast: &Forecast,
    plan: &RolloutPlan,
    scenario: Scenario,
    gates: &[Gate],
) -> Vec<String> {
    let rollout = &plan.rollout;
    let is_live = plan.start.as_ref().is_some_and(|start| start.is_live);
    let mut all = vec![format!("controller {}", forecast.assumptions.version)];
    if !rollout.object.origin.has_namespace {
        all.push("namespace default (--namespace)".into());
    }
    all.extend(replicas(forecast, rollout));
    let is_side_known = is_live || plan.update() == Some(Update::Creates);
    if rollout.has_sides() && !is_side_known {
        let side = plan.course()[0].state.side;
        all.push(format!("{side} is stable at the start (--stable)"));
    }
    if is_live && plan.update().is_some() {
        all.push("the sync is a plain `kubectl apply`".into());
    }
    all.extend(traffic(forecast, plan).map(Into::into));
    if scenario.changes_template() && lower::held_at(rollout).is_some() {
        let how = "the template is edited in the cluster, as a commit would make the hold stale";
        all.push(how.into());
    }
    let mut replica_sets = plan.course()[0].state.replica_sets().iter();
    all.push(match replica_sets.any(|pods| pods.is_crashing) {
        true => "the pods that cannot start stay so, and every other pod turns ready".into(),
        false => "every pod turns ready".into(),
    });
    if gates.iter().any(|gate| gate.kind.is_test()) {
        all.push("every analysis, experiment and plugin step passes".into());
    }
    all
}

fn replicas(forecast: &Forecast, rollout: &Rollout) -> Option<String> {
    let autoscaler = match rollout.sized_by {
        SizedBy::Default => forecast.app.autoscaler(rollout.key()),
        SizedBy::Manifest | SizedBy::User => rollout.resizer(&forecast.app),
    };
    let why = match (rollout.sized_by, autoscaler.map(|one| &one.object.key)) {
        (SizedBy::User, _) => "as given".into(),
        (SizedBy::Manifest, Some(autoscaler)) => {
            format!("though {autoscaler} decides (--replicas)")
        }
        (SizedBy::Manifest, None) => return None,
        (SizedBy::Default, Some(autoscaler)) => format!("the minimum of {autoscaler} (--replicas)"),
        (SizedBy::Default, None) => "as none is stated (--replicas)".into(),
    };
    let replicas = words::count(rollout.replicas as usize, "replica");
    Some(format!("{replicas}, {why}"))
}

fn traffic(forecast: &Forecast, plan: &RolloutPlan) -> Option<&'static str> {
    let is_routed_elsewhere =
        plan.canary().is_some() && plan.routers.is_empty() && !plan.traffic_follows_pods();
    match forecast.measured(plan) {
        _ if is_routed_elsewhere && plan.mover == TrafficMover::Controller => {
            Some("nothing outside the app moves the traffic, though `trafficRouting` is empty")
        }
        Some(_) if plan.mover == TrafficMover::Controller => None,
        Some(_) if plan.rollout.is_built() => Some("Git moves the traffic"),
        Some(_) => Some("Git moves the traffic, and each frame is committed in turn"),
        None if plan.canary().is_none() => Some("traffic comes in by the active Service"),
        None if plan.routers.is_empty() => Some("with no router, traffic follows the ready pods"),
        None => {
            Some("traffic follows the weight, as there is no HTTP rule to send a request through")
        }
    }
}
