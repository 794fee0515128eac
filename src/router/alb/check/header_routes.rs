//! Header routes that the controller refuses, that the load balancer passes over, or that take too
//! much.

use std::collections::HashSet;

use super::limits::over_limit;
use crate::{
    model::{
        CanaryRollout, FrameName, Object, Problem, Reporter, Rule,
        ingress::{self, Path},
    },
    router::{
        Installed,
        alb::{
            balancer::{Group, ListenerRule, Member},
            config::{AlbConfig, action_of},
            controller::{Alb, gets_path},
        },
    },
    traffic::OwnedIngress,
};

pub fn check_values(rollout: &CanaryRollout, report: &mut Reporter) {
    if rollout.canary.routing("alb").is_none() {
        return;
    }
    for (step, written) in rollout.steps().iter().enumerate() {
        let tests = written
            .set_header_route
            .iter()
            .flat_map(|route| &route.matches);
        for (index, test) in tests.enumerate() {
            let ways = test.header_value.ways();
            if ways.len() == 1 && !ways.contains_key("exact") {
                let place = rollout
                    .step_place(step)
                    .field("setHeaderRoute.match")
                    .index(index)
                    .key("headerValue");
                let what = "an ALB takes only `exact` here";
                let remedy = "use `exact`, in which `*` and `?` are wildcards";
                report.add_in(
                    [FrameName::Step(step)],
                    Rule::InvalidStep.refusal(place, what, remedy),
                );
            }
        }
    }
}

/// The controller puts the route's `/*` first in every rule, and the load balancer then sorts each
/// rule's paths.
pub fn check_order(
    rollout: &CanaryRollout,
    at_rest: &Object,
    group: &Group,
    config: &AlbConfig,
    report: &mut Reporter,
) {
    let mut routes = rollout.header_routes();
    let Some((index, route)) = routes.find(|(_, route)| gets_path(at_rest, route)) else {
        return;
    };
    let routed = Alb::new(rollout, config.clone()).with_route(at_rest, route);
    let member = Member::new(OwnedIngress {
        ingress: &routed,
        prefix: config.prefix(),
    });
    let actions = config.actions_on(rollout, at_rest);
    let is_managed =
        |path: &Path| action_of(path.backend).is_some_and(|one| actions.contains(&one));
    // With a real port the path is still the Rollout's, and has a finding of its own.
    let is_own = |path: &Path| actions.contains(&path.backend.service);
    let own_paths = ingress::paths(at_rest).filter(is_own);
    let own_hosts: HashSet<_> = own_paths.map(|path| path.host).collect();
    let is_captured = |path: &Path| {
        let is_another_apps = action_of(path.backend).is_none() && !is_own(path);
        !own_hosts.contains(path.host) || is_another_apps
    };
    let takes_all =
        |rule: &&ListenerRule| rule.open_starts().any(|start| matches!(start, "" | "/"));
    let on_listener = |&listener| group.kept_of(&member, listener);
    let listeners = Vec::from_iter(member.listeners.iter().map(on_listener));
    let by_host = listeners
        .iter()
        .flat_map(|rules| rules.chunk_by(|a, b| a.path.rule == b.path.rule));
    for rules in by_host {
        let mut parts = rules.splitn(2, |rule| rule.path.backend.service == route.name);
        let [before, after] = [(); 2].map(|()| parts.next().unwrap_or_default());
        let first = rules[0].path;
        let problem = if let Some(rule) = before.iter().find(|rule| is_managed(&rule.path)) {
            Some(shadowed(&rule.path, &route.name))
        } else if before.iter().any(takes_all) {
            None
        } else if let Some(rule) = after.iter().find(|rule| is_captured(&rule.path)) {
            Some(captured(
                &rule.path,
                &format!("requests for {}", rule.path),
                &route.name,
            ))
        } else {
            let rest = format!("this host's requests that miss {first}");
            (!own_hosts.contains(first.host)).then(|| captured(&first, &rest, &route.name))
        };
        if let Some(problem) = problem {
            let step = rollout.step_place(index).key("setHeaderRoute");
            let problem = problem.see(step, "the route is set here");
            report.add_in([FrameName::Step(index)], problem);
        }
    }
}

fn shadowed(path: &Path, route: &str) -> Problem {
    let message = format!(
        "the load balancer puts {path} ahead of the header route `{route}`, \
         so the header changes nothing there"
    );
    let remedy = "write the path as ImplementationSpecific, such as `/*`";
    Rule::AlbHeaderRouteShadowed.at(path.place().key("pathType"), message, remedy)
}

fn captured(path: &Path, requests: &str, route: &str) -> Problem {
    let message = format!("the header route `{route}` also sends {requests} to the canary");
    Rule::AlbHeaderRouteElsewhere.at(path.place(), message, "move it to an Ingress of its own")
}

pub fn check_limits(
    installed: &Installed,
    rollout: &CanaryRollout,
    config: &AlbConfig,
    report: &mut Reporter,
) {
    let router = Alb::new(rollout, config.clone());
    for (index, route) in rollout.header_routes() {
        for ingress in config
            .ingresses(rollout.key())
            .filter_map(|key| installed.deployed.get(&key))
        {
            let routed = router.with_route(ingress, route);
            let member = Member::new(OwnedIngress {
                ingress: &routed,
                prefix: config.prefix(),
            });
            let place = || rollout.step_place(index).key("setHeaderRoute");
            let mut rules = member
                .rules
                .iter()
                .filter(|rule| rule.path.backend.service == route.name);
            if let Some(problem) = rules.find_map(|rule| over_limit(rule, place)) {
                report.add_in([FrameName::Step(index)], problem);
            }
        }
    }
}
