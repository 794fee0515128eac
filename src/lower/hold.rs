//! Steps that take the controller to one frame and hold it there.
//!
//! An edit of `steps` restarts them at index 0, and the weight falls to 0 unless the pods already have that
//! step's sizes. So a hold leads with the sizes of the frame before, and then repeats what followed them.

use serde_json::{Value, json};

use super::Point;
use crate::{
    forecast::{Forecast, Subject},
    model::{FrameName, Object, Problem, Result, Step, json::Json},
    timeline::Moment,
    traffic::starved,
};

/// A step of the hold, and the index of the Rollout's own step that it stands for.
type Held = (usize, Value);

pub fn rollout(subject: &Subject, point: Point, forecast: &Forecast) -> Result<Object> {
    let at = position(subject, point)?;
    let frame = &subject.promote[at];
    if let Some(why) = refusal(subject, frame) {
        return Err(refuse(
            subject,
            frame.name,
            why,
            "hold at the frame before or after it",
        ));
    }
    let steps = steps(subject, frame);
    let mut object = subject.rollout.object.clone();
    let canary = object.edit().map_at("spec.strategy.canary");
    if let Some(analysis) = canary.get_mut("analysis").and_then(Value::as_object_mut) {
        let start = analysis
            .get("startingStep")
            .and_then(Value::as_u64)
            .unwrap_or(0);
        let before = steps
            .iter()
            .filter(|(index, _)| frame.name == FrameName::Initial || (*index as u64) < start);
        match before.count() {
            0 => analysis.shift_remove("startingStep"),
            count => analysis.insert("startingStep".into(), count.into()),
        };
    }
    canary.insert(
        "steps".into(),
        steps.into_iter().map(|(_, step)| step).collect(),
    );
    verify(subject, at, &object, forecast)?;
    Ok(object)
}

fn position(subject: &Subject, point: Point) -> Result<usize> {
    let name = match point {
        Point::Frame(name) => name,
        Point::Weight(weight) => subject.step_at(weight).ok_or_else(|| {
            Problem::new(
                format!("no step of {} sets weight {weight}", subject.rollout.key()),
                "hold a step with --step, or add --traffic git",
            )
        })?,
    };
    subject
        .promote
        .iter()
        .position(|moment| moment.name == name)
        .ok_or_else(|| {
            let stall = subject
                .promote
                .iter()
                .find_map(|moment| moment.stall.as_ref());
            let why = format!(
                "the rollout stalls before it ({})",
                stall.map_or("", |stall| &stall.reason)
            );
            refuse(subject, name, &why, "mend what `rollcast check` reports")
        })
}

fn refuse(subject: &Subject, name: FrameName, why: &str, remedy: &str) -> Problem {
    let place = match name {
        FrameName::Step(index) => subject.rollout.step_place(index),
        _ => subject.rollout.place("steps"),
    };
    Problem::new(
        format!("{} cannot be held at {name}: {why}", subject.rollout.key()),
        remedy,
    )
    .at(place)
}

fn refusal(subject: &Subject, frame: &Moment) -> Option<&'static str> {
    let mut rest = frame.state;
    if frame.name == FrameName::Full
        && subject.rollout.canary.dynamic_stable_scale
        && rest.weight() > Some(0)
    {
        // The frame is a passing moment. Held, it goes on until the old pods are gone.
        rest.old.available = 0;
    }
    if frame.state.written.is_some_and(|written| {
        written.experiment.is_some_and(|step| {
            subject.rollout.canary.steps[step]
                .weighted_templates()
                .next()
                .is_some()
        })
    }) {
        Some("an experiment's weights last only while it runs")
    } else {
        starved(subject, &rest).map(|_| "a Service that requests depend on would have no pods")
    }
}

fn steps(subject: &Subject, frame: &Moment) -> Vec<Held> {
    let (rollout, pause) = (&subject.rollout, || json!({"pause": {}}));
    let (own, end) = (&rollout.canary.steps, rollout.canary.steps.len());
    let full = || match frame.state.weight() {
        // With no steps the controller never writes a weight.
        Some(_) if own.is_empty() => json!({"setCanaryScale": {"weight": rollout.max_weight}}),
        _ if own.iter().any(|step| step.set_canary_scale.is_some()) => {
            json!({"setWeight": rollout.max_weight, "setCanaryScale": {"matchTrafficWeight": true}})
        }
        _ => json!({"setWeight": rollout.max_weight}),
    };
    match frame.name {
        FrameName::Step(index) => match own[..=index].iter().rposition(acts) {
            // A pause shares the steps of the frame before it, so that its commit restarts nothing.
            Some(last) => [way_to(subject, last, last + 1), vec![(index, pause())]].concat(),
            None => vec![(0, json!({"setWeight": 0})), (index, pause())],
        },
        FrameName::Full => [
            way_to(subject, end, end),
            vec![(end, full()), (end, pause())],
        ]
        .concat(),
        FrameName::Promoted => {
            let mut steps = way_to(subject, end, end);
            if refusal(subject, &subject.promote[subject.promote.len() - 2]).is_none() {
                // It follows the hold at `full`, so it leads with those sizes.
                let lead = usize::from(own.iter().any(Step::resizes));
                steps.splice(..lead, [(end, full())]);
            }
            steps
        }
        _ => vec![(0, json!({"setWeight": 0})), (0, pause())],
    }
}

