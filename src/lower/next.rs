//! The holds that rollcast may advise: only those that `build` takes.

use super::{Hold, Point, TrafficMover};
use crate::{
    forecast::{Forecast, RolloutPlan},
    model::{FrameName, annotation},
    router::Cluster,
};

pub fn can_hold(
    plan: &RolloutPlan,
    frame: FrameName,
    mover: TrafficMover,
    forecast: &Forecast,
) -> bool {
    // The steps of a built Rollout are no longer those that a hold counts.
    let is_built = plan.rollout.object.annotation(annotation::HELD).is_some();
    let routing = &mut Cluster::default();
    plan.canary().is_some()
        && plan.rollout.release().is_some()
        && !is_built
        && frame != FrameName::Stalled
        && super::rollout(plan, Point::Frame(frame), mover, forecast, routing).is_ok()
}

/// The hold at the next frame after `held` that moves traffic or pods.
pub fn next_hold(
    plan: &RolloutPlan,
    held: FrameName,
    mover: TrafficMover,
    forecast: &Forecast,
) -> Option<Hold> {
    let steps = plan.rollout.steps().iter().enumerate();
    let moves = steps.filter(|(_, step)| step.moves());
    let frames = moves.map(|(index, _)| FrameName::Step(index));
    let mut frames = frames.chain([FrameName::Full, FrameName::Promoted]);
    let next = frames.find(|&frame| frame > held && can_hold(plan, frame, mover, forecast))?;
    Some(Hold::of_release(Point::Frame(next), &plan.rollout))
}
