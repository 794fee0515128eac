//! The Rollouts controller as a pure state machine. It knows routers only by their [`Wiring`], and tells them
//! what to write as [`Call`]s.

mod basic;
mod pass;
mod pods;
mod quirks;
mod run;
mod share;
mod stall;
mod state;
mod weight;

pub use quirks::Quirks;
pub use run::Moment;
pub use stall::Stall;
pub use state::{Revision, Selects, State};

use crate::model::{CanaryRollout, CanaryScale, Problem, Side, Step};

/// What the timeline needs to know of a router.
#[derive(Clone, Debug)]
pub struct Wiring {
    pub targets: Targets,
    /// The weight at which the balancer sends everything to the canary.
    pub total: i32,
    pub gate: Gate,
}

/// What a router's two weights point at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Targets {
    Services,
    PingPong,
    /// Subsets that the router itself ties to a revision.
    Subsets,
}

/// What can keep a router from being written.
#[derive(Clone, Debug)]
pub enum Gate {
    Open,
    /// With no Service to switch, nothing else keeps traffic off pods that are not ready.
    WaitsForPods,
    /// Every write fails.
    Jammed(Problem),
}

/// One call of the controller to the router at an index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub router: usize,
    pub op: Op,
}

/// `experiment` is the step whose experiment is running, and `side` is the stable one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    RemoveManagedRoutes,
    SetRoutes {
        step: usize,
        side: Side,
    },
    UpdateHash {
        canary: Revision,
        stable: Revision,
        experiment: Option<usize>,
    },
    SetWeight {
        weight: i32,
        side: Side,
        experiment: Option<usize>,
    },
}

/// The controller of one Rollout.
pub struct Controller {
    rollout: CanaryRollout,
    quirks: Quirks,
    routers: Vec<Wiring>,
    /// For each step, the last `setWeight` and the last `setCanaryScale` at or before it.
    in_force: Vec<(i32, Option<CanaryScale>)>,
    /// The weights at which a dynamic abort can stop, from the last step back; each needs fewer pods.
    way_back: Vec<i32>,
}

impl Controller {
    pub fn new(rollout: CanaryRollout, quirks: Quirks, routers: Vec<Wiring>) -> Controller {
        let steps = rollout.steps();
        let in_force = steps.iter().scan((0, None), |last, step| {
            *last = (
                step.set_weight.unwrap_or(last.0),
                step.set_canary_scale.or(last.1),
            );
            Some(*last)
        });
        let mut way_back = Vec::new();
        for weight in steps.iter().rev().filter_map(|step| step.set_weight) {
            if way_back.last().is_none_or(|&last| {
                pods::share_of(&rollout, weight) < pods::share_of(&rollout, last)
            }) {
                way_back.push(weight);
            }
        }
        Controller {
            in_force: in_force.collect(),
            way_back,
            rollout,
            quirks,
            routers,
        }
    }

    /// The weight that the steps ask for at a step.
    pub fn weight_at(&self, step: usize) -> i32 {
        self.in_force[step].0
    }

    /// The `setCanaryScale` that fixes the canary's size at a step.
    pub fn scale_at(&self, step: usize) -> Option<CanaryScale> {
        self.in_force.get(step)?.1.filter(|scale| scale.pins_size())
    }

    pub fn has_router(&self) -> bool {
        !self.routers.is_empty()
    }

    fn steps(&self) -> &[Step] {
        self.rollout.steps()
    }

    /// The step that is being carried out; none on the hold that follows it.
    fn current_step(&self, state: &State) -> Option<&Step> {
        self.steps().get(state.step).filter(|_| !state.holding)
    }

    /// Whether pods are sized for a router. `trafficRouting: {}` counts.
    fn is_routed(&self) -> bool {
        self.rollout.canary.traffic_routing.is_some()
    }

    fn is_dynamic(&self) -> bool {
        self.rollout.is_dynamic()
    }
}
