//! The selectors in `target-node-labels`.

use std::collections::BTreeSet;

use super::{ALB, Site, TargetTypes, sites};
use crate::{
    model::{Kind, Object, Report, Rule},
    router::{Installed, alb::config::AlbConfig, services},
};

pub fn check(installed: &Installed, report: &mut Report) {
    let app = &installed.app;
    let all: Vec<_> = app.objects.iter().flat_map(sites).collect();
    if all.is_empty() {
        return;
    }
    let types = TargetTypes::of(installed);
    for site in all {
        report.on([]).extend(
            site.read()
                .and_then(|lowered| site.check_labelled(&lowered))
                .err(),
        );
        if types.ignores(site) {
            let message =
                "the targets are pods (`ip`), so the controller never reads this selector";
            let remedy = "remove it, or use `instance` targets";
            report.on([]).add(Rule::NodeSelectorIgnored.at(
                site.object.annotation_place(site.key),
                message,
                remedy,
            ));
        }
    }
    for rollout in &installed.canaries {
        let Some(config) = AlbConfig::of(rollout) else {
            continue;
        };
        let (stable, canary) = services(rollout, Some(Default::default()));
        let [Some(stable), Some(canary)] =
            [stable, canary].map(|name| app.get(&rollout.key().sibling(Kind::SERVICE, name)))
        else {
            continue;
        };
        let (own, other) = if stable.annotation(ALB).is_some() {
            (stable, canary)
        } else {
            (canary, stable)
        };
        let mut ingresses = config.ingresses(rollout).filter_map(|key| app.get(&key));
        if !types.ignores(Site {
            object: own,
            key: ALB,
        }) && ingresses.any(|ingress| in_force(own, ingress) != in_force(other, ingress))
        {
            let message = format!(
                "{} and {} register different nodes, so each step also moves traffic between nodes",
                own.key, other.key
            );
            let problem = Rule::NodeSelectorsDiffer.at(
                own.annotation_place(ALB),
                message,
                "give both the same selector, or set it once on the Ingress",
            );
            report
                .on([rollout.key()])
                .add(problem.see(other.annotation_place(ALB), "the other Service"));
        }
    }
}

/// The Service's selector replaces the Ingress's whole.
fn in_force(
    service: &Object,
    ingress: &Object,
) -> Option<BTreeSet<crate::model::selector::Requirement>> {
    let object = if service.annotation(ALB).is_some() {
        service
    } else {
        ingress
    };
    Site { object, key: ALB }
        .read()
        .ok()
        .map(|lowered| lowered.selector.0.into_iter().collect())
}
