//! The holds and the routers' extensions, lowered to manifests that stock controllers accept.

mod git;
mod hold;
mod next;
mod options;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use hold::{rollout as held, steps_kept};
pub use next::{can_hold, next_hold, refusal, takes_hold};
pub use options::{
    BuildOptions, Hold, Point, committed, has_hold, held_at, is_moved_by_git, nothing_to_hold,
    rests_at,
};

use crate::{
    forecast::{Forecast, RolloutPlan, TrafficMover},
    model::{Failure, Object, Result, annotation},
    router::{Cluster, table},
};

/// Every object of the app, in the one state that is ordered.
pub fn build(forecast: &Forecast, options: &BuildOptions) -> Result<Vec<Object>, Failure> {
    let mut rollouts = HashMap::new();
    let mut routing = Cluster::default();
    for (plan, resolved) in options.holds(forecast)? {
        let mut held = rollout(plan, resolved.point, forecast, &mut routing)?;
        resolved.record(&mut held);
        rollouts.insert(held.key.clone(), held);
    }
    let lowered = |object: &Object| {
        rollouts
            .get(&object.key)
            .or(routing.get(&object.key))
            .unwrap_or(object)
            .clone()
    };
    let created = routing
        .objects()
        .filter(|object| forecast.app.get(&object.key).is_none());
    let objects = forecast
        .app
        .objects
        .iter()
        .map(lowered)
        .chain(created.cloned());
    Ok(objects.map(table::lower).collect())
}

/// A Rollout that is held at a point. Where Git moves traffic, its objects go to `routing`.
fn rollout(
    plan: &RolloutPlan,
    point: Point,
    forecast: &Forecast,
    routing: &mut Cluster,
) -> Result<Object, Failure> {
    match plan.mover {
        TrafficMover::Controller => Ok(hold::rollout(plan, point, forecast)?),
        TrafficMover::Git => git::rollout(plan, point, forecast, routing),
    }
}

/// Each hold that a build did not follow, in words.
pub fn stale_holds(built: &[Object]) -> impl Iterator<Item = String> {
    built.iter().filter_map(|object| {
        let hold = object.annotation(annotation::STALE_HOLD)?;
        Some(format!(
            "the hold `{hold}` is for another release, so {} is held at initial",
            object.key
        ))
    })
}
