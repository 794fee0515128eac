//! The holds and the routers' extensions, lowered to manifests that stock controllers accept: app
//! in, app out.

mod git;
mod hold;
mod options;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use hold::{can_hold, rollout as held};
pub use options::{
    BuildOptions, Hold, Point, TrafficMover, committed, has_hold, held_at, is_moved_by_git,
    nothing_to_hold,
};

use crate::{
    forecast::Forecast,
    model::{Failure, Object, Result, annotation},
    router::{Cluster, table},
};

/// Every object of the app, in the one state that is ordered.
pub fn build(forecast: &Forecast, options: &BuildOptions) -> Result<Vec<Object>, Failure> {
    let mut rollouts = HashMap::new();
    let mut routing = Cluster::default();
    for (plan, resolved) in options.holds(forecast)? {
        let mut held = match resolved.traffic {
            TrafficMover::Controller => hold::rollout(plan, resolved.point, forecast)?,
            TrafficMover::Git => git::rollout(plan, resolved.point, forecast, &mut routing)?,
        };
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
    Failure::gather(objects.map(table::lower))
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
