//! Why a run can go no further.

use super::{Controller, State, Writable, canary::CanaryPass};
use crate::model::{Place, Strategy};

#[derive(Clone, Debug)]
pub struct Stall {
    pub reason: String,
    pub remedy: &'static str,
    /// The field at fault; none where another finding already says it.
    pub cause: Option<Place>,
}

impl Stall {
    pub(super) fn told_elsewhere(reason: String) -> Stall {
        Stall {
            reason,
            remedy: "",
            cause: None,
        }
    }
}

impl Controller {
    pub(super) fn diagnose(&self, state: &State) -> Stall {
        for wiring in &self.routers {
            if let Writable::Never(problem) = &wiring.writable {
                return Stall::told_elsewhere(problem.message.clone());
            }
        }
        if state.paused {
            let reason = match self.rollout.strategy {
                Strategy::Canary(_) => {
                    "`paused` keeps the controller from scaling pods and taking steps"
                }
                Strategy::BlueGreen(_) => {
                    "`paused` keeps the controller from switching the Services"
                }
            };
            return Stall {
                reason: reason.into(),
                remedy: "remove `paused: true`",
                cause: Some(self.rollout.object.place("spec.paused")),
            };
        }
        if state.template_pods().is_crashing && !state.is_aborted() {
            return Stall::told_elsewhere(format!(
                "the pods of {} never turn ready",
                state.template
            ));
        }
        match &self.rollout.strategy {
            Strategy::Canary(canary) => CanaryPass::new(self, canary, state).diagnose(),
            Strategy::BlueGreen(blue_green) => {
                self.blue_green_pass(blue_green, state, 0).diagnose()
            }
        }
    }
}
