//! Steps that take the controller to one frame and hold it there.
//!
//! An edit of `steps` restarts them at index 0, and the weight falls to 0 unless the pods already
//! have that step's sizes. So a hold leads with the sizes of the frame before, and then repeats
//! what followed them.

use serde_json::{Value, json};

use super::{Point, routes};
use crate::{
    forecast::{Forecast, RolloutPlan},
    model::{
        Canary, FrameName, Object, PauseEnd, Problem, Result, Step, StepKind, json::Json,
        same_steps,
    },
    timeline::{Moment, Revision, Role, State},
};

/// A step of the hold, and the index of the Rollout's own step that it stands for.
type Held = (usize, Value);

pub fn rollout(plan: &RolloutPlan, point: Point, forecast: &Forecast) -> Result<Object> {
    let at = position(plan, point)?;
    let frame = &plan.promote[at];
    if let Some(why) = refusal(plan, frame, forecast) {
        return Err(refuse(
            plan,
            frame.name,
            why,
            "hold at the frame before or after it",
        ));
    }
    let steps = steps(plan, frame, forecast);
    let mut object = plan.rollout.object.clone();
    let canary = object.edit().map_at(Canary::PATH);
    if let Some(analysis) = canary.get_mut("analysis").and_then(Value::as_object_mut) {
        let start = match plan.rollout.canary().and_then(Canary::background_start) {
            _ if frame.name == FrameName::Initial => None,
            Some(FrameName::Step(index)) => Some(index),
            at_full => at_full.map(|_| plan.rollout.steps().len()),
        };
        let is_unwatched = |(index, _): &&Held| start.is_none_or(|start| *index < start);
        match steps.iter().take_while(is_unwatched).count() {
            0 => analysis.shift_remove("startingStep"),
            count => analysis.insert("startingStep".into(), count.into()),
        };
    }
    canary.insert(
        "steps".into(),
        steps.into_iter().map(|(_, step)| step).collect(),
    );
    verify(plan, at, &object, forecast)?;
    Ok(object)
}

pub fn steps_kept(plan: &RolloutPlan, frame: FrameName, forecast: &Forecast) -> Vec<usize> {
    let moment = plan.promote.iter().find(|moment| moment.name == frame);
    let steps = moment
        .into_iter()
        .flat_map(|moment| steps(plan, moment, forecast));
    let mut kept = Vec::new();
    for (index, _) in steps {
        // A gate behind a later step's weight no longer guards that weight.
        if kept.last() <= Some(&index) {
            kept.push(index);
        }
    }
    kept
}

fn position(plan: &RolloutPlan, point: Point) -> Result<usize> {
    let name = point.frame_in(plan).ok_or_else(|| {
        Problem::new(
            format!("no step of {} sets {point}", plan.rollout.key()),
            "hold a step with --step, or add --traffic git",
        )
    })?;
    plan.promote
        .iter()
        .position(|moment| moment.name == name)
        .ok_or_else(|| {
            let stall = plan.promote.iter().find_map(|moment| moment.stall.as_ref());
            let why = format!(
                "the rollout stalls before it ({})",
                stall.map_or("", |stall| &stall.reason)
            );
            refuse(plan, name, &why, "mend what `rollcast check` reports")
        })
}

fn refuse(plan: &RolloutPlan, name: FrameName, why: &str, remedy: &str) -> Problem {
    let place = plan.rollout.frame_place(name);
    Problem::new(
        format!("{} cannot be held at {name}: {why}", plan.rollout.key()),
        remedy,
    )
    .at(place)
}

