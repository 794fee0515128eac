//! Istio.

mod check;
mod controller;

use super::{Feature, RouterKind};

pub const ROUTER: RouterKind = RouterKind {
    resources: &["virtualservices", "destinationrules"],
    open: controller::open,
    weights: controller::weights,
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
