//! Why a run can go no further.

use super::{Controller, Revision, State, canary::CanaryPass};
use crate::model::{Place, Strategy};

#[derive(Clone, Debug)]
pub struct Stall {
    pub reason: String,
    pub remedy: &'static str,
    /// The field at fault; none where there is no such field, or another finding already says it.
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
    /// Why the old pods outlive a promotion for good. None if they go.
    pub fn why_old_pods_stay(&self, promoted: &State) -> Option<Stall> {
        let stay = promoted.template != Revision::Old
            && promoted.pods(Revision::Old).desired > 0
            && self.old_pods_last(promoted).is_none();
        stay.then(|| match self.scale_down_delay() {
            ..=0 => Stall {
                reason: "with a delay of 0 the controller sets no deadline".into(),
                remedy: "set it to 1 or more",
                cause: Some(self.rollout.place("scaleDownDelaySeconds")),
            },
            // A router that was never written again still uses them.
            _ => self.diagnose(promoted),
        })
    }

    pub(super) fn diagnose(&self, state: &State) -> Stall {
        if let Some(problem) = self.jam() {
            return Stall::told_elsewhere(problem.message.clone());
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
