//! A timeline in the words that the table, the Markdown and the page share.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{
    Count, Moment, Plan, Pods, Timeline,
    diff::ObjectDiff,
    facts::{self, Fact, HARM},
    gates::PlannedGate,
};
use crate::{
    model::{Event, FrameName, Severity},
    timeline::Revision,
};

/// One scenario, without what an earlier scenario of its Rollout has said.
pub struct View<'a> {
    pub timeline: &'a Timeline,
    pub columns: Columns,
    /// Where the frames that are left out can be read: "as in promote, up to step-5".
    pub earlier: Option<String>,
    pub rows: Vec<Row<'a>>,
    pub facts: Vec<Fact>,
    /// Each after the name of its frame.
    pub diffs: Vec<(&'a str, &'a ObjectDiff)>,
}

/// The columns that only some timelines need.
#[derive(Serialize)]
pub struct Columns {
    pub weight: bool,
    pub failing: bool,
    /// `old`, `new`, and each other that has pods at some frame.
    pub revisions: Vec<&'static str>,
    /// Whose share of the traffic is shown: `new`, or `newest` where a third revision comes.
    pub newest: &'static str,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub name: &'a str,
    pub does: &'a str,
    pub share: Option<f64>,
    pub failing: f64,
    pub weight: String,
    /// For each of the columns' revisions.
    pub pods: Vec<String>,
    pub waits: &'a str,
    /// The gates that hold the rollout at this frame.
    pub gates: Vec<&'a PlannedGate>,
    /// Set if the frame stalls, fails requests, has no known share, or a finding is about it.
    pub mark: Option<Severity>,
    pub is_now: bool,
    /// Git holds the Rollout at this frame.
    pub is_held: bool,
    #[serde(skip)]
    is_round: bool,
    /// The event of which this is the first round.
    pub event: Option<&'static str>,
}

impl Row<'_> {
    /// What the frame does, for a text that has no other way to point at the present.
    pub fn step(&self) -> String {
        if self.is_now {
            format!("you are here: {}", self.does)
        } else {
            self.does.into()
        }
    }
}

impl Plan {
    /// The scenarios of each Rollout, with the one that has no event first.
    pub(super) fn by_rollout(&self) -> Vec<Vec<&Timeline>> {
        let same_rollout = |a: &Timeline, b: &Timeline| {
            a.app == b.app && a.namespace == b.namespace && a.name == b.name
        };
        let mut rollouts = Vec::new();
        for scenarios in self.rollouts.chunk_by(same_rollout) {
            let mut scenarios: Vec<_> = scenarios.iter().collect();
            scenarios.sort_by_cached_key(|timeline| timeline.first_event().is_some());
            rollouts.push(scenarios);
        }
        rollouts
    }
}

impl Timeline {
    /// `app: namespace/name`.
    pub(super) fn title(&self) -> String {
        format!("{}{}/{}", self.app.prefix(), self.namespace, self.name)
    }

    pub(super) fn is_promoted(&self) -> bool {
        self.gates.is_promoted
    }

    /// The index of the frame at which the scenario leaves the way to promotion.
    pub(super) fn first_event(&self) -> Option<usize> {
        let mut events = self.frames.iter().map(Moment::event);
        events.position(|event| event.is_some_and(|event| event != Event::Sync))
    }

    /// How many frames, from the start, both scenarios have.
    fn frames_shared_with(&self, other: &Timeline) -> usize {
        let pairs = self.frames.iter().zip(&other.frames);
        pairs.take_while(|(a, b)| a.frame == b.frame).count()
    }
}

impl Moment {
    /// The event of which this is the first round.
    fn event(&self) -> Option<Event> {
        match self.frame {
            FrameName::Round(event, 0) => Some(event),
            _ => None,
        }
    }

    pub(super) fn failing(&self) -> f64 {
        self.failing.unwrap_or(0.0)
    }
}

