//! Git moves the traffic: a frame's routing objects are deployed, and the Rollout keeps only the pods.

use serde_json::json;

use super::Point;
use crate::{
    forecast::{Forecast, RolloutPlan},
    model::{Failure, FrameName, Object, Place, Problem, Result, json::Json},
    router::{self, Cluster},
    timeline::Targets,
};

const CANARY: &str = "spec.strategy.canary";

/// The Rollout to deploy. Its routing objects are written to `routing`, which Rollouts that share one share.
pub fn rollout(
    plan: &RolloutPlan,
    point: Point,
    forecast: &Forecast,
    routing: &mut Cluster,
) -> Result<Object, Failure> {
    Failure::of(needs_controller(plan).into_iter().map(|(place, what)| {
        let message = format!("with `--traffic git` the controller moves no traffic, and {what}");
        Problem::new(
            message,
            "change that, or let the controller move traffic, as it does by default",
        )
        .at(place)
    }))?;
    let (weight, next) = weights(plan, point)?;
    let mut object = with_fixed_services(plan);
    let routed = plan.with_manifest(&object, forecast)?;
    routing.deploy(&forecast.app, &routed.keys);
    routed.write_weight(weight, routing);
    for router in routed
        .routers
        .iter()
        .filter_map(|(_, router)| router.rendered())
    {
        router.keys().iter().for_each(|key| {
            routing
                .get_mut(key)
                .into_iter()
                .for_each(|object| router.disown(object))
        });
    }
    let canary = object.edit().map_at(CANARY);
    canary.insert("trafficRouting".into(), json!({}));
    // An abort no longer moves traffic, so the canary must keep its pods.
    canary.insert("abortScaleDownDelaySeconds".into(), 0.into());
    match next {
        Some(next) => {
            let percent = (f64::from(weight.max(next)) * 100.0
                / f64::from(plan.rollout.max_weight()))
            .ceil() as i64;
            canary.insert(
                "steps".into(),
                json!([{"setCanaryScale": {"weight": percent}}, {"pause": {}}]),
            )
        }
        None => canary.shift_remove("steps"),
    };
    Ok(object)
}

fn needs_controller(plan: &RolloutPlan) -> Vec<(Place, String)> {
    let (rollout, mut needs) = (&plan.rollout, Vec::new());
    let mut need = |is_used: bool, place: Place, what: &str| {
        needs.extend(is_used.then(|| (place, what.to_owned())))
    };
    let gate = "a failed analysis or experiment could not take traffic back";
    let has_subsets = plan
        .routers
        .iter()
        .any(|(_, router)| router.wiring().targets == Targets::Subsets);
    let routing = || rollout.place("trafficRouting");
    need(
        plan.routers.is_empty(),
        routing(),
        "this Rollout has no router whose weights Git could write",
    );
    need(
        plan.unrendered().next().is_some(),
        routing(),
        "this router's objects are not rendered",
    );
    need(
        has_subsets && plan.unrendered().next().is_none(),
        routing(),
        "subsets need pod hashes that only a cluster knows",
    );
    need(
        rollout.is_dynamic(),
        rollout.place("dynamicStableScale"),
        "stable would shrink whatever Git's weight is",
    );
    need(
        rollout
            .canary()
            .is_some_and(|canary| canary.analysis.is_some()),
        rollout.place("analysis"),
        gate,
    );
    for (index, step) in rollout.steps().iter().enumerate() {
        need(
            step.analysis.is_some() || step.experiment.is_some(),
            rollout.step_place(index),
            gate,
        );
        need(
            step.plugin.is_some(),
            rollout.step_place(index),
            "a plugin step would never run",
        );
        need(
            step.routes().next().is_some(),
            rollout.step_place(index),
            "nothing would set this route",
        );
    }
    needs
}

/// The weight to deploy, and the next one; none once the Rollout is let go.
fn weights(plan: &RolloutPlan, point: Point) -> Result<(i32, Option<i32>)> {
    let (steps, most) = (plan.rollout.steps(), plan.rollout.max_weight());
    let set = |from: usize| steps[from..].iter().filter_map(|step| step.set_weight);
    let (weight, next) = match point {
        Point::Frame(FrameName::Full) => {
            return Ok((if steps.is_empty() { 0 } else { most }, None));
        }
        Point::Frame(FrameName::Promoted) => return Ok((0, None)),
        Point::Frame(FrameName::Step(index)) => {
            let weight = plan.controller.weight_at(index);
            (weight, set(index).find(|next| *next != weight))
        }
        Point::Frame(_) => (0, set(0).find(|next| *next > 0)),
        Point::Weight(weight) => match plan.step_at(weight) {
            Some(step) => return weights(plan, Point::Frame(step)),
            None => (weight, set(0).find(|next| *next > weight)),
        },
    };
    plan.check_weight(weight)
        .map(|()| (weight, Some(next.unwrap_or(most))))
}

/// Git cannot know when ping and pong would swap, so they become the stable and the canary Service.
fn with_fixed_services(plan: &RolloutPlan) -> Object {
    let mut object = plan.rollout.object.clone();
    if let Some(rollout) = plan.canary()
        && plan
            .routers
            .iter()
            .any(|(_, router)| router.wiring().targets == Targets::PingPong)
    {
        let (stable, canary) = router::services(rollout, Some(plan.promote[0].state.side));
        let fields = object.edit().map_at(CANARY);
        fields.shift_insert(0, "stableService".into(), stable.into());
        fields.shift_insert(1, "canaryService".into(), canary.into());
    }
    object.edit().map_at(CANARY).shift_remove("pingPong");
    object
}
