//! The Rollouts controller as a pure state machine. It knows routers only by their [`Wiring`], and
//! tells them what to write as [`Call`]s.

mod blue_green;
mod canary;
mod commits;
mod course;
mod deployment;
mod edit;
mod experiment;
mod observe;
mod quirks;
mod revision;
mod run;
mod scale;
mod share;
mod stall;
mod state;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use blue_green::BlueGreenPass;
use canary::{CanaryPass, FixedSize, PassFailed, StepTable};
pub use commits::{Commit, Commits};
pub use course::Update;
pub use deployment::DeploymentPods;
pub use edit::Edit;
pub use experiment::RunningExperiment;
pub use observe::KnownRevision;
pub use quirks::Quirks;
pub use revision::{Revision, Selects};
pub use run::Moment;
pub use scale::OldPodsLimit;
pub use share::{Role, without_dust};
pub use stall::Stall;
pub use state::State;

use crate::model::{BlueGreen, Gate, Problem, Rollout, ServiceRole, Side, Strategy, limits};

/// What the timeline needs to know of a router.
#[derive(Clone, Debug)]
pub struct Wiring {
    pub targets: Targets,
    /// The weight at which the balancer sends everything to the canary.
    pub total: i32,
    /// Whether it gives an experiment's templates their weights.
    pub weighs_experiments: bool,
    pub writable: Writable,
}

impl Wiring {
    /// Of several routers, the one that sends most to the new revision speaks for the Rollout. It
    /// has the least rank.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.total, !self.weighs_experiments)
    }
}

/// What a router's two weights point at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Targets {
    Services,
    PingPong,
    /// Subsets that the router itself ties to a revision.
    Subsets,
}

impl Targets {
    /// The stable and the canary Service, while `side` is the stable one.
    pub fn roles(self, side: Side) -> Option<[ServiceRole; 2]> {
        match self {
            Targets::Services => Some([ServiceRole::Stable, ServiceRole::Canary]),
            Targets::PingPong => Some([side.into(), side.other().into()]),
            Targets::Subsets => None,
        }
    }
}

/// When the controller can write to a router.
#[derive(Clone, Debug)]
pub enum Writable {
    Always,
    /// With no Service to switch, nothing else keeps traffic off pods that are not ready.
    OncePodsAreReady,
    /// Every write fails, which jams the rollout.
    Never(Problem),
}

/// One call of the controller to the router at an index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub router: usize,
    pub op: Op,
}

/// `side` is the stable one.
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
        experiment: Option<RunningExperiment>,
    },
    SetWeight {
        weight: i32,
        side: Side,
        experiment: Option<RunningExperiment>,
    },
}

/// The controller of one Rollout.
pub struct Controller {
    rollout: Arc<Rollout>,
    quirks: Quirks,
    routers: Vec<Wiring>,
    steps: StepTable,
}

impl Controller {
    pub fn new(rollout: Arc<Rollout>, quirks: Quirks, routers: Vec<Wiring>) -> Controller {
        Controller {
            steps: StepTable::new(&rollout),
            rollout,
            quirks,
            routers,
        }
    }

    /// The weight that the steps ask for at a step.
    pub fn weight_at(&self, step: usize) -> i32 {
        self.steps.weight(step).unwrap_or(self.rollout.max_weight())
    }

    /// The weight after the last step. With no steps the controller gives a router no weight, and
    /// switches the stable Service.
    pub fn weight_at_full(&self) -> i32 {
        match self.has_router() && self.rollout.steps().is_empty() {
            true => 0,
            false => self.rollout.max_weight(),
        }
    }

    /// The `setCanaryScale` that fixes the canary's size at a step.
    pub fn scale_at(&self, step: usize) -> Option<FixedSize> {
        self.steps.scale(step)
    }

    /// Refuses a Rollout whose pods are replaced so slowly that a run would take too long.
    pub fn check_size(&self) -> Result<(), Problem> {
        let Some(canary) = self.rollout.canary() else {
            return Ok(());
        };
        let rounds = CanaryPass::new(self, canary, &State::default()).rounds_needed();
        limits::ROUNDS
            .check(rounds)
            .map_err(|limit| limit.at(self.rollout.place("steps")))
    }

    pub fn has_router(&self) -> bool {
        !self.routers.is_empty()
    }

    /// Why no write to one of the routers can succeed.
    pub fn jam(&self) -> Option<&Problem> {
        self.routers
            .iter()
            .find_map(|wiring| match &wiring.writable {
                Writable::Never(problem) => Some(problem),
                _ => None,
            })
    }

    /// Whether the weights of some router point at these.
    pub fn has_targets(&self, targets: Targets) -> bool {
        self.routers.iter().any(|wiring| wiring.targets == targets)
    }

    /// What the stable guard takes for all traffic.
    fn guard_total(&self) -> i32 {
        match self.quirks.guard_uses_max_weight {
            true => self.rollout.max_weight(),
            false => 100,
        }
    }

    /// The remedy, if the stable guard asks for more pods than there are, by counting in percent.
    pub fn guard_too_strict(&self) -> Option<&'static str> {
        let remedy = "remove `maxTrafficWeight`, or run controller 1.9 or later";
        (self.guard_total() < self.rollout.max_weight()).then_some(remedy)
    }

    /// One pass, from `found` to `state`, which begins as a copy of it. The holds before `released`
    /// are lifted.
    fn reconcile(
        &self,
        found: &State,
        state: &mut State,
        released: usize,
        calls: &mut Vec<Call>,
    ) -> Result<(), PassFailed> {
        if found.is_promoted() && found.progress.aborted {
            // There is nothing left to abort.
            state.progress.aborted = false;
            return Ok(());
        }
        match &self.rollout.strategy {
            Strategy::Canary(canary) => {
                CanaryPass::new(self, canary, found).reconcile(state, released, calls)
            }
            Strategy::BlueGreen(blue_green) => {
                self.blue_green_pass(blue_green, found, released)
                    .reconcile(state);
                Ok(())
            }
        }
    }

    /// Whether a state at a gate's frame does not wait for that gate.
    pub fn skips(&self, gate: &Gate, state: &State) -> bool {
        match self.rollout.blue_green() {
            Some(blue_green) => self.blue_green_pass(blue_green, state, 0).skips(gate),
            None => self.skips_gates(state),
        }
    }

    fn blue_green_pass<'a>(
        &'a self,
        blue_green: &'a BlueGreen,
        found: &'a State,
        released: usize,
    ) -> BlueGreenPass<'a> {
        BlueGreenPass {
            controller: self,
            blue_green,
            found,
            released,
        }
    }
}
