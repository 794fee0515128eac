//! The gates that a timeline meets, the time that they take, and the traffic that they let by.

use std::time::Duration;

use serde::Serialize;

use crate::model::{Event, FrameName, Gate, GateKind, words};

/// A frame, and the share of the traffic that the new revision has at it.
pub type Stop = (FrameName, Option<f64>);

/// The gates of one timeline. Its fields stand in the timeline's own JSON.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Gates {
    pub least_seconds: u64,
    /// The frames at which a person promotes.
    pub manual_gates: Vec<String>,
    #[serde(rename = "gates")]
    pub list: Vec<PlannedGate>,
    /// None if the timeline ends before either a gate or the promotion.
    pub exposure: Option<Exposure>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedGate {
    pub kind: GateKind,
    pub frame: String,
    pub share: Option<f64>,
    pub least_seconds: u64,
    pub templates: Vec<String>,
    /// How soon the gate can stop a bad release. None if it lets every release by.
    pub stop_seconds: Option<u64>,
    /// The frames at which the gate is at work: its own, and more for a background analysis.
    pub watches: Vec<String>,
    /// A line for the wait, or for each metric.
    pub summary: Vec<String>,
}

/// The most traffic that the new revision takes before any gate could stop it.
#[derive(Serialize)]
pub struct Exposure {
    pub share: Option<f64>,
    /// Where a gate can first stop the release, and that gate's kind. None if no gate can.
    pub frame: Option<String>,
    pub kind: Option<GateKind>,
    pub summary: String,
}

/// A frame with the gates that hold the rollout at it, on a run that takes the least time.
struct Stage<'a> {
    name: FrameName,
    share: Option<f64>,
    gates: Vec<&'a Gate>,
    begins: Duration,
    ends: Duration,
    /// An event comes while its frame is still waiting, and so cuts the gates short.
    is_passed: bool,
}

/// A background analysis, with the stages at which it may still run.
struct Watch<'a> {
    gate: &'a Gate,
    stages: &'a [Stage<'a>],
}

impl Gates {
    pub fn new(gates: &[Gate], stops: &[Stop]) -> Gates {
        let stages = stages(gates, stops);
        let background = gates.iter().find(|gate| gate.kind == GateKind::Background);
        let watch = background.and_then(|gate| Watch::new(gate, &stages));
        let mut list = Vec::new();
        let mut manual_gates = Vec::new();
        for stage in &stages {
            if let Some(watch) = watch.as_ref().filter(|watch| watch.begins_at(stage)) {
                list.push(PlannedGate::new(watch.gate, watch.stages));
            }
            for gate in &stage.gates {
                list.push(PlannedGate::new(gate, std::slice::from_ref(stage)));
                if gate.kind == GateKind::Person && stage.is_passed {
                    manual_gates.push(stage.name.to_string());
                }
            }
        }
        Gates {
            least_seconds: stages.last().map_or(0, |last| last.ends.as_secs()),
            manual_gates,
            list,
            exposure: Exposure::of(&stages, watch.as_ref()),
        }
    }
}

/// What the gates at a frame wait for, in a few words.
pub fn waits_for(gates: &[Gate], frame: FrameName) -> Option<String> {
    let waits: Vec<_> = holding(gates, frame).filter_map(Gate::waits_for).collect();
    (!waits.is_empty()).then(|| waits.join(", then "))
}

fn holding(gates: &[Gate], frame: FrameName) -> impl Iterator<Item = &Gate> {
    let first = gates.partition_point(|gate| gate.frame < frame);
    gates[first..]
        .iter()
        .take_while(move |gate| gate.frame == frame)
        .filter(|gate| gate.kind != GateKind::Background)
}

