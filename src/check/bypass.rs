//! Ways into a Rollout's pods on which the steps do not decide the share.

use super::{Reporter, remedies};
use crate::{
    forecast::{Behind, Forecast, Reply, RolloutPlan},
    model::{Key, Kind, Object, Problem, Rule},
    traffic::{Deployed, Example},
};

pub fn check(forecast: &Forecast, plan: &RolloutPlan, deployed: &Deployed, report: &mut Reporter) {
    let Some(planned) = plan.planned() else {
        return;
    };
    let rollout = planned.rollout;
    let has_router = plan.controller.has_router();
    let has_weights = rollout.steps().iter().any(|step| step.set_weight.is_some());
    let follows_pods = plan.traffic_follows_pods() && has_weights;
    if !has_router && !follows_pods {
        return;
    }
    let trial = forecast.trial(plan);
    let measured = forecast.measured(plan).map(|measured| &measured.request);
    let is_stable = |service: &Key| {
        service.namespace == rollout.key().namespace
            && planned
                .stable_services()
                .any(|stable| *service.name == *stable)
    };
    for example in trial.examples() {
        if has_router {
            report.extend(selects_both(example, plan, deployed));
        }
        let leads_to_stable = example.services.iter().any(is_stable);
        if !leads_to_stable || report.has(Rule::UnmanagedBackend, &example.place) {
            continue;
        }
        let ingress = ingress_of(example, deployed);
        let controller = ingress.and_then(|ingress| deployed.owners.controller_of(ingress));
        // A router that writes Ingresses checks all those of its controller, and knows the remedy.
        let is_checked_by_router =
            controller.is_some_and(|one| rollout.canary.routing(one.name).is_some());
        if follows_pods {
            let reply = trial.at_rest(&example.request);
            report.extend(reply.and_then(|reply| pinned(example, &reply, plan)));
        } else if measured != Some(&example.request)
            && !is_checked_by_router
            && !planned.mesh_may_weigh(controller)
            && !trial.follows_weight(&example.request)
            && trial
                .at_rest(&example.request)
                .is_some_and(|reply| reply.sends_to(is_stable))
        {
            report.add(unmanaged(example, plan, deployed));
        }
    }
}

fn ingress_of<'a>(example: &Example, deployed: &'a Deployed) -> Option<&'a Object> {
    deployed
        .get(&example.objects[0])
        .filter(|object| object.key.kind == Kind::INGRESS)
}

fn unmanaged(example: &Example, plan: &RolloutPlan, deployed: &Deployed) -> Problem {
    let message = format!(
        "this rule of {} reaches the Rollout's pods past the weights, so no step moves its traffic",
        example.objects[0]
    );
    let remedy = "name the rule in `trafficRouting`, or remove it";
    // The annotations of a controller that is not modelled may do anything.
    let is_guess = ingress_of(example, deployed)
        .is_some_and(|ingress| deployed.owners.controller_of(ingress).is_none());
    let rule = if is_guess {
        Rule::UnmanagedIngress
    } else {
        Rule::UnmanagedBackend
    };
    let problem = rule.at(example.place.clone(), message, remedy);
    problem.see(
        plan.rollout.place("trafficRouting"),
        "what the controller manages",
    )
}

fn pinned(example: &Example, reply: &Reply, plan: &RolloutPlan) -> Option<Problem> {
    let mut weighted = reply
        .deliveries
        .iter()
        .filter(|delivery| delivery.to.share > 0.0);
    let only = weighted.next().filter(|_| weighted.next().is_none())?;
    let role = plan.pinned_as(&only.to.service.name)?;
    if only.behind == Behind::Others || !example.services.contains(&only.to.service) {
        return None;
    }
    let message = format!(
        "with no router, {} selects only the stable pods, so no step moves this rule's traffic",
        only.to.service
    );
    let remedy = remedies::unpin(role);
    let problem = Rule::UnmanagedBackend.at(example.place.clone(), message, remedy);
    Some(problem.see(
        plan.rollout.place(role.field()),
        "this ties it to one revision",
    ))
}

/// A rule that uses a Service which selects the Rollout's pods, and which the Rollout does not
/// steer.
fn selects_both(example: &Example, plan: &RolloutPlan, deployed: &Deployed) -> Option<Problem> {
    if example.refers_to(&plan.keys) {
        return None;
    }
    let mut services = example.services.iter().filter_map(|key| deployed.get(key));
    let service = services.find(|service| plan.is_unsteered(service, deployed))?;
    let message = format!(
        "this rule reaches old and new pods alike through {}, whatever the weight",
        service.key
    );
    let remedy = "unless that is meant, route it to a Service that the Rollout names";
    let problem = Rule::ServiceSelectsBoth.at(example.place.clone(), message, remedy);
    Some(problem.see(
        service.place("spec.selector"),
        "it selects the Rollout's pods",
    ))
}
