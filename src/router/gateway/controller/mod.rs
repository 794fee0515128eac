//! The Gateway API plugin: it edits HTTP, GRPC, TCP and TLS routes.

mod header;

pub use header::header_rule;

use super::check;
use super::config::{PluginConfig, Route};
use serde_json::{Value, json};

use crate::router::{
    Cluster, OpenRouter, Opened, RefusedWrite, Router, Setup, Weights, experiment_weights,
    kind::take_named_weight, named_services, no_backend,
};
use crate::{
    model::{App, CanaryRollout, Failure, Key, Object, Problem, Rule, json::Json},
    timeline::{Moment, Op, RunningExperiment, Wiring},
};

pub struct Plugin {
    pub rollout: CanaryRollout,
    pub config: PluginConfig,
}

pub fn open(setup: &Setup) -> Opened {
    setup.need_services()?;
    let plugin = Plugin {
        rollout: setup.rollout.clone(),
        config: PluginConfig::read(setup)?,
    };
    Failure::gather(plugin.config.routes.iter().map(|route| {
        let object = setup.resolve(&route.key, &route.named_at)?;
        let weighted = || {
            rules(&object.value)
                .iter()
                .filter(|rule| plugin.is_weighted(route, rule))
        };
        let found = || weighted().flat_map(backends);
        let (stable, canary) = named_services(setup.rollout);
        match [canary, stable]
            .into_iter()
            .find(|wanted| found().all(|name| name != *wanted))
        {
            Some(wanted) => Err(no_backend(
                Rule::RouterJams,
                route.named_at.clone(),
                object,
                wanted,
                found(),
            )),
            None => Ok(()),
        }
    }))?;
    let wiring = Wiring {
        weighs_experiments: plugin.config.takes_experiments(),
        ..setup.wiring()
    };
    Ok(OpenRouter::new(wiring, plugin))
}

pub fn rules(route: &Value) -> &[Value] {
    route.at("spec.rules").items()
}

fn rules_mut(route: &mut Object) -> Option<&mut Vec<Value>> {
    route.edit().pointer_mut("/spec/rules")?.as_array_mut()
}

pub fn backends(rule: &Value) -> impl Iterator<Item = &str> {
    rule["backendRefs"]
        .items()
        .iter()
        .map(|backend| backend["name"].text())
}

fn set_weight(rule: &mut Value, service: &str, weight: i32) {
    for backend in rule
        .items_mut("backendRefs")
        .iter_mut()
        .filter(|backend| backend["name"] == service)
    {
        backend.map_at("").insert("weight".into(), weight.into());
    }
}

impl Plugin {
    pub fn is_weighted(&self, route: &Route, rule: &Value) -> bool {
        !(route.has_headers() && self.is_managed(rule))
    }

    fn set_weights(
        &self,
        object: &mut Object,
        route: &Route,
        weight: i32,
        experiment: Option<RunningExperiment>,
    ) {
        let (stable, canary) = named_services(&self.rollout);
        let Some(rules) = rules_mut(object) else {
            return;
        };
        for rule in rules
            .iter_mut()
            .filter(|rule| self.is_weighted(route, rule))
        {
            set_weight(rule, canary, weight);
            set_weight(rule, stable, 100i32.wrapping_sub(weight));
        }
        let first = rules
            .iter_mut()
            .find(|rule| backends(rule).any(|name| name == stable || name == canary));
        if let Some(rule) = first.filter(|_| route.takes_experiments()) {
            self.add_experiment(rule, experiment_weights(&self.rollout, experiment));
        }
        match &self.config.label {
            Some((key, _)) if weight == 0 => object.edit().remove_entry("metadata.labels", key),
            Some((key, value)) => drop(
                object
                    .edit()
                    .map_at("metadata.labels")
                    .insert(key.clone(), value.as_str().into()),
            ),
            None => {}
        }
    }

    /// Stable gets what the experiment leaves, whatever the canary's weight.
    fn add_experiment(&self, rule: &mut Value, experiments: Vec<(String, i32)>) {
        if experiments.is_empty() {
            return;
        }
        let rest = experiments
            .iter()
            .fold(100i32, |rest, (_, weight)| rest.saturating_sub(*weight));
        set_weight(rule, &self.rollout.canary.stable_service, rest.max(0));
        let named_http = self
            .rollout
            .container_ports()
            .find(|port| port["name"] == "http" && port["containerPort"] != 8080);
        // With no port the experiment has no Service. Pods that the app lacks are a finding already.
        let Some(port) = named_http.or(self.rollout.container_ports().next()) else {
            return;
        };
        for (name, weight) in experiments {
            let namespace = &*self.rollout.key().namespace;
            if backends(rule).all(|known| known != name)
                && let Some(backends) = rule["backendRefs"].as_array_mut()
            {
                backends.push(json!({
                    "name": name,
                    "namespace": namespace,
                    "port": port["containerPort"],
                    "weight": weight,
                }));
            }
        }
    }
}

impl Router for Plugin {
    fn keys(&self) -> Vec<Key> {
        self.config
            .routes
            .iter()
            .map(|route| route.key.clone())
            .collect()
    }

    fn apply(&self, op: Op, cluster: &mut Cluster) {
        for route in &self.config.routes {
            let Some(object) = cluster.get_mut(&route.key) else {
                continue;
            };
            match op {
                Op::SetWeight {
                    weight, experiment, ..
                } => self.set_weights(object, route, weight, experiment),
                Op::SetRoutes { step, .. } if route.takes_header_routes => {
                    if let Some(header) = &self.rollout.steps()[step].set_header_route {
                        self.set_header_route(object, header);
                    }
                }
                Op::RemoveManagedRoutes if route.takes_header_routes => self.remove_managed(object),
                _ => {}
            }
        }
    }

    fn flaws(&self, app: &App, rest: &Cluster) -> Vec<Problem> {
        check::flaws(self, app, rest)
    }

    fn refused_write(&self, object: &Object) -> Option<RefusedWrite> {
        check::refused_write(object)
    }

    fn may_be_refused(&self, _: &[Moment]) -> bool {
        true
    }

    fn disown(&self, object: &mut Object) {
        if let Some((key, _)) = &self.config.label {
            object.edit().remove_entry("metadata.labels", key);
        }
    }
}

pub fn take_weights(object: &mut Value) -> Weights {
    let rules = object.items_mut("spec.rules").iter_mut();
    let backends = rules.flat_map(|rule| rule.items_mut("backendRefs"));
    let weighted = backends.filter(|backend| backend["weight"].is_number());
    weighted.map(take_named_weight).collect()
}
