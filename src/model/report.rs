//! Findings, and the report that checks add them to.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{FrameName, Key, Place, Problem, Rule, Segment, Severity, Span};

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

    /// Whether a plan tells it among its findings. A stale hold has a line of its own, and goes
    /// stale with a new image, which must leave a rendered tree fresh.
    pub fn is_told_in_plan(&self) -> bool {
        self.severity() > Severity::Note && self.rule != Rule::StaleHold
    }

    /// The object that it stands in.
    pub fn object(&self) -> Option<&Key> {
        self.problem.place.as_ref()?.object.as_ref()
    }
}

/// Findings so far. One that is met again gains frames and Rollouts, and is not repeated.
#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    seen: HashMap<(Rule, Spot, String), usize>,
    places: HashSet<(Rule, Spot)>,
}

/// A report, while it is given findings about certain Rollouts.
pub struct Reporter<'a> {
    report: &'a mut Report,
    rollouts: Vec<&'a Key>,
}

impl Report {
    /// Takes back findings that a later check knows better. What follows is not merged with the
    /// rest.
    pub fn withdraw(&mut self, is_outdated: impl Fn(&Finding) -> bool) {
        self.findings.retain(|finding| !is_outdated(finding));
        self.seen.clear();
    }

    pub fn on<'a>(&'a mut self, rollouts: impl IntoIterator<Item = &'a Key>) -> Reporter<'a> {
        Reporter {
            report: self,
            rollouts: rollouts.into_iter().collect(),
        }
    }
}

impl Reporter<'_> {
    /// Whether a rule has already been found broken at a place.
    pub fn has(&self, rule: Rule, place: &Place) -> bool {
        self.report.places.contains(&(rule, identity(place)))
    }

    /// One that points into a step is about the frame of that step.
    pub fn add(&mut self, problem: Problem) {
        self.add_in(problem.place.as_ref().and_then(step_at), problem);
    }

    pub fn extend(&mut self, problems: impl IntoIterator<Item = Problem>) {
        problems.into_iter().for_each(|problem| self.add(problem));
    }

    pub fn add_in(&mut self, frames: impl IntoIterator<Item = FrameName>, problem: Problem) {
        let (Some(rule), Some(place)) = (problem.rule, &problem.place) else {
            return;
        };
        self.report.places.insert((rule, identity(place)));
        let identity = (rule, identity(place), gist(&problem).to_owned());
        let findings = &mut self.report.findings;
        let index = *self.report.seen.entry(identity).or_insert(findings.len());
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
        finding.frames.dedup();
        for &key in &self.rollouts {
            if let Err(at) = finding.rollouts.binary_search(key) {
                finding.rollouts.insert(at, key.clone());
            }
        }
    }
}

impl Finding {
    /// Whether a report takes a problem for this finding.
    pub fn is_of(&self, problem: &Problem) -> bool {
        let [own, other] = [&self.problem, problem]
            .map(|one| (one.rule, one.place.as_ref().map(identity), gist(one)));
        own == other
    }

    /// What is the same of it in another copy of the app, where its place is not.
    pub fn claim(&self) -> (Rule, Option<&Key>, &str) {
        (self.rule, self.object(), gist(&self.problem))
    }
}

/// What a problem says. The schema and the reader word a wrong type differently, so for that it is
/// the name of the field.
fn gist(problem: &Problem) -> &str {
    let field = || problem.place.as_ref()?.field_name();
    match problem.rule {
        Some(Rule::WrongType) => field().unwrap_or_default(),
        _ => &problem.message,
    }
}

fn step_at(place: &Place) -> Option<FrameName> {
    place.path.windows(2).find_map(|pair| match pair {
        [Segment::Key(key), Segment::Index(step)] if key == "steps" => Some(FrameName::Step(*step)),
        _ => None,
    })
}

/// A place, with its document told by its address.
type Spot = (usize, Vec<Segment>, Option<Span>);

fn identity(place: &Place) -> Spot {
    let document = Arc::as_ptr(&place.document).addr();
    (document, place.path.clone(), place.span)
}