fn refusal(plan: &RolloutPlan, frame: &Moment, forecast: &Forecast) -> Option<&'static str> {
    let mut rest = frame.state.clone();
    if frame.name == FrameName::Full && plan.rollout.is_dynamic() && rest.weight() > Some(0) {
        // The frame is a passing moment. Held, it goes on until the old pods are gone.
        // `held_at_full` runs the controller to show that, but builds the hold, and so asks here.
        rest.lose_pods(Revision::Old);
    }
    let mut destinations = plan.controller.all_destinations(&frame.state);
    if destinations.any(|to| to.role == Role::Experiment) {
        Some("an experiment's weights last only while it runs")
    } else {
        let empty = "a Service that requests depend on would have no pods";
        forecast
            .drops_requests(plan, frame.name, &rest)
            .then_some(empty)
    }
}

fn steps(plan: &RolloutPlan, frame: &Moment, forecast: &Forecast) -> Vec<Held> {
    let rollout = &plan.rollout;
    let pause = || json!({"pause": {}});
    let own = rollout.steps();
    let end = own.len();
    let full = || match frame.state.weight() {
        Some(_) if plan.controller.weight_at_full() == 0 => {
            json!({"setCanaryScale": {"weight": rollout.max_weight()}})
        }
        _ if own.iter().any(|step| step.set_canary_scale.is_some()) => {
            json!({
                "setWeight": rollout.max_weight(),
                "setCanaryScale": {"matchTrafficWeight": true},
            })
        }
        _ => json!({"setWeight": rollout.max_weight()}),
    };
    match frame.name {
        FrameName::Step(index) => {
            // A pause shares the steps of the frame before it, so that its commit restarts nothing.
            let mut steps = match own[..=index].iter().rposition(acts) {
                Some(last) => way_to(plan, last, last + 1, forecast),
                None => vec![(0, json!({"setWeight": 0}))],
            };
            steps.push((end_of_wait(plan, index), pause()));
            steps
        }
        FrameName::Full => [
            way_to(plan, end, end, forecast),
            vec![(end, full()), (end, pause())],
        ]
        .concat(),
        FrameName::Promoted => {
            let mut steps = way_to(plan, end, end, forecast);
            if refusal(plan, &plan.promote[plan.promote.len() - 2], forecast).is_none() {
                // It follows the hold at `full`, so it leads with those sizes.
                let lead = usize::from(own.iter().any(Step::resizes));
                steps.splice(..lead, [(end, full())]);
            }
            steps
        }
        _ => vec![(0, json!({"setWeight": 0})), (0, pause())],
    }
}

/// The last step at which the Rollout keeps the traffic of `step`. A hold's pause stands for that
/// step, so a background analysis that would start at this weight watches the hold too.
/// Only the analysis goes by the weight: a later pause belongs to the next step that `takes_hold`.
fn end_of_wait(plan: &RolloutPlan, step: usize) -> usize {
    let steps = plan.rollout.steps();
    let weight = plan.controller.weight_at(step);
    let moves_on = |later: &usize| match weight {
        // Pods that a later step starts are not there to be watched.
        0 => steps[*later].resizes(),
        _ => plan.controller.weight_at(*later) != weight,
    };
    let next = (step + 1..steps.len()).find(moves_on);
    next.unwrap_or(steps.len()) - 1
}

/// Whether a step does more than wait.
fn acts(step: &Step) -> bool {
    step.kinds()
        .any(|(_, kind)| !matches!(kind, StepKind::Pause(_)))
}

/// Whether a manual pause follows a step, such as an analysis. A later hold would run the step and
/// go on unasked. An experiment with no end needs a person too, but a later hold keeps that wait.
pub fn is_approved_by_person(steps: &[Step], step: usize) -> bool {
    let pauses = steps[step + 1..].iter().take_while(|step| !acts(step));
    let is_manual = |step: &Step| match step.deciding_kind() {
        Some(StepKind::Pause(pause)) => pause.end() == PauseEnd::Person,
        _ => false,
    };
    acts(&steps[step]) && pauses.chain([&steps[step]]).any(is_manual)
}

