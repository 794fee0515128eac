//! What a router's checks are given.

use crate::{
    model::{App, CanaryRollout, Key, ServiceRole},
    timeline::Controller,
    traffic::{Deployed, IngressController},
};

/// An app in a cluster, with every Rollout at rest.
pub struct Installed<'a> {
    /// The objects as written.
    pub app: &'a App,
    /// The same objects, with what the controller has written.
    pub deployed: &'a Deployed,
    /// Every canary Rollout that could be read.
    pub canaries: Vec<&'a CanaryRollout>,
    /// Those of them whose routers all opened.
    pub planned: Vec<Planned<'a>>,
}

pub struct Planned<'a> {
    pub rollout: &'a CanaryRollout,
    pub controller: &'a Controller,
    /// The objects that its routers create or edit.
    pub keys: &'a [Key],
    /// For how many seconds the old pods outlive its promotion. Few checks ask, and it takes a run.
    pub old_pods_last: Box<dyn Fn() -> Option<u64> + 'a>,
    /// The stable Service, where Git moves the traffic. Ping and pong then keep their roles.
    pub stable_in_git: Option<&'a str>,
    /// One of its routers is a mesh that is not rendered, so no request shows its weights.
    pub has_unseen_mesh: bool,
}

impl Planned<'_> {
    /// The Services to which a route must not lead past the weights. A route of its own to the
    /// canary Service is a preview.
    pub fn stable_services(&self) -> impl Iterator<Item = &str> {
        let roles = ServiceRole::EVER_STABLE;
        let in_turn = roles
            .into_iter()
            .filter_map(|role| self.rollout.service(role));
        in_turn
            .filter(|_| self.stable_in_git.is_none())
            .chain(self.stable_in_git)
    }

    /// Whether what a rule sends straight to the stable Service may yet be weighted. The controller
    /// is that of the rule, if it is in an Ingress and is modelled.
    pub fn mesh_may_weigh(&self, controller: Option<&IngressController>) -> bool {
        self.has_unseen_mesh && controller.is_none_or(|one| one.may_have_sidecar)
    }
}
