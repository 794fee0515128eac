//! The two extensions and the holds, lowered to manifests that stock controllers accept: app in, app out.

mod git;
mod hold;
pub mod nodes;
mod options;
mod split;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use options::{
    BuildOptions, Hold, Point, Traffic, committed, is_moved_by_git, nothing_to_hold,
};
pub use split::split;

use crate::{
    forecast::Forecast,
    model::{Failure, Kind, Object, Problem, Result, annotation, json::Json},
    router::Cluster,
};

/// Every object of the app, in the one state that is ordered.
pub fn build(forecast: &Forecast, options: &BuildOptions) -> Result<Vec<Object>, Failure> {
    let (mut rollouts, mut routing) = (HashMap::new(), Cluster::default());
    for (plan, resolved) in options.holds(forecast)? {
        let mut held = match resolved.traffic {
            Traffic::Controller => hold::rollout(plan, resolved.point, forecast)?,
            Traffic::Git => git::rollout(plan, resolved.point, forecast, &mut routing)?,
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
    Failure::gather(
        objects.map(|object| without_action_names(&object).and_then(|()| nodes::lower(object))),
    )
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

fn without_action_names(object: &Object) -> Result<()> {
    const FIELD: &str = "spec.strategy.canary.trafficRouting.alb.actionNames";
    if object.key.kind != Kind::ROLLOUT || object.value.at(FIELD).is_null() {
        return Ok(());
    }
    let remedy = match object.value.at(FIELD).items() {
        [] => "list the actions, or remove the field".into(),
        _ => format!(
            "annotate the Rollout `{}: \"true\"` for the controller to move traffic, or build with `--traffic git`",
            annotation::SPLIT_INGRESS
        ),
    };
    Err(Problem::new(
        "the API server refuses `actionNames`, so it cannot be deployed as it is",
        remedy,
    )
    .at(object.place(FIELD)))
}
