//! States in which a router sends requests to no pod.

use super::RolloutPlan;
use crate::timeline::State;

#[derive(Clone, Copy, PartialEq)]
pub enum Starved {
    /// This balancer answers 503 when the stable Service is empty, whatever the weight.
    StableAtAnyWeight(&'static str),
    Stable,
    Canary,
}

pub fn starved(plan: &RolloutPlan, state: &State) -> Option<Starved> {
    let [stable, canary] = plan
        .controller
        .destinations(state)
        .filter(|_| plan.rollout.replicas > 0)?;
    let is_empty = |selects| state.reached(selects, |pods| pods.available) == 0;
    let mut routers = plan.routers.iter();
    let needs_stable = routers.find_map(|(_, router)| router.rendered()?.needs_stable_pods());
    if let Some(balancer) = needs_stable.filter(|_| is_empty(stable.selects)) {
        Some(Starved::StableAtAnyWeight(balancer))
    } else if is_empty(stable.selects) && stable.share > 0.0 {
        Some(Starved::Stable)
    } else {
        (is_empty(canary.selects) && canary.share > 0.0).then_some(Starved::Canary)
    }
}
