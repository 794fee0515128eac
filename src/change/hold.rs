//! Holds in Git: the one in force, the next to commit, and the gates that a move skips.

use std::{cell::LazyCell, collections::HashMap};

use serde::Serialize;

use super::{Effect, Risk, Side, Sides};
use crate::{
    check,
    forecast::{Forecast, RolloutPlan, TrafficMover},
    lower::{self, Hold, Point},
    model::{Canary, FrameName, Gate, GateKind, Key, Rule, annotation, template, words},
    timeline::Targets,
};

/// Where `build` holds a Rollout.
#[derive(Clone, Serialize)]
pub struct HoldInForce {
    /// `initial`, if the hold is stale.
    pub frame: String,
    /// The hold was written for another release.
    pub stale: bool,
    /// The hold to commit next. None after `promoted`, and while `build` refuses the app.
    pub next: Option<String>,
    /// All that in a sentence.
    pub summary: String,
}

impl HoldInForce {
    /// That of each selected Rollout that has one.
    pub fn all(forecast: &Forecast) -> HashMap<Key, HoldInForce> {
        let can_be_built = LazyCell::new(|| check::blockers(forecast).is_empty());
        let of = |plan: &RolloutPlan| {
            let in_force = HoldInForce::of(plan, forecast, || *can_be_built)?;
            Some((plan.rollout.key().clone(), in_force))
        };
        forecast.selected().filter_map(of).collect()
    }

    fn of(
        plan: &RolloutPlan,
        forecast: &Forecast,
        can_be_built: impl Fn() -> bool,
    ) -> Option<Self> {
        let hold = lower::committed(&plan.rollout).ok()??;
        let frame = lower::held_at(&plan.rollout)?.frame()?;
        let next = lower::next_hold(plan, frame, forecast).filter(|_| can_be_built());
        let next = next.map(|hold| hold.to_string());
        let mut summary = match &hold.stale {
            Some(stale) => format!("{stale} is stale, so this release waits at 0%"),
            None if lower::lets_go(plan, frame, forecast) => {
                format!("in force at {frame}, so this release goes to 100% with no pause")
            }
            None => format!("in force at {frame}"),
        };
        if let Some(next) = &next {
            summary += &format!("; the next hold to commit is {next}");
        }
        Some(HoldInForce {
            frame: frame.to_string(),
            stale: hold.stale.is_some(),
            next,
            summary,
        })
    }
}

pub(super) fn effects(sides: &Sides) -> Vec<Effect> {
    let after = &sides.after;
    // Only a source has the steps that say which frame a weight is.
    let named = |point: Point| match point.frame_in(after.plan) {
        Some(frame) if !after.rollout.is_built() => Point::Frame(frame),
        _ => point,
    };
    let point_of = |side: &Side| lower::held_at(side.rollout).map(named);
    let was = point_of(&sides.before);
    let is_same_revision = template::keeps_revision(sides.before.template(), after.template());
    let Some(is) = point_of(after) else {
        let removed =
            |was| format!("the hold at {was} is removed, so the controller runs the steps");
        return was.map(removed).map(Effect::plain).into_iter().collect();
    };
    if is_same_revision && was == Some(is) {
        return Vec::new();
    }
    if let Some(stale) = sides.hold.filter(|hold| hold.stale) {
        return vec![Effect::plain(format!("the hold {}", stale.summary))];
    }
    let (text, warning) = match was {
        _ if !is_same_revision => (
            format!("the new release is held at {is}"),
            is.frame().and_then(|is| warning(after, None, is)),
        ),
        Some(was) => (
            format!("the hold moves: {was} → {is}"),
            (was.frame().zip(is.frame())).and_then(|(was, is)| warning(after, Some(was), is)),
        ),
        None => (format!("a hold at {is} is added"), None),
    };
    [Effect::plain(text)].into_iter().chain(warning).collect()
}

