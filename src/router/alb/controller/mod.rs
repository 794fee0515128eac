//! The controller patches actions into the user's own Ingresses.

mod action;
mod ingress;
mod jam;

use std::collections::{BTreeSet, HashMap};

pub use action::take_weights;
pub use ingress::gets_path;

use super::config::{AlbConfig, MANAGED, NamedBy, backends, uses};
use crate::{
    model::{
        App, CanaryRollout, Failure, HeaderRoute, Key, Kind, Object, Place, Problem, Rule, Side,
        words,
    },
    router::{
        self, Cluster, OpenRouter, Opened, RefusedWrite, Router, Setup, experiment_weights,
        no_backend,
    },
    timeline::{Moment, Op, RunningExperiment, Targets, Wiring, Writable},
};

pub struct Alb {
    rollout: CanaryRollout,
    config: AlbConfig,
    /// Each Ingress, and the keys of the actions that carry the weights on it.
    ingresses: Vec<(Key, Vec<String>)>,
    /// Where each of `managedRoutes` stands among the paths.
    ranks: HashMap<String, usize>,
}

pub fn open(setup: &Setup) -> Opened {
    let config = setup.config::<AlbConfig>()?;
    let managed = managed(setup, &config)?;
    let objects = Vec::from_iter(managed.iter().map(|one| one.ingress));
    let refusal = |one: &Managed| validate_as_nginx(setup, one.ingress, &one.named_at).err();
    Failure::of(managed.iter().filter_map(refusal))?;
    let wiring = Wiring {
        targets: targets(setup.rollout),
        writable: jam::find(setup, &config, &objects).map_or(Writable::Always, Writable::Never),
        ..setup.wiring()
    };
    let weighted = |one: Managed| (one.ingress.key.clone(), one.action_keys);
    let alb = Alb {
        ingresses: managed.into_iter().map(weighted).collect(),
        ..Alb::new(setup.rollout, config)
    };
    Ok(OpenRouter::new(wiring, alb))
}

fn targets(rollout: &CanaryRollout) -> Targets {
    match rollout.canary.ping_pong {
        Some(_) => Targets::PingPong,
        None => Targets::Services,
    }
}

/// The stable and the canary Service, while `side` is the stable one.
pub fn services(rollout: &CanaryRollout, side: Side) -> (&str, &str) {
    router::services(rollout, targets(rollout), side)
}

/// An Ingress that the Rollout names.
pub struct Managed<'a> {
    pub ingress: &'a Object,
    named_at: Place,
    /// The annotations that get weights.
    action_keys: Vec<String>,
}

/// The Rollout's Ingresses, if they and its settings fit each other.
pub fn managed<'a>(setup: &'a Setup, config: &AlbConfig) -> Result<Vec<Managed<'a>>, Failure> {
    let rollout = setup.rollout;
    if rollout.canary.ping_pong.is_none() {
        setup.need_services()?;
    } else if config.named_actions(rollout)[0].1 == NamedBy::StableService {
        let message = "pingPong with an ALB needs `rootService`";
        let remedy = "set rootService to the backend name that the Ingress uses";
        return Err(Rule::InvalidSpec
            .at(setup.place(""), message, remedy)
            .into());
    }
    let (one, many) = config.one_and_many();
    let named = setup.one_or_many(["ingress", "ingresses"], one, many.iter().collect())?;
    let key = |name| rollout.key().sibling(Kind::INGRESS, name);
    let objects = Failure::gather(
        named
            .iter()
            .map(|(name, place)| setup.resolve(&key(name), place)),
    )?;
    Failure::of(unused_actions(setup, config, &objects))?;
    let both = objects.into_iter().zip(named);
    Failure::gather(both.map(|(ingress, (_, named_at))| {
        Ok::<_, Problem>(Managed {
            ingress,
            action_keys: weighted_on(ingress, &named_at, config, rollout)?,
            named_at,
        })
    }))
}

fn unused_actions(setup: &Setup, config: &AlbConfig, ingresses: &[&Object]) -> Vec<Problem> {
    let problem = |(index, name): (usize, &String)| {
        let used = BTreeSet::from_iter(ingresses.iter().flat_map(|ingress| backends(ingress)));
        let message = format!("no path uses the action `{name}`");
        let place = setup.place("actionNames").index(index);
        Rule::AlbActionUnused.at(place, message, words::choices(name, used.iter().copied()))
    };
    config
        .unused_actions(ingresses)
        .into_iter()
        .map(problem)
        .collect()
}

/// Beside nginx, an old controller asks of the ALB's Ingresses what nginx needs: a path to the
/// stable Service.
fn validate_as_nginx(setup: &Setup, ingress: &Object, named_at: &Place) -> Result<(), Problem> {
    let canary = &setup.rollout.canary;
    let stable = &canary.stable_service;
    if setup.quirks.validates_ingresses_apart
        || canary.routing("nginx").is_none()
        || uses(ingress, stable)
    {
        return Ok(());
    }
    let message = format!(
        "beside nginx, controller 1.8 refuses the Rollout unless {} has a path to `{stable}`",
        ingress.key
    );
    let remedy = format!("name the action `{stable}`, or run controller 1.9 or later");
    Err(Rule::InvalidSpec.at(named_at.clone(), message, remedy))
}

