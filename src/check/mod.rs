//! What will go wrong, at which step, and how to mend it. The rules are listed in `model::Rule`; a
//! check names a field, and `output` finds its line.

mod aborts;
mod analysis;
mod blue_green;
mod build;
mod bypass;
mod canary;
mod frames;
mod ignore;
mod ingress;
mod manifests;
mod ongoing;
mod pod;
mod recovery;
mod references;
mod remedies;
mod renamed;
mod replicas;
mod schema;
mod spec;
mod steps;
mod sync;
mod traffic;

pub use build::{blockers, refusals};
pub use ignore::is_ignored_in_broken;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

pub use crate::model::Finding;
use crate::{
    forecast::{Forecast, RolloutPlan, Unplanned},
    model::{BuildEffect, Failure, Key, Kind, Problem, Report, Reporter, Result, Rule, Severity},
    router::table,
    timeline::Writable,
};

/// A forecast, and all that is wrong with it.
pub struct CheckedApp {
    pub forecast: Arc<Forecast>,
    pub findings: Vec<Finding>,
    /// What `build` refuses by its rule, ignored or not. `lower::build` refuses the rest.
    pub blockers: Vec<Problem>,
    by_rollout: HashMap<Key, Vec<usize>>,
}

/// How much is looked for. A command asks for no more than it prints.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Every error, and all that `build` refuses or tells.
    Errors,
    /// Also the warnings and notes about the way to promotion.
    Promotion,
    /// Also what an abort or a crash does from each step.
    Scenarios,
}

impl CheckedApp {
    /// Fails only for what is no finding, such as a limit.
    pub fn new(
        forecast: impl Into<Arc<Forecast>>,
        depth: Depth,
        ignored: &[Rule],
    ) -> Result<CheckedApp, Failure> {
        CheckedApp::with(Vec::new(), forecast, depth, ignored)
    }

    /// With the findings of a change, which no forecast shows alone.
    pub fn with(
        of_change: Vec<Finding>,
        forecast: impl Into<Arc<Forecast>>,
        depth: Depth,
        ignored: &[Rule],
    ) -> Result<CheckedApp, Failure> {
        let forecast = forecast.into();
        Failure::of(
            forecast
                .unplanned
                .iter()
                .flat_map(Unplanned::fatal)
                .cloned(),
        )?;
        let mut findings = run(&forecast, depth).findings;
        debug_assert!(
            depth != Depth::Scenarios
                || grave(&findings) == grave(&run(&forecast, Depth::Errors).findings),
            "a check that `Depth::Errors` skips has found what `build` must tell"
        );
        findings.retain(|finding| !(forecast.is_dump && finding.rule.is_about_git()));
        add_unknown(&mut findings, of_change);
        give_to_owners(&mut findings, &forecast);
        let blockers = findings
            .iter()
            .filter(|finding| finding.rule.info().effect.stops_build());
        let blockers = blockers.map(|finding| finding.problem.clone()).collect();
        let is_selected = |finding: &Finding| {
            finding.rollouts.is_empty()
                || finding
                    .rollouts
                    .iter()
                    .any(|key| forecast.assumptions.selects(key))
        };
        findings.retain(is_selected);
        ignore::drop_ignored(&forecast.app, ignored, &mut findings);
        let mut by_rollout = HashMap::<_, Vec<_>>::new();
        for (index, finding) in findings.iter().enumerate() {
            finding
                .rollouts
                .iter()
                .for_each(|key| by_rollout.entry(key.clone()).or_default().push(index));
        }
        Ok(CheckedApp {
            forecast,
            findings,
            blockers,
            by_rollout,
        })
    }

    pub fn about(&self, plan: &RolloutPlan) -> impl Iterator<Item = &Finding> + Clone {
        self.by_rollout
            .get(plan.rollout.key())
            .into_iter()
            .flatten()
            .map(|&index| &self.findings[index])
    }
}

/// Adds those findings of another look at the app that say something new.
fn add_unknown(findings: &mut Vec<Finding>, mut more: Vec<Finding>) {
    // Not by the place, which an object that was lowered may have lost.
    more.retain(|new| findings.iter().all(|one| one.claim() != new.claim()));
    findings.extend(more);
}

