//! The AWS ALB: the controller patches actions into the user's own Ingresses.

mod action;
mod jam;

use std::collections::BTreeMap;

pub use action::weights;
use serde_json::json;

use super::config::{AlbConfig, MANAGED};
use crate::router::{
    Cluster, OpenRouter, Opened, Router, Setup, experiment_weights, no_backend, services,
};
use crate::{
    model::{
        App, CanaryRollout, Failure, HeaderRoute, Key, Kind, Object, Place, Problem, Rule, Side,
        ingress::{self, USE_ANNOTATION},
        words,
    },
    timeline::{Gate, Op, Targets, Wiring},
};

struct Alb {
    rollout: CanaryRollout,
    config: AlbConfig,
    /// Each Ingress, and the keys of the actions that carry the weights on it.
    ingresses: Vec<(Key, Vec<String>)>,
    gate: Gate,
}

pub fn open(setup: &Setup) -> Opened {
    let (rollout, config) = (setup.rollout, setup.config::<AlbConfig>()?);
    if rollout.canary.ping_pong.is_none() {
        setup.need_services()?;
    } else if config.root_service.is_empty() && config.action_names.is_empty() {
        let remedy = "set rootService to the backend name that the Ingress uses";
        return Err(Rule::InvalidSpec
            .at(
                setup.place(""),
                "pingPong with an ALB needs `rootService`",
                remedy,
            )
            .into());
    }
    let one = Some(&config.ingress).filter(|name| !name.is_empty());
    let named = setup.one_or_many(
        ["ingress", "ingresses"],
        one,
        config.ingresses.iter().collect(),
    )?;
    let objects = named
        .iter()
        .map(|(name, place)| setup.resolve(&rollout.key().sibling(Kind::INGRESS, name), place));
    let objects = Failure::gather(objects)?;
    Failure::of(unused_actions(setup, &config, &objects))?;
    let ingresses = objects
        .iter()
        .zip(&named)
        .map(|(object, (_, place))| weighted_on(object, place, &config, rollout));
    let ingresses = Failure::gather(ingresses)?;
    let gate = jam::find(setup, &config, &objects).map_or(Gate::Open, Gate::Jammed);
    Ok(OpenRouter::new(Alb {
        rollout: rollout.clone(),
        config,
        ingresses,
        gate,
    }))
}

fn backends(ingress: &Object) -> impl Iterator<Item = &str> + Clone {
    ingress::paths(ingress).map(|path| path.backend.service)
}

fn unused_actions(setup: &Setup, config: &AlbConfig, ingresses: &[&Object]) -> Vec<Problem> {
    let used = || ingresses.iter().flat_map(|ingress| backends(ingress));
    let unused = config
        .action_names
        .iter()
        .enumerate()
        .filter(|(_, name)| used().all(|used| used != *name));
    let problem = |(index, name): (usize, &String)| {
        let message = format!("no path uses the action `{name}`");
        let remedy = words::choices(name, used().collect::<std::collections::BTreeSet<_>>());
        Rule::AlbActionUnused.at(setup.place("actionNames").index(index), message, remedy)
    };
    unused.map(problem).collect()
}

fn weighted_on(
    ingress: &Object,
    named_at: &Place,
    config: &AlbConfig,
    rollout: &CanaryRollout,
) -> Result<(Key, Vec<String>), Problem> {
    let actions = config.actions(rollout);
    let used = actions
        .iter()
        .filter(|action| backends(ingress).any(|backend| backend == **action));
    let keys: Vec<_> = used
        .map(|action| config.annotation("actions", action))
        .collect();
    if keys.is_empty() {
        return Err(no_backend(
            Rule::MissingBackend,
            named_at.clone(),
            ingress,
            actions[0],
            backends(ingress),
        ));
    }
    Ok((ingress.key.clone(), keys))
}

impl Router for Alb {
    fn keys(&self) -> Vec<Key> {
        self.ingresses.iter().map(|(key, _)| key.clone()).collect()
    }

    fn wiring(&self) -> Wiring {
        let targets = if self.rollout.canary.ping_pong.is_some() {
            Targets::PingPong
        } else {
            Targets::Services
        };
        Wiring {
            targets,
            total: 100,
            gate: self.gate.clone(),
        }
    }

    fn apply(&self, op: Op, cluster: &mut Cluster) {
        match op {
            Op::SetWeight {
                weight,
                side,
                experiment,
            } => {
                let action = self.weighted_action(weight, side, experiment);
                self.patch_each(cluster, |ingress, keys| {
                    keys.iter().fold(false, |changed, key| {
                        self.manage(ingress, key, Some(&action)) | changed
                    })
                });
            }
            Op::SetRoutes { step, side } => {
                let Some(route) = &self.rollout.steps()[step].set_header_route else {
                    return;
                };
                self.patch_each(cluster, |ingress, _| {
                    edited(ingress, |ingress| self.set_route(ingress, route, side))
                });
            }
            Op::RemoveManagedRoutes if !self.rollout.canary.managed_routes.is_empty() => {
                let remove_all = |ingress: &mut Object| {
                    self.rollout
                        .canary
                        .managed_routes
                        .iter()
                        .for_each(|name| self.remove_route(ingress, name));
                };
                self.patch_each(cluster, |ingress, _| edited(ingress, remove_all));
            }
            Op::RemoveManagedRoutes | Op::UpdateHash { .. } => {}
        }
    }

