//! One reconcile pass: selectors, routers, one ReplicaSet, status.

use super::{Call, Controller, Revision, Selects, State, state::ReplicaSet, weight::PassFailed};
use crate::model::Completion;

impl Controller {
    /// The holds on the steps before `released` are lifted. What a failed pass did before it failed stays done.
    pub(super) fn reconcile(
        &self,
        state: &mut State,
        released: usize,
        calls: &mut Vec<Call>,
    ) -> Result<(), PassFailed> {
        let began = *state;
        self.point_services(state);
        self.write_routers(state, calls)
            .inspect_err(|_| state.written = began.written)?;
        // Status is judged on the ReplicaSets as the pass found them.
        let found = *state;
        if !self.is_paused(state) {
            self.scale_one(state, began.written);
        }
        self.update_status(state, &found, released);
        Ok(())
    }

    /// `spec.paused` is taken to come with the update: the Rollout is running before it.
    pub(super) fn is_paused(&self, state: &State) -> bool {
        self.rollout.paused && state.updated
    }

    /// A change of the template or of the steps starts over, and keeps what the routers hold.
    pub(super) fn restart(&self, state: &mut State, template: Revision) {
        *state = State {
            current: template,
            holding: false,
            aborted: false,
            promote_full: false,
            updated: true,
            ..*state
        };
        state.step = if state.is_promoted() {
            self.steps().len()
        } else {
            0
        };
    }

    fn point_services(&self, state: &mut State) {
        let canary = &self.rollout.canary;
        if canary.ping_pong.is_some() && !state.is_promoted() {
            *state.selectors.side(state.side.other()) = Selects::Only(state.current);
        }
        if !canary.stable_service.is_empty() {
            state.selectors.stable = switched(state.selectors.stable, state.stable, state);
        }
        if !canary.canary_service.is_empty() && self.rolling_back_from(state).is_none() {
            let target = if state.aborted && !self.is_routed() {
                state.stable
            } else {
                Some(state.current)
            };
            state.selectors.canary = switched(state.selectors.canary, target, state);
        }
    }

    fn update_status(&self, state: &mut State, found: &State, released: usize) {
        let end = self.steps().len();
        if state.promote_full {
            (state.aborted, state.step, state.holding) = (false, end, false);
        }
        let at_end = state.promote_full || found.step == end;
        if state.stable.is_none()
            || (!state.aborted && at_end && self.is_full_size(found.canary_pods()))
        {
            if !state.is_promoted() && self.rollout.canary.ping_pong.is_some() {
                state.side = state.side.other();
            }
            *state = State {
                stable: Some(state.current),
                step: end,
                holding: false,
                promote_full: false,
                ..*state
            };
        } else if state.aborted {
            (state.step, state.holding) = (if state.is_promoted() { end } else { 0 }, false);
        } else if state.step < end && !self.is_paused(state) {
            match self
                .current_step(state)
                .map_or(Completion::Outside, |step| step.completion())
            {
                Completion::Outside if state.step < released => {
                    (state.step, state.holding) = (state.step + 1, false)
                }
                Completion::PodsReady => {
                    state.holding = self.has_desired_pods(found, found.written)
                }
                Completion::AtOnce => state.holding = true,
                Completion::Outside | Completion::Never => {}
            }
        }
    }

    fn is_full_size(&self, canary: ReplicaSet) -> bool {
        let replicas = self.rollout.replicas;
        let enough = canary.available == replicas
            || (canary.available > replicas && self.quirks.promotes_large_canary);
        enough || self.is_ready(canary, replicas)
    }
}

/// A Service switches once the target has a pod, and the first time only once it has them all.
fn switched(selects: Selects, target: Option<Revision>, state: &State) -> Selects {
    let ready = |pods: ReplicaSet| match selects {
        Selects::Any => pods.desired > 0 && pods.available >= pods.desired,
        _ => pods.available > 0,
    };
    target
        .filter(|&target| ready(state.pods(target)))
        .map_or(selects, Selects::Only)
}