/// What no manifest shows: a change of the plugin's `traffic` or `stable`.
pub(super) fn of_movers(sides: &Sides) -> Option<Effect> {
    use TrafficMover::{Controller, Git};
    let [before, after] = [sides.before.plan, sides.after.plan];
    // By their names, as a Rollout that was built has no sides.
    let [old, new] = [before, after].map(|plan| plan.fixed_services(plan.stable_side()));
    let swaps = after.controller.has_targets(Targets::PingPong)
        && old == new.map(|(stable, canary)| (canary, stable));
    let is = after.stable_side();
    let was = is.other();
    let text = match (before.mover, after.mover) {
        (Controller, Git) => "Git takes over the traffic from the controller".into(),
        (Git, Controller) => "the controller takes over the traffic from Git".into(),
        (Git, Git) if swaps => {
            format!("stable: {was} → {is}, which swaps the two Services and their weights at once")
        }
        _ => return None,
    };
    Some(Effect::new(Risk::Bypasses, text))
}

fn warning(side: &Side, from: Option<FrameName>, held: FrameName) -> Option<Effect> {
    let skipped = skipped(side, from, held);
    if skipped.is_empty() {
        return None;
    }
    let gates = words::list(skipped.iter().map(|gate| match gate.kind {
        GateKind::Background => "the background analysis".into(),
        GateKind::Person => format!("the manual gate at {}", gate.frame),
        GateKind::Analysis => format!(
            "the analysis {} at {}",
            words::list(gate.templates()),
            gate.frame
        ),
        kind => format!("the {kind} at {}", gate.frame),
    }));
    let message = if held >= FrameName::Full && skipped.len() == side.gates.len() {
        format!("the hold takes this release to 100% past every gate: {gates}")
    } else {
        format!("the hold at {held} skips {gates}")
    };
    let next = lower::next_hold(side.plan, from.unwrap_or(FrameName::Initial), side.forecast);
    let next = next.filter(|next| next.point.frame() < Some(held));
    let initial = || Hold::of_release(Point::Frame(FrameName::Initial), side.rollout);
    let remedy = match next.or(from.is_none().then(initial)) {
        Some(first) => format!("commit each hold in turn, and `{first}` first"),
        None => {
            "no hold can stop there; to keep every gate, let the controller run the steps".into()
        }
    };
    let place = side.rollout.object.annotation_place(annotation::STEP);
    let problem = Rule::HoldSkipsGates.at(place, message, remedy);
    Some(Effect::breach(Risk::FewerGates, problem))
}

/// The gates between two holds that neither of them runs. A new release comes `from` no hold.
fn skipped<'a>(side: &'a Side, from: Option<FrameName>, to: FrameName) -> Vec<&'a Gate> {
    if !lower::can_hold(side.plan, to, side.forecast) {
        return Vec::new();
    }
    let kept = lower::steps_kept(side.plan, to, side.forecast);
    // A hold stands in for the pauses that follow it, until the next step that takes a hold.
    let moves_between = |after: FrameName, until: FrameName| {
        let frames = side.rollout.frames_as_written();
        let mut between = frames.filter(|&frame| after < frame && frame <= until);
        between.any(|frame| lower::takes_hold(side.plan, frame))
    };
    let is_skipped = |gate: &&Gate| match gate.kind {
        GateKind::Pause | GateKind::Person => {
            from.is_none_or(|from| moves_between(from, gate.frame)) && moves_between(gate.frame, to)
        }
        // It can watch any hold that pauses.
        GateKind::Background => {
            lower::lets_go(side.plan, to, side.forecast)
                && !from.is_some_and(|from| is_watched(side, from))
        }
        _ => !kept
            .iter()
            .any(|index| FrameName::Step(*index) == gate.frame),
    };
    let between = side
        .gates
        .iter()
        .filter(|gate| from < Some(gate.frame) && gate.frame <= to);
    between.filter(is_skipped).collect()
}

/// Whether the background analysis runs while the Rollout is held at a frame.
fn is_watched(side: &Side, frame: FrameName) -> bool {
    lower::held(side.plan, frame, side.forecast).is_some_and(|built| {
        let start = built.canary().and_then(Canary::background_start);
        matches!(start, Some(FrameName::Step(_)))
    })
}
