//! Ingress paths that reach a Rollout's pods through a Service that it does not steer.

use std::collections::{HashMap, HashSet};

use super::Report;
use crate::{
    forecast::Forecast,
    model::{
        Kind, Rule,
        ingress::{self, USE_ANNOTATION},
        json::Json,
    },
};

pub fn check(forecast: &Forecast, report: &mut Report) {
    let app = &forecast.app;
    let steered = forecast.canaries().flat_map(|rollout| {
        rollout
            .services()
            .map(|(_, name)| (&*rollout.key().namespace, name))
    });
    let steered: HashSet<_> = steered.collect();
    // Filed under one of its labels, so that no Rollout is compared with every Service.
    let mut by_label = HashMap::<_, Vec<_>>::new();
    for path in app.all(&Kind::INGRESS).flat_map(ingress::paths) {
        let (namespace, backend) = (&*path.ingress.key.namespace, path.backend);
        if backend.port == USE_ANNOTATION || steered.contains(&(namespace, backend.service)) {
            continue;
        }
        let Some(service) = app.get(&path.ingress.key.sibling(Kind::SERVICE, backend.service))
        else {
            continue;
        };
        if let Some(label) = service.value.at("spec.selector").entries().last() {
            by_label
                .entry((namespace, label))
                .or_default()
                .push((service, path));
        }
    }
    for plan in forecast
        .plans
        .iter()
        .filter(|plan| plan.controller.has_router())
    {
        let (key, labels) = (
            plan.rollout.key(),
            plan.rollout.template().at("metadata.labels"),
        );
        for (service, path) in labels
            .entries()
            .filter_map(|label| by_label.get(&(&*key.namespace, label)))
            .flatten()
        {
            if service
                .value
                .at("spec.selector")
                .entries()
                .all(|(name, value)| labels[name] == *value)
            {
                let message = format!(
                    "{path} reaches old and new pods alike through {}, whatever the weight",
                    service.key
                );
                let remedy = "unless that is meant, route it to a Service that the Rollout names";
                let problem = Rule::ServiceSelectsBoth.at(path.place(), message, remedy);
                report.on([key]).add(problem.see(
                    service.place("spec.selector"),
                    "it selects the Rollout's pods",
                ));
            }
        }
    }
}
