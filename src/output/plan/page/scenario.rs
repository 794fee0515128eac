//! One scenario on the page: its chart, its findings and gates, and a panel for each frame.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{anchor::Anchor, manifest::Manifest};
use crate::{
    model::{FrameName, GateKind, Severity},
    output::{
        diagnostic::file_and_line,
        plan::{
            Count, Remark, Timeline,
            facts::{self, Fact},
            gates::PlannedGate,
            view::{self, Columns, Row},
        },
    },
    timeline::Revision,
};

#[derive(Serialize)]
pub struct Scenario<'a> {
    anchor: Anchor,
    name: &'a str,
    columns: Columns,
    /// The index of the frame at which an event begins.
    event: Option<usize>,
    harms: Vec<Fact>,
    harm_severity: Severity,
    figures: Vec<Fact>,
    /// The hold, the exposure and the way back.
    safeguards: Vec<Fact>,
    notes: Vec<Fact>,
    findings: Vec<FindingCard<'a>>,
    gates: Vec<GateSpan<'a>>,
    /// The height of the highest stack of pods.
    most_pods: i64,
    frames: Vec<Panel<'a>>,
}

#[derive(Serialize)]
struct FindingCard<'a> {
    rule: &'static str,
    severity: Severity,
    message: &'a str,
    remedy: &'a str,
    /// Lines to paste.
    block: Option<&'a str>,
    place: Option<String>,
    /// The indices of the frames that it is about.
    frames: Vec<usize>,
}

/// A gate, and the indices of the first and the last frame at which it is at work.
#[derive(Serialize)]
struct GateSpan<'a> {
    gate: &'a PlannedGate,
    details: &'a [String],
    first: usize,
    last: usize,
}

#[derive(Serialize)]
struct Panel<'a> {
    anchor: Anchor,
    row: Row<'a>,
    /// The revision whose share the row has.
    newest: String,
    /// The rest of the traffic may go to `new` as well as to `old`.
    is_mixed: bool,
    /// For each of the columns' revisions.
    stacks: Vec<Stack>,
    services: &'a BTreeMap<String, String>,
    /// The indices of the findings about this frame.
    findings: Vec<usize>,
    manifests: Vec<Manifest>,
    /// For a frame that changes no object: the index of the last frame that shows some.
    manifests_at: Option<usize>,
}

#[derive(Serialize)]
struct Stack {
    revision: &'static str,
    ready: i32,
    unready: i32,
}

impl<'a> Scenario<'a> {
    pub fn of(timeline: &'a Timeline, rollout: &Anchor) -> Scenario<'a> {
        let anchor = rollout.join(&timeline.scenario);
        let columns = Columns::of(timeline);
        let names = timeline.frames.iter().map(|frame| frame.name.as_str());
        let indices: HashMap<_, _> = names.zip(0..).collect();

        let remarks = timeline.findings.iter();
        let mut findings: Vec<_> = remarks.map(|one| FindingCard::of(one, &indices)).collect();
        findings.sort_by_key(|card| std::cmp::Reverse(card.severity));
        let mut frames = panels(timeline, &columns, &anchor);
        for (number, card) in findings.iter().enumerate() {
            for &index in &card.frames {
                frames[index].findings.push(number);
            }
        }
        let gates = timeline.gates.list.iter();
        Scenario {
            name: &timeline.scenario,
            event: timeline.first_event(),
            harms: facts::harms(timeline),
            harm_severity: facts::HARM,
            figures: facts::figures(timeline),
            safeguards: facts::safeguards(timeline),
            notes: facts::notes(timeline),
            gates: gates
                .filter_map(|one| GateSpan::of(one, &indices))
                .collect(),
            most_pods: frames.iter().map(Panel::pods).fold(1, i64::max),
            anchor,
            columns,
            findings,
            frames,
        }
    }
}

fn panels<'a>(timeline: &'a Timeline, columns: &Columns, scenario: &Anchor) -> Vec<Panel<'a>> {
    let mut panels = Vec::new();
    let mut last_shown = None;
    for (index, row) in view::rows(timeline, columns).into_iter().enumerate() {
        let frame = &timeline.frames[index];
        let manifests: Vec<_> = if index == 0 {
            let objects = frame.objects.iter();
            objects.map(|object| Manifest::at_start(object)).collect()
        } else {
            let edits = timeline.edits(index);
            edits.into_iter().map(Manifest::of).collect()
        };
        if !manifests.is_empty() {
            last_shown = Some(index);
        }
        panels.push(Panel {
            anchor: scenario.join(&frame.name),
            row,
            newest: frame.newest.to_string(),
            is_mixed: frame.newest != Revision::New && frame.pods.new.available > 0,
            stacks: columns.pods(frame).map(Stack::of).collect(),
            services: &frame.services,
            findings: Vec::new(),
            manifests_at: last_shown.filter(|_| manifests.is_empty()),
            manifests,
        });
    }
    panels
}

impl Panel<'_> {
    fn pods(&self) -> i64 {
        let height = |stack: &Stack| i64::from(stack.ready) + i64::from(stack.unready);
        self.stacks.iter().map(height).sum()
    }
}

impl Stack {
    fn of((revision, pods): (&'static str, Count)) -> Stack {
        Stack {
            revision,
            ready: pods.available,
            unready: pods.desired.saturating_sub(pods.available).max(0),
        }
    }
}

impl<'a> GateSpan<'a> {
    fn of(gate: &'a PlannedGate, indices: &HashMap<&str, usize>) -> Option<GateSpan<'a>> {
        let last = match gate.kind {
            GateKind::Background => gate.watches.last()?,
            _ => &gate.frame,
        };
        Some(GateSpan {
            gate,
            details: gate.details(),
            first: *indices.get(gate.frame.as_str())?,
            last: *indices.get(last.as_str())?,
        })
    }
}

impl<'a> FindingCard<'a> {
    fn of(remark: &'a Remark, indices: &HashMap<&str, usize>) -> FindingCard<'a> {
        let problem = &remark.finding.problem;
        let index = |frame: FrameName| indices.get(frame.to_string().as_str()).copied();
        FindingCard {
            rule: remark.rule,
            severity: remark.finding.severity(),
            message: &problem.message,
            remedy: &problem.remedy,
            block: problem.block.as_deref(),
            place: problem.place.as_ref().map(file_and_line),
            frames: remark
                .finding
                .frames
                .iter()
                .copied()
                .filter_map(index)
                .collect(),
        }
    }
}
