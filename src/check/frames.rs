//! Steps that do not get their pods or their weight, and runs that stall: all that takes the
//! timeline to see.

use super::{Reporter, ongoing::Ongoing};
use crate::{
    forecast::RolloutPlan,
    model::{FrameName, Place, Problem, Rule, Step, words},
    timeline::{Moment, Stall},
};

/// How many times the load of a pod at rest a canary pod may take.
const MOST_LOAD: f64 = 2.0;

pub fn check(plan: &RolloutPlan, report: &mut Reporter) {
    let mut ongoing = Ongoing::default();
    for pair in plan.course().windows(2) {
        let before = &pair[0];
        let moment = &pair[1];
        let found = [overload(plan, moment), unwritten(plan, moment)];
        ongoing.report(moment.name, found.into_iter().flatten(), report);
        let of_step = route_without_pods(plan, moment)
            .or_else(|| canary_recreated(plan, before, moment))
            .or_else(|| experiment_weights(plan, moment));
        let of_this_frame = [of_step, of_end(plan, moment)];
        for problem in of_this_frame.into_iter().flatten() {
            report.add_in([moment.name], problem);
        }
    }
}

/// By the weight, and not by the measured share: the steps are at fault even while a mistake in the
/// routes hides that, and a third backend takes as much from the load at rest.
fn overload(plan: &RolloutPlan, moment: &Moment) -> Option<Problem> {
    let FrameName::Step(index) = moment.name else {
        return None;
    };
    let fixed = plan.controller.scale_at(index)?;
    let [_, canary] = plan.controller.destinations(&moment.state)?;
    let pods = moment.state.template_pods().available;
    let replicas = plan.rollout.replicas;
    let load = canary.share * f64::from(replicas) / f64::from(pods);
    if pods <= 0 || load <= MOST_LOAD + 1e-9 {
        return None;
    }
    let message = format!(
        "at {} {} of the traffic goes to {} of {replicas}, {load:.1} times the load at rest",
        moment.name,
        words::percent(canary.share),
        words::count(pods as usize, "pod"),
    );
    let problem = Rule::CanaryOverloaded.at(
        plan.rollout.frame_place(moment.name),
        message,
        "before this step, add `setCanaryScale: {matchTrafficWeight: true}`",
    );
    Some(problem.see(
        plan.rollout.step_place(fixed.step).key("setCanaryScale"),
        "this size is still in force",
    ))
}

fn unwritten(plan: &RolloutPlan, moment: &Moment) -> Option<Problem> {
    let FrameName::Step(index) = moment.name else {
        return None;
    };
    let wanted = plan.controller.weight_at(index);
    let written = moment.state.weight().unwrap_or(0);
    let is_valid = plan.rollout.allows_weight(wanted) && plan.rollout.replicas > 0;
    (plan.controller.has_router() && is_valid && wanted != written).then(|| {
        let keep_stable = "keep enough stable pods for the rest of the traffic: \
            until then, the controller writes nothing";
        let remedy = match moment.state.lacks_canary_pods() {
            true => "give the canary a pod: with none, the controller writes weight 0",
            false => plan.controller.guard_too_strict().unwrap_or(keep_stable),
        };
        let message = format!(
            "at {} the steps ask for weight {wanted}, and the router has {written}",
            moment.name
        );
        Rule::WeightNotWritten.at(plan.rollout.frame_place(moment.name), message, remedy)
    })
}

/// The step of a frame, with the place of one of its fields.
fn step_of<'a>(
    plan: &'a RolloutPlan,
    moment: &Moment,
) -> Option<(&'a Step, impl Fn(&str) -> Place + use<'a>)> {
    let FrameName::Step(index) = moment.name else {
        return None;
    };
    let place = move |field: &str| plan.rollout.step_place(index).key(field);
    Some((&plan.rollout.steps()[index], place))
}

fn lacks_canary_pods(plan: &RolloutPlan, moment: &Moment) -> bool {
    moment.state.lacks_canary_pods() && plan.rollout.replicas > 0
}

fn route_without_pods(plan: &RolloutPlan, moment: &Moment) -> Option<Problem> {
    let (step, place) = step_of(plan, moment)?;
    let change = step.routes().find(|change| change.sets)?;
    (lacks_canary_pods(plan, moment) && plan.controller.has_router()).then(|| {
        let message = format!(
            "the route `{}` is set while the canary has no pods, \
             so the controller removes it again for good",
            change.name
        );
        let remedy = "start canary pods first, with `setCanaryScale` or `setWeight`";
        Rule::RouteWithoutPods.at(place(change.field), message, remedy)
    })
}

fn canary_recreated(plan: &RolloutPlan, before: &Moment, moment: &Moment) -> Option<Problem> {
    let (step, place) = step_of(plan, moment)?;
    let follows_weight = step.set_canary_scale?.size().is_none();
    // Before the first step the template may still be the stable one.
    let had_pods = matches!(before.name, FrameName::Step(_)) && !lacks_canary_pods(plan, before);
    let loses_pods = had_pods && lacks_canary_pods(plan, moment);
    (follows_weight && loses_pods).then(|| {
        let message = "the weight is still 0 here, \
            so the canary pods are deleted and untested ones take the traffic later";
        let remedy = "put the first `setWeight` before this step";
        Rule::CanaryRecreated.at(place("setCanaryScale"), message, remedy)
    })
}

/// By the step as it is written: the controller may try these weights in a pass that no frame shows.
fn experiment_weights(plan: &RolloutPlan, moment: &Moment) -> Option<Problem> {
    let (step, place) = step_of(plan, moment)?;
    let weights = step.weighted_templates().map(|(.., weight)| weight);
    let taken: i64 = weights.map(i64::from).sum();
    let total = taken + i64::from(moment.state.weight().unwrap_or(0));
    let most = plan.controller.most_with_experiment()?;
    (taken > 0 && total > i64::from(most)).then(|| {
        let message = format!(
            "the canary and this experiment together have weight {total}, \
             which is more than all the traffic"
        );
        let remedy = format!("keep the sum at {most} or less");
        Rule::ExperimentWeights.at(place("experiment"), message, remedy)
    })
}

fn of_end(plan: &RolloutPlan, moment: &Moment) -> Option<Problem> {
    if let Some(Stall {
        reason,
        remedy,
        cause,
    }) = &moment.stall
    {
        return Some(Rule::RolloutStalls.at(
            cause.clone()?,
            format!("the rollout stalls: {reason}"),
            *remedy,
        ));
    }
    if moment.name != FrameName::Promoted {
        return None;
    }
    let why = plan.controller.why_old_pods_stay(&moment.state)?;
    let message = format!("the old pods are never scaled down: {}", why.reason);
    Some(Rule::OldPodsStay.at(why.cause?, message, why.remedy))
}
