//! Routers whose objects are not modelled. The controller's weights and pods are the same with
//! them.

use super::{OpenRouter, Opened, Setup, kind::is_plugin};
use crate::timeline::{Targets, Wiring};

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
    Ok(OpenRouter {
        wiring: Wiring {
            targets,
            ..setup.wiring()
        },
        rendered: None,
    })
}
