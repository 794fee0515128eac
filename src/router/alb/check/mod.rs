//! What the AWS Load Balancer Controller, and then AWS, make of the Ingresses.

mod header_routes;
mod limits;
mod member;
mod rollout;
mod shadow;

use std::collections::HashMap;

use super::{
    balancer::{self, Member},
    config::AlbConfig,
};
use crate::{
    model::{CanaryRollout, Key, Kind, Report, Rule, ingress::USE_ANNOTATION},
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
            let names = config
                .actions(rollout)
                .into_iter()
                .chain(rollout.canary.managed_routes.iter().map(String::as_str));
            for name in names.filter(|name| !name.is_empty()) {
                for ingress in config.ingresses(rollout) {
                    let first = *writers
                        .entry(ingress.clone())
                        .or_default()
                        .entry(name.to_owned())
                        .or_insert(rollout);
                    if first.key() != rollout.key() {
                        let message = format!(
                            "{} also writes the action `{name}` of {ingress}, \
                             and each undoes the other's steps",
                            first.key()
                        );
                        let problem = Rule::AlbActionShared.at(
                            rollout.place("trafficRouting.alb"),
                            message,
                            "give each its own `rootService` and route names",
                        );
                        report.on([first.key(), rollout.key()]).add(
                            problem.see(first.place("trafficRouting.alb"), "the other writer"),
                        );
                    }
                }
            }
        }
        Writers(writers)
    }

    fn get(&self, ingress: &Key, action: &str) -> Option<&'a CanaryRollout> {
        self.0.get(ingress)?.get(action).copied()
    }

    fn on(&self, ingress: &Key) -> impl Iterator<Item = &'a Key> {
        self.0
            .get(ingress)
            .into_iter()
            .flat_map(HashMap::values)
            .map(|rollout| rollout.key())
    }
}

pub fn check(installed: &Installed, report: &mut Report) {
    let writers = Writers::of(installed, report);
    let groups = balancer::groups(installed.deployed);
    for rollout in &installed.canaries {
        header_routes::check_values(rollout, &mut report.on([rollout.key()]));
    }
    let mut members = HashMap::new();
    // Paths that forward to a Service by some way that no Rollout writes.
    let mut bypasses = HashMap::<_, Vec<_>>::new();
    for group in &groups {
        shadow::check(&group.members, &writers, report);
        // One member that cannot be built stops the whole group, and so every Rollout on it.
        let mut report = report.on(group
            .members
            .iter()
            .flat_map(|member| writers.on(&member.owned.ingress.key)));
        report.extend(group.flaws.iter().cloned());
        for one in &group.members {
            let key = &one.owned.ingress.key;
            members.insert(key, one);
            member::check(one, installed.app, &writers, &mut report);
            for (target, backend, path) in one
                .targets()
                .filter(|(target, ..)| target.weight != Some(0))
            {
                if backend.port != USE_ANNOTATION || writers.get(key, backend.service).is_none() {
                    bypasses
                        .entry(key.sibling(Kind::SERVICE, &target.service))
                        .or_default()
                        .push((one as &Member, backend, path));
                }
            }
        }
    }
    for plan in &installed.planned {
        if let Some(config) = AlbConfig::of(plan.rollout) {
            rollout::check(
                installed,
                plan,
                &config,
                &members,
                &bypasses,
                &mut report.on([plan.rollout.key()]),
            );
        }
    }
}
