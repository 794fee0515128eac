//! The holds that rollcast may advise: only those that `build` takes.

use super::{Hold, Point, TrafficMover, git, options::is_holdable};
use crate::{
    forecast::{Forecast, RolloutPlan},
    model::FrameName,
    router::Cluster,
};

impl TrafficMover {
    /// Whether a step moves traffic or pods, and so takes a hold of its own.
    pub fn takes_hold(self, plan: &RolloutPlan, step: usize) -> bool {
        match self {
            TrafficMover::Controller => plan.rollout.steps()[step].moves(),
            TrafficMover::Git => git::changes_weights(plan, step),
        }
    }
}

pub fn can_hold(
    plan: &RolloutPlan,
    frame: FrameName,
    mover: TrafficMover,
    forecast: &Forecast,
) -> bool {
    let rollout = &plan.rollout;
    let hold = Hold::of_release(Point::Frame(frame), rollout);
    let routing = &mut Cluster::default();
    hold.judge(rollout, true).is_ok()
        && !rollout.is_built()
        && is_holdable(frame)
        && super::rollout(plan, hold.point, mover, forecast, routing).is_ok()
}

/// The hold at the next frame after `held` that moves traffic or pods.
pub fn next_hold(
    plan: &RolloutPlan,
    held: FrameName,
    mover: TrafficMover,
    forecast: &Forecast,
) -> Option<Hold> {
    let moves = (0..plan.rollout.steps().len()).filter(|&step| mover.takes_hold(plan, step));
    let frames = moves.map(FrameName::Step);
    let mut frames = frames.chain([FrameName::Full, FrameName::Promoted]);
    let next = frames.find(|&frame| frame > held && can_hold(plan, frame, mover, forecast))?;
    Some(Hold::of_release(Point::Frame(next), &plan.rollout))
}
