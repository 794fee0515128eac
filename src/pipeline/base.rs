//! The base of a change: the same input in another revision, and which apps differ from it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
};

use rayon::prelude::*;

use super::{Job, deployed};
use crate::{
    model::{App, AppName, Failure},
    output::plan::Comparison,
    read::{Helm, Mirror, Revisions, Root, config::AppConfig, tools::Tool},
};

pub struct Base {
    root: Root,
    /// By the name that each has now.
    apps: BTreeMap<AppName, AppConfig>,
    /// Whether apps that are the same on both sides are counted in place of being planned.
    pub(super) skips_unchanged: bool,
    /// Filled while the apps run, in any order.
    comparison: Mutex<Comparison>,
    /// A commit's files, which go when this does.
    _files: Option<Mirror>,
}

impl Base {
    pub fn new(name: String, earlier: Job, now: &Job, files: Option<Mirror>) -> Base {
        let comparison = Comparison {
            base: Some(name),
            ..Comparison::default()
        };
        Base {
            root: earlier.root,
            apps: paired(&now.apps, earlier.apps),
            skips_unchanged: false,
            comparison: comparison.into(),
            _files: files,
        }
    }

    /// Leaves in a repository's job the apps whose inputs may differ, and adds those that are gone.
    pub fn narrow(&mut self, job: &mut Job) {
        let names: HashSet<_> = job.apps.iter().map(name_of).collect();
        // The apps of a parent or a set that the change breaks are unknown, and not gone.
        let is_newly_unread = |app: &AppConfig| {
            app.hides_apps() && !self.config(name_of(app)).is_some_and(AppConfig::hides_apps)
        };
        let is_whole = !job.apps.iter().any(is_newly_unread);
        let gone = self
            .apps
            .iter()
            .filter(|(name, _)| is_whole && !names.contains(name));
        let gone: Vec<_> = gone.map(|(_, app)| app.absent()).collect();

        let revisions = Revisions::new(&job.root, &self.root);
        let is_unchanged = |app: &AppConfig| {
            let was = self.apps.get(name_of(app));
            was.is_some_and(|was| was.is_built_like(app) && was.is_judged_like(app))
                && revisions.build_alike(&app.description)
        };
        let all = std::mem::take(&mut job.apps)
            .into_par_iter()
            .with_max_len(1);
        let (unchanged, changed): (Vec<_>, Vec<_>) = all.partition(is_unchanged);
        self.comparison().unchanged_apps = unchanged.len();
        self.skips_unchanged = true;
        job.apps = [changed, gone].concat();
    }

    pub fn comparison(&self) -> MutexGuard<'_, Comparison> {
        self.comparison
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// What was assumed of an app in the base, if the base has it.
    pub(super) fn config(&self, name: &AppName) -> Option<&AppConfig> {
        self.apps.get(name)
    }

    /// An app as the base has it. One that is new has no objects there.
    pub(super) fn build(&self, name: &AppName) -> Result<App, Failure> {
        let mut config = self.config(name).cloned().unwrap_or_default();
        let description = &mut config.description;
        description.name = name.clone();
        description
            .sources
            .retain(|source| self.root.has(&source.path));
        for source in &mut description.sources {
            // The base of a chart may be plain manifests, which take no values.
            if !matches!(Tool::of_source(&self.root, source), Some((Tool::Helm, _))) {
                source.helm = Helm::default();
            }
            source.helm.values.retain(|file| self.root.has(file));
        }
        Ok(deployed::with_hold(config.build(&self.root)?.app, &config)?)
    }
}

fn name_of(app: &AppConfig) -> &AppName {
    &app.description.name
}

/// The earlier apps by their names now. One that is gone was renamed if a new one has its sources.
fn paired(now: &[AppConfig], earlier: Vec<AppConfig>) -> BTreeMap<AppName, AppConfig> {
    let mut new: HashMap<_, _> = now
        .iter()
        .map(|app| (name_of(app), &app.description))
        .collect();
    let (kept, gone): (Vec<_>, Vec<_>) = earlier
        .into_iter()
        .partition(|app| new.remove(name_of(app)).is_some());
    let mut apps = BTreeMap::from_iter(kept.into_iter().map(|app| (name_of(&app).clone(), app)));
    for app in gone {
        let was = &app.description;
        let alike = new
            .values()
            .filter(|is| is.sources == was.sources && is.namespace == was.namespace);
        let name = alike.map(|is| &is.name).min().unwrap_or(&was.name).clone();
        new.remove(&name);
        apps.insert(name, app);
    }
    apps
}