    fn flaws(&self, app: &App) -> Vec<Problem> {
        let ingresses = self.ingresses.iter().filter_map(|(key, _)| app.get(key));
        ingresses
            .flat_map(|ingress| jam::risks(&self.rollout, &self.config, ingress))
            .collect()
    }

    fn disown(&self, object: &mut Object) {
        object.remove_annotation(MANAGED);
    }
}

/// The Ingress once the controller has set this header route on it.
pub fn with_route(
    ingress: &Object,
    route: &HeaderRoute,
    rollout: &CanaryRollout,
    config: &AlbConfig,
) -> Object {
    let alb = Alb {
        rollout: rollout.clone(),
        config: config.clone(),
        ingresses: Vec::new(),
        gate: Gate::Open,
    };
    let mut ingress = ingress.clone();
    alb.set_route(&mut ingress, route, Side::default());
    ingress
}

/// Returns whether the edit changed the object.
fn edited(object: &mut Object, edit: impl FnOnce(&mut Object)) -> bool {
    let before = object.clone();
    edit(object);
    !object.same_as(&before)
}

impl Alb {
    /// As in the controller, the first Ingress that needs no change ends the loop.
    fn patch_each(&self, cluster: &mut Cluster, patch: impl Fn(&mut Object, &[String]) -> bool) {
        for (key, actions) in &self.ingresses {
            if !cluster
                .get_mut(key)
                .is_some_and(|ingress| patch(ingress, actions))
            {
                return;
            }
        }
    }

    fn weighted_action(&self, weight: i32, side: Side, experiment: Option<usize>) -> String {
        let (stable, canary) = services(&self.rollout, Some(side));
        let experiments = experiment_weights(&self.rollout, experiment);
        let mut groups = vec![(canary, weight)];
        groups.extend(
            experiments
                .iter()
                .map(|(service, weight)| (service.as_str(), *weight)),
        );
        // 100 whatever maxTrafficWeight says, and not clamped.
        groups.push((
            stable,
            groups
                .iter()
                .fold(100i32, |rest, (_, weight)| rest.wrapping_sub(*weight)),
        ));
        action::forward(&groups, &self.config)
    }

    /// Sets or removes an annotation, and keeps the controller's record of it. Returns whether either changed.
    fn manage(&self, ingress: &mut Object, key: &str, value: Option<&str>) -> bool {
        let changed = match value {
            Some(value) => ingress.annotate(key, value),
            None => ingress.remove_annotation(key),
        };
        let mut record = managed_record(ingress).unwrap_or_default();
        let keys = record.entry(self.rollout.name().into()).or_default();
        match value {
            Some(_) if !keys.iter().any(|known| known == key) => keys.push(key.into()),
            Some(_) => {}
            None => keys.retain(|known| known != key),
        }
        ingress.annotate(MANAGED, &action::go_json(&record)) | changed
    }

    fn set_route(&self, ingress: &mut Object, route: &HeaderRoute, side: Side) {
        let name = &route.name;
        if route.matches.is_empty() {
            self.remove_route(ingress, name);
        } else {
            let action = action::forward(
                &[(services(&self.rollout, Some(side)).1, 100)],
                &self.config,
            );
            self.manage(
                ingress,
                &self.config.annotation("actions", name),
                Some(&action),
            );
            self.manage(
                ingress,
                &self.config.annotation("conditions", name),
                Some(&action::conditions(route)),
            );
            if backends(ingress).all(|backend| backend != name) {
                // Every rule gets the path, those of other hosts and Services too.
                for paths in ingress::path_lists(ingress.edit()).filter(|paths| !paths.is_empty()) {
                    let backend = ingress::backend_like(&paths[0]["backend"], name, USE_ANNOTATION);
                    paths.insert(
                        0,
                        json!({"path": "/*", "pathType": "ImplementationSpecific", "backend": backend}),
                    );
                }
            }
        }
        let managed = &self.rollout.canary.managed_routes;
        for paths in ingress::path_lists(ingress.edit()) {
            paths.sort_by_key(|path| {
                managed
                    .iter()
                    .rposition(|name| name == ingress::service_of(path))
                    .unwrap_or(usize::MAX)
            });
        }
    }

    fn remove_route(&self, ingress: &mut Object, name: &str) {
        for kind in ["actions", "conditions"] {
            self.manage(ingress, &self.config.annotation(kind, name), None);
        }
        if backends(ingress).any(|backend| backend == name) {
            ingress::path_lists(ingress.edit())
                .for_each(|paths| paths.retain(|path| ingress::service_of(path) != name));
        }
    }
}

fn managed_record(ingress: &Object) -> serde_json::Result<BTreeMap<String, Vec<String>>> {
    ingress
        .annotation(MANAGED)
        .filter(|text| !text.is_empty())
        .map_or(Ok(BTreeMap::new()), serde_json::from_str)
}
