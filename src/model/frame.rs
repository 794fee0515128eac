//! The names of frames and scenarios, spelled alike in flags, annotations, JSON and file names.

use std::{fmt, str::FromStr};

/// What happens to a rollout from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    /// Manifests are applied.
    Sync,
    /// A third revision arrives.
    Update,
    /// Every pod of the new revision turns unready, and stays so.
    Crash,
    Abort,
    Retry,
    PromoteFull,
    Rollback,
}

impl Event {
    const ALL: [Event; 7] = [
        Event::Sync,
        Event::Update,
        Event::Crash,
        Event::Abort,
        Event::Retry,
        Event::PromoteFull,
        Event::Rollback,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Event::Sync => "sync",
            Event::Update => "update",
            Event::Crash => "crash",
            Event::Abort => "abort",
            Event::Retry => "retry",
            Event::PromoteFull => "promote-full",
            Event::Rollback => "rollback",
        }
    }
}

/// Ordered as the frames of a promotion come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FrameName {
    Initial,
    /// The start that `--base` or `--live` gives.
    Now,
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
            FrameName::Now => f.write_str("now"),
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
        use FrameName::{Active, Full, Initial, Now, Preview, Promoted, Round, Stalled, Step};
        let names = [Initial, Now, Preview, Active, Full, Promoted, Stalled];
        let named = names.into_iter().find(|name| name.to_string() == text);
        let step = || index(text.strip_prefix("step-").unwrap_or(text)).map(Step);
        let round = || {
            let (event, round) = text.rsplit_once('-')?;
            let event = Event::ALL.into_iter().find(|known| known.name() == event)?;
            Some(Round(event, index(round)?))
        };
        named.or_else(step).or_else(round).ok_or_else(|| {
            "a frame is initial, step-N (or N), preview, active, full, promoted, \
             or a scenario's round such as abort-0"
                .into()
        })
    }
}

/// Where a scenario's events begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    Frame(FrameName),
    /// The last frame at which an abort still does something.
    Last,
}

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            At::Frame(FrameName::Step(index)) => index.fmt(f),
            At::Frame(name) => name.fmt(f),
            At::Last => f.write_str("last"),
        }
    }
}

impl At {
    fn parse(text: &str) -> Option<At> {
        use FrameName::{Active, Now, Preview, Step};
        match text.parse() {
            Ok(name @ (Now | Step(_) | Preview | Active)) => Some(At::Frame(name)),
            _ => (text == "last").then_some(At::Last),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenario {
    Promote,
    /// Events that happen in turn, once the rollout rests at a frame.
    From(At, &'static [Event]),
}

impl Scenario {
    /// Only a dump can hold a Rollout that is already aborted.
    const RETRY: Scenario = Scenario::From(At::Frame(FrameName::Now), &[Event::Retry]);

    pub fn changes_template(self) -> bool {
        matches!(self, Scenario::From(_, [Event::Update | Event::Rollback]))
    }

    /// Every scenario, for a help text or a remedy.
    pub fn choices() -> String {
        let events = EVENTS.map(|events| format!("{}@N", spell(events)));
        format!(
            "promote, {} and retry@now, where N is a step's index, \
             `last`, `now`, or for blue-green `preview` or `active`",
            events.join(", ")
        )
    }
}

/// The events that can begin at any frame.
const EVENTS: [&[Event]; 7] = [
    &[Event::Abort],
    &[Event::PromoteFull],
    &[Event::Rollback],
    &[Event::Abort, Event::PromoteFull],
    &[Event::Update],
    &[Event::Crash],
    &[Event::Crash, Event::Abort],
];

fn spell(events: &[Event]) -> String {
    let names: Vec<_> = events.iter().map(|event| event.name()).collect();
    names.join("+")
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Scenario::Promote => f.write_str("promote"),
            Scenario::From(at, events) => write!(f, "{}@{at}", spell(events)),
        }
    }
}

impl FromStr for Scenario {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let whole = [Scenario::Promote, Scenario::RETRY]
            .into_iter()
            .find(|known| known.to_string() == text);
        let from_frame = || {
            let (events, at) = text.split_once('@')?;
            let events = EVENTS.into_iter().find(|known| spell(known) == events)?;
            Some(Scenario::From(At::parse(at)?, events))
        };
        let valid = || format!("the scenarios are {}", Scenario::choices());
        whole.or_else(from_frame).ok_or_else(valid)
    }
}
