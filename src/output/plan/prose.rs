//! Frames and steps in words.

use std::cmp::Ordering;

use super::gates;
use crate::{
    forecast::RolloutPlan,
    model::{App, Event, FrameName, Rollout, ServiceRole, Step, StepKind, json::Json, words},
    timeline::{Moment, State},
};

pub fn does(plan: &RolloutPlan, before: &State, moment: &Moment) -> String {
    let state = &moment.state;
    let rollout = &*plan.rollout;
    match moment.name {
        FrameName::Initial | FrameName::Promoted => "at rest".into(),
        FrameName::Now => standing(rollout, state),
        FrameName::Step(index) => step(&rollout.steps()[index], rollout.max_weight()),
        FrameName::Preview => format!("preview {}", state.template()),
        FrameName::Active => format!("switch to {}", state.template()),
        FrameName::Full => format!("mark {} stable", state.template()),
        FrameName::Stalled => "stalls".into(),
        FrameName::Round(..) if moment.stall.is_some() => "stalls".into(),
        FrameName::Round(event, 0) => happening(event, state),
        FrameName::Round(..)
            if state.is_settled() && !state.is_delayed() && is_over(rollout, state) =>
        {
            "at rest".into()
        }
        FrameName::Round(..) => moves(before, state),
    }
}

fn happening(event: Event, state: &State) -> String {
    match event {
        Event::Sync => "sync".into(),
        Event::Update => format!("{} arrives", state.template()),
        Event::Crash => format!("{} crashes", state.template()),
        Event::Abort => "abort".into(),
        Event::Retry => "retry".into(),
        Event::PromoteFull => "promote fully".into(),
        Event::Rollback => "roll back".into(),
    }
}

/// Whether no gate lies ahead.
fn is_over(rollout: &Rollout, state: &State) -> bool {
    state.is_aborted() || state.is_through(rollout)
}

/// Where a start finds the Rollout.
fn standing(rollout: &Rollout, state: &State) -> String {
    if state.replica_sets().is_empty() {
        "not deployed".into()
    } else if state.has_unseen_template() {
        format!("{} has just arrived", state.template())
    } else if state.is_aborted() {
        "aborted".into()
    } else if is_over(rollout, state) {
        "at rest".into()
    } else {
        match state.frame(rollout) {
            FrameName::Active => "switched".into(),
            FrameName::Preview => "in preview".into(),
            FrameName::Step(step) if step < rollout.steps().len() => format!("at step {step}"),
            _ => "past the last step".into(),
        }
    }
}

/// What the controller did in a round.
fn moves(before: &State, after: &State) -> String {
    let mut moves = Vec::new();
    match after.weight().cmp(&before.weight()) {
        Ordering::Greater => moves.push("weight up".into()),
        Ordering::Less => moves.push("weight down".into()),
        Ordering::Equal => {}
    }
    let active = after.selects(ServiceRole::Active);
    if active != before.selects(ServiceRole::Active) {
        moves.push(format!("switch to {active}"));
    } else if let Some(stable) = after.stable.filter(|_| after.stable != before.stable) {
        moves.push(format!("mark {stable} stable"));
    }
    for (direction, word) in [(Ordering::Greater, "up"), (Ordering::Less, "down")] {
        for pods in after.replica_sets() {
            if pods.desired.cmp(&before.pods(pods.revision).desired) == direction {
                moves.push(format!("{} {word}", pods.revision));
            }
        }
    }
    moves.dedup();
    if moves.is_empty() {
        "wait".into()
    } else {
        words::list(moves)
    }
}

fn step(step: &Step, most: i32) -> String {
    words::list(step.words(most, "set weight", |kind| match kind {
        StepKind::Analysis(_) => Some("analysis".into()),
        StepKind::Experiment(_) => Some("experiment".into()),
        StepKind::Plugin(plugin) => Some(format!("plugin {}", plugin["name"].text())),
        StepKind::Pause(_) => Some("pause".into()),
        StepKind::Resize | StepKind::Route => None,
    }))
}

/// What a frame waits for, where it has no gate of its own.
pub fn waits_for(plan: &RolloutPlan, moment: &Moment, app: &App) -> Option<String> {
    let state = &moment.state;
    let rollout = &*plan.rollout;
    let is_passing = matches!(
        moment.name,
        FrameName::Now | FrameName::Round(..) | FrameName::Active
    );
    let wait = if !is_passing {
        return None;
    } else if state
        .replica_sets()
        .iter()
        .any(|pods| pods.is_catching_up())
    {
        "pods"
    } else if state.is_delayed() {
        "scale-down delay"
    } else if !state.is_settled() {
        "pods that never turn ready"
    } else if is_over(rollout, state) || state.replica_sets().is_empty() {
        return None;
    } else {
        let mut gates = rollout.gates(app);
        gates.retain(|gate| !plan.controller.skips(gate, state));
        return gates::waits_for(&gates, state.frame(rollout));
    };
    Some(wait.into())
}
