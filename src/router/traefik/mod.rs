//! Traefik.

mod balancer;
mod controller;
mod kinds;

use super::RouterKind;

pub const ROUTER: RouterKind = RouterKind {
    resources: |_| vec!["traefikservices", "ingressroutes"],
    open: controller::open,
    take_weights: controller::take_weights,
    balancers: balancer::all,
    ..RouterKind::unrendered(&["traefik"], "Traefik", &[])
};
