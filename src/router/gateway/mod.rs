//! The Gateway API, through its plugin for Argo Rollouts.

mod balancer;
mod check;
mod config;
mod controller;

use super::{Feature, RouterKind};
use crate::model::well_known::GATEWAY_PLUGIN;

pub const ROUTER: RouterKind = RouterKind {
    resources: config::resources,
    open: controller::open,
    take_weights: controller::take_weights,
    balancers: balancer::all,
    ..RouterKind::unrendered(
        &["plugins", GATEWAY_PLUGIN],
        "Gateway API",
        &[Feature::HeaderRoutes, Feature::ExperimentWeights],
    )
};