/// The sizes and routes in force at the last resize before step `before`, then each step from there
/// up to `end`.
fn way_to(plan: &RolloutPlan, before: usize, end: usize, forecast: &Forecast) -> Vec<Held> {
    let own = plan.rollout.steps();
    let written = plan.rollout.field("steps").items();
    let lead = own[..before].iter().rposition(Step::resizes);
    let mut steps = Vec::new();
    if let Some(lead) = lead {
        let mut sizes = json!({"setWeight": plan.controller.weight_at(lead)});
        if let Some(fixed) = plan.controller.scale_at(lead) {
            // In one step: as two, in either order, the first would not fit the pods.
            sizes["setCanaryScale"] = written[fixed.step]["setCanaryScale"].clone();
        }
        steps.push((lead, sizes));
        for (index, field) in routes::in_force(plan, lead, forecast) {
            steps.push((lead, json!({field: written[index][field]})));
        }
    }
    for index in (lead.map_or(0, |lead| lead + 1)..end).filter(|&index| acts(&own[index])) {
        let mut step = written[index].clone();
        step.map_at("").shift_remove("pause");
        steps.push((index, step));
    }
    steps
}

/// Commits the hold to the model, from the frame before it, and refuses one that misses its frame
/// or dips.
fn verify(plan: &RolloutPlan, at: usize, held: &Object, forecast: &Forecast) -> Result<()> {
    let frame = &plan.promote[at];
    let remedy = "hold at another frame, or let the controller run the steps";
    let unsafe_because = |why| Err(refuse(plan, frame.name, why, remedy));
    let Ok(held) = plan.with_manifest(held, forecast) else {
        return unsafe_because("its steps would pass the limit");
    };
    let since = hold_before(plan, at, forecast);
    let before = &plan.promote[since];
    let at_full = held_at_full(plan, before, forecast);
    let from = at_full.as_ref().unwrap_or(&before.state);
    let rest = held.controller.commit(from, frame.name);
    let sizes = |state: &State| (state.weight(), state.pods(Revision::New).desired);
    if rest.stall.is_some() || sizes(&rest.state) != sizes(&frame.state) {
        return unsafe_because("restarted steps would not bring the controller to that frame");
    }
    if rest.least_share < least_share_allowed(plan, since, at) {
        let why = "the new revision's share would dip on the way from the frame before";
        return unsafe_because(why);
    }
    Ok(())
}

/// The last frame before `at` whose hold has other steps. A commit of the same steps restarts
/// nothing.
fn hold_before(plan: &RolloutPlan, at: usize, forecast: &Forecast) -> usize {
    let list = |moment| {
        Value::from_iter(
            steps(plan, moment, forecast)
                .into_iter()
                .map(|(_, step)| step),
        )
    };
    let own = list(&plan.promote[at]);
    let is_edited =
        |moment| refusal(plan, moment, forecast).is_none() && !same_steps(&list(moment), &own);
    plan.promote[..at].iter().rposition(is_edited).unwrap_or(0)
}

fn least_share_allowed(plan: &RolloutPlan, since: usize, at: usize) -> f64 {
    let intended = |index: usize| plan.controller.intended_share(&plan.promote[index].state);
    let floor = intended(since).min(intended(at));
    if plan.controller.has_router() {
        return floor;
    }
    // With no router the share is the ratio of the pods, which wavers on the Rollout's own way too.
    let own_way = plan.promote[since + 1..=at].iter();
    own_way.fold(floor, |floor, moment| floor.min(moment.least_share))
}

/// From `full` as it is held, the old pods are still the stable ones. None for any other frame.
fn held_at_full(plan: &RolloutPlan, frame: &Moment, forecast: &Forecast) -> Option<State> {
    if frame.name != FrameName::Full {
        return None;
    }
    let manifest = rollout(plan, Point::Frame(frame.name), forecast).ok()?;
    let held = plan.with_manifest(&manifest, forecast).ok()?;
    let initial = &plan.promote[0].state;
    Some(held.controller.commit(initial, frame.name).state)
}
