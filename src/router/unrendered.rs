//! Routers whose objects are not modelled. The controller's weights and pods are the same with
//! them.

use super::{OpenRouter, Opened, Setup, kind::is_plugin, named_services};
use crate::timeline::{Targets, Wiring};

pub fn open(setup: &Setup) -> Opened {
    let rollout = setup.rollout;
    if !is_plugin(setup.path) {
        setup.need_services()?;
    }
    // Each plugin picks its Services itself. One that is given pingPong and only one of the other two
    // has no canary Service to weigh but ping or pong.
    let (stable, canary) = named_services(rollout);
    let has_both = !stable.is_empty() && !canary.is_empty();
    let targets = match &rollout.canary {
        canary if canary.ping_pong.is_some() && !has_both => Targets::PingPong,
        canary if !canary.stable_service.is_empty() => Targets::Services,
        _ => Targets::Subsets,
    };
    Ok(OpenRouter {
        wiring: Wiring {
            targets,
            ..setup.wiring()
        },
        rendered: None,
    })
}
