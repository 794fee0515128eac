//! What the AWS Load Balancer Controller, and then AWS, make of the Ingresses.

mod header_routes;
mod limits;
mod member;
mod rollout;
mod shadow;

use std::collections::HashMap;

pub use limits::refused_write;

use super::{
    balancer,
    config::{AlbConfig, action_of},
};
use crate::{
    model::{CanaryRollout, Key, Problem, Report, Rule, ingress::Backend},
    router::Installed,
};

/// The Rollout that writes each action of each Ingress.
struct Writers<'a>(HashMap<Key, HashMap<String, &'a CanaryRollout>>);

impl<'a> Writers<'a> {
    fn of(installed: &Installed<'a>, report: &mut Report) -> Writers<'a> {
        let mut writers = HashMap::<_, HashMap<_, &CanaryRollout>>::new();
        for &rollout in &installed.canaries {
            let Some(config) = AlbConfig::of(rollout) else {
                continue;
            };
            let ingresses = config.ingresses(rollout.key());
            for ingress in ingresses.filter_map(|key| installed.app.get(&key)) {
                let mut names = config.actions_on(rollout, ingress);
                names.extend(rollout.canary.managed_routes.iter().map(String::as_str));
                let actions = writers.entry(ingress.key.clone()).or_default();
                for name in names.into_iter().filter(|name| !name.is_empty()) {
                    let first = *actions.entry(name.to_owned()).or_insert(rollout);
                    if first.key() != rollout.key() {
                        let problem = shared_action(first, rollout, name, &ingress.key);
                        report.on([first.key(), rollout.key()]).add(problem);
                    }
                }
            }
        }
        Writers(writers)
    }

    fn get(&self, ingress: &Key, backend: Backend) -> Option<&'a CanaryRollout> {
        self.0.get(ingress)?.get(action_of(backend)?).copied()
    }

    fn on(&self, ingress: &Key) -> impl Iterator<Item = &'a Key> {
        self.0
            .get(ingress)
            .into_iter()
            .flat_map(HashMap::values)
            .map(|rollout| rollout.key())
    }
}

fn shared_action(
    first: &CanaryRollout,
    second: &CanaryRollout,
    action: &str,
    ingress: &Key,
) -> Problem {
    let message = format!(
        "{} also writes the action `{action}` of {ingress}, and each undoes the other's steps",
        first.key()
    );
    let remedy = "give each its own `rootService` and route names";
    let problem = Rule::AlbActionShared.at(second.place("trafficRouting.alb"), message, remedy);
    problem.see(first.place("trafficRouting.alb"), "the other writer")
}

pub fn check(installed: &Installed, report: &mut Report) {
    let writers = Writers::of(installed, report);
    let groups = balancer::groups(installed.deployed);
    for rollout in &installed.canaries {
        header_routes::check_values(rollout, &mut report.on([rollout.key()]));
    }
    for group in &groups {
        shadow::check(group, &writers, report);
        // One member that cannot be built stops the whole group, and so every Rollout on it.
        let ingresses = group.members.iter().map(|one| &one.owned.ingress.key);
        let mut report = report.on(ingresses.flat_map(|key| writers.on(key)));
        report.extend(group.flaws.iter().cloned());
        for one in &group.members {
            member::check(one, installed.app, &writers, &mut report);
        }
    }
    let members = rollout::Members::new(&groups, &writers);
    for plan in &installed.planned {
        if let Some(config) = AlbConfig::of(plan.rollout) {
            let mut report = report.on([plan.rollout.key()]);
            rollout::check(installed, plan, &config, &members, &mut report);
        }
    }
}
