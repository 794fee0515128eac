//! A timeline in the words that the table, the Markdown and the page share.

use serde::Serialize;

use super::{Count, Plan, Timeline, diff::ObjectDiff};
use crate::{
    model::{AppName, Severity, duration, words},
    output::templates,
};

#[derive(Serialize)]
pub struct View<'a> {
    pub app: &'a AppName,
    pub namespace: &'a str,
    pub name: &'a str,
    pub scenario: &'a str,
    pub rows: Vec<Row<'a>>,
    /// What stands below the table, each after its label.
    pub facts: Vec<(&'static str, String)>,
    pub changes: Vec<(&'a str, &'a ObjectDiff)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    pub name: &'a str,
    pub does: &'a str,
    pub share: Option<f64>,
    pub weight: String,
    pub old: String,
    pub new: String,
    pub waits: &'a str,
    pub awaits_person: bool,
    /// A finding is about this frame, or it stalls.
    pub is_marked: bool,
}

impl<'a> View<'a> {
    pub fn of(timeline: &'a Timeline) -> View<'a> {
        let marked: std::collections::HashSet<_> = timeline
            .findings
            .iter()
            .flat_map(|finding| &finding.frames)
            .collect();
        let rows = timeline.frames.iter().map(|frame| Row {
            name: &frame.name,
            does: &frame.does,
            share: frame.share,
            weight: frame.weight.map_or("-".into(), |weight| weight.to_string()),
            old: pods(frame.pods.old),
            new: pods(frame.pods.new),
            waits: frame.waits_for.as_deref().unwrap_or_default(),
            awaits_person: timeline.gates.awaits_person(&frame.name),
            is_marked: marked.contains(&frame.name)
                || frame.share.is_none()
                || frame.stalled.is_some(),
        });
        let changes = timeline.frames.iter().flat_map(|frame| {
            frame
                .changes
                .iter()
                .flatten()
                .map(|change| (&*frame.name, change))
        });
        let Timeline {
            app,
            namespace,
            name,
            scenario,
            ..
        } = timeline;
        View {
            app,
            namespace,
            name,
            scenario,
            rows: rows.collect(),
            facts: facts(timeline),
            changes: changes.collect(),
        }
    }
}

/// "10", or "2→5" while the pods that are ready have not caught up.
fn pods(Count { desired, available }: Count) -> String {
    if desired == available {
        desired.to_string()
    } else {
        format!("{available}→{desired}")
    }
}

fn facts(timeline: &Timeline) -> Vec<(&'static str, String)> {
    let stalls = timeline.frames.iter().filter_map(|frame| {
        Some((
            "Stalls",
            format!("at {}: {}", frame.name, frame.stalled.as_ref()?),
        ))
    });
    let findings = timeline.findings.iter().map(|finding| {
        (
            if finding.finding.severity() == Severity::Error {
                "Error"
            } else {
                "Warning"
            },
            format!("{} ({})", finding.message, finding.rule),
        )
    });
    let ends = timeline
        .frames
        .last()
        .is_some_and(|last| last.name == "promoted");
    let router = match (&timeline.routers[..], timeline.max_weight) {
        (routers, 100) => words::list(routers),
        (routers, most) => format!("{}, with weights out of {most}", words::list(routers)),
    };
    let figures = [
        ends.then(|| ("Least time", duration::spell(timeline.gates.least_seconds))),
        ends.then(|| ("Manual gates", words::list(&timeline.gates.manual_gates))),
        Some(("Peak pods", timeline.peak_pods.to_string())),
        Some(("Router", router)),
        timeline.not_rendered.first().map(|_| {
            (
                "Left out",
                format!(
                    "the objects of {} are not rendered",
                    words::list(&timeline.not_rendered)
                ),
            )
        }),
        timeline.release.clone().map(|release| ("Release", release)),
        Some(("Assumes", timeline.assumptions.join("; "))),
    ];
    stalls
        .chain(findings)
        .chain(figures.into_iter().flatten())
        .collect()
}

pub fn markdown(plan: &Plan) -> String {
    #[derive(Serialize)]
    struct Context<'a> {
        rollouts: Vec<View<'a>>,
    }
    templates::render(
        "plan.md",
        &Context {
            rollouts: plan.rollouts.iter().map(View::of).collect(),
        },
    )
}