impl<'a> View<'a> {
    /// A view of each scenario of one Rollout.
    pub fn all(scenarios: &[&'a Timeline]) -> Vec<View<'a>> {
        let mut views = Vec::new();
        let mut said = HashSet::new();
        for (index, timeline) in scenarios.iter().enumerate() {
            let mut view = View::after(timeline, &scenarios[..index]);
            if scenarios.len() > 1 {
                view.facts
                    .retain(|fact| fact.is_per_scenario() || said.insert(fact.clone()));
            }
            views.push(view);
        }
        views
    }

    fn after(timeline: &'a Timeline, earlier: &[&Timeline]) -> View<'a> {
        // Of the scenarios that share the most frames, the first has printed them.
        let nearest = earlier
            .iter()
            .rev()
            .map(|other| (other, timeline.frames_shared_with(other)))
            .max_by_key(|(_, shared)| *shared)
            .filter(|(_, shared)| *shared > 0);
        let shared = nearest.map_or(0, |(_, shared)| shared);
        let mut diffs = Vec::new();
        for frame in &timeline.frames[shared..] {
            let changes = frame.changes.iter().flatten();
            diffs.extend(changes.map(|change| (frame.name.as_str(), change)));
        }
        let columns = Columns::of(timeline);
        View {
            timeline,
            earlier: nearest.map(|(other, shared)| {
                let last = &timeline.frames[shared - 1].name;
                format!("as in {}, up to {last}", other.scenario)
            }),
            rows: without_idle_rounds(rows(timeline, &columns).split_off(shared)),
            columns,
            facts: facts::all(timeline),
            diffs,
        }
    }
}

impl Columns {
    pub fn of(timeline: &Timeline) -> Columns {
        let frames = &timeline.frames;
        let mut used = HashSet::from(["old", "new"]);
        for (revision, pods) in frames.iter().flat_map(|frame| frame.pods.by_revision()) {
            if !pods.is_none() {
                used.insert(revision);
            }
        }
        let all = Pods::default().by_revision().map(|(revision, _)| revision);
        Columns {
            weight: frames.iter().any(|frame| frame.weight.is_some()),
            failing: frames.iter().any(|frame| frame.failing() > 0.0),
            revisions: all.into_iter().filter(|one| used.contains(one)).collect(),
            newest: if frames.iter().any(|frame| frame.newest != Revision::New) {
                "newest"
            } else {
                "new"
            },
        }
    }

    /// A frame's pods, for each of the revisions.
    pub fn pods(&self, frame: &Moment) -> impl Iterator<Item = (&'static str, Count)> {
        let all = frame.pods.by_revision().into_iter();
        all.filter(|(revision, _)| self.revisions.contains(revision))
    }
}

/// A row for every frame.
pub fn rows<'a>(timeline: &'a Timeline, columns: &Columns) -> Vec<Row<'a>> {
    let mut marks = HashMap::new();
    for remark in &timeline.findings {
        let severity = remark.finding.severity();
        for &frame in &remark.finding.frames {
            let worst = marks.entry(frame).or_insert(severity);
            *worst = severity.max(*worst);
        }
    }
    let mut gates = HashMap::<&str, Vec<_>>::new();
    for gate in &timeline.gates.list {
        if gate.kind.holds() {
            gates.entry(&gate.frame).or_default().push(gate);
        }
    }
    let row = |frame: &'a Moment| {
        let stall = frame.stalled.as_ref().map(|_| HARM);
        let unknown = frame.share.is_none().then_some(Severity::Warning);
        let failing = frame.loses_requests.then_some(HARM);
        let finding = marks.get(&frame.frame).copied();
        Row {
            name: &frame.name,
            does: &frame.does,
            share: frame.share,
            failing: frame.failing(),
            weight: frame.weight.map_or("-".into(), |weight| weight.to_string()),
            pods: columns.pods(frame).map(|(_, count)| pods(count)).collect(),
            waits: frame.waits_for.as_deref().unwrap_or_default(),
            gates: gates.remove(frame.name.as_str()).unwrap_or_default(),
            mark: stall.or(failing).or(finding).or(unknown),
            is_now: frame.frame == FrameName::Now,
            is_held: timeline.rests_at == Some(frame.frame),
            is_round: matches!(frame.frame, FrameName::Round(..)),
            event: frame.event().map(Event::name),
        }
    };
    timeline.frames.iter().map(row).collect()
}

/// A sync ends with a round that has the figures of the frame after it, and so says nothing.
fn without_idle_rounds(rows: Vec<Row>) -> Vec<Row> {
    let mut kept: Vec<Row> = Vec::new();
    for row in rows {
        kept.pop_if(|last| {
            let is_plain = last.event.is_none() && last.mark.is_none() && last.waits.is_empty();
            let is_same =
                last.share == row.share && last.weight == row.weight && last.pods == row.pods;
            last.is_round && !row.is_round && is_plain && is_same
        });
        kept.push(row);
    }
    kept
}

/// "10", or "2→5" while the pods that are ready have not caught up.
fn pods(Count { desired, available }: Count) -> String {
    if desired == available {
        desired.to_string()
    } else {
        format!("{available}→{desired}")
    }
}

/// A bar of text cells: the requests that the new revision serves, those that fail, and the rest.
pub fn bar(share: Option<f64>, failing: f64, cells: usize) -> [String; 3] {
    // Only none is empty, and only all is full.
    let length = |part: f64| match part {
        ..=0.0 => 0,
        1.0.. => cells,
        part => ((part * cells as f64).round() as usize).clamp(1, cells - 1),
    };
    let failed = length(failing);
    let served = length(share.unwrap_or(0.0)).min(cells - failed);
    let rest = if share.is_some() { "░" } else { "·" };
    [
        "█".repeat(served),
        "×".repeat(failed),
        rest.repeat(cells - served - failed),
    ]
}