fn stages<'a>(gates: &'a [Gate], stops: &[Stop]) -> Vec<Stage<'a>> {
    let mut stages = Vec::new();
    let mut clock = Duration::ZERO;
    for (index, &(name, share)) in stops.iter().enumerate() {
        let gates: Vec<_> = holding(gates, name).collect();
        let is_passed = !matches!(stops.get(index + 1), None | Some((FrameName::Round(..), _)));
        let begins = clock;
        for gate in gates.iter().filter(|_| is_passed) {
            clock = clock.saturating_add(gate.least_time);
        }
        stages.push(Stage {
            name,
            share,
            gates,
            begins,
            ends: clock,
            is_passed,
        });
    }
    stages
}

impl<'a> Watch<'a> {
    /// The run ends with the last step, or earlier if all its metrics have a count.
    fn new(gate: &'a Gate, stages: &'a [Stage<'a>]) -> Option<Watch<'a>> {
        let is_watched = |stage: &Stage| match stage.name {
            FrameName::Step(_) => stage.name >= gate.frame,
            name => name == gate.frame,
        };
        let stages = &stages[stages.iter().position(is_watched)?..];
        let lasts = gate.runs.first()?.ends_after().unwrap_or(Duration::MAX);
        let is_running = |stage: &&Stage| stage.begins - stages[0].begins <= lasts;
        let running = stages.iter().take_while(|stage| is_watched(stage));
        Some(Watch {
            gate,
            stages: &stages[..running.take_while(is_running).count()],
        })
    }

    fn begins_at(&self, stage: &Stage) -> bool {
        std::ptr::eq(&self.stages[0], stage)
    }

    /// The first stage that lasts until the run can abort.
    fn first_stop(&self) -> Option<&'a Stage<'a>> {
        let earliest = self.gate.earliest_stop()?;
        let begins = self.stages[0].begins;
        let mut stages = self.stages.iter();
        stages.find(|stage| earliest.is_zero() || stage.ends - begins > earliest)
    }
}

impl PlannedGate {
    fn new(gate: &Gate, stages: &[Stage]) -> PlannedGate {
        PlannedGate {
            kind: gate.kind,
            frame: stages[0].name.to_string(),
            share: stages[0].share,
            least_seconds: gate.least_time.as_secs(),
            templates: gate.templates().map(Into::into).collect(),
            stop_seconds: gate.earliest_stop().map(|time| time.as_secs()),
            watches: stages.iter().map(|stage| stage.name.to_string()).collect(),
            summary: gate.lines(),
        }
    }
}

impl Exposure {
    fn of(stages: &[Stage], watch: Option<&Watch>) -> Option<Exposure> {
        let watched = watch.and_then(Watch::first_stop);
        let mut most = Some(0.0_f64);
        // Before a sync, the share may be that of a revision which the sync replaces.
        let is_sync = |stage: &Stage| matches!(stage.name, FrameName::Round(Event::Sync, _));
        for stage in &stages[stages.iter().position(is_sync).unwrap_or(0)..] {
            most = most.zip(stage.share).map(|(most, share)| most.max(share));
            let stopper = stage
                .gates
                .iter()
                .find(|gate| gate.earliest_stop().is_some());
            let kind = match stopper {
                Some(gate) => gate.kind,
                None if watched.is_some_and(|first| std::ptr::eq(first, stage)) => {
                    GateKind::Background
                }
                None => continue,
            };
            return Some(Exposure::until(most, stage.name, kind));
        }
        let is_promoted = stages.last()?.name == FrameName::Promoted;
        is_promoted.then(|| Exposure {
            share: Some(1.0),
            frame: None,
            kind: None,
            summary: "all traffic, as no gate can stop a bad release".into(),
        })
    }

    fn until(share: Option<f64>, frame: FrameName, kind: GateKind) -> Exposure {
        let traffic = match share {
            None => "an unknown share of the traffic".into(),
            Some(0.0) => "no traffic".into(),
            Some(share) => format!("{} of the traffic", words::percent(share)),
        };
        let stopper = match kind {
            GateKind::Person => "a person".into(),
            GateKind::Background => "the background analysis".into(),
            kind => format!("the {kind}"),
        };
        Exposure {
            share,
            frame: Some(frame.to_string()),
            kind: Some(kind),
            summary: format!("{traffic} before {stopper} can stop it at {frame}"),
        }
    }
}
