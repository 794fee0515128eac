//! Routers whose objects are not modelled. The controller's weights and pods are the same with
//! them.

use super::{Feature, OpenRouter, Opened, Setup, kind::is_plugin};
use crate::timeline::{Targets, Wiring, Writable};

pub fn open(setup: &Setup) -> Opened {
    let rollout = setup.rollout;
    if !is_plugin(setup.path) {
        setup.need_services()?;
    }
    let targets = match &rollout.canary {
        canary if !canary.stable_service.is_empty() => Targets::Services,
        canary if canary.ping_pong.is_some() => Targets::PingPong,
        _ => Targets::Subsets,
    };
    let has_max_weight = setup.features.contains(&Feature::MaxWeight);
    let total = if has_max_weight {
        rollout.max_weight()
    } else {
        100
    };
    Ok(OpenRouter::Unrendered(Wiring {
        targets,
        total,
        writable: Writable::Always,
    }))
}
