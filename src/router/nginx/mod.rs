//! ingress-nginx.

mod balancer;
mod check;
mod config;
mod controller;

use super::{Feature, RouterKind};

pub const ROUTER: RouterKind = RouterKind {
    open: controller::open,
    take_weights: controller::take_weights,
    ingress_controller: Some(&config::INGRESS_CONTROLLER),
    balancers: balancer::all,
    check: check::check,
    ..RouterKind::unrendered(&["nginx"], "nginx", &[Feature::MaxWeight])
};
