//! The names of frames and scenarios, spelled alike in flags, annotations, JSON and file names.

use std::{fmt, str::FromStr};

/// What someone does to a rollout that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Abort,
    PromoteFull,
    Rollback,
}

impl Event {
    const ALL: [Event; 3] = [Event::Abort, Event::PromoteFull, Event::Rollback];

    pub fn name(self) -> &'static str {
        match self {
            Event::Abort => "abort",
            Event::PromoteFull => "promote-full",
            Event::Rollback => "rollback",
        }
    }
}

/// Ordered as frames come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FrameName {
    Initial,
    Step(usize),
    /// Blue-green, before the active Service switches.
    Preview,
    /// Blue-green, once the active Service has switched.
    Active,
    Full,
    Promoted,
    Stalled,
    /// A round after an event: the controller does all it can, then the pods catch up.
    Round(Event, usize),
}

impl FrameName {
    /// The name with the step padded, so that files sort in order.
    pub fn file_stem(self) -> String {
        match self {
            FrameName::Step(index) => format!("step-{index:02}"),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for FrameName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            FrameName::Initial => f.write_str("initial"),
            FrameName::Step(index) => write!(f, "step-{index}"),
            FrameName::Preview => f.write_str("preview"),
            FrameName::Active => f.write_str("active"),
            FrameName::Full => f.write_str("full"),
            FrameName::Promoted => f.write_str("promoted"),
            FrameName::Stalled => f.write_str("stalled"),
            FrameName::Round(event, round) => write!(f, "{}-{round}", event.name()),
        }
    }
}

fn index(text: &str) -> Option<usize> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

impl FromStr for FrameName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        use FrameName::{Full, Initial, Promoted, Round, Stalled, Step};
        let named = [Initial, Full, Promoted, Stalled]
            .into_iter()
            .find(|name| name.to_string() == text);
        let step = || index(text.strip_prefix("step-").unwrap_or(text)).map(Step);
        let round = || {
            let (event, round) = text.rsplit_once('-')?;
            Some(Round(
                Event::ALL.into_iter().find(|known| known.name() == event)?,
                index(round)?,
            ))
        };
        named.or_else(step).or_else(round).ok_or_else(|| {
            "a frame is initial, step-N (or N), full, promoted, or a scenario's round such as abort-0".into()
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepRef {
    Index(usize),
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenario {
    Promote,
    /// Events that happen in turn, once the rollout rests at a step.
    From(StepRef, &'static [Event]),
}

const EVENTS: [&[Event]; 4] = [
    &[Event::Abort],
    &[Event::PromoteFull],
    &[Event::Rollback],
    &[Event::Abort, Event::PromoteFull],
];

fn spell(events: &[Event]) -> String {
    events
        .iter()
        .map(|event| event.name())
        .collect::<Vec<_>>()
        .join("+")
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Scenario::Promote => f.write_str("promote"),
            Scenario::From(StepRef::Index(step), events) => write!(f, "{}@{step}", spell(events)),
            Scenario::From(StepRef::Last, events) => write!(f, "{}@last", spell(events)),
        }
    }
}

impl FromStr for Scenario {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let from_step = || {
            let (events, step) = text.split_once('@')?;
            let step = if step == "last" {
                StepRef::Last
            } else {
                StepRef::Index(index(step)?)
            };
            Some(Scenario::From(
                step,
                EVENTS.into_iter().find(|known| spell(known) == events)?,
            ))
        };
        (text == "promote")
            .then_some(Scenario::Promote)
            .or_else(from_step)
            .ok_or_else(|| {
                let events = EVENTS
                    .map(|events| format!("{}@N", spell(events)))
                    .join(", ");
                format!("the scenarios are promote, {events}, where N is a step's index or `last`")
            })
    }
}
