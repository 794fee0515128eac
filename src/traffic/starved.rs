//! States in which a router sends requests to no pod.

use crate::{forecast::RolloutPlan, timeline::State};

#[derive(Clone, Copy, PartialEq)]
pub enum Starved {
    /// ingress-nginx answers 503 when the stable Service is empty, whatever the weight.
    NginxStable,
    Stable,
    Canary,
}

pub fn starved(plan: &RolloutPlan, state: &State) -> Option<Starved> {
    let [stable, canary] = plan
        .controller
        .destinations(state)
        .filter(|_| plan.rollout.replicas > 0)?;
    let is_empty = |selects| state.reached(selects, |pods| pods.available) == 0;
    if is_empty(stable.selects) && plan.rollout.canary()?.routing("nginx").is_some() {
        Some(Starved::NginxStable)
    } else if is_empty(stable.selects) && stable.share > 0.0 {
        Some(Starved::Stable)
    } else {
        (is_empty(canary.selects) && canary.share > 0.0).then_some(Starved::Canary)
    }
}