fn weighted_on(
    ingress: &Object,
    named_at: &Place,
    config: &AlbConfig,
    rollout: &CanaryRollout,
) -> Result<Vec<String>, Problem> {
    let keys: Vec<_> = config
        .actions_on(rollout, ingress)
        .into_iter()
        .map(|action| config.annotation("actions", action))
        .collect();
    if keys.is_empty() {
        return Err(no_backend(
            Rule::MissingBackend,
            named_at.clone(),
            ingress,
            config.actions(rollout)[0],
            backends(ingress),
        ));
    }
    Ok(keys)
}

impl Router for Alb {
    fn keys(&self) -> Vec<Key> {
        self.ingresses.iter().map(|(key, _)| key.clone()).collect()
    }

    fn apply(&self, op: Op, cluster: &mut Cluster) {
        let managed = &self.rollout.canary.managed_routes;
        match op {
            Op::SetWeight {
                weight,
                side,
                experiment,
            } => {
                let action = self.weighted_action(weight, side, experiment);
                self.patch_each(cluster, |ingress, keys| {
                    for key in keys {
                        self.set_annotation(ingress, key, &action);
                    }
                });
            }
            Op::SetRoutes { step, side } => {
                if let Some(route) = &self.rollout.steps()[step].set_header_route {
                    self.patch_each(cluster, |ingress, _| self.set_route(ingress, route, side));
                }
            }
            Op::RemoveManagedRoutes if !managed.is_empty() => {
                self.patch_each(cluster, |ingress, _| self.remove_routes(ingress, managed));
            }
            Op::RemoveManagedRoutes | Op::UpdateHash { .. } => {}
        }
    }

    fn flaws(&self, app: &App, rest: &Cluster) -> Vec<Problem> {
        let deleted = |ingress: &Object| self.deleted_paths(ingress, rest.version_of(ingress));
        self.ingresses_in(app).flat_map(deleted).collect()
    }

    fn risks(&self, app: &App) -> Vec<Problem> {
        let risks = |ingress| jam::risks(&self.rollout, &self.config, ingress);
        self.ingresses_in(app).flat_map(risks).collect()
    }

    fn refused_write(&self, ingress: &Object) -> Option<RefusedWrite> {
        let (_, actions) = self.ingresses.iter().find(|(key, _)| *key == ingress.key)?;
        super::check::refused_write(ingress, &self.config, actions)
    }

    /// A percentage over two Services always fits.
    fn may_be_refused(&self, moments: &[Moment]) -> bool {
        moments.iter().any(|Moment { state, .. }| {
            let is_plain = state.written.is_none_or(|written| {
                written.experiment.is_none() && (0..=100).contains(&written.weight)
            });
            !is_plain || state.is_oversized(&self.rollout)
        })
    }

    fn disown(&self, object: &mut Object) {
        object.remove_annotation(MANAGED);
    }
}

impl Alb {
    fn ingresses_in<'a>(&self, app: &'a App) -> impl Iterator<Item = &'a Object> {
        self.ingresses.iter().filter_map(|(key, _)| app.get(key))
    }

    /// One that has no Ingress yet.
    pub fn new(rollout: &CanaryRollout, config: AlbConfig) -> Alb {
        Alb {
            ranks: rollout
                .canary
                .managed_routes
                .iter()
                .cloned()
                .zip(0..)
                .collect(),
            rollout: rollout.clone(),
            config,
            ingresses: Vec::new(),
        }
    }

    /// The Ingress once the controller has set this header route on it.
    pub fn with_route(&self, ingress: &Object, route: &HeaderRoute) -> Object {
        let mut ingress = ingress.clone();
        self.set_route(&mut ingress, route, Side::default());
        ingress
    }

    /// As in the controller, the first Ingress that needs no change ends the loop.
    fn patch_each(&self, cluster: &mut Cluster, patch: impl Fn(&mut Object, &[String])) {
        for (index, (key, actions)) in self.ingresses.iter().enumerate() {
            let Some(ingress) = cluster.get_mut(key) else {
                return;
            };
            // Keeping the old value makes the patch copy it, which the last Ingress can be spared.
            let is_last = index + 1 == self.ingresses.len();
            let before = (!is_last).then(|| ingress.clone());
            patch(ingress, actions);
            if before.is_none_or(|before| before.same_as(ingress)) {
                return;
            }
        }
    }

    fn weighted_action(
        &self,
        weight: i32,
        side: Side,
        experiment: Option<RunningExperiment>,
    ) -> String {
        let (stable, canary) = services(&self.rollout, side);
        let experiments = experiment_weights(&self.rollout, experiment);
        let mut groups = vec![(canary, weight)];
        groups.extend(
            experiments
                .iter()
                .map(|(service, weight)| (service.as_str(), *weight)),
        );
        // 100 whatever maxTrafficWeight says, and not clamped.
        let rest = groups
            .iter()
            .fold(100i32, |rest, (_, weight)| rest.wrapping_sub(*weight));
        groups.push((stable, rest));
        action::forward(&groups, &self.config)
    }
}
