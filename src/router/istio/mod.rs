//! Istio.

mod balancer;
mod check;
mod controller;
mod kinds;

use super::{Feature, RouterKind};

pub const ROUTER: RouterKind = RouterKind {
    resources: |_| {
        vec![
            "virtualservices",
            "destinationrules",
            "gateways.networking.istio.io",
        ]
    },
    open: controller::open,
    weights: controller::weights,
    balancers: balancer::all,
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
