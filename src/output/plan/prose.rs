//! Frames and steps in words.

use crate::{
    forecast::RolloutPlan,
    model::{CanaryScale, Event, FrameName, Step, json::Json, words},
    timeline::{Moment, State},
};

pub fn does(plan: &RolloutPlan, before: &State, moment: &Moment) -> String {
    match moment.name {
        FrameName::Initial => "at rest".into(),
        FrameName::Step(index) => step(&plan.rollout.steps()[index], plan.rollout.max_weight()),
        FrameName::Preview => "preview".into(),
        FrameName::Active => "switch".into(),
        FrameName::Full => "mark new stable".into(),
        FrameName::Promoted => "at rest".into(),
        FrameName::Stalled => "stalls".into(),
        FrameName::Round(..) if moment.stall.is_some() => "stalls".into(),
        FrameName::Round(Event::Abort, 0) => "abort".into(),
        FrameName::Round(Event::PromoteFull, 0) => "promote fully".into(),
        FrameName::Round(Event::Rollback, 0) => "roll back".into(),
        FrameName::Round(..) if is_settled(moment) && !moment.state.is_delayed() => {
            "at rest".into()
        }
        FrameName::Round(..) => moves(before, &moment.state),
    }
}

/// What the controller did in a round.
fn moves(before: &State, after: &State) -> String {
    let (old, new) = (
        after.old.desired.cmp(&before.old.desired),
        after.new.desired.cmp(&before.new.desired),
    );
    let weight = after.weight().cmp(&before.weight());
    let all = [
        (weight.is_gt(), "weight up"),
        (weight.is_lt(), "weight down"),
        (after.stable != before.stable, "mark new stable"),
        (old.is_gt(), "old up"),
        (new.is_gt(), "new up"),
        (old.is_lt(), "old down"),
        (new.is_lt(), "new down"),
    ];
    let mut moves = all
        .into_iter()
        .filter(|(happens, _)| *happens)
        .map(|(_, words)| words)
        .peekable();
    if moves.peek().is_some() {
        words::list(moves)
    } else {
        "wait".into()
    }
}

fn is_settled(moment: &Moment) -> bool {
    [moment.state.old, moment.state.new]
        .iter()
        .all(|pods| pods.available == pods.desired)
}

fn step(step: &Step, most: i32) -> String {
    let scale = step.set_canary_scale.map(|scale| match scale {
        _ if !scale.pins_size() => "scale with weight".into(),
        CanaryScale {
            replicas: Some(pods),
            ..
        } => {
            format!("scale to {}", words::count(pods.max(0) as usize, "pod"))
        }
        CanaryScale { weight, .. } => {
            format!(
                "scale to {}",
                words::percent(f64::from(weight.unwrap_or(0)) / f64::from(most))
            )
        }
    });
    let routes = step
        .routes()
        .map(|change| match (change.sets, change.field) {
            (false, _) => format!("remove route {}", change.name),
            (true, "setHeaderRoute") => format!("header route {}", change.name),
            (true, _) => format!("mirror route {}", change.name),
        });
    let others = [
        step.analysis.as_ref().map(|_| "analysis".into()),
        step.experiment.as_ref().map(|_| "experiment".into()),
        step.plugin
            .as_ref()
            .map(|plugin| format!("plugin {}", plugin["name"].text())),
        step.pause.as_ref().map(|_| "pause".into()),
    ];
    let weight = step.set_weight.map(|weight| format!("set weight {weight}"));
    words::list(
        weight
            .into_iter()
            .chain(scale)
            .chain(routes)
            .chain(others.into_iter().flatten()),
    )
}

/// What a round waits for. The gates say what the other frames wait for.
pub fn waits_for(moment: &Moment) -> Option<String> {
    match moment.name {
        FrameName::Round(..) if !is_settled(moment) => Some("pods".into()),
        FrameName::Round(..) => moment.state.is_delayed().then(|| "scale-down delay".into()),
        _ => None,
    }
}
