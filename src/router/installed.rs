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
    /// One of its routers may weight what an ingress controller sends to a Service.
    pub has_mesh: bool,
}
