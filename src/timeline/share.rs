//! Where the controller means the traffic to go, by its weights and selectors.
//!
//! A frame's share is measured with a request, in `forecast`. This serves where none can be sent:
//! in the states between frames, which have no objects, and in an app with no HTTP rule. It also
//! serves to judge the steps themselves, whatever the routes make of them.

use super::{Controller, Revision, RunningExperiment, Selects, State, Wiring};
use crate::model::ServiceRole;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Stable,
    Canary,
    Experiment,
    /// With no router, the one way in.
    Unrouted,
}

/// Where the controller means a part of the traffic to go.
#[derive(Clone, Copy)]
pub struct Destination {
    pub role: Role,
    pub selects: Selects,
    pub share: f64,
}

impl State {
    /// Where the traffic goes with no router. A canary has no active Service, so it reaches any pod:
    /// only a rule can show that users come in by its stable Service.
    pub fn unrouted(&self) -> Selects {
        self.selects(ServiceRole::Active)
    }

    /// The ready pods that a selector reaches.
    pub fn ready(&self, selects: Selects) -> i32 {
        let own = self.reached(selects, |pods| pods.available);
        match selects {
            Selects::Any => own.saturating_add(self.deployment_pods.serving()),
            _ => own,
        }
    }

    /// The part of what a selector is sent that goes to the newest revision.
    pub fn new_part(&self, selects: Selects) -> f64 {
        let newest = self.newest();
        let lent = if self.template == newest {
            self.deployment_pods.serving_template()
        } else {
            0
        };
        let ready = self.pods(newest).available.saturating_add(lent);
        match selects {
            Selects::Only(revision) if revision == newest => 1.0,
            Selects::Any if ready > 0 => f64::from(ready) / f64::from(self.ready(Selects::Any)),
            _ => 0.0,
        }
    }
}

impl Controller {
    fn leading_router(&self) -> Option<&Wiring> {
        self.routers.iter().min_by_key(|wiring| wiring.rank())
    }

    /// The stable and the canary destination of the leading router.
    pub fn destinations(&self, state: &State) -> Option<[Destination; 2]> {
        let wiring = self.leading_router()?;
        let selectors = state.selectors;
        let side = state.written.map_or(state.side, |written| written.side);
        let [stable, canary] = match (wiring.targets.roles(side), selectors.subsets) {
            (Some(roles), _) => roles.map(|role| selectors[role]),
            (None, Some((stable, canary))) => [stable, canary].map(Selects::Only),
            (None, None) => [Selects::Any; 2],
        };
        let share = self.fraction(state.weight().unwrap_or(0));
        let taken: f64 = self.experiments(state).map(|to| to.share).sum();
        Some([
            Destination {
                role: Role::Stable,
                selects: stable,
                share: (1.0 - share - taken).max(0.0),
            },
            Destination {
                role: Role::Canary,
                selects: canary,
                share,
            },
        ])
    }

    pub fn all_destinations(&self, state: &State) -> impl Iterator<Item = Destination> {
        let routed = self.destinations(state);
        let unrouted = routed.is_none().then(|| Destination {
            role: Role::Unrouted,
            selects: state.unrouted(),
            share: 1.0,
        });
        routed
            .into_iter()
            .flatten()
            .chain(unrouted)
            .chain(self.experiments(state))
    }

    /// The share that the new revision is meant to have. The weight alone does not say: after
    /// promotion it is 0, and all goes to new pods. With no router it is the ratio of the pods.
    pub fn intended_share(&self, state: &State) -> f64 {
        let all = self.all_destinations(state);
        without_dust(all.map(|to| state.new_part(to.selects) * to.share).sum())
    }

    /// The destinations of a running experiment.
    fn experiments(&self, state: &State) -> impl Iterator<Item = Destination> {
        self.variants(state.written.and_then(|written| written.experiment))
    }

    /// The share that a step asks for the new revision, by the weight and by an experiment.
    pub fn asked_share(&self, step: usize) -> f64 {
        let variants = self.variants(Some(RunningExperiment::of_update(step)));
        let new = variants.filter(|to| to.selects == Selects::Only(Revision::New));
        without_dust(self.fraction(self.weight_at(step)) + new.map(|to| to.share).sum::<f64>())
    }

    fn variants(&self, running: Option<RunningExperiment>) -> impl Iterator<Item = Destination> {
        let is_weighed = self
            .leading_router()
            .is_none_or(|wiring| wiring.weighs_experiments);
        let variants = running
            .filter(|_| is_weighed)
            .into_iter()
            .flat_map(|one| one.variants(&self.rollout));
        variants.map(|variant| Destination {
            role: Role::Experiment,
            selects: variant.selects(),
            share: self.fraction(variant.weight),
        })
    }

    /// The most weight that the canary and an experiment can share. Each router that weighs one
    /// must fit it, and not only the leading one. None if none does.
    pub fn most_with_experiment(&self) -> Option<i32> {
        let weighing = self.routers.iter().filter(|one| one.weighs_experiments);
        weighing.map(|one| one.total).min()
    }

    /// The weight at which the balancer sends everything to the canary.
    pub fn total(&self) -> i32 {
        self.leading_router().map_or(100, |wiring| wiring.total)
    }

    /// The part of the traffic that a weight stands for.
    pub fn fraction(&self, weight: i32) -> f64 {
        (f64::from(weight) / f64::from(self.total())).clamp(0.0, 1.0)
    }
}

/// Sums of binary fractions leave dust: 0.7 + 0.3 is not 1.
pub fn without_dust(share: f64) -> f64 {
    ((share * 1e12).round() / 1e12).clamp(0.0, 1.0)
}
