//! Writing the weights into the selected routes of a VirtualService.

use serde_json::{Value, json};

use super::{
    Istio, host,
    select::{self, PROTOCOLS, Selection},
    subset, weight,
};
use crate::{
    model::{Object, Side, Step, json::Json},
    router::experiment_weights,
    timeline::RunningExperiment,
};

/// What a destination is to the controller.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Canary,
    Stable,
    /// One of `additionalSubsetNames`, or without a host: it keeps its weight.
    Kept,
    /// Deleted, unless its weight is 0.
    Foreign,
}

impl Istio {
    pub fn role(&self, destination: &Value, side: Side) -> Role {
        let (stable, canary) = self.hosts(side);
        let host = host(destination);
        let subset = subset(destination);
        let names = self
            .subsets
            .as_ref()
            .map(|(_, names)| names)
            .filter(|_| !subset.is_empty());
        if host.is_empty() {
            Role::Kept
        } else if host == canary || names.is_some_and(|names| names.canary_subset_name == subset) {
            Role::Canary
        } else if host == stable || names.is_some_and(|names| names.stable_subset_name == subset) {
            Role::Stable
        } else if names.is_some_and(|names| {
            names
                .additional_subset_names
                .iter()
                .any(|name| name == subset)
        }) {
            Role::Kept
        } else {
            Role::Foreign
        }
    }

    /// Whether the next write of a weight deletes a destination that is no experiment's.
    pub fn deletes(&self, destination: &Value, side: Side) -> bool {
        self.role(destination, side) == Role::Foreign && weight(destination) != 0
    }

    /// Whether an http route that gets the weights no longer does once a step has set its routes.
    pub fn stops_weighting(&self, object: &Object, selection: &Selection, step: &Step) -> bool {
        let weighted = |object: &Object| {
            let routes = object.value.at("spec.http").items();
            let indices = self.weighted_routes(routes, "http", selection);
            Vec::from_iter(indices.into_iter().map(|index| routes[index].clone()))
        };
        let mut routed = object.clone();
        self.set_routes(&mut routed, selection, step, Side::default());
        let after = weighted(&routed);
        weighted(object).iter().any(|route| !after.contains(route))
    }

    pub(super) fn set_weight(
        &self,
        object: &mut Object,
        selection: &Selection,
        canary: i32,
        side: Side,
        experiment: Option<RunningExperiment>,
    ) {
        let mut experiments = experiment_weights(&self.rollout, experiment);
        experiments.sort();
        let mut changed = false;
        for protocol in PROTOCOLS {
            for index in
                self.weighted_routes(object.value["spec"][protocol].items(), protocol, selection)
            {
                let before = object.value["spec"][protocol][index]["route"].items();
                let mut after = before.to_vec();
                // A write can leave work for the next pass, where deletions were out of order.
                for _ in 0..=before.len() {
                    self.weigh(&mut after, canary.into(), side, &experiments);
                }
                if after != before {
                    object.edit()["spec"][protocol][index]
                        .map_at("")
                        .insert("route".into(), after.into());
                    changed = true;
                }
            }
        }
        if changed {
            self.order_routes(object);
        }
    }

    /// Mirror routes join the list of names. Where that list was empty, they then get the weights
    /// alone.
    fn weighted_routes(
        &self,
        routes: &[Value],
        protocol: &str,
        selection: &Selection,
    ) -> Vec<usize> {
        if protocol != "http" {
            return selection.pick(protocol, routes);
        }
        let mirrors = routes
            .iter()
            .filter(|route| self.is_managed(route) && !route["mirror"].is_null());
        select::named(
            routes,
            selection
                .routes
                .iter()
                .map(String::as_str)
                .chain(mirrors.map(|route| route["name"].text())),
        )
    }

    fn weigh(
        &self,
        destinations: &mut Vec<Value>,
        canary: i64,
        side: Side,
        experiments: &[(String, i32)],
    ) {
        let kept = destinations
            .iter()
            .filter(|to| self.role(to, side) == Role::Kept && !host(to).is_empty())
            .map(weight);
        let taken = experiments.iter().map(|(_, weight)| i64::from(*weight));
        let mut stable = kept.chain(taken).fold(100 - canary, i64::saturating_sub);
        if self.quirks.clamps_stable_weight {
            stable = stable.max(0);
        }
        let mut foreign = Vec::new();
        for (index, to) in destinations.iter_mut().enumerate() {
            let experiment = experiments.iter().find(|(name, _)| name == host(to));
            let wanted = match (self.role(to, side), experiment) {
                (Role::Canary, _) => canary,
                (Role::Stable, _) => stable,
                (_, Some((_, weight))) => i64::from(*weight),
                _ if self.deletes(to, side) => {
                    foreign.push((index, host(to).to_owned()));
                    continue;
                }
                _ => continue,
            };
            // An absent weight counts as 0, and stays absent.
            if weight(to) != wanted {
                to.map_at("").insert("weight".into(), wanted.into());
            }
        }
        let missing = experiments.iter().filter(|(name, weight)| {
            *weight != 0 && destinations.iter().all(|to| host(to) != name)
        });
        let missing: Vec<_> = missing
            .map(|(name, weight)| json!({"destination": {"host": name}, "weight": weight}))
            .collect();
        if self.quirks.deletes_destinations_in_order {
            foreign.reverse();
        }
        for (index, host) in foreign {
            if index < destinations.len() {
                destinations.remove(index);
            } else {
                destinations.push(json!({"destination": {"host": host}, "weight": 0}));
            }
        }
        destinations.extend(missing);
    }
}
