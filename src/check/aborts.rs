//! What an abort does from each step: whether it ends, and whether requests fail on its way.

use std::collections::HashMap;

use super::Reporter;
use crate::{
    forecast::{Forecast, Frame, RolloutPlan, Traffic},
    model::{Event, FrameName, Rule, words},
    timeline::{Moment, Stall, State},
};

/// Aborts from different steps soon meet, so each is followed only until it meets an earlier one.
struct Abort {
    step: usize,
    /// The index of its step's frame.
    from: usize,
    rounds: Vec<Moment>,
    /// Where it ends, even if that lies beyond its rounds.
    stall: Option<Stall>,
}

pub fn check(forecast: &Forecast, plan: &RolloutPlan, report: &mut Reporter) {
    let aborts = follow(plan);
    let rounds = aborts.iter().flat_map(|abort| &abort.rounds);
    if plan.has_requests_to_lose() && plan.may_fail_in(rounds) {
        let frames = forecast.course(plan);
        for abort in &aborts {
            check_requests(forecast, plan, &frames[abort.from], abort, report);
        }
    }
    let stalled = aborts.iter();
    let stalled: Vec<_> = stalled
        .filter_map(|abort| Some((abort.step, abort.stall.as_ref()?)))
        .collect();
    for alike in stalled.chunk_by(|(_, one), (_, other)| one.remedy == other.remedy) {
        report_stalls(alike, report);
    }
}

fn follow(plan: &RolloutPlan) -> Vec<Abort> {
    // Each state, with the index of the first abort that came to it.
    let mut reached = HashMap::with_capacity(4 * plan.course().len());
    let mut aborts: Vec<Abort> = Vec::new();
    for (from, moment) in plan.course().iter().enumerate() {
        let FrameName::Step(step) = moment.name else {
            continue;
        };
        let mut met = None;
        let meets_earlier = |state: &State| {
            met = aborts.get(*reached.entry(state.clone()).or_insert(aborts.len()));
            met.is_some()
        };
        let rounds = plan.after(moment, &[Event::Abort], meets_earlier);
        let stall = match met {
            Some(earlier) => earlier.stall.clone(),
            None => rounds.last().and_then(|round| round.stall.clone()),
        };
        aborts.push(Abort {
            step,
            from,
            rounds,
            stall,
        });
    }
    aborts
}

fn fails(traffic: &Option<Traffic>) -> bool {
    traffic
        .as_ref()
        .is_some_and(|traffic| traffic.failing > 0.0)
}

fn check_requests(
    forecast: &Forecast,
    plan: &RolloutPlan,
    from: &Frame,
    abort: &Abort,
    report: &mut Reporter,
) {
    // That is a finding of the frame itself.
    if fails(&from.traffic) {
        return;
    }
    let mut objects = from.objects.clone();
    let failing = abort.rounds.iter().find(|round| {
        plan.advance(round, &forecast.rest, &mut objects);
        fails(&forecast.traffic(plan, &round.state, &objects))
    });
    let Some(round) = failing else {
        return;
    };
    let step = abort.step;
    let message = format!(
        "in abort@{step}, frame {} sends requests to a Service that has no pods",
        round.name
    );
    let remedy = format!(
        "see `rollcast plan --scenario abort@{step}`, \
         and remove `abortScaleDownDelaySeconds` if it is set"
    );
    let problem = Rule::WeightWithoutPods.at(plan.rollout.step_place(step), message, remedy);
    report.add_in([FrameName::Step(step)], problem);
}

/// One finding for the steps whose aborts stall in the same way.
fn report_stalls(alike: &[(usize, &Stall)], report: &mut Reporter) {
    let (first, stall) = alike[0];
    let Some(cause) = stall.cause.clone() else {
        return;
    };
    let others = match alike.len() - 1 {
        0 => String::new(),
        more => format!(", like the abort from {}", words::count(more, "later step")),
    };
    let message = format!("abort@{first} never ends{others}: {}", stall.reason);
    let frames = alike.iter().map(|&(step, _)| FrameName::Step(step));
    report.add_in(frames, Rule::AbortStalls.at(cause, message, stall.remedy));
}
