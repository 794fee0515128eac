//! One reconcile pass of a canary: the selectors, the routers, one ReplicaSet, the status.

mod basic;
mod pods;
mod stall;
mod steps;
mod weight;

pub(super) use steps::{FixedSize, StepTable};
pub(super) use weight::PassFailed;

use super::{
    Call, Controller, Quirks, Revision, Selects, State,
    state::{Progress, ReplicaSet},
};
use crate::model::{Canary, Completion, Rollout, ServiceRole, Step};

pub(super) struct CanaryPass<'a> {
    controller: &'a Controller,
    rollout: &'a Rollout,
    canary: &'a Canary,
    quirks: Quirks,
    /// Every decision rests on this, and not on what the pass has since written.
    found: &'a State,
}

impl<'a> CanaryPass<'a> {
    pub fn new(controller: &'a Controller, canary: &'a Canary, found: &'a State) -> Self {
        CanaryPass {
            controller,
            rollout: &controller.rollout,
            canary,
            quirks: controller.quirks,
            found,
        }
    }

    /// The holds on the steps before `released` are lifted. What a failed pass did before it failed
    /// stays done.
    pub fn reconcile(
        &self,
        state: &mut State,
        released: usize,
        calls: &mut Vec<Call>,
    ) -> Result<(), PassFailed> {
        let found = self.found;
        if self.controller.is_resized(found) {
            self.scale_one(state);
        } else if found.has_unseen_template() || found.steps_changed {
            self.restart(state);
        } else {
            self.point_services(state);
            self.write_routers(state, calls)
                .inspect_err(|_| state.written = found.written)?;
            self.scale_one(state);
            self.update_status(state, released);
        }
        Ok(())
    }

    /// A change of the template or of the steps starts over, and keeps what the routers hold.
    fn restart(&self, state: &mut State) {
        state.current = state.template;
        state.steps_changed = false;
        state.progress = Progress::default();
        let is_quick_rollback =
            self.controller.is_in_rollback_window(state) && state.template_pods().desired > 0;
        if state.is_promoted() || is_quick_rollback {
            state.progress.step = self.canary.steps.len();
        }
    }

    fn point_services(&self, state: &mut State) {
        let found = self.found;
        if self.controller.rollout.has_sides() && !found.is_promoted() {
            state.selectors[found.side.other().into()] = Selects::Only(found.template);
        }
        self.switch(state, ServiceRole::Stable, found.stable);
        if found.progress.aborted && !self.is_routed() {
            self.switch(state, ServiceRole::Canary, found.stable);
        } else if self.rolling_back_from().is_none() {
            self.switch(state, ServiceRole::Canary, Some(found.template));
        }
    }

    /// A Service switches once the target has a pod, and the first time only once it has them all.
    fn switch(&self, state: &mut State, role: ServiceRole, target: Option<Revision>) {
        let Some(target) = target.filter(|_| self.rollout.service(role).is_some()) else {
            return;
        };
        let pods = state.pods(target);
        let is_ready = match state.selectors[role] {
            Selects::Any => pods.desired > 0 && pods.available >= pods.desired,
            _ => pods.available > 0,
        };
        if is_ready {
            state.selectors[role] = Selects::Only(target);
        }
    }

    fn update_status(&self, state: &mut State, released: usize) {
        let found = self.found;
        let end = self.canary.steps.len();
        let at_end = Progress {
            step: end,
            ..Progress::default()
        };
        if self.controller.skips_gates(found) {
            state.progress = Progress {
                promote_full: found.progress.promote_full,
                ..at_end
            };
        }
        let is_done = !state.progress.aborted
            && state.progress.step == end
            && self.is_full_size(found.template_pods());
        if is_done || found.stable.is_none() {
            if !found.is_promoted() && self.controller.rollout.has_sides() {
                state.side = found.side.other();
            }
            state.stable = Some(found.template);
            state.progress = at_end;
        } else if state.progress.aborted {
            state.progress = Progress {
                aborted: true,
                ..Progress::default()
            };
        } else if state.progress.step < end && !found.is_halted() {
            self.complete_step(state, released);
        }
    }

    fn complete_step(&self, state: &mut State, released: usize) {
        let progress = &mut state.progress;
        match self
            .current_step()
            .map_or(Completion::Outside, Step::completion)
        {
            Completion::Outside if progress.step < released => {
                progress.step += 1;
                progress.holding = false;
            }
            Completion::PodsReady => progress.holding = self.has_desired_pods(state.written),
            Completion::AtOnce => progress.holding = true,
            Completion::Outside | Completion::Never => {}
        }
    }

    fn is_full_size(&self, canary: ReplicaSet) -> bool {
        let replicas = self.rollout.replicas;
        canary.available == replicas
            || (canary.available > replicas && self.quirks.promotes_large_canary)
            || self.is_ready(canary, replicas)
    }

    /// The step that is being carried out; none on the hold that follows it.
    fn current_step(&self) -> Option<&'a Step> {
        let progress = self.found.progress;
        self.canary
            .steps
            .get(progress.step)
            .filter(|_| !progress.holding)
    }

    /// Whether pods are sized for a router. `trafficRouting: {}` counts.
    fn is_routed(&self) -> bool {
        self.canary.traffic_routing.is_some()
    }

    /// Whether an abort or a return to stable has taken all requests off the canary.
    pub fn is_withdrawn(&self) -> bool {
        let found = self.found;
        let mut others = found
            .replica_sets
            .iter()
            .filter(|pods| Some(pods.revision) != found.stable);
        match found.weight() {
            Some(weight) => weight == 0,
            None => self.is_routed() || others.all(|pods| pods.desired == 0),
        }
    }
}
