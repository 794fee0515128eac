//! Istio.

mod balancer;
mod check;
mod controller;
mod kinds;

use super::{Feature, RouterKind};

pub const ROUTER: RouterKind = RouterKind {
    is_mesh: true,
    resources: |_| {
        vec![
            "virtualservices",
            "destinationrules",
            "gateways.networking.istio.io",
        ]
    },
    open: controller::open,
    take_weights: controller::take_weights,
    balancers: balancer::all,
    check: check::check_hosts,
    ..RouterKind::unrendered(
        &["istio"],
        "Istio",
        &[
            Feature::HeaderRoutes,
            Feature::MirrorRoutes,
            Feature::ExperimentWeights,
            Feature::PingPong,
        ],
    )
};
