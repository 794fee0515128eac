//! An app as `build`, or the plugin with its parameters, deploys it.

use std::collections::HashMap;

use super::no_such_rollout;
use crate::{
    change::Mover,
    forecast::{Assumptions, Forecast, RolloutPlan},
    lower::{self, BuildOptions, TrafficMover},
    model::{App, Failure, Key, Kind, Problem, Result, annotation},
    read::{argocd::plugin::Parameters, config::AppConfig},
    router::table,
};

/// What `build` is asked for, by its flags or by the plugin's `step`, `traffic` and `rollout`.
#[derive(Default)]
pub struct BuildRequest {
    pub options: BuildOptions,
    /// The Rollout that the options are for. With none, all are.
    pub rollout: Option<String>,
}

impl BuildRequest {
    pub fn of_plugin(parameters: &Parameters) -> Result<BuildRequest> {
        let request = BuildRequest {
            options: BuildOptions::of_plugin(),
            rollout: None,
        };
        request.or_plugin(parameters)
    }

    /// The parameters say what this request leaves open.
    pub fn or_plugin(mut self, parameters: &Parameters) -> Result<BuildRequest> {
        let options = &mut self.options;
        if options.hold.is_none() {
            options.hold = parameters.one("step")?;
            options.is_committed |= options.hold.is_some();
        }
        options.traffic = options.traffic.or(parameters.one("traffic")?);
        self.rollout = self.rollout.or(parameters.one("rollout")?);
        Ok(self)
    }

    /// Refuses to be for another Rollout than the one that the parameters hold, which would go
    /// free.
    pub fn keeps_hold(&self, parameters: &Parameters, app: &App) -> Result<()> {
        let held = parameters
            .one::<String>("step")?
            .and(parameters.one::<String>("rollout")?);
        let Some(held) = held else { return Ok(()) };
        let mut rollouts = app.all(&Kind::ROLLOUT).map(|rollout| &rollout.key);
        match rollouts.find(|key| key.is_picked_by(Some(&held)) && !self.is_for(key)) {
            Some(key) => Err(Problem::new(
                format!("the plugin's parameters hold {key}, and --rollout names another"),
                "drop --rollout, or name the app's folder to build it without the parameters",
            )),
            None => Ok(()),
        }
    }

    /// Split where a Rollout opts in. Where Git moves traffic, it deploys all actions on one
    /// Ingress.
    pub fn prepare(&self, app: App) -> App {
        table::prepare(app, &|key| self.mover(key) == TrafficMover::Controller)
    }

    pub fn mover(&self, rollout: &Key) -> TrafficMover {
        self.options.mover(self.is_for(rollout))
    }

    fn is_for(&self, rollout: &Key) -> bool {
        rollout.is_picked_by(self.rollout.as_deref())
    }

    fn forecast(&self, app: App, assumptions: &Assumptions) -> Forecast {
        let meant = Assumptions {
            rollout: self.rollout.clone(),
            ..assumptions.clone()
        };
        Forecast::new(app, meant)
    }
}

/// The plugin's `step` holds a Rollout just as the annotation does, so a plan gets it as that.
/// `try_parameters` says whether the plugin takes it. A base is not tried, so that the change which
/// mends its parameters is still compared.
pub fn with_hold(mut app: App, config: &AppConfig) -> Result<App> {
    let request = BuildRequest::of_plugin(&config.plugin)?;
    if let Some(hold) = &request.options.hold {
        for object in &mut app.objects {
            if object.key.kind == Kind::ROLLOUT && request.is_for(&object.key) {
                object.annotate(annotation::STEP, &hold.to_string());
            }
        }
    }
    Ok(app)
}

/// Fails if the plugin would refuse its parameters, and with them every sync.
pub fn try_parameters(
    app: &App,
    config: &AppConfig,
    assumptions: &Assumptions,
) -> Result<(), Failure> {
    let request = BuildRequest::of_plugin(&config.plugin)?;
    let rollouts = || app.all(&Kind::ROLLOUT).map(|rollout| &rollout.key);
    if let Some(wanted) = &request.rollout
        && !rollouts().any(|key| request.is_for(key))
    {
        return Err(no_such_rollout(wanted, rollouts()).into());
    }
    if request.options.hold.is_none() && !request.options.is_by_git() {
        return Ok(());
    }
    let forecast = request.forecast(request.prepare(app.clone()), assumptions);
    // What is wrong with a Rollout itself is told by its own rule.
    if forecast.unplanned.is_empty() {
        // The parameter is about to replace the annotation, and would hide a fault in it.
        Failure::gather(
            forecast
                .plans
                .iter()
                .map(|plan| lower::committed(&plan.rollout)),
        )?;
        lower::build(&forecast, &request.options)?;
    }
    Ok(())
}

/// `with_hold` has refused the parameters that cannot be read.
pub fn prepared(app: App, config: &AppConfig) -> App {
    let request = BuildRequest::of_plugin(&config.plugin);
    request.unwrap_or_default().prepare(app)
}

pub fn mover(rollout: &Key, config: &AppConfig) -> Mover {
    let request = BuildRequest::of_plugin(&config.plugin).unwrap_or_default();
    Mover {
        traffic: request.mover(rollout),
        stable: config.stable.unwrap_or_default(),
    }
}

/// With each hold in force. None if it has no hold.
pub fn held(forecast: &Forecast, config: &AppConfig) -> Result<Option<Forecast>, Failure> {
    let has_hold = |plan: &RolloutPlan| lower::has_hold(&plan.rollout.object);
    if !forecast.plans.iter().any(has_hold) {
        return Ok(None);
    }
    let mut request = BuildRequest::of_plugin(&config.plugin)?;
    // It is in the annotation by now.
    request.options.hold = None;
    let app = match request.options.is_by_git() {
        true => with_weights(forecast, &request)?,
        false => with_steps(forecast, &request.options)?,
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
fn with_weights(forecast: &Forecast, request: &BuildRequest) -> Result<App, Failure> {
    let source = &forecast.app;
    let meant = request.forecast(source.clone(), &forecast.assumptions);
    let objects = lower::build(&meant, &request.options)?;
    let mut app = App::new(source.name.clone(), objects, source.flaws.clone());
    app.application = source.application.clone();
    Ok(app)
}
