//! A folder for each router, with what the controller writes, how the balancer matches, and its
//! checks. The folders import this module's own files, and [`table`] alone imports the folders.

mod alb;
mod ambassador;
mod app_mesh;
mod cluster;
mod gateway;
mod installed;
mod istio;
mod kind;
mod nginx;
mod problems;
mod setup;
pub mod table;
#[cfg(test)]
mod tests;
mod traefik;
mod unrendered;

pub use cluster::Cluster;
pub use installed::{Installed, Planned};
use kind::RouterKind;
pub use kind::{Feature, ListedRule, Weights};
use problems::{
    fields_lost, managed_route_deleted, no_backend, no_port, shadowed, weight_committed,
};
use setup::Setup;

use crate::{
    model::{App, CanaryRollout, Failure, Key, Object, Place, Problem, Side},
    timeline::{Moment, Op, RunningExperiment, Targets, Wiring},
};

/// The controller's side of a router, for one Rollout.
pub trait Router: Send + Sync {
    /// The objects that it creates or edits.
    fn keys(&self) -> Vec<Key>;

    /// Does what the controller does on this call. Repeating a call must change nothing.
    fn apply(&self, op: Op, cluster: &mut Cluster);

    /// What will go wrong in the app's objects, short of a jam. `rest` is what the writes at rest
    /// have made of them.
    fn flaws(&self, _app: &App, _rest: &Cluster) -> Vec<Problem> {
        Vec::new()
    }

    /// What may fail in the controller itself as it writes, and so not where Git deploys the objects.
    fn risks(&self, _app: &App) -> Vec<Problem> {
        Vec::new()
    }

    /// Takes off what marks an object as the controller's, for Git to deploy it.
    fn disown(&self, _object: &mut Object) {}

    /// Why one of its objects would be refused, as it has written it.
    fn refused_write(&self, _object: &Object) -> Option<RefusedWrite> {
        None
    }

    /// Whether a write may be refused in these moments, or in a full promotion from one of them.
    /// Trying each is dear.
    fn may_be_refused(&self, _moments: &[Moment]) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub enum Refuser {
    /// Or a webhook. The controller tries again and again.
    ApiServer,
    /// The object is stored, and the controller goes on.
    Aws,
}

pub struct RefusedWrite {
    pub by: Refuser,
    pub place: Place,
    /// What the object would have, such as "18 rules, and 16 are allowed".
    pub fault: String,
    pub remedy: &'static str,
}

/// A router whose settings the controller accepts.
pub struct OpenRouter {
    pub wiring: Wiring,
    /// None if its objects are not modelled. The controller's weights and pods are the same with it.
    rendered: Option<Box<dyn Router>>,
}

type Opened = Result<OpenRouter, Failure>;

impl OpenRouter {
    fn new(wiring: Wiring, router: impl Router + 'static) -> OpenRouter {
        OpenRouter {
            wiring,
            rendered: Some(Box::new(router)),
        }
    }

    pub fn rendered(&self) -> Option<&dyn Router> {
        self.rendered.as_deref()
    }

    pub fn keys(&self) -> Vec<Key> {
        self.rendered().map(Router::keys).unwrap_or_default()
    }

    pub fn apply(&self, op: Op, cluster: &mut Cluster) {
        if let Some(router) = self.rendered() {
            router.apply(op, cluster);
        }
    }
}

/// The stable and the canary Service that a router's weights point at, while `side` is stable.
pub fn services(rollout: &CanaryRollout, targets: Targets, side: Side) -> (&str, &str) {
    let name = |role| rollout.service(role).unwrap_or_default();
    let names = targets.roles(side).map(|roles| roles.map(name));
    names.unwrap_or_default().into()
}

/// Those of a router that knows nothing of pingPong, and so keeps the wiring of its [`Setup`].
fn named_services(rollout: &CanaryRollout) -> (&str, &str) {
    services(rollout, Setup::TARGETS, Side::default())
}

/// The Service and the weight of each destination of a running experiment.
fn experiment_weights(
    rollout: &CanaryRollout,
    experiment: Option<RunningExperiment>,
) -> Vec<(String, i32)> {
    let variants = experiment
        .into_iter()
        .flat_map(|running| running.variants(rollout));
    variants
        .map(|variant| (variant.service, variant.weight))
        .collect()
}
