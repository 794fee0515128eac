//! The holds that can be made of a Rollout. Whether a rule stops the whole app is for `check`.

use std::sync::Arc;

use super::{BuildOptions, Hold, Point, git, held_at, hold, point::is_holdable};
use crate::{
    forecast::{Forecast, RolloutPlan, TrafficMover},
    model::{Failure, FrameName, Object, Rollout},
    router::Cluster,
};

/// Whether a frame takes a hold of its own, as it moves traffic or pods, or a person must see it.
pub fn takes_hold(plan: &RolloutPlan, frame: FrameName) -> bool {
    match (frame, plan.mover) {
        (FrameName::Step(step), TrafficMover::Controller) => {
            let steps = plan.rollout.steps();
            steps[step].moves() || hold::is_approved_by_person(steps, step)
        }
        (FrameName::Step(step), TrafficMover::Git) => git::changes_weights(plan, step),
        _ => true,
    }
}

/// The Rollout that `build` makes of a hold at a frame. One that was built is that already.
pub fn held(plan: &RolloutPlan, frame: FrameName, forecast: &Forecast) -> Option<Arc<Rollout>> {
    if plan.rollout.is_built() {
        return Some(plan.rollout.clone());
    }
    let hold = Hold::of_release(Point::Frame(frame), &plan.rollout);
    let built = try_hold(plan, Some(&hold), forecast).ok()??;
    Rollout::read(&built, &forecast.app, None).ok()
}

/// Whether the hold at a frame has no pause, so that the release runs to its end.
pub fn lets_go(plan: &RolloutPlan, frame: FrameName, forecast: &Forecast) -> bool {
    held(plan, frame, forecast).is_some_and(|built| built.final_pause().is_none())
}

/// The frame of a Rollout's own steps at which its hold pauses. A built one rests at its last step.
pub fn rests_at(plan: &RolloutPlan, forecast: &Forecast) -> Option<FrameName> {
    if plan.rollout.is_built() {
        return plan.rollout.final_pause().map(FrameName::Step);
    }
    let frame = held_at(&plan.rollout)?.frame()?;
    (!lets_go(plan, frame, forecast)).then_some(frame)
}

/// What `build` makes of a Rollout under a hold in Git: the one that is given, or else its own.
pub fn try_hold(
    plan: &RolloutPlan,
    given: Option<&Hold>,
    forecast: &Forecast,
) -> Result<Option<Object>, Failure> {
    let options = BuildOptions::of_plugin();
    let (plan, forecast) = of_build(plan, forecast)?;
    super::rollout(plan, given, &options, forecast, &mut Cluster::default())
}

fn of_build<'a>(
    plan: &RolloutPlan,
    forecast: &'a Forecast,
) -> Result<(&'a RolloutPlan, &'a Forecast), Failure> {
    let forecast = forecast.of_build();
    let plan = forecast.plan(plan.rollout.key());
    let plan = plan.ok_or_else(|| Failure(super::unholdable(forecast)))?;
    Ok((plan, forecast))
}

/// The indices of the Rollout's own steps that the hold at a frame still runs in their order.
pub fn steps_kept(plan: &RolloutPlan, frame: FrameName, forecast: &Forecast) -> Vec<usize> {
    match of_build(plan, forecast) {
        Ok((plan, forecast)) if plan.mover == TrafficMover::Controller => {
            hold::steps_kept(plan, frame, forecast)
        }
        _ => Vec::new(),
    }
}

pub fn can_hold(plan: &RolloutPlan, frame: FrameName, forecast: &Forecast) -> bool {
    let hold = Hold::of_release(Point::Frame(frame), &plan.rollout);
    // A hold is committed to the source, and not to what was built from it.
    is_holdable(frame) && !plan.rollout.is_built() && try_hold(plan, Some(&hold), forecast).is_ok()
}

/// The frames of those that are wanted at which `build` can hold a Rollout, in order.
pub fn holdable_frames(
    plan: &RolloutPlan,
    forecast: &Forecast,
    is_wanted: impl Fn(&FrameName) -> bool,
) -> impl Iterator<Item = FrameName> {
    let frames = [FrameName::Initial]
        .into_iter()
        .chain(plan.rollout.frames_as_written());
    frames
        .filter(is_wanted)
        .filter(|&frame| can_hold(plan, frame, forecast))
}

/// The hold at the next frame after `held` that takes one.
pub fn next_hold(plan: &RolloutPlan, held: FrameName, forecast: &Forecast) -> Option<Hold> {
    let moves_on = |&frame: &FrameName| frame > held && takes_hold(plan, frame);
    let next = holdable_frames(plan, forecast, moves_on).next()?;
    Some(Hold::of_release(Point::Frame(next), &plan.rollout))
}
