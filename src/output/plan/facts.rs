//! What stands below a timeline's frames, a line each.

use serde::Serialize;

use super::{Moment, Remark, Timeline, gates::PlannedGate};
use crate::{
    change::Effect,
    model::{GateKind, Severity, duration, words},
};

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Fact {
    pub label: &'static str,
    pub text: String,
    pub kind: FactKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FactKind {
    /// Why a live Rollout waits or is stuck.
    Status,
    /// Harm that this scenario does.
    Harm,
    /// What a sync does.
    Change,
    /// What a sync does that a reviewer may not expect.
    Risk,
    Finding(Severity),
    Gate,
    /// A number that sums up this scenario.
    Figure,
    Note,
}

impl Fact {
    fn new(kind: FactKind, label: &'static str, text: impl Into<String>) -> Fact {
        Fact {
            label,
            text: text.into(),
            kind,
        }
    }

    /// Whether each scenario states it, even if the one before had the same.
    pub fn is_per_scenario(&self) -> bool {
        matches!(self.kind, FactKind::Harm | FactKind::Figure)
    }
}

/// What is so now, what changes, and then the worst first.
pub fn all(timeline: &Timeline) -> Vec<Fact> {
    let status = timeline.status.iter();
    let mut facts = Vec::from_iter(status.map(|text| Fact::new(FactKind::Status, "Now", text)));
    facts.extend(change(timeline));
    facts.extend(harms(timeline));
    facts.extend(timeline.findings.iter().map(finding));
    facts.extend(timeline.gates.list.iter().flat_map(gate));
    facts.extend(safeguards(timeline));
    facts.extend(figures(timeline));
    facts.extend(notes(timeline));
    facts
}

pub fn harms(timeline: &Timeline) -> Vec<Fact> {
    let mut harms = Vec::new();
    for run in timeline
        .frames
        .chunk_by(|a, b| a.loses_requests == b.loses_requests)
    {
        if run[0].loses_requests {
            harms.push(failing(run));
        }
    }
    for frame in &timeline.frames {
        if let Some(reason) = &frame.stalled {
            let text = format!("at {}: {reason}", frame.name);
            harms.push(Fact::new(FactKind::Harm, "Stalls", text));
        }
    }
    harms
}

/// What a sync does in a few words, and then a sentence for each effect.
pub fn change(timeline: &Timeline) -> Vec<Fact> {
    let Some(change) = &timeline.change else {
        return Vec::new();
    };
    let mut facts = vec![Fact::new(FactKind::Change, "Change", change.headline())];
    let is_finding = |effect: &Effect| {
        let rule = effect.problem.as_ref().and_then(|problem| problem.rule);
        timeline
            .findings
            .iter()
            .any(|remark| Some(remark.finding.rule) == rule)
    };
    for effect in change.effects.iter().filter(|one| !is_finding(one)) {
        facts.push(match effect.risk {
            Some(_) => Fact::new(FactKind::Risk, "Risk", &effect.text),
            None => Fact::new(FactKind::Change, "Change", &effect.text),
        });
    }
    facts
}

/// The hold in force, unless the change has just said it.
fn hold(timeline: &Timeline) -> Option<Fact> {
    let hold = timeline.hold.as_ref()?;
    let mut effects = timeline.change.iter().flat_map(|change| &change.effects);
    let is_said = effects.any(|effect| effect.text.ends_with(&hold.summary));
    (!is_said).then(|| Fact::new(FactKind::Gate, "Hold", &hold.summary))
}

fn failing(frames: &[Moment]) -> Fact {
    let most = frames.iter().map(Moment::failing).fold(0.0, f64::max);
    let varies = frames.iter().any(|frame| frame.failing() < most);
    let names: Vec<_> = frames.iter().map(|frame| &frame.name).collect();
    let text = format!(
        "{}, {}{} of the requests get an error, as their backend has no ready pod",
        span(&names),
        if varies { "up to " } else { "" },
        words::percent(most)
    );
    Fact::new(FactKind::Harm, "Failing", text)
}

fn finding(remark: &Remark) -> Fact {
    let severity = remark.finding.severity();
    let label = match severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Note => "Note",
    };
    let text = format!("{} ({})", remark.message, remark.rule);
    Fact::new(FactKind::Finding(severity), label, text)
}

fn gate(gate: &PlannedGate) -> Vec<Fact> {
    let label = match gate.kind {
        GateKind::Analysis => "Analysis",
        GateKind::Background => "Background",
        GateKind::Experiment => "Experiment",
        GateKind::Plugin => "Plugin",
        GateKind::Pause | GateKind::Person => "Pause",
    };
    let frames = span(&gate.watches);
    let fact = |line| Fact::new(FactKind::Gate, label, format!("{frames}, {line}"));
    gate.details().iter().map(fact).collect()
}

/// "at step-1", or "from step-1 to step-5".
fn span(frames: &[impl AsRef<str>]) -> String {
    match frames {
        [] => String::new(),
        [only] => format!("at {}", only.as_ref()),
        [first, .., last] => format!("from {} to {}", first.as_ref(), last.as_ref()),
    }
}

/// What keeps a bad release from doing harm, beside the gates themselves.
pub fn safeguards(timeline: &Timeline) -> Vec<Fact> {
    let mut facts = Vec::from_iter(hold(timeline));
    if let Some(exposure) = &timeline.gates.exposure {
        facts.push(Fact::new(FactKind::Gate, "Exposure", &exposure.summary));
    }
    if let Some(way_back) = &timeline.way_back {
        facts.push(Fact::new(FactKind::Gate, "Way back", &way_back.summary));
    }
    facts
}

pub fn figures(timeline: &Timeline) -> Vec<Fact> {
    let mut figures = Vec::new();
    let mut add = |label, text| figures.push(Fact::new(FactKind::Figure, label, text));
    if timeline.is_promoted() {
        add("Least time", duration::spell(timeline.gates.least_seconds));
        add("Manual gates", words::list(&timeline.gates.manual_gates));
    }
    let at_maximum = timeline.autoscaler.as_ref().and_then(|one| one.peak());
    add(
        "Peak pods",
        timeline.peak_pods.to_string() + &at_maximum.unwrap_or_default(),
    );
    figures
}

/// A stall or a failing request is shown as an error, whatever its finding is: a rule's severity
/// says whether `check` fails, and a person may have paused a Rollout on purpose.
pub const HARM: Severity = Severity::Error;

pub fn notes(timeline: &Timeline) -> Vec<Fact> {
    let mut notes = Vec::new();
    let mut add = |label, text| notes.push(Fact::new(FactKind::Note, label, text));
    let routers = words::list(&timeline.routers);
    match timeline.total_weight {
        _ if timeline.steps.is_none() => add("Strategy", "blue-green".into()),
        100 => add("Router", routers),
        most => add("Router", format!("{routers}, with weights out of {most}")),
    }
    if !timeline.not_rendered.is_empty() {
        let routers = words::list(&timeline.not_rendered);
        add(
            "Left out",
            format!("the objects of {routers} are not rendered"),
        );
    }
    if let Some(release) = &timeline.release {
        add("Release", release.clone());
    }
    add("Assumes", timeline.assumptions.join("; "));
    notes
}
