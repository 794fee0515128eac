//! Traefik.

mod controller;

use super::RouterKind;

pub const ROUTER: RouterKind = RouterKind {
    resources: &["traefikservices", "ingressroutes"],
    open: controller::open,
    weights: controller::weights,
    ..RouterKind::unrendered(&["traefik"], "Traefik", &[])
};
