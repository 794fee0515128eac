//! The AWS Application Load Balancer, and rollcast's two extensions to it: the split and node
//! selectors.

mod balancer;
mod certificate;
mod check;
mod config;
mod console;
mod controller;
pub mod nodes;
mod split;

use super::{Feature, RouterKind};
use crate::model::Kind;

pub const ROUTER: RouterKind = RouterKind {
    open: controller::open,
    take_weights: controller::take_weights,
    rules: console::rules,
    ingress_controller: Some(&config::INGRESS_CONTROLLER),
    balancers: balancer::all,
    check: |installed, report| {
        check::check(installed, report);
        nodes::check(installed, report);
        for rollout in installed.app.all(&Kind::ROLLOUT) {
            report.on([&rollout.key]).extend(split::unsplit(rollout));
        }
    },
    prepare: split::split,
    lower: nodes::lower,
    ..RouterKind::unrendered(
        &["alb"],
        "ALB",
        &[
            Feature::HeaderRoutes,
            Feature::ExperimentWeights,
            Feature::PingPong,
        ],
    )
};
