//! One request followed through every frame of a Rollout.

use super::{Forecast, Frame, Reply, RolloutPlan};
use crate::{
    model::{FrameName, Problem, Result, Scenario, Step, words},
    traffic::Request,
};

pub struct Trace<'a> {
    pub plan: &'a RolloutPlan,
    pub stops: Vec<(Frame, Reply)>,
    pub relevance: Relevance,
}

/// How much a request has to do with a Rollout.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relevance {
    /// A rule names the request's host, and does not merely take any.
    pub is_host_known: bool,
    /// In some frame the request reaches the Rollout's pods.
    pub reaches_rollout: bool,
}

/// A trace for each selected Rollout that the request reaches; if it reaches none, for the first.
pub fn trace<'a>(
    forecast: &'a Forecast,
    request: &Request,
    scenario: Scenario,
) -> Result<Vec<Trace<'a>>> {
    let mut traces = Vec::new();
    let may_reach_now = |plan| {
        let (earlier, plan) = forecast.side_at(plan, FrameName::Now);
        forecast.before().is_some() && may_reach(earlier, plan, request)
    };
    for plan in forecast
        .selected()
        .filter(|plan| may_reach(forecast, plan, request) || may_reach_now(plan))
    {
        let trace = follow(forecast, plan, request, scenario)?;
        traces.extend(trace.filter(|trace| trace.relevance.reaches_rollout));
    }
    for plan in forecast.selected() {
        if !traces.is_empty() {
            break;
        }
        traces.extend(follow(forecast, plan, request, scenario)?);
    }
    match forecast.selected().next() {
        Some(plan) if traces.is_empty() => Err(cannot_match(plan)),
        _ => Ok(traces),
    }
}

/// Only a route step can bring a Rollout a request that does not reach it at rest.
fn may_reach(forecast: &Forecast, plan: &RolloutPlan, request: &Request) -> bool {
    let mut steps = plan.rollout.steps().iter();
    let at_rest = || forecast.trial(plan).at_rest(request);
    steps.any(Step::changes_rules) || at_rest().is_none_or(|reply| reply.reaches_rollout())
}

/// None for a Rollout whose weights are in no rule that a balancer here reads.
fn follow<'a>(
    forecast: &Forecast,
    plan: &'a RolloutPlan,
    request: &Request,
    scenario: Scenario,
) -> Result<Option<Trace<'a>>> {
    if plan.controller.has_router() && !can_match(forecast, plan, request) {
        return Ok(None);
    }
    let mut trace = Trace {
        plan,
        stops: Vec::new(),
        relevance: Relevance::default(),
    };
    let frames = forecast.frames(plan, scenario)?.into_iter();
    for frame in frames.filter(|frame| plan.is_deployed_at(frame.moment.name)) {
        let Some(reply) = forecast.reply(plan, &frame, request)? else {
            return Ok(None);
        };
        trace.relevance.reaches_rollout |= reply.reaches_rollout();
        trace.relevance.is_host_known |= reply.is_host_known;
        trace.stops.push((frame, reply));
    }
    Ok(Some(trace))
}

/// Whether the routers' objects are read, and a rule either leads to the Rollout or names the host.
fn can_match(forecast: &Forecast, plan: &RolloutPlan, request: &Request) -> bool {
    let trial = forecast.trial(plan);
    let knows_host = || {
        trial
            .at_rest(request)
            .is_some_and(|reply| reply.is_host_known)
    };
    !plan.keys.is_empty() && (trial.examples().next().is_some() || knows_host())
}

fn cannot_match(plan: &RolloutPlan) -> Problem {
    let why = match plan.unrendered().collect::<Vec<_>>() {
        routers if routers.is_empty() => "no HTTP rule in the app leads to its pods".into(),
        routers => format!("the objects of {} are not read", words::list(routers)),
    };
    let message = format!(
        "route cannot match requests for {}: {why}",
        plan.rollout.key()
    );
    Problem::new(message, "use `rollcast plan` for its shares")
}
