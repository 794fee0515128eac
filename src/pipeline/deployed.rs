//! An app as `build`, or the plugin with its parameters, deploys it.

use super::no_such_rollout;
use crate::{
    forecast::{Assumptions, Forecast, TrafficMover, TrafficSettings},
    lower::{self, BuildOptions},
    model::{App, Failure, Kind, Object, Problem, Result, Side, annotation},
    read::{argocd::plugin::Parameters, config::AppConfig},
    router::table,
};

/// What `build` is asked for, by its flags or by the plugin's parameters.
#[derive(Default)]
pub struct BuildRequest {
    pub options: BuildOptions,
    /// Its Rollout is the one that the options are for too.
    pub traffic: TrafficSettings,
}

impl BuildRequest {
    pub fn of_plugin(parameters: &Parameters) -> Result<BuildRequest> {
        let request = BuildRequest {
            options: BuildOptions::of_plugin(),
            traffic: TrafficSettings::default(),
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
        let traffic = &mut self.traffic;
        let mover = parameters.one("traffic")?;
        traffic.mover = traffic.mover.or(mover);
        // Where the plugin deploys the weights, its default counts too, and not `rollcast.yaml`.
        let deployed = (mover == Some(TrafficMover::Git)).then(Side::default);
        traffic.stable = parameters.one("stable")?.or(deployed);
        traffic.rollout = traffic.rollout.take().or(parameters.one("rollout")?);
        Ok(self)
    }

    /// Refuses to be for another Rollout than the one that the parameters hold or whose
    /// traffic they leave to Git, which would go free.
    pub fn keeps_hold(&self, parameters: &Parameters, app: &App) -> Result<()> {
        // The step is not read, as a flag may override a malformed one.
        let own = BuildRequest::of_plugin(&parameters.clone().without("step"))?;
        let holds_one = parameters.has("step") && own.traffic.rollout.is_some();
        let is_held = |key| (holds_one || own.traffic.is_by_git()) && own.traffic.is_for(key);
        let mut rollouts = app.all(&Kind::ROLLOUT).map(|rollout| &rollout.key);
        match rollouts.find(|key| is_held(key) && !self.traffic.is_for(key)) {
            Some(key) => Err(Problem::new(
                format!("the plugin's parameters hold {key}, and --rollout names another"),
                "drop --rollout, or name the app's folder to build it without the parameters",
            )),
            None => Ok(()),
        }
    }

    /// The app as `build` sees it, where the request's Rollout is the one that is meant.
    pub fn forecast(&self, app: App, assumptions: &Assumptions) -> Forecast {
        let meant = Assumptions {
            rollout: self.traffic.rollout.clone(),
            traffic: self.traffic.clone(),
            ..assumptions.of_build()
        };
        forecast(app, meant)
    }
}

/// The app is split where a Rollout opts in. Where Git moves traffic, it deploys all actions on one
/// Ingress.
pub fn forecast(app: App, assumptions: Assumptions) -> Forecast {
    let is_split = |rollout: &Object| assumptions.mover(rollout) == TrafficMover::Controller;
    Forecast::new(table::prepare(app, &is_split), assumptions)
}

/// The plugin's `step` holds a Rollout just as the annotation does, so a plan gets it as that.
/// `try_parameters` says whether the plugin takes it. A base is not tried, so that the change which
/// mends its parameters is still compared.
pub fn with_hold(mut app: App, config: &AppConfig) -> Result<App> {
    let request = BuildRequest::of_plugin(&config.plugin)?;
    if let Some(hold) = &request.options.hold {
        for object in &mut app.objects {
            if object.key.kind == Kind::ROLLOUT && request.traffic.is_for(&object.key) {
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
    if let Some(wanted) = &request.traffic.rollout
        && !rollouts().any(|key| request.traffic.is_for(key))
    {
        return Err(no_such_rollout(wanted, rollouts()).into());
    }
    if request.options.hold.is_none() && !request.traffic.is_by_git() {
        return Ok(());
    }
    let forecast = request.forecast(app.clone(), assumptions);
    // What is wrong with a held Rollout itself is told by its own rule.
    if request.options.unplanned(&forecast).next().is_none() {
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

/// The app as `build` prints it. None if nothing shows that `build` deploys it.
pub fn built(forecast: &Forecast) -> Result<Option<Forecast>, Failure> {
    if !lower::is_deployed_by_build(forecast) {
        return Ok(None);
    }
    // The plugin's `step` is in the annotation by now.
    let objects = lower::build(forecast, &BuildOptions::of_plugin())?;
    let app = forecast.app.with_objects(objects);
    Ok(Some(Forecast::new(app, forecast.assumptions.clone())))
}