/// A finding that names no Rollout bears on those whose object it stands in.
fn give_to_owners(findings: &mut [Finding], forecast: &Forecast) {
    let mut unowned = HashMap::<_, Vec<_>>::new();
    for finding in findings.iter_mut().filter(|one| one.rollouts.is_empty()) {
        if let Some(object) = finding.object().cloned() {
            unowned.entry(object).or_default().push(finding);
        }
    }
    if unowned.is_empty() {
        return;
    }
    for plan in &forecast.plans {
        for object in forecast.objects_of(plan) {
            for finding in unowned.get_mut(&object).into_iter().flatten() {
                finding.rollouts.push(plan.rollout.key().clone());
            }
        }
    }
}

/// The rules of the errors, and of all that `build` refuses or tells.
fn grave(findings: &[Finding]) -> HashSet<Rule> {
    let is_grave = |rule: &Rule| {
        let info = rule.info();
        info.severity == Severity::Error
            || info.effect.stops_build()
            || info.effect == BuildEffect::ToldByBuild
    };
    findings
        .iter()
        .map(|finding| finding.rule)
        .filter(is_grave)
        .collect()
}

fn run(forecast: &Forecast, depth: Depth) -> Report {
    let app = &forecast.app;
    let version = forecast.assumptions.version;
    let mut report = Report::default();
    report.on([]).extend(app.flaws.iter().cloned());
    report
        .on([])
        .extend(app.duplicates().map(|(_, problem)| problem));
    for object in &app.objects {
        let mut report = report.on((object.key.kind == Kind::ROLLOUT).then_some(&object.key));
        schema::check(object, version, &mut report);
        manifests::check(object, &mut report);
    }
    for object in app.all(&Kind::ROLLOUT) {
        spec::check(object, app, &mut report.on([&object.key]));
    }
    for left in &forecast.unplanned {
        report
            .on([&left.object.key])
            .extend(left.problems.iter().cloned());
    }
    for rollout in forecast.canaries() {
        let mut report = report.on([rollout.key()]);
        canary::check(rollout, forecast, &mut report);
        steps::check(rollout, forecast.quirks(), &mut report);
    }
    let mut claims = references::Claims::new();
    for rollout in forecast.rollouts() {
        let mut report = report.on([rollout.key()]);
        build::check_hold(rollout, forecast, &mut report);
        if let Some(strategy) = rollout.blue_green() {
            blue_green::check(rollout, strategy, &mut report);
        }
        references::check(rollout, app, &mut claims, &mut report);
        analysis::check(rollout, app, forecast.quirks(), &mut report);
    }
    for plan in &forecast.plans {
        let mut report = report.on([plan.rollout.key()]);
        for (_, router) in &plan.routers {
            if let Some(router) = router.rendered() {
                if forecast.sees_routers_of(&plan.rollout) {
                    report.extend(router.risks(app));
                }
                report.extend(router.flaws(app, &forecast.rest));
            }
            if let Writable::Never(problem) = &router.wiring.writable {
                report.add(problem.clone());
            }
        }
        traffic::check(forecast, plan, depth, &mut report);
        frames::check(plan, &mut report);
    }
    table::check(&forecast.installed(), &mut report);
    sync::withdraw_for_git(forecast, &mut report);
    build::check_blockers(forecast, &mut report);
    if depth != Depth::Errors {
        advise(forecast, depth, &mut report);
    }
    report
}

/// The checks that give only warnings and notes.
fn advise(forecast: &Forecast, depth: Depth, report: &mut Report) {
    let app = &forecast.app;
    let renamed = renamed::Candidates::of(app);
    for rollout in forecast.rollouts() {
        let mut report = report.on([rollout.key()]);
        renamed.check(rollout, app, &mut report);
        replicas::check(rollout, forecast, &mut report);
    }
    replicas::check_autoscalers(app, report);
    for plan in &forecast.plans {
        let mut report = report.on([plan.rollout.key()]);
        report.extend(canary::unused_ping_pong(plan));
        report.extend(steps::no_step_moves_traffic(plan));
        recovery::check_way_back(plan, &mut report);
        if depth == Depth::Scenarios {
            recovery::check_crashes(forecast, plan, &mut report);
        }
        bypass::check(forecast, plan, forecast.deployed(), &mut report);
    }
    sync::check(forecast, report);
}
