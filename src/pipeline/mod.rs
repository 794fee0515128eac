//! The passes that commands share: read, split, forecast and check each app, in parallel and in order.

mod app_run;
mod base;
mod brought;
pub mod check;
pub mod plan;
mod start;

use std::path::PathBuf;

pub use app_run::AppRun;
pub use base::Base;
use rayon::prelude::*;
pub use start::Start;

use crate::{
    check::CheckedApp,
    model::{App, Failure, Kind, Problem, Result, json::Json, words},
    output::{Terminal, diagnostic},
    read::{self, Built, Root, config::AppConfig},
};

#[derive(Default)]
pub struct Job {
    /// Where the apps' paths start.
    pub root: Root,
    pub apps: Vec<AppConfig>,
    pub rollout: Option<String>,
    /// The apps are those of `rollcast.yaml`.
    pub is_repository: bool,
    pub out: Option<PathBuf>,
    pub start: Option<Start>,
}

impl Job {
    pub fn base(&self) -> Option<&Base> {
        match &self.start {
            Some(Start::Base(base)) => Some(base),
            _ => None,
        }
    }

    /// What `work` makes of each app. One that fails hides neither the messages nor the errors of the others.
    pub fn each<T: Send>(
        &self,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        Failure::gather(self.attempt(terminal, work)?)
    }

    pub fn attempt<'s, T: Send>(
        &'s self,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<Result<T, Failure>>> {
        let one = |config: &'s AppConfig| {
            let mut run = AppRun::new(config, self.rollout.clone(), terminal.err);
            run.start = self.start.as_ref();
            let result =
                read::build(&self.root, &config.description).and_then(|Built { app, notes }| {
                    notes.iter().for_each(|note| run.note(note));
                    run.rollouts = app
                        .all(&Kind::ROLLOUT)
                        .map(|object| object.key.clone())
                        .collect();
                    run.read_base(&app);
                    work(app, &mut run)
                });
            let named = |failure: Failure| {
                Failure(
                    failure
                        .0
                        .into_iter()
                        .map(|problem| run.about(problem))
                        .collect(),
                )
            };
            (result.map_err(named), run)
        };
        let visited = terminal.progress(self.apps.len(), |bar| match &self.apps[..] {
            // One app starts no threads unless its size calls for them.
            [config] => vec![one(config)],
            apps => apps.par_iter().map(one).inspect(|_| bar.inc(1)).collect(),
        });
        let (results, runs): (Vec<_>, Vec<_>) = visited.into_iter().unzip();
        terminal.tell(&runs.iter().map(|run| &*run.messages).collect::<String>());
        match &self.rollout {
            // It may be in an app that was not built.
            Some(_) if self.base().is_some_and(|base| base.skips_unchanged) => Ok(results),
            Some(wanted)
                if results.iter().all(Result::is_ok) && !runs.iter().any(AppRun::has_selected) =>
            {
                let names = runs
                    .iter()
                    .flat_map(|run| &run.rollouts)
                    .map(|key| format!("{}/{}", key.namespace, key.name));
                Err(Problem::new(
                    format!("there is no Rollout `{wanted}`"),
                    format!("the Rollouts are: {}", words::list(names)),
                ))
            }
            _ => Ok(results),
        }
    }

    /// What `work` makes of each app that has a selected Rollout.
    pub fn previews<T: Send>(
        &self,
        terminal: &Terminal,
        work: impl Fn(&CheckedApp, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let results = self.each(terminal, |app, run| match run.has_selected() {
            _ if run.is_unchanged => {
                self.base()
                    .inspect(|base| base.comparison().unchanged_apps += 1);
                Ok(None)
            }
            true => run
                .preview(app)
                .and_then(|checked| work(&checked, run))
                .map(Some),
            false if self.is_repository || !run.rollouts.is_empty() => Ok(None),
            false => Err(no_rollout(app)),
        })?;
        let without = results.iter().filter(|result| result.is_none()).count();
        if without > 0 && self.rollout.is_none() && self.base().is_none() {
            terminal.tell(&diagnostic::note(
                &format!(
                    "passed over {} with no Rollout",
                    words::count(without, "app")
                ),
                terminal.err,
            ));
        }
        Ok(results.into_iter().flatten().collect())
    }
}

pub fn no_rollout(app: App) -> Failure {
    let kinds: std::collections::BTreeSet<_> = app
        .objects
        .iter()
        .map(|object| {
            format!(
                "{} of {}",
                object.key.kind,
                object.value["apiVersion"].text()
            )
        })
        .collect();
    let remedy = format!(
        "add the file with `kind: Rollout` of argoproj.io; the input has: {}",
        words::list(kinds)
    );
    Failure(
        app.flaws
            .into_iter()
            .chain([Problem::new("there is no Rollout in the input", remedy)])
            .collect(),
    )
}

/// `work` on each item, in order, and on several threads if there are many.
pub fn across<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync + Send,
) -> Result<Vec<T>, Failure> {
    match items.len() {
        0..4 => Failure::gather(items.iter().map(work)),
        _ => Failure::gather(items.par_iter().map(work).collect::<Vec<_>>()),
    }
}
