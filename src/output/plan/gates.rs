//! The gates that a timeline meets, the time that they take, and the traffic that they let by.

use serde::Serialize;

use crate::{
    forecast::{FirstStop, Schedule, Stage},
    model::{FrameName, Gate, GateKind, words},
};

/// The gates of one timeline. Its fields stand in the timeline's own JSON.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Gates {
    pub least_seconds: u64,
    /// That time is the one to the promotion.
    #[serde(skip)]
    pub is_promoted: bool,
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
    /// In a few words. None for a background analysis, as no frame waits for it.
    pub waits_for: Option<String>,
    /// Its kind, or `person` for any gate that only a person ends.
    pub shown_as: GateKind,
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

impl Gates {
    pub fn new(schedule: &Schedule, is_promoted: bool) -> Gates {
        let stages = &schedule.stages;
        let mut list = Vec::new();
        let mut manual_gates = Vec::new();
        for (index, stage) in stages.iter().enumerate() {
            if let Some(watch) = &schedule.watch
                && watch.stages.start == index
            {
                list.push(PlannedGate::new(watch.gate, &stages[watch.stages.clone()]));
            }
            for gate in &stage.gates {
                list.push(PlannedGate::new(gate, std::slice::from_ref(stage)));
                if gate.needs_person() && stage.is_passed {
                    manual_gates.push(stage.name.to_string());
                }
            }
        }
        Gates {
            least_seconds: stages.last().map_or(0, |last| last.ends.as_secs()),
            is_promoted,
            manual_gates,
            list,
            exposure: Exposure::of(schedule, is_promoted),
        }
    }
}

/// What the gates at a frame wait for, in a few words.
pub fn waits_for(gates: &[Gate], frame: FrameName) -> Option<String> {
    let waits: Vec<_> = Gate::holding(gates, frame)
        .filter_map(Gate::waits_for)
        .collect();
    (!waits.is_empty()).then(|| waits.join(", then "))
}

impl PlannedGate {
    /// The summary, unless the frame's own row says all that there is to say, as of a pause.
    pub fn details(&self) -> &[String] {
        if self.kind.is_test() {
            &self.summary
        } else {
            &[]
        }
    }

    fn new(gate: &Gate, stages: &[Stage]) -> PlannedGate {
        PlannedGate {
            kind: gate.kind,
            frame: stages[0].name.to_string(),
            waits_for: gate.waits_for(),
            shown_as: gate.shown_as(),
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
    fn of(schedule: &Schedule, is_promoted: bool) -> Option<Exposure> {
        if let Some(stop) = schedule.first_stop() {
            return Some(Exposure::until(stop));
        }
        is_promoted.then(|| Exposure {
            share: Some(1.0),
            frame: None,
            kind: None,
            summary: "all traffic, as no gate can stop a bad release".into(),
        })
    }

    fn until(FirstStop { frame, gate, share }: FirstStop) -> Exposure {
        let traffic = match share {
            None => "an unknown share of the traffic".into(),
            Some(0.0) => "no traffic".into(),
            Some(share) => format!("{} of the traffic", words::percent(share)),
        };
        let stopper = match gate.shown_as() {
            GateKind::Person => "a person".into(),
            GateKind::Background => "the background analysis".into(),
            kind => format!("the {kind}"),
        };
        Exposure {
            share,
            frame: Some(frame.to_string()),
            kind: Some(gate.kind),
            summary: format!("{traffic} before {stopper} can stop it at {frame}"),
        }
    }
}
