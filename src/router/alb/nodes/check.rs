//! The selectors in `target-node-labels`.

use std::collections::BTreeSet;

use super::{ALB, Site, TargetTypes, sites};
use crate::{
    model::{App, CanaryRollout, Kind, Object, Problem, Report, Rule, Side, selector::Requirement},
    router::{
        Installed,
        alb::{balancer::setter_of_target, config::AlbConfig, controller::services},
    },
    traffic::OwnedIngress,
};

pub fn check(installed: &Installed, report: &mut Report) {
    let app = &installed.app;
    let all: Vec<_> = app.objects.iter().flat_map(sites).collect();
    if all.is_empty() {
        return;
    }
    let types = TargetTypes::of(installed);
    for site in all {
        report.on([]).extend(site.deployable().err());
        if types.ignores(site) {
            report.on([]).add(ignored(site));
        }
    }
    for rollout in &installed.canaries {
        let problem = selectors_differ(rollout, app, &types);
        report.on([rollout.key()]).extend(problem);
    }
}

fn ignored(site: Site) -> Problem {
    let place = site.object.annotation_place(site.key);
    let message = "the targets are pods (`ip`), so the controller never reads this selector";
    Rule::NodeSelectorIgnored.at(place, message, "remove it, or use `instance` targets")
}

fn selectors_differ(rollout: &CanaryRollout, app: &App, types: &TargetTypes) -> Option<Problem> {
    let config = AlbConfig::of(rollout)?;
    let service = |name| app.get(&rollout.key().sibling(Kind::SERVICE, name));
    let (stable, canary) = services(rollout, Side::default());
    let (stable, canary) = (service(stable)?, service(canary)?);
    let (own, other) = match stable.annotation(ALB) {
        Some(_) => (stable, canary),
        None => (canary, stable),
    };
    let mut ingresses = config
        .ingresses(rollout.key())
        .filter_map(|key| app.get(&key));
    let agree = ingresses.all(|ingress| in_force(own, ingress) == in_force(other, ingress));
    if agree || types.ignores(alb_site(own)) {
        return None;
    }
    let message = format!(
        "{} and {} register different nodes, so each step also moves traffic between nodes",
        own.key, other.key
    );
    let problem = Rule::NodeSelectorsDiffer.breach(own.annotation_place(ALB), message);
    Some(problem.see(other.annotation_place(ALB), "the other Service"))
}

fn in_force(service: &Object, ingress: &Object) -> Option<BTreeSet<Requirement>> {
    let (prefix, name) = ALB.split_once('/')?;
    let setter = setter_of_target(OwnedIngress { ingress, prefix }, Some(service), name);
    let lowered = alb_site(setter.ingress).read().ok()?;
    Some(lowered.selector.0.into_iter().collect())
}

fn alb_site(object: &Object) -> Site<'_> {
    Site { object, key: ALB }
}
