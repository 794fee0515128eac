//! One app while a command works on it: its passes, and what it has to say on stderr.

use std::{collections::HashMap, sync::Arc};

use super::{BuildRequest, StartFrom, deployed};
use crate::{
    change::{AppChange, HoldInForce},
    check::{CheckedApp, Depth},
    forecast::{Assumptions, Forecast, RolloutPlan, is_dumped},
    model::{App, BuildEffect, Failure, Finding, Key, Kind, Problem, Result, Scenario, Severity},
    output::{Paint, diagnostic},
    read::config::AppConfig,
};

pub struct AppRun<'a> {
    pub config: &'a AppConfig,
    pub assumptions: Assumptions,
    pub(super) start: Option<&'a StartFrom>,
    /// The app in the base or the dump that it is synced onto, and what the sync does.
    pub(super) before: Option<Arc<Forecast>>,
    pub(super) change: AppChange,
    /// Why `build` refuses the source, if the forecast is of what it would print.
    pub(super) refusals: Vec<Finding>,
    /// It is built into the same objects as in the base, and so a plan only counts it. `check` still
    /// looks, as the text alone can have a finding, such as a key given twice.
    pub(super) is_unchanged: bool,
    pub(super) holds: HashMap<Key, HoldInForce>,
    paint: Paint,
    /// For stderr.
    pub(super) messages: String,
    pub(super) rollouts: Vec<Key>,
}

pub(super) fn assumptions(config: &AppConfig, rollout: Option<String>) -> Assumptions {
    Assumptions {
        running_stable: Default::default(),
        version: config.controller.unwrap_or_default(),
        rollout,
        replicas: config.replicas,
        stable: config.stable,
        given_stable: config.given_stable,
        plugin_controller: config.plugin_controller,
        // `Job::run` refuses the parameters that cannot be read, before anything is forecast.
        traffic: BuildRequest::of_plugin(&config.plugin)
            .unwrap_or_default()
            .traffic,
    }
}

impl<'a> AppRun<'a> {
    pub fn new(config: &'a AppConfig, rollout: Option<String>, paint: Paint) -> AppRun<'a> {
        AppRun {
            config,
            assumptions: assumptions(config, rollout),
            start: None,
            before: None,
            change: AppChange::default(),
            refusals: Vec::new(),
            is_unchanged: false,
            holds: HashMap::new(),
            paint,
            messages: String::new(),
            rollouts: Vec::new(),
        }
    }

    pub(super) fn has_selected(&self) -> bool {
        self.rollouts
            .iter()
            .any(|key| self.assumptions.selects(key))
    }

    pub fn about(&self, problem: Problem) -> Problem {
        match self.config.description.name.given() {
            Some(name) => problem.about(name),
            None => problem,
        }
    }

    pub fn note(&mut self, text: &str) {
        self.messages += &diagnostic::note(&self.about(Problem::new(text, "")).message, self.paint);
    }

    /// The app as every command sees it: split where a Rollout opts in.
    pub fn forecast(&self, app: App) -> Forecast {
        deployed::forecast(app, self.assumptions.clone())
    }

    /// Tells of each error finding, and of those whose effect is `also`.
    pub fn report(&mut self, checked: &CheckedApp, also: Option<BuildEffect>) {
        for finding in checked.findings.iter().filter(|finding| {
            finding.severity() == Severity::Error || also == Some(finding.rule.info().effect)
        }) {
            let finding = Finding {
                problem: self.about(finding.problem.clone()),
                ..finding.clone()
            };
            self.messages += &diagnostic::finding(&finding, self.paint);
        }
    }

    /// Fails where a selected Rollout's frames cannot be told, and says what is left out of them.
    pub fn preview(&mut self, app: App, depth: Depth) -> Result<CheckedApp, Failure> {
        if self.start.is_none() && app.all(&Kind::ROLLOUT).any(is_dumped) {
            let note = "this is a dump of a cluster, and its status is not read; \
                pass it with --live to plan from where it stands";
            self.note(note);
        }
        let forecast = self.forecast_from_start(app)?;
        let checked = CheckedApp::with(
            self.findings_of_change(),
            forecast,
            depth,
            &self.config.ignore,
        )?;
        Failure::of(checked.forecast.obstacles())?;
        self.report(&checked, None);
        let forecast = &checked.forecast;
        for plan in forecast.selected() {
            for router in plan.unrendered() {
                self.note(&format!(
                    "{} uses {router}, whose objects are not rendered; \
                     only its weights and pods are shown",
                    plan.rollout.key()
                ));
            }
        }
        Ok(checked)
    }

    /// Each selected Rollout with its scenarios, as given or else as the app has them, and `last`
    /// as a number.
    pub fn scenarios<'s>(
        &mut self,
        checked: &'s CheckedApp,
        given: &[Scenario],
    ) -> Vec<(&'s RolloutPlan, Vec<Scenario>)> {
        let wanted = [given, &self.config.scenarios, &[Scenario::Promote]]
            .into_iter()
            .find(|list| !list.is_empty())
            .unwrap_or_default();
        let suits_any = |scenario| {
            checked
                .forecast
                .selected()
                .any(|plan| plan.resolve(scenario).is_ok())
        };
        // A change may start nothing, and then has no step for a scenario. It must still be told.
        let has_base = matches!(self.start, Some(StartFrom::Base(_)));
        let of = |plan: &'s RolloutPlan| {
            let mut scenarios = Vec::new();
            for &scenario in wanted {
                match plan.resolve(scenario) {
                    Ok(resolved) if !scenarios.contains(&resolved) => scenarios.push(resolved),
                    Ok(_) => {}
                    // A flag that suits no Rollout is an error; one list cannot suit them all.
                    Err(_) if !has_base && !given.is_empty() && !suits_any(scenario) => {
                        scenarios.push(scenario)
                    }
                    Err(problem) => self.note(&format!("{}: {}", problem.message, problem.remedy)),
                }
            }
            if let Some(idle) = scenarios.iter().find(|one| plan.is_idle_for(**one)) {
                self.note(&format!(
                    "{} has no rollout in flight, so {idle} changes nothing; \
                     to see a revert of its last release, sync the earlier manifests",
                    plan.rollout.key()
                ));
            }
            if has_base && scenarios.is_empty() {
                scenarios.push(Scenario::Promote);
            }
            (plan, scenarios)
        };
        checked.forecast.selected().map(of).collect()
    }
}
