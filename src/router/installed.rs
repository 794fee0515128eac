//! What a router's checks are given.

use crate::{
    model::{App, CanaryRollout},
    timeline::Controller,
    traffic::Deployed,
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
    /// It also has a router such as a mesh, which may weight what an Ingress sends to a Service.
    pub is_weighted_behind_ingresses: bool,
}
