//! Istio: the controller edits VirtualServices, and ties a DestinationRule's subsets to revisions.

mod managed;
pub mod select;
pub mod weigh;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use self::select::{PROTOCOLS, Selection};
use super::kinds::{DESTINATION_RULE, VIRTUAL_SERVICE};
use crate::router::{Cluster, OpenRouter, Opened, RefusedWrite, Router, Setup, Weights, services};
use crate::{
    model::{
        App, CanaryRollout, Failure, Key, Object, Problem, Side, json::Json, template::HASH_LABEL,
        well_known::MANAGED_BY,
    },
    timeline::{Moment, Op, Quirks, Revision, Targets, Wiring, Writable},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IstioConfig {
    virtual_service: Option<Selection>,
    virtual_services: Vec<Selection>,
    destination_rule: Option<Subsets>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Subsets {
    name: String,
    pub stable_subset_name: String,
    pub canary_subset_name: String,
    additional_subset_names: Vec<String>,
}

impl Subsets {
    /// The names of the two subsets, each with its revision.
    fn tied_to(&self, canary: Revision, stable: Revision) -> Vec<(String, Revision)> {
        vec![
            (self.canary_subset_name.clone(), canary),
            (self.stable_subset_name.clone(), stable),
        ]
    }
}

pub struct Istio {
    pub rollout: CanaryRollout,
    quirks: Quirks,
    /// Where each of `managedRoutes` stands among the routes.
    ranks: HashMap<String, usize>,
    pub virtual_services: Vec<(Key, Selection)>,
    /// The DestinationRule as written, and the subsets to use in it.
    pub subsets: Option<(Object, Subsets)>,
}

pub fn open(setup: &Setup) -> Opened {
    let rollout = setup.rollout;
    let quirks = setup.quirks;
    let config = setup.config::<IstioConfig>()?;
    if config.destination_rule.is_none() && rollout.canary.ping_pong.is_none() {
        setup.need_services()?;
    }
    let named = setup.one_or_many(
        ["virtualService", "virtualServices"],
        config.virtual_service,
        config.virtual_services,
    )?;
    let subsets = config.destination_rule.map(|mut subsets| {
        subsets
            .additional_subset_names
            .retain(|_| quirks.has_additional_subsets);
        let key = rollout.key().sibling(DESTINATION_RULE, &subsets.name);
        setup
            .resolve(&key, &setup.place("destinationRule.name"))
            .map(|rule| (rule.clone(), subsets))
    });
    let mut istio = Istio {
        rollout: rollout.clone(),
        quirks,
        ranks: rollout
            .canary
            .managed_routes
            .iter()
            .enumerate()
            .rev()
            .map(|(rank, name)| (name.clone(), rank))
            .collect(),
        virtual_services: Vec::new(),
        subsets: subsets.transpose()?,
    };
    istio.virtual_services = Failure::gather(named.into_iter().map(|(selection, place)| {
        let key = virtual_service_key(rollout, &selection.name, quirks);
        let object = setup.resolve(&key, &place.clone().field("name"))?;
        istio
            .validate(object, &selection, &place)
            .map(|()| (key, selection))
    }))?;
    Ok(OpenRouter::new(istio.wiring(setup), istio))
}

fn virtual_service_key(rollout: &CanaryRollout, name: &str, quirks: Quirks) -> Key {
    let parts = if quirks.namespace_is_last_part {
        name.strip_suffix(".cluster.local")
            .unwrap_or(name)
            .rsplit_once('.')
    } else {
        name.split_once('.')
            .map(|(name, rest)| (name, rest.split('.').next().unwrap_or(rest)))
    };
    match parts {
        Some((name, namespace)) => Key {
            kind: VIRTUAL_SERVICE,
            namespace: namespace.into(),
            name: name.into(),
        },
        None => rollout.key().sibling(VIRTUAL_SERVICE, name),
    }
}

/// A destination's host, up to the first dot.
pub fn host(destination: &Value) -> &str {
    destination
        .at("destination.host")
        .text()
        .split('.')
        .next()
        .unwrap_or_default()
}

fn subset(destination: &Value) -> &str {
    destination.at("destination.subset").text()
}

pub fn weight(destination: &Value) -> i64 {
    destination["weight"].as_i64().unwrap_or(0)
}

impl Istio {
    fn wiring(&self, setup: &Setup) -> Wiring {
        let targets = match self.subsets {
            Some(_) => Targets::Subsets,
            None => self.host_targets(),
        };
        let writable = match self.rollout.canary.names_services() {
            true => Writable::Always,
            false => Writable::OncePodsAreReady,
        };
        Wiring {
            targets,
            writable,
            ..setup.wiring()
        }
    }

    /// pingPong's Services are used only where the Rollout names no others.
    fn host_targets(&self) -> Targets {
        match self.rollout.canary.names_services() {
            true => Targets::Services,
            false => Targets::PingPong,
        }
    }

    /// The stable and the canary host.
    fn hosts(&self, side: Side) -> (&str, &str) {
        services(&self.rollout, self.host_targets(), side)
    }

    fn update_subsets(
        &self,
        rule: &mut Object,
        names: &Subsets,
        mut wanted: Vec<(String, Revision)>,
    ) {
        let mut subsets = Vec::new();
        let tie = |subset: &mut Value, revision: Revision| {
            subset
                .map_at("labels")
                .insert(HASH_LABEL.into(), revision.hash().into());
        };
        // Every other subset is dropped.
        for mut subset in rule.value.at("spec.subsets").items().iter().cloned() {
            if let Some(index) = wanted.iter().position(|(name, _)| subset["name"] == **name) {
                tie(&mut subset, wanted.remove(index).1);
                subsets.push(subset);
            }
        }
        for (name, revision) in wanted {
            if ![&names.stable_subset_name, &names.canary_subset_name].contains(&&name) {
                let mut subset = json!({"name": name});
                tie(&mut subset, revision);
                subsets.push(subset);
            }
        }
        rule.annotate(MANAGED_BY, self.rollout.name());
        if rule.value.at("spec.subsets").items() != subsets {
            rule.edit()
                .map_at("spec")
                .insert("subsets".into(), subsets.into());
        }
    }
}

impl Router for Istio {
    fn keys(&self) -> Vec<Key> {
        let virtual_services = self.virtual_services.iter().map(|(key, _)| key);
        virtual_services
            .chain(self.subsets.iter().map(|(rule, _)| &rule.key))
            .cloned()
            .collect()
    }

    fn apply(&self, op: Op, cluster: &mut Cluster) {
        if let Op::UpdateHash {
            canary,
            stable,
            experiment,
        } = op
        {
            let Some((rule, names)) = &self.subsets else {
                return;
            };
            let mut wanted = names.tied_to(canary, stable);
            let variants = experiment
                .into_iter()
                .flat_map(|running| running.variants(&self.rollout));
            wanted.extend(variants.map(|variant| (variant.service, variant.revision)));
            return self.update_subsets(cluster.get_or(rule), names, wanted);
        }
        for (key, selection) in &self.virtual_services {
            let Some(object) = cluster.get_mut(key) else {
                continue;
            };
            match op {
                Op::SetWeight {
                    weight,
                    side,
                    experiment,
                } => self.set_weight(object, selection, weight, side, experiment),
                Op::SetRoutes { step, side } => {
                    self.set_routes(object, selection, &self.rollout.steps()[step], side)
                }
                Op::RemoveManagedRoutes if lacks_http(object) => return,
                Op::RemoveManagedRoutes => self.remove_routes(object),
                Op::UpdateHash { .. } => {}
            }
        }
    }

    fn refused_write(&self, object: &Object) -> Option<RefusedWrite> {
        super::check::refused_write(object)
    }

    fn may_be_refused(&self, _: &[Moment]) -> bool {
        true
    }

    fn flaws(&self, app: &App, rest: &Cluster) -> Vec<Problem> {
        super::check::flaws(self, app, rest)
    }
}

pub fn take_weights(object: &mut Value) -> Weights {
    let mut weights = Vec::new();
    for protocol in PROTOCOLS {
        let routes = object.items_mut(&format!("spec.{protocol}")).iter_mut();
        let splits = routes
            .map(|route| route.items_mut("route"))
            .filter(|destinations| destinations.len() > 1);
        for to in splits.flatten() {
            let name = match subset(to) {
                "" => host(to),
                subset => subset,
            };
            weights.push((format!("{name} weight"), weight(to).to_string()));
            to.take_field("weight");
        }
    }
    weights
}

/// The controller cannot add a managed route to such a VirtualService, and stops at the first one
/// when it removes them. An empty list is enough for it.
pub fn lacks_http(object: &Object) -> bool {
    !object.value.at("spec.http").is_array()
}
