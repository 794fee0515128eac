//! The passes that commands share: read, split, forecast and check each app, in parallel and in order.

use std::path::PathBuf;

use rayon::prelude::*;

use super::Terminal;
use crate::{
    check::{Aborts, CheckedApp},
    forecast::{Assumptions, Forecast, RolloutPlan},
    lower,
    model::{
        App, Failure, Key, Kind, Problem, Result, Rule, Scenario, Severity, json::Json, words,
    },
    output::{Paint, diagnostic},
    read::{self, config::AppConfig},
};

#[derive(Default)]
pub struct Job {
    pub apps: Vec<AppConfig>,
    pub rollout: Option<String>,
    /// The apps are those of `rollcast.yaml`.
    pub is_repository: bool,
    pub out: Option<PathBuf>,
}

/// One app while a command works on it.
pub struct AppRun<'a> {
    pub config: &'a AppConfig,
    pub assumptions: Assumptions,
    paint: Paint,
    /// For stderr.
    messages: String,
    rollouts: Vec<Key>,
}

impl Job {
    /// What `work` makes of each app. One that fails hides neither the messages nor the errors of the others.
    pub fn each<T: Send>(
        &self,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        Failure::gather(self.attempt(terminal, work)?)
    }

    pub fn attempt<T: Send>(
        &self,
        terminal: &Terminal,
        work: impl Fn(App, &mut AppRun) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<Result<T, Failure>>> {
        let one = |config| {
            let mut run = AppRun::new(config, self.rollout.clone(), terminal.err);
            let result = read::app(&config.source).and_then(|app| {
                run.rollouts = app
                    .all(&Kind::ROLLOUT)
                    .map(|object| object.key.clone())
                    .collect();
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
            true => run
                .preview(app)
                .and_then(|checked| work(&checked, run))
                .map(Some),
            false if self.is_repository || !run.rollouts.is_empty() => Ok(None),
            false => Err(no_rollout(app)),
        })?;
        let without = results.iter().filter(|result| result.is_none()).count();
        if without > 0 && self.rollout.is_none() {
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

impl<'a> AppRun<'a> {
    pub fn new(config: &'a AppConfig, rollout: Option<String>, paint: Paint) -> AppRun<'a> {
        let assumptions = Assumptions {
            version: config.controller.unwrap_or_default(),
            rollout,
            replicas: config.replicas,
            stable: config.stable,
        };
        AppRun {
            config,
            assumptions,
            paint,
            messages: String::new(),
            rollouts: Vec::new(),
        }
    }

    fn has_selected(&self) -> bool {
        self.rollouts
            .iter()
            .any(|key| self.assumptions.selects(key))
    }

    pub fn about(&self, problem: Problem) -> Problem {
        if matches!(&*self.config.source.name, "" | ".") {
            problem
        } else {
            problem.about(&self.config.source.name)
        }
    }

    pub fn note(&mut self, text: &str) {
        self.messages += &diagnostic::note(&self.about(Problem::new(text, "")).message, self.paint);
    }

    /// The app as every command sees it: split where a Rollout opts in.
    pub fn forecast(&self, app: App) -> Forecast {
        Forecast::new(lower::split(app, |_| true), self.assumptions.clone())
    }

    /// Tells of each error finding, and of those of the rules `also`.
    pub fn report(&mut self, checked: &CheckedApp, also: &[Rule]) {
        for finding in checked
            .findings
            .iter()
            .filter(|finding| finding.severity() == Severity::Error || also.contains(&finding.rule))
        {
            let finding = crate::check::Finding {
                problem: self.about(finding.problem.clone()),
                ..finding.clone()
            };
            self.messages += &diagnostic::finding(&finding, self.paint);
        }
    }

    pub fn name_blue_greens(&mut self, forecast: &Forecast, consequence: &str) {
        let keys = forecast
            .unplanned
            .iter()
            .filter(|left| left.is_blue_green())
            .map(|left| &left.object.key);
        for key in keys.filter(|key| forecast.assumptions.selects(key)) {
            self.note(&format!(
                "{key} is blue-green, which has no steps or weights, and {consequence}"
            ));
        }
    }

    /// Fails where a selected Rollout's frames cannot be told, and says what is left out of them.
    pub fn preview(&mut self, app: App) -> Result<CheckedApp, Failure> {
        let checked = CheckedApp::new(self.forecast(app), Aborts::LeftOut, &self.config.ignore)?;
        Failure::of(checked.forecast.obstacles())?;
        self.report(&checked, &[]);
        let forecast = &checked.forecast;
        self.name_blue_greens(forecast, "is left out");
        for plan in forecast.selected() {
            for router in plan.unrendered() {
                self.note(&format!(
                    "{} uses {router}, whose objects are not rendered; only its weights and pods are shown",
                    plan.rollout.key()
                ));
            }
        }
        Ok(checked)
    }

    /// Each selected Rollout with its scenarios, as given or else as the app has them, and `last` as a number.
    pub fn scenarios<'s>(
        &mut self,
        checked: &'s CheckedApp,
        given: &[Scenario],
    ) -> Vec<(&'s RolloutPlan, Vec<Scenario>)> {
        let wanted = [given, &self.config.scenarios, &[Scenario::Promote]]
            .into_iter()
            .find(|list| !list.is_empty())
            .unwrap_or_default();
        let of = |plan: &'s RolloutPlan| {
            let mut scenarios = Vec::new();
            for &scenario in wanted {
                match plan.resolve(scenario) {
                    Some(resolved) if !scenarios.contains(&resolved) => scenarios.push(resolved),
                    Some(_) => {}
                    // Asked for by a flag, it is an error; a repository's list cannot suit every Rollout.
                    None if !given.is_empty() => scenarios.push(scenario),
                    None => self.note(&format!(
                        "{} has no steps, and so no {scenario}",
                        plan.rollout.key()
                    )),
                }
            }
            (plan, scenarios)
        };
        checked.forecast.selected().map(of).collect()
    }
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
