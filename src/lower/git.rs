//! Git moves the traffic: a frame's routing objects are deployed, and the Rollout keeps only the
//! pods.

use std::collections::BTreeSet;

use serde_json::json;

use super::Point;
use crate::{
    forecast::{Forecast, RolloutPlan},
    model::{Canary, Failure, FrameName, Object, Place, Problem, Result, StepKind, json::Json},
    router::{self, Cluster},
    timeline::Targets,
};

/// The Rollout to deploy. Its routing objects go to `routing`, where other Rollouts may edit them
/// too.
pub fn rollout(
    plan: &RolloutPlan,
    point: Point,
    forecast: &Forecast,
    routing: &mut Cluster,
) -> Result<Object, Failure> {
    Failure::of(needs_controller(plan))?;
    let (weight, next) = weights(plan, point)?;
    let mut object = with_fixed_services(plan);
    let routed = plan.with_manifest(&object, forecast)?;
    routing.deploy(&forecast.app, &routed.keys);
    routed.write_weight(weight, routing);
    for (_, router) in &routed.routers {
        let Some(router) = router.rendered() else {
            continue;
        };
        for key in router.keys() {
            if let Some(object) = routing.get_mut(&key) {
                router.disown(object);
            }
        }
    }
    let canary = object.edit().map_at(Canary::PATH);
    canary.insert("trafficRouting".into(), json!({}));
    // An abort no longer moves traffic, so the canary must keep its pods.
    canary.insert("abortScaleDownDelaySeconds".into(), 0.into());
    match next {
        Some(next) => {
            let share = f64::from(weight.max(next)) * 100.0 / f64::from(plan.rollout.max_weight());
            let steps = json!([{"setCanaryScale": {"weight": share.ceil() as i64}}, {"pause": {}}]);
            canary.insert("steps".into(), steps)
        }
        None => canary.shift_remove("steps"),
    };
    Ok(object)
}

/// Each part of the Rollout that works only while the controller moves the traffic.
fn needs_controller(plan: &RolloutPlan) -> Vec<Problem> {
    let rollout = &plan.rollout;
    let mut problems = Vec::new();
    let mut refuse = |place: Place, why: &str| {
        let message = format!("with `--traffic git` the controller moves no traffic, and {why}");
        let remedy = "change that, or let the controller move traffic, as it does by default";
        problems.push(Problem::new(message, remedy).at(place));
    };
    let routing = rollout.place("trafficRouting");
    if plan.routers.is_empty() {
        refuse(
            routing,
            "this Rollout has no router whose weights Git could write",
        );
    } else if plan.unrendered().next().is_some() {
        refuse(routing, "this router's objects are not rendered");
    } else if plan.controller.has_targets(Targets::Subsets) {
        refuse(routing, "subsets need pod hashes that only a cluster knows");
    }
    if rollout.is_dynamic() {
        let why = "stable would shrink whatever Git's weight is";
        refuse(rollout.place("dynamicStableScale"), why);
    }
    let gate = "a failed analysis or experiment could not take traffic back";
    if rollout.canary().and_then(Canary::background).is_some() {
        refuse(rollout.place("analysis"), gate);
    }
    for (index, step) in rollout.steps().iter().enumerate() {
        let why = |(_, kind)| match kind {
            StepKind::Analysis(_) | StepKind::Experiment(_) => Some(gate),
            StepKind::Plugin(_) => Some("a plugin step would never run"),
            StepKind::Route => Some("nothing would set this route"),
            StepKind::Pause(_) | StepKind::Resize => None,
        };
        for why in BTreeSet::from_iter(step.kinds().filter_map(why)) {
            refuse(rollout.step_place(index), why);
        }
    }
    problems
}

/// The weight to deploy, and the next one; none once the Rollout is let go. It is the weight that
/// the steps ask for: `setCanaryScale` is not run here, and so cannot leave the canary empty.
fn weights(plan: &RolloutPlan, point: Point) -> Result<(i32, Option<i32>)> {
    let steps = plan.rollout.steps();
    let most = plan.rollout.max_weight();
    let set = |from: usize| steps[from..].iter().filter_map(|step| step.set_weight);
    let (weight, next) = match point {
        Point::Frame(FrameName::Full) => return Ok((plan.controller.weight_at_full(), None)),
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
    plan.check_weight(weight)?;
    Ok((weight, Some(next.unwrap_or(most))))
}

/// Whether a hold at a step has other weights than one at the frame before it.
pub fn changes_weights(plan: &RolloutPlan, step: usize) -> bool {
    let before = step
        .checked_sub(1)
        .map_or(FrameName::Initial, FrameName::Step);
    let at = |frame| weights(plan, Point::Frame(frame)).ok();
    at(before) != at(FrameName::Step(step))
}

/// Git cannot know when ping and pong would swap, so they become the stable and the canary Service.
fn with_fixed_services(plan: &RolloutPlan) -> Object {
    let mut object = plan.rollout.object.clone();
    if let Some(rollout) = plan.canary()
        && plan.controller.has_targets(Targets::PingPong)
    {
        let (stable, canary) = router::services(rollout, Some(plan.stable_side()));
        let fields = object.edit().map_at(Canary::PATH);
        fields.shift_insert(0, "stableService".into(), stable.into());
        fields.shift_insert(1, "canaryService".into(), canary.into());
    }
    object.edit().map_at(Canary::PATH).shift_remove("pingPong");
    object
}
