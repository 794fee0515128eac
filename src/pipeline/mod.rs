//! The passes that commands share: read, split, forecast and check each app, in parallel and in
//! order.

mod app_run;
mod base;
mod brought;
pub mod check;
mod deployed;
mod left_out;
pub mod plan;
mod start;

use std::{collections::BTreeSet, path::PathBuf};

pub use app_run::AppRun;
pub use base::Base;
pub use deployed::BuildRequest;
pub use left_out::{LeftOut, Outcomes};
use rayon::prelude::*;
pub use start::StartFrom;

use crate::{
    check::{CheckedApp, Depth},
    model::{App, Failure, Key, Kind, Object, Problem, Result, json::Json, words},
    output::Terminal,
    read::{Built, Root, config::AppConfig},
};

#[derive(Default)]
pub struct Job {
    /// Where the apps' paths start.
    pub root: Root,
    pub apps: Vec<AppConfig>,
    pub rollout: Option<String>,
    /// The apps were discovered, or are those of `rollcast.yaml`.
    pub is_repository: bool,
    /// The root of the repository, as a search has found it.
    pub top: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub start: Option<StartFrom>,
    /// What the user should know about the search for the apps.
    pub notes: Vec<String>,
}

impl Job {
    pub fn base(&self) -> Option<&Base> {
        match &self.start {
            Some(StartFrom::Base(base)) => Some(base),
            _ => None,
        }
    }

    /// What keeps one of its apps from being built, as far as that is quick to tell.
    pub fn check(&self, app: &AppConfig) -> Result<(), Failure> {
        app.check(&self.root)?;
        BuildRequest::of_plugin(&app.plugin)?;
        Ok(())
    }

    /// What `work` makes of each app. One that fails hides neither the messages nor the errors of
    /// the others.
    pub fn each<T: Send>(
        &self,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        Ok(self.attempt(terminal, work)?.settle(terminal)?.done)
    }

    /// What `work` makes of a job's one app, which may not be skipped.
    pub fn only<T: Send>(
        &self,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<T, Failure> {
        self.tell_notes(terminal);
        let app = &self.apps[0];
        let (result, run) = self.run(app, terminal, &work);
        terminal.tell(&run.messages);
        let done = result.map_err(|failure| failure.about(&app.description.name))?;
        self.expect_rollout(&[run])?;
        Ok(done)
    }

    pub fn attempt<T: Send>(
        &self,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Outcomes<'_, T>> {
        self.tell_notes(terminal);
        let one = |app| self.run(app, terminal, &work);
        let visited = terminal.progress(self.apps.len(), |bar| match &self.apps[..] {
            // One app starts no threads unless its size calls for them.
            [app] => vec![one(app)],
            // In rayon's own long runs of apps, one core would end while another has many left.
            apps => {
                let singly = apps.par_iter().with_max_len(1);
                singly.map(one).inspect(|_| bar.inc(1)).collect()
            }
        });
        let (results, runs): (Vec<_>, Vec<_>) = visited.into_iter().unzip();
        terminal.tell(&runs.iter().map(|run| &*run.messages).collect::<String>());
        let outcomes = Outcomes::of(self.apps.iter().zip(results));
        outcomes.tell_skipped(terminal);
        if outcomes.failure.0.is_empty() && outcomes.broken().next().is_none() {
            self.expect_rollout(&runs)?;
            self.tell_unsynced(&runs, terminal);
        }
        Ok(outcomes)
    }

    /// Names the Rollouts of a dump that no app has, lest they be taken for planned.
    fn tell_unsynced(&self, runs: &[AppRun], terminal: &Terminal) {
        let (Some(StartFrom::Live(dump)), None) = (&self.start, &self.rollout) else {
            return;
        };
        let synced: BTreeSet<_> = runs.iter().flat_map(|run| &run.rollouts).collect();
        let live = dump.all(&Kind::ROLLOUT).map(|rollout| &rollout.key);
        let others: Vec<_> = live.filter(|key| !synced.contains(key)).collect();
        if !others.is_empty() {
            terminal.note(&format!(
                "passed over {}, which only the dump has; `--live` with no manifests shows all",
                full_names(others)
            ));
        }
    }

    fn run<'a, T>(
        &'a self,
        config: &'a AppConfig,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure>,
    ) -> (Result<T, Failure>, AppRun<'a>) {
        let mut run = AppRun::new(config, self.rollout.clone(), terminal.err);
        run.start = self.start.as_ref();
        let result = config.build(&self.root).and_then(|Built { app, notes }| {
            notes.iter().for_each(|note| run.note(note));
            let rollouts = app.all(&Kind::ROLLOUT);
            run.rollouts = rollouts.map(|object| object.key.clone()).collect();
            deployed::try_parameters(&app, config, &run.assumptions)?;
            let app = deployed::with_hold(app, config)?;
            run.read_base(&app);
            work(app, &mut run)
        });
        (result, run)
    }

