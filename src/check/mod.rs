//! What will go wrong, at which step, and how to mend it. The rules are listed in `model::Rule`; a check names a
//! field, and `output` finds its line.

mod alb;
mod bypass;
mod frames;
mod ignore;
mod manifests;
mod nginx;
mod nodes;
mod references;
mod schema;
mod spec;
mod steps;

use std::{collections::HashMap, sync::Arc};

use crate::{
    forecast::{Forecast, RolloutPlan},
    lower,
    model::{Effect, Failure, FrameName, Key, Kind, Problem, Result, Rule, Severity, annotation},
    timeline::Gate,
    traffic::Owners,
};

#[derive(Clone)]
pub struct Finding {
    pub rule: Rule,
    pub problem: Problem,
    /// The Rollouts that it bears on.
    pub rollouts: Vec<Key>,
    /// The frames that it is about; with none, it is about all alike.
    pub frames: Vec<FrameName>,
}

impl Finding {
    pub fn severity(&self) -> Severity {
        self.rule.info().severity
    }
}

/// A forecast, and all that is wrong with it.
pub struct CheckedApp {
    pub forecast: Forecast,
    pub findings: Vec<Finding>,
    /// What `build` refuses, ignored or not.
    pub blockers: Vec<Problem>,
    by_rollout: HashMap<Key, Vec<usize>>,
}

/// Whether an abort is simulated from every step.
#[derive(Clone, Copy, PartialEq)]
pub enum Aborts {
    Simulated,
    LeftOut,
}

impl CheckedApp {
    /// Fails only for what is no finding, such as a limit.
    pub fn new(
        forecast: Forecast,
        aborts: Aborts,
        ignored: &[Rule],
    ) -> Result<CheckedApp, Failure> {
        let unplanned = forecast.unplanned.iter().flat_map(|left| &left.problems);
        Failure::of(unplanned.filter(|problem| problem.rule.is_none()).cloned())?;
        let mut findings = run(&forecast, aborts).findings;
        let blockers = findings
            .iter()
            .filter(|finding| finding.rule.info().effect == Effect::StopsBuild);
        let blockers = blockers.map(|finding| finding.problem.clone()).collect();
        let is_selected = |finding: &Finding| {
            finding.rollouts.is_empty()
                || finding
                    .rollouts
                    .iter()
                    .any(|key| forecast.assumptions.selects(key))
        };
        findings.retain(|finding| !ignored.contains(&finding.rule) && is_selected(finding));
        ignore::by_annotation(&forecast.app, &mut findings);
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

fn run(forecast: &Forecast, aborts: Aborts) -> Report {
    let (app, version, mut report) = (
        &forecast.app,
        forecast.assumptions.version,
        Report::default(),
    );
    report.on([]).extend(
        app.flaws
            .iter()
            .cloned()
            .chain(app.duplicates().map(|(_, problem)| problem)),
    );
    for object in &app.objects {
        let mut report = report.on((object.key.kind == Kind::ROLLOUT).then_some(&object.key));
        schema::check(object, version, &mut report);
        manifests::check(object, &mut report);
    }
    for object in app.all(&Kind::ROLLOUT) {
        spec::check(object, app, &mut report.on([&object.key]));
    }
    for left in &forecast.unplanned {
        let is_held = left.is_blue_green() && left.object.annotation(annotation::STEP).is_some();
        let hold = is_held.then(|| lower::nothing_to_hold(&left.object));
        report
            .on([&left.object.key])
            .extend(left.problems.iter().cloned().chain(hold));
    }
    let mut claimed = HashMap::new();
    for rollout in forecast.canaries() {
        let mut report = report.on([rollout.key()]);
        spec::check_canary(rollout, forecast.quirks(), &mut report);
        steps::check(rollout, forecast.quirks(), &mut report);
        references::check(rollout, app, &mut claimed, &mut report);
    }
    for plan in &forecast.plans {
        let mut report = report.on([plan.rollout.key()]);
        for (_, router) in &plan.routers {
            report.extend(router.flaws(app));
            if let Gate::Jammed(problem) = router.wiring().gate {
                report.add(problem);
            }
        }
        frames::check(plan, aborts, &mut report);
    }
    let owners = Owners::of(app, forecast.canaries());
    alb::check(forecast, &owners, &mut report);
    nginx::check(forecast, &owners, &mut report);
    bypass::check(forecast, &mut report);
    nodes::check(forecast, &mut report);
    report
}

/// Findings so far. One that is met again gains frames and Rollouts, and is not repeated.
#[derive(Default)]
struct Report {
    findings: Vec<Finding>,
    seen: HashMap<(Rule, String), usize>,
}

/// A report, while it is given findings about certain Rollouts.
struct Reporter<'a> {
    report: &'a mut Report,
    rollouts: Vec<&'a Key>,
}

impl Report {
    fn on<'a>(&'a mut self, rollouts: impl IntoIterator<Item = &'a Key>) -> Reporter<'a> {
        Reporter {
            report: self,
            rollouts: rollouts.into_iter().collect(),
        }
    }
}

impl Reporter<'_> {
    fn add(&mut self, problem: Problem) {
        self.add_in([], problem);
    }

    fn extend(&mut self, problems: impl IntoIterator<Item = Problem>) {
        problems.into_iter().for_each(|problem| self.add(problem));
    }

    fn add_in(&mut self, frames: impl IntoIterator<Item = FrameName>, problem: Problem) {
        let (Some(rule), Some(place)) = (problem.rule, &problem.place) else {
            return;
        };
        // The schema and the reader word a wrong type differently.
        let words = if rule == Rule::WrongType {
            ""
        } else {
            &problem.message
        };
        let identity = format!(
            "{:p} {:?} {:?} {words}",
            Arc::as_ptr(&place.document),
            place.path,
            place.span
        );
        let findings = &mut self.report.findings;
        let index = *self
            .report
            .seen
            .entry((rule, identity))
            .or_insert(findings.len());
        if index == findings.len() {
            findings.push(Finding {
                rule,
                problem,
                rollouts: Vec::new(),
                frames: Vec::new(),
            });
        }
        let finding = &mut findings[index];
        finding.frames.extend(frames);
        finding
            .rollouts
            .extend(self.rollouts.iter().copied().cloned());
        finding.rollouts.sort();
        finding.rollouts.dedup();
    }
}
