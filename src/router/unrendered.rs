//! Routers whose objects are not modelled. The controller's weights and pods are the same with
//! them.

use super::{OpenRouter, Opened, Setup, kind::is_plugin};
use crate::timeline::{Targets, Wiring, Writable};

pub fn open(setup: &Setup) -> Opened {
    let rollout = setup.rollout;
    let is_plugin = is_plugin(setup.path);
    if !is_plugin {
        setup.need_services()?;
    }
    let targets = match &rollout.canary {
        canary if !canary.stable_service.is_empty() => Targets::Services,
        canary if canary.ping_pong.is_some() => Targets::PingPong,
        _ => Targets::Subsets,
    };
    let total = if is_plugin { rollout.max_weight() } else { 100 };
    Ok(OpenRouter::Unrendered(Wiring {
        targets,
        total,
        writable: Writable::Always,
    }))
}