    /// Fails if `--rollout` names none of the apps' Rollouts.
    fn expect_rollout(&self, runs: &[AppRun]) -> Result<()> {
        // It may be in an app that was not built.
        let is_partial = self.base().is_some_and(|base| base.skips_unchanged);
        let is_missing = !is_partial && !runs.iter().any(AppRun::has_selected);
        let Some(wanted) = self.rollout.as_ref().filter(|_| is_missing) else {
            return Ok(());
        };
        let rollouts = runs.iter().flat_map(|run| &run.rollouts);
        Err(no_such_rollout(wanted, rollouts))
    }

    /// What `work` makes of each app that has a selected Rollout.
    pub fn previews<T: Send>(
        &self,
        terminal: &Terminal,
        depth: Depth,
        work: impl Fn(&CheckedApp, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Outcomes<'_, T>, Failure> {
        let outcomes = self.attempt(terminal, |app, run| {
            if let Some(base) = self.base().filter(|_| run.is_unchanged) {
                base.comparison().unchanged_apps += 1;
                Ok(None)
            } else if run.has_selected() {
                let checked = run.preview(app, depth)?;
                work(&checked, run).map(Some)
            } else if self.is_repository || !run.rollouts.is_empty() {
                Ok(None)
            } else {
                Err(no_rollout(app))
            }
        })?;
        let without = outcomes
            .done
            .iter()
            .filter(|result| result.is_none())
            .count();
        if without > 0 && self.rollout.is_none() && self.base().is_none() {
            let note = format!(
                "passed over {} with no Rollout",
                words::count(without, "app")
            );
            terminal.note(&note);
        }
        let outcomes = Outcomes {
            done: outcomes.done.into_iter().flatten().collect(),
            left_out: outcomes.left_out,
            failure: outcomes.failure,
        };
        outcomes.settle(terminal)
    }
}

fn full_names<'a>(rollouts: impl IntoIterator<Item = &'a Key>) -> String {
    words::list(rollouts.into_iter().map(Key::full_name))
}

fn no_such_rollout<'a>(wanted: &str, rollouts: impl Iterator<Item = &'a Key>) -> Problem {
    let remedy = format!("the Rollouts are: {}", full_names(rollouts));
    Problem::new(format!("there is no Rollout `{wanted}`"), remedy)
}

pub fn no_rollout(app: App) -> Failure {
    let kind = |object: &Object| {
        format!(
            "{} of {}",
            object.key.kind,
            object.value["apiVersion"].text()
        )
    };
    let kinds = words::list(BTreeSet::from_iter(app.objects.iter().map(kind)));
    let remedy =
        format!("add the file with `kind: Rollout` of argoproj.io; the input has: {kinds}");
    let mut problems = app.flaws;
    problems.push(Problem::new("there is no Rollout in the input", remedy));
    Failure(problems)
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
