//! The holds and the routers' extensions, lowered to manifests that stock controllers accept.

mod annotations;
mod git;
mod hold;
mod next;
mod options;
mod point;
mod routes;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use annotations::{committed, held_at};
pub use next::{
    can_hold, held, holdable_frames, lets_go, next_hold, rests_at, steps_kept, takes_hold, try_hold,
};
pub use options::BuildOptions;
pub use point::{Hold, Point};

use crate::{
    forecast::{Forecast, RolloutPlan, TrafficMover},
    model::{Failure, Object, Problem, Result, annotation},
    router::{Cluster, table},
};

/// Whether the plugin, or an annotation that only `build` follows, shows that the cluster gets
/// what `build` prints.
pub fn is_deployed_by_build(forecast: &Forecast) -> bool {
    let objects = &forecast.app.objects;
    forecast.assumptions.plugin_controller.is_some()
        || objects.iter().any(annotation::asks_for_build)
}

/// The problems of the Rollouts that are to be held and have no plan.
pub fn unholdable(forecast: &Forecast) -> Vec<Problem> {
    let refusal = BuildOptions::of_plugin().check(forecast.of_build()).err();
    refusal.map_or(Vec::new(), |failure| failure.0)
}

/// Every object of the app, in the one state that is ordered.
pub fn build(forecast: &Forecast, options: &BuildOptions) -> Result<Vec<Object>, Failure> {
    let forecast = forecast.of_build();
    options.check(forecast)?;
    let mut routing = Cluster::default();
    let held = Failure::gather(forecast.plans.iter().map(|plan| {
        let given = options.hold_for(&plan.rollout.object, &forecast.assumptions);
        rollout(plan, given, options, forecast, &mut routing)
    }))?;
    let held = held.into_iter().flatten();
    let rollouts = HashMap::<_, _>::from_iter(held.map(|object| (object.key.clone(), object)));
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

/// A Rollout under the hold that is `given`, or else its own. None if it stays as it is. Where Git
/// moves traffic, its objects go to `routing`.
fn rollout(
    plan: &RolloutPlan,
    given: Option<&Hold>,
    options: &BuildOptions,
    forecast: &Forecast,
    routing: &mut Cluster,
) -> Result<Option<Object>, Failure> {
    let Some(hold) = options.resolve(given, plan, &forecast.assumptions)? else {
        return Ok(None);
    };
    let mut held = match plan.mover {
        TrafficMover::Controller => hold::rollout(plan, hold.point, forecast)?,
        TrafficMover::Git => git::rollout(plan, hold.point, forecast, routing)?,
    };
    hold.record(plan.mover, &mut held);
    Ok(Some(held))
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
