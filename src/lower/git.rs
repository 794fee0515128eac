//! Git moves the traffic: a frame's routing objects are deployed, and the Rollout keeps only the
//! pods.

use std::collections::BTreeSet;

use super::Point;
use crate::{
    forecast::{Forecast, GitWeights, RolloutPlan},
    model::{Canary, Failure, FrameName, Object, Place, Problem, Result, StepKind},
    router::Cluster,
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
    let weights = match point {
        Point::Frame(frame) => GitWeights::at_frame(plan, frame),
        Point::Weight(weight) => GitWeights::at_weight(plan, weight),
    };
    plan.check_weight(weights.now)?;
    plan.install(&forecast.app, routing);
    plan.write_weight(weights.now, routing);
    Ok(weights.manifest(plan))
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
    let has_targets = |targets| plan.controller.has_targets(targets);
    let routing = rollout.place("trafficRouting");
    if plan.routers.is_empty() {
        refuse(
            routing,
            "this Rollout has no router whose weights Git could write",
        );
    } else if plan.unrendered().next().is_some() {
        refuse(routing, "this router's objects are not rendered");
    } else if has_targets(Targets::Subsets) {
        refuse(routing, "subsets need pod hashes that only a cluster knows");
    } else if [Targets::PingPong, Targets::Services].map(has_targets) == [true; 2] {
        refuse(
            routing,
            "it can steer pingPong's Services or the other two, and not all four",
        );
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

/// Whether a hold at a step has other weights than one at the frame before it.
pub fn changes_weights(plan: &RolloutPlan, step: usize) -> bool {
    let before = step
        .checked_sub(1)
        .map_or(FrameName::Initial, FrameName::Step);
    GitWeights::at_frame(plan, before) != GitWeights::at_frame(plan, FrameName::Step(step))
}
