//! An app as `build`, or the plugin with its parameters, deploys it.

use std::collections::HashMap;

use crate::{
    forecast::{Assumptions, Forecast, RolloutPlan},
    lower::{self, BuildOptions, TrafficMover},
    model::{App, Failure, Key, annotation},
    read::config::AppConfig,
    router::table,
};

/// Split where a Rollout opts in. Where Git moves traffic, it deploys all actions on one Ingress.
pub fn prepared(app: App, config: &AppConfig) -> App {
    let is_by_git = matches!(config.plugin.one("traffic"), Ok(Some(TrafficMover::Git)));
    table::prepare(app, &|key: &Key| !(is_by_git && config.plugin.is_for(key)))
}

/// With each hold in force. None if it has no hold.
pub fn held(forecast: &Forecast, config: &AppConfig) -> Result<Option<Forecast>, Failure> {
    let has_hold = |plan: &RolloutPlan| plan.rollout.object.annotation(annotation::STEP).is_some();
    if !forecast.plans.iter().any(has_hold) {
        return Ok(None);
    }
    let options = BuildOptions {
        traffic: config.plugin.one("traffic")?,
        ..BuildOptions::default()
    };
    let app = match options.is_by_git() {
        true => with_weights(forecast, config, &options)?,
        false => with_steps(forecast, &options)?,
    };
    Ok(Some(Forecast::new(app, forecast.assumptions.clone())))
}

/// Only the held Rollouts differ from their source.
fn with_steps(forecast: &Forecast, options: &BuildOptions) -> Result<App, Failure> {
    let mut held = HashMap::new();
    for object in lower::build(forecast, options)? {
        if object.annotation(annotation::HELD).is_some() {
            held.insert(object.key.clone(), vec![object]);
        }
    }
    Ok(forecast.app.clone().replace(held))
}

/// The routing objects of the held frame are deployed too.
fn with_weights(
    forecast: &Forecast,
    config: &AppConfig,
    options: &BuildOptions,
) -> Result<App, Failure> {
    let source = &forecast.app;
    let meant = Assumptions {
        rollout: config.plugin.one("rollout")?,
        ..forecast.assumptions.clone()
    };
    let objects = lower::build(&Forecast::new(source.clone(), meant), options)?;
    let mut app = App::new(source.name.clone(), objects, source.flaws.clone());
    app.application = source.application.clone();
    Ok(app)
}
