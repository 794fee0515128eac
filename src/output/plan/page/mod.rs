//! The plan as one web page. Its markup, style and script are in `templates/page/`.

mod anchor;
mod manifest;
mod scenario;

use rayon::prelude::*;
use serde::Serialize;

use self::{anchor::Anchor, scenario::Scenario};
use super::{
    Comparison, LeftOutApp, Plan, Timeline,
    facts::{self, Fact, FactKind, HARM},
    overview::Summary,
};
use crate::{model::Severity, output::templates};

#[derive(Serialize)]
struct Page<'a> {
    verdict: Option<&'a str>,
    remarks: Vec<String>,
    /// How many Rollouts have a badge of each severity.
    badges: Vec<(Severity, String)>,
    /// A sentence on the apps that are left out.
    lacks: Option<String>,
    left_out: &'a [LeftOutApp],
    rollouts: Vec<Entry<'a>>,
}

/// A Rollout's row in the overview, and its own part of the page.
#[derive(Serialize)]
struct Entry<'a> {
    heading: Heading<'a>,
    /// At each frame, for a small chart.
    shares: Vec<f64>,
    /// The first effect of the change, and the next that is a risk.
    effects: Vec<Fact>,
    markup: String,
}

#[derive(Serialize)]
struct Heading<'a> {
    anchor: Anchor,
    app: Option<&'a str>,
    namespace: &'a str,
    name: &'a str,
    summary: Summary,
    badges: Vec<(Severity, String)>,
}

#[derive(Serialize)]
struct Section<'a> {
    heading: &'a Heading<'a>,
    status: &'a [String],
    change: Vec<Fact>,
    scenarios: Vec<Scenario<'a>>,
}

pub fn page(plan: &Plan) -> String {
    let rollouts = plan.by_rollout();
    let mut rollouts: Vec<_> = rollouts.par_iter().map(|one| Entry::of(one)).collect();
    rollouts.sort_by_key(|entry| entry.heading.summary.rank);
    let comparison = plan.comparison.as_ref();
    let badge = |severity, what: &str, has: fn(&Summary) -> bool| {
        let having = rollouts.iter().filter(|entry| has(&entry.heading.summary));
        let count = having.count();
        (count > 0).then(|| (severity, format!("{count} with {what}")))
    };
    let badges = [
        badge(Severity::Error, "errors", |one| one.errors > 0),
        badge(HARM, "stalls or failing requests", |one| one.harm.is_some()),
        badge(Severity::Warning, "warnings", |one| one.warnings > 0),
    ];
    let page = Page {
        verdict: comparison.map(|one| one.verdict.as_str()),
        remarks: comparison.map(Comparison::notes).unwrap_or_default(),
        badges: badges.into_iter().flatten().collect(),
        lacks: plan.lacks(),
        left_out: &plan.left_out,
        rollouts,
    };
    templates::render("page.html", &page)
}

impl<'a> Entry<'a> {
    fn of(timelines: &[&'a Timeline]) -> Entry<'a> {
        let first = timelines[0];
        let summary = Summary::of(timelines);
        let heading = Heading {
            anchor: Anchor::of(first),
            app: first.app.given(),
            namespace: &first.namespace,
            name: &first.name,
            badges: summary.findings(),
            summary,
        };
        let scenario = |timeline: &&'a Timeline| Scenario::of(timeline, &heading.anchor);
        let section = Section {
            heading: &heading,
            status: &first.status,
            change: facts::change(first),
            scenarios: timelines.iter().map(scenario).collect(),
        };
        let shares = first.frames.iter().map(|frame| frame.share.unwrap_or(0.0));
        let mut rest = section.change.iter().skip(1).cloned();
        let mut effects = Vec::from_iter(rest.next());
        effects.extend(rest.find(|effect| effect.kind == FactKind::Risk));
        Entry {
            effects,
            markup: templates::render("rollout.html", &section),
            shares: shares.collect(),
            heading,
        }
    }
}