/// Whether a step does more than wait.
fn acts(step: &Step) -> bool {
    step.resizes()
        || step.routes().next().is_some()
        || step.analysis.is_some()
        || step.experiment.is_some()
        || step.plugin.is_some()
}

/// The sizes and routes in force at the last resize before step `before`, then each step from there up to `end`.
fn way_to(subject: &Subject, before: usize, end: usize) -> Vec<Held> {
    let (own, written) = (
        &subject.rollout.canary.steps,
        subject.rollout.field("steps").items(),
    );
    let lead = own[..before].iter().rposition(Step::resizes);
    let mut steps = Vec::new();
    if let Some(lead) = lead {
        let mut sizes = json!({"setWeight": subject.controller.weight_at(lead)});
        if subject.controller.scale_at(lead).is_some() {
            // In one step: as two, in either order, the first would not fit the pods.
            sizes["setCanaryScale"] = written[..=lead]
                .iter()
                .rev()
                .map(|step| &step["setCanaryScale"])
                .find(|scale| !scale.is_null())
                .cloned()
                .into();
        }
        steps.push((lead, sizes));
        steps.extend(
            routes_in_force(subject, lead)
                .map(|(index, field)| (lead, json!({field: written[index][field]}))),
        );
    }
    for index in (lead.map_or(0, |lead| lead + 1)..end).filter(|&index| acts(&own[index])) {
        let mut step = written[index].clone();
        step.map_at("").shift_remove("pause");
        steps.push((index, step));
    }
    steps
}

/// The last change of each route up to a step, unless the controller has since removed all for want of pods.
fn routes_in_force(subject: &Subject, step: usize) -> impl Iterator<Item = (usize, &'static str)> {
    let frames = &subject.promote[1..=step + 1];
    let since = frames
        .iter()
        .rposition(|moment| moment.state.new.available == 0)
        .map_or(0, |podless| podless + 1);
    let changes = (since..=step).flat_map(|index| {
        subject.rollout.canary.steps[index]
            .routes()
            .map(move |change| (index, change))
    });
    let mut seen = std::collections::HashSet::new();
    let mut last: Vec<_> = changes
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .filter(|(_, change)| seen.insert(change.name))
        .collect();
    last.reverse();
    last.into_iter()
        .map(|(index, change)| (index, change.field))
}

/// Commits the hold to the model, from the frame before it, and refuses one that misses its frame or dips.
fn verify(subject: &Subject, at: usize, held: &Object, forecast: &Forecast) -> Result<()> {
    let (frame, controller) = (&subject.promote[at], &subject.controller);
    // A commit of the same steps restarts nothing, so the one that counts is the last that edits them.
    let list = |moment| Vec::from_iter(steps(subject, moment).into_iter().map(|(_, step)| step));
    let own = list(frame);
    let is_edited = |moment| refusal(subject, moment).is_none() && list(moment) != own;
    let since = subject.promote[..at]
        .iter()
        .rposition(is_edited)
        .unwrap_or(0);
    let before = &subject.promote[since];
    let unsafe_because = |why| {
        refuse(
            subject,
            frame.name,
            why,
            "hold at another frame, or let the controller run the steps",
        )
    };
    let held = subject
        .with_manifest(held, forecast)
        .map_err(|_| unsafe_because("its steps would pass the limit"))?;
    // From `full` as it is held, the old pods are still the stable ones.
    let from = if before.name == FrameName::Full {
        held_at_full(subject, before, forecast)
    } else {
        Some(before.state)
    };
    let rest = held
        .controller
        .commit(&from.unwrap_or(before.state), frame.name);
    let (wanted, reached) = (&frame.state, &rest.state);
    let floor = controller
        .new_share(&before.state)
        .min(controller.new_share(wanted));
    // With no router the share is the ratio of the pods, which wavers on the Rollout's own way too.
    let own_way = subject.promote[since + 1..=at]
        .iter()
        .filter(|_| !controller.has_router());
    let floor = own_way
        .map(|moment| moment.least_share)
        .fold(floor, f64::min);
    if rest.stall.is_some()
        || reached.weight() != wanted.weight()
        || reached.new.desired != wanted.new.desired
    {
        Err(unsafe_because(
            "restarted steps would not bring the controller to that frame",
        ))
    } else if rest.least_share < floor {
        Err(unsafe_because(
            "the new revision's share would dip on the way from the frame before",
        ))
    } else {
        Ok(())
    }
}

fn held_at_full(
    subject: &Subject,
    full: &Moment,
    forecast: &Forecast,
) -> Option<crate::timeline::State> {
    let held = subject
        .with_manifest(
            &rollout(subject, Point::Frame(full.name), forecast).ok()?,
            forecast,
        )
        .ok()?;
    Some(
        held.controller
            .commit(&subject.promote[0].state, full.name)
            .state,
    )
}
