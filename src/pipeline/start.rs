//! Where a job's plans begin, if not at rest before an update: at a base, or at a cluster's state.

use std::{collections::BTreeSet, sync::Arc};

use super::{AppRun, Base, app_run, brought, deployed};
use crate::{
    change::{self, AppChange, HoldInForce},
    check,
    forecast::{self, Assumptions, Forecast, TrafficSettings},
    model::{App, AppName, Failure, Finding, Key, Kind, Object, Problem, Result, Rule, words},
    read::config::AppConfig,
};

pub enum StartFrom {
    /// The input is itself a dump, and nothing is synced.
    Dump,
    /// The input is synced onto this dump.
    Live(Box<App>),
    /// The input is synced onto its base, at rest.
    Base(Box<Base>),
}

impl<'a> AppRun<'a> {
    /// Builds the app as the base has it. A broken base must not block the change that mends it.
    pub(super) fn read_base(&mut self, app: &App) {
        let Some(StartFrom::Base(base)) = self.start else {
            return;
        };
        let then = base.config(&app.name);
        if let Some(why) = then.and_then(|then| moved(then, self.config)) {
            self.note(&format!("it is not compared, as {why}"));
            base.comparison().not_compared.insert(app.name.clone(), why);
            return;
        }
        let before = match base.build(&app.name) {
            Ok(before) => before,
            Err(failure) => return self.cannot_compare(base, &app.name, &failure.0),
        };
        self.sort_out(base, &before, app);
        let then = then.unwrap_or(self.config);
        let assumptions = Assumptions {
            // A new guess at the autoscaler's number resizes nothing.
            replicas: self.assumptions.replicas,
            ..app_run::assumptions(then, self.assumptions.rollout.clone())
        };
        let before = deployed::forecast(before, assumptions);
        let obstacles = before.obstacles();
        if !obstacles.is_empty() && !self.is_unchanged {
            self.cannot_compare(base, &app.name, &obstacles);
        }
        self.before = Some(before.into());
    }

    /// Notes whether the app is unchanged, has no Rollout on either side, or is pinned.
    fn sort_out(&mut self, base: &Base, before: &App, app: &App) {
        let rollouts = before.all(&Kind::ROLLOUT).map(|rollout| &rollout.key);
        let deleted = rollouts.filter(|key| app.get(key).is_none());
        self.rollouts.extend(deleted.cloned());
        let differing = change::differing(before, app);
        let then = base.config(&app.name);
        let is_judged_alike = then.is_none_or(|then| then.is_judged_like(self.config));
        if base.skips_unchanged && differing.is_empty() && is_judged_alike {
            self.is_unchanged = true;
        } else if self.rollouts.is_empty() {
            self.list_others(&app.name, &differing);
        } else if let Some(revision) = self.config.pinned() {
            base.comparison().pinned.insert(app.name.clone(), revision);
        }
    }

    fn cannot_compare(&mut self, base: &Base, app: &AppName, problems: &[Problem]) {
        let why = words::list(problems.iter().take(1).map(|problem| &problem.message));
        self.note(&format!(
            "the base is broken ({why}), so what it cannot plan is not compared; \
             that ends once a change that mends it is merged"
        ));
        let why = "the base is broken there".into();
        base.comparison().not_compared.insert(app.clone(), why);
    }

    fn list_others(&self, app: &AppName, keys: &BTreeSet<Key>) {
        if let Some(StartFrom::Base(base)) = self.start
            && self.assumptions.rollout.is_none()
            && !keys.is_empty()
        {
            let names = keys.iter().map(ToString::to_string).collect();
            base.comparison().other_objects.insert(app.clone(), names);
        }
    }

    /// The app's forecast from rest, once it has been compared with what was before.
    pub(super) fn compared(&mut self, app: App) -> Forecast {
        let mut after = self.forecast(app);
        if let Some(dump) = self.before.as_ref().filter(|before| before.is_dump) {
            after = after.with_foreign_fields(dump);
        }
        self.holds = HoldInForce::all(&after);
        if let Some(before) = &self.before {
            self.change = AppChange::between(before, &after, &self.holds);
            self.list_others(&after.app.name, &self.change.others);
        }
        after
    }

    pub(super) fn findings_of_change(&self) -> Vec<Finding> {
        [self.change.findings(), self.refusals.clone()].concat()
    }

    /// The app's forecast from the job's start, if it has one.
    pub fn forecast_from_start(&mut self, app: App) -> Result<Forecast, Failure> {
        match self.start {
            Some(StartFrom::Dump) => return Forecast::of_dump(app, self.assumptions.clone()),
            Some(StartFrom::Live(dump)) => {
                let dump = self.part_for(&app, dump)?;
                // The cluster says itself how many pods run, and who moves their traffic.
                let assumptions = Assumptions {
                    replicas: None,
                    traffic: TrafficSettings::default(),
                    ..self.assumptions.clone()
                };
                let before = Forecast::of_dump(dump, assumptions)?;
                Failure::of(before.obstacles())?;
                self.before = Some(before.into());
            }
            Some(StartFrom::Base(_)) | None => {}
        }
        let after = self.compared(app);
        let Some(before) = &self.before else {
            return Ok(after);
        };
        let mut built = None;
        if !before.is_dump {
            let now = (&after, &self.config.ignore[..]);
            let then = (before, self.ignored_before());
            brought::tell(&mut self.change, then, now);
            // At rest, a base whose hold cannot be built differs only in its steps.
            built = deployed::built(before).unwrap_or_default();
        }
        let after = match deployed::built(&after)? {
            Some(built) => {
                self.refusals = check::refusals(&after);
                built
            }
            None => after,
        };
        Ok(after.start_from(built.map_or_else(|| before.clone(), Arc::new)))
    }

    /// A rule that the change stops ignoring brings its findings.
    pub(super) fn ignored_before(&self) -> &'a [Rule] {
        self.config_before().map_or(&[], |then| &then.ignore)
    }

    fn config_before(&self) -> Option<&'a AppConfig> {
        match self.start? {
            StartFrom::Base(base) => base.config(&self.config.description.name),
            _ => None,
        }
    }

    /// An app's part of a dump. A Rollout that the dump lacks may only be in another namespace.
    fn part_for(&mut self, app: &App, dump: &App) -> Result<App> {
        let absent = |rollout: &&Object| dump.get(&rollout.key).is_none();
        for rollout in app.all(&Kind::ROLLOUT).filter(absent) {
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
            let namespace = &rollout.key.namespace;
            if !dump
                .objects
                .iter()
                .any(|live| live.key.namespace == *namespace)
            {
                self.note(&format!(
                    "the dump has nothing of namespace `{namespace}`, so {} is taken to be new; \
                     if it runs already, dump that namespace",
                    rollout.key
                ));
            }
        }
        Ok(forecast::part_of_dump(dump, app, &self.assumptions))
    }
}

/// Why the base's files do not tell what the Application's cluster runs, or will run.
fn moved(then: &AppConfig, now: &AppConfig) -> Option<String> {
    if let Some((was, is)) = then.cluster().zip(now.cluster())
        && was != is
    {
        return Some(format!("the destination changes from {was} to {is}"));
    }
    let has_sources = |app: &AppConfig| !app.description.sources.is_empty();
    let [was, is] = [then, now].map(|app| app.pinned().unwrap_or("the trunk".into()));
    let why = format!("targetRevision changes from {was} to {is}");
    (was != is && has_sources(then) && has_sources(now)).then_some(why)
}
