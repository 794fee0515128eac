//! Where a job's plans begin, if not at rest before an update: at a base, or at a cluster's state.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use super::AppRun;
use crate::{
    forecast::{Forecast, RolloutPlan},
    lower::{self, BuildOptions},
    model::{App, Failure, Kind, Problem, Result, annotation, words},
    read,
};

pub enum Start {
    /// The input is itself a dump, and nothing is synced.
    Dump,
    /// The input is synced onto this dump.
    Live(App),
    /// The input is synced onto what this path holds, at rest.
    Base(PathBuf),
}

impl AppRun<'_> {
    /// The app's forecast from the job's start, if it has one.
    pub fn forecast_from_start(&mut self, app: App) -> Result<Forecast, Failure> {
        let before = match self.start {
            None => return Ok(self.forecast(app)),
            Some(Start::Dump) => return Forecast::of_dump(app, self.assumptions.clone()),
            Some(Start::Live(dump)) => {
                let dump = self.part_for(&app, dump)?;
                let mut assumptions = self.assumptions.clone();
                assumptions.replicas = None;
                Forecast::of_dump(dump, assumptions)?
            }
            Some(Start::Base(path)) => self.as_built(read::app_at(path)?)?,
        };
        if before.is_dump {
            Failure::of(before.obstacles())?;
        }
        Ok(self.as_built(app)?.start_from(&before))
    }

    /// The app with each hold in force, as `build` emits it.
    fn as_built(&self, app: App) -> Result<Forecast, Failure> {
        let forecast = self.forecast(app);
        let has_hold =
            |plan: &RolloutPlan| plan.rollout.object.annotation(annotation::STEP).is_some();
        if !forecast.plans.iter().any(has_hold) {
            return Ok(forecast);
        }
        let built = lower::build(&forecast, &BuildOptions::default())?.into_iter();
        let held = built.filter(|object| object.annotation(annotation::HELD).is_some());
        let held: HashMap<_, _> = held
            .map(|object| (object.key.clone(), vec![object]))
            .collect();
        Ok(Forecast::new(
            forecast.app.replace(held),
            forecast.assumptions,
        ))
    }

    /// The namespaces of a dump that an app is deployed to, without the Rollouts of other apps.
    fn part_for(&mut self, app: &App, dump: &App) -> Result<App> {
        for rollout in app
            .all(&Kind::ROLLOUT)
            .filter(|rollout| dump.get(&rollout.key).is_none())
        {
            let namesakes = dump
                .all(&Kind::ROLLOUT)
                .filter(|live| live.key.name == rollout.key.name);
            let namespaces: Vec<_> = namesakes.map(|live| &live.key.namespace).collect();
            if !rollout.origin.has_namespace && !namespaces.is_empty() {
                let message = format!(
                    "{} states no namespace, and the dump has it in: {}",
                    rollout.key,
                    words::list(&namespaces)
                );
                let remedy = format!("pass `--namespace {}`", namespaces[0]);
                return Err(Problem::new(message, remedy).at(rollout.place("metadata.name")));
            }
        }
        let namespaces: HashSet<_> = app
            .objects
            .iter()
            .map(|object| &object.key.namespace)
            .collect();
        let near = dump
            .objects
            .iter()
            .filter(|object| namespaces.contains(&object.key.namespace));
        let own = near
            .filter(|object| object.key.kind != Kind::ROLLOUT || app.get(&object.key).is_some());
        Ok(App::new(
            app.name.clone(),
            own.cloned().collect(),
            Vec::new(),
        ))
    }
}
