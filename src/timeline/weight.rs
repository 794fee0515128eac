//! The part of a pass that chooses the weight and calls the routers.

use super::{Call, Controller, Gate, Op, Revision, Selects, State, Targets, state::Written};

/// A router's error ends the pass, before any scaling or status.
pub(super) struct PassFailed;

/// What the routers are to be told.
struct Choice {
    weight: i32,
    canary: Revision,
    removes_routes: bool,
    experiment: Option<usize>,
}

impl Controller {
    pub(super) fn write_routers(
        &self,
        state: &mut State,
        calls: &mut Vec<Call>,
    ) -> Result<(), PassFailed> {
        if !self.has_router() {
            return Ok(());
        }
        let began = *state;
        let Choice {
            weight,
            canary,
            removes_routes,
            experiment,
        } = self.choose(&began);
        let has_canary_service = !self.rollout.canary.canary_service.is_empty();
        if state.aborted && has_canary_service && (weight == 0 || !self.is_dynamic()) {
            state.selectors.canary = state.stable.map_or(state.selectors.canary, Selects::Only);
        }
        let set_weight = Op::SetWeight {
            weight,
            side: state.side,
            experiment,
        };
        for (router, wiring) in self.routers.iter().enumerate() {
            let is_jammed = matches!(wiring.gate, Gate::Jammed(_));
            let mut call = |op| calls.push(Call { router, op });
            if removes_routes && !is_jammed {
                call(Op::RemoveManagedRoutes);
            }
            let Some(stable) = state
                .stable
                .filter(|_| self.stable_can_take(&began, weight))
            else {
                break;
            };
            if is_jammed {
                return Err(PassFailed);
            }
            if state.updated
                && self
                    .current_step(state)
                    .is_some_and(|step| step.routes().next().is_some())
            {
                call(Op::SetRoutes {
                    step: state.step,
                    side: state.side,
                });
            }
            let is_emptied = state.canary_pods().available == 0
                && began.weight().is_some_and(|weight| weight > 0);
            if is_emptied && self.quirks.lowers_weight_first {
                call(set_weight);
            }
            if !(matches!(wiring.gate, Gate::WaitsForPods)
                && self.pods_are_starting(&began, canary, stable))
            {
                call(Op::UpdateHash {
                    canary,
                    stable,
                    experiment,
                });
                if wiring.targets == Targets::Subsets {
                    state.selectors.subsets = Some((stable, canary));
                }
            } else if self.quirks.waiting_fails_pass {
                return Err(PassFailed);
            }
            call(set_weight);
            let rest = self.rollout.max_weight().wrapping_sub(weight);
            let stable_weight = self
                .experiment_weights(experiment)
                .fold(rest, |rest, (_, taken)| rest.wrapping_sub(taken));
            state.written = Some(Written {
                weight,
                stable_weight,
                canary,
                stable,
                side: state.side,
                experiment,
            });
        }
        Ok(())
    }

    /// The first case that applies decides.
    fn choose(&self, state: &State) -> Choice {
        let keeping = |weight| Choice {
            weight,
            canary: state.current,
            removes_routes: false,
            experiment: None,
        };
        let removing = |weight| Choice {
            removes_routes: true,
            ..keeping(weight)
        };
        let experiment = self
            .current_step(state)
            .filter(|step| step.experiment.is_some())
            .map(|_| state.step);
        let available = state.canary_pods().available;
        if let Some(abandoned) = self.rolling_back_from(state) {
            Choice {
                canary: abandoned,
                ..keeping(self.weight_on_way_back(state))
            }
        } else if state.is_promoted() {
            removing(0)
        } else if state.aborted {
            removing(self.weight_on_way_back(state))
        } else if available == 0 {
            Choice {
                experiment,
                ..removing(0)
            }
        } else if state.promote_full && self.is_dynamic() {
            removing(self.weight_of_pods(available))
        } else if state.promote_full {
            removing(state.weight().unwrap_or(0))
        } else if self.steps().is_empty() {
            keeping(0)
        } else if !self.has_desired_pods(state, None) {
            let last_done = if state.holding {
                Some(state.step)
            } else {
                state.step.checked_sub(1)
            };
            Choice {
                experiment,
                ..keeping(last_done.map_or(0, |step| self.weight_at(step)))
            }
        } else {
            Choice {
                experiment,
                ..keeping(self.step_weight(state))
            }
        }
    }

    /// The abandoned canary, while a dynamic rollback waits for stable to grow back.
    pub(super) fn rolling_back_from(&self, state: &State) -> Option<Revision> {
        let waits = self.is_dynamic()
            && state.is_promoted()
            && state.canary_pods().available < self.rollout.replicas;
        state
            .written
            .map(|written| written.canary)
            .filter(|&canary| waits && canary != state.current)
    }

    /// On an abort or rollback, a dynamic weight falls only as fast as stable grows.
    fn weight_on_way_back(&self, state: &State) -> i32 {
        if !self.is_dynamic() || self.rollout.replicas == 0 {
            return 0;
        }
        let target = if self.quirks.aborts_in_reverse {
            self.target_weight(state)
        } else {
            0
        };
        let uncovered = self
            .rollout
            .max_weight()
            .saturating_sub(self.weight_of_pods(state.stable_pods().available));
        match state.weight() {
            None => uncovered.max(0).max(target),
            Some(weight) if target <= 0 => uncovered.max(0).min(weight),
            Some(weight) if uncovered > target => weight,
            Some(weight) => target.min(weight),
        }
    }

    /// The weight that the canary is on its way to.
    pub(super) fn target_weight(&self, state: &State) -> i32 {
        if !state.aborted {
            return self.step_weight(state);
        }
        if !(self.is_dynamic() && self.quirks.aborts_in_reverse) {
            return 0;
        }
        let missing = self
            .rollout
            .replicas
            .saturating_sub(state.stable_pods().available);
        let is_held = self.has_stated_abort_delay() && self.quirks.abort_ignores_held_canary;
        let pods = if is_held {
            missing
        } else {
            missing.max(state.canary_pods().available)
        };
        let next = self
            .way_back
            .partition_point(|&weight| super::pods::share_of(&self.rollout, weight) >= pods);
        self.way_back.get(next).copied().unwrap_or(0)
    }

    fn step_weight(&self, state: &State) -> i32 {
        self.in_force
            .get(state.step)
            .map_or(self.rollout.max_weight(), |(weight, _)| *weight)
    }

    /// Products wrap, as the controller's 32-bit ones do.
    fn weight_of_pods(&self, pods: i32) -> i32 {
        self.rollout
            .max_weight()
            .wrapping_mul(pods)
            .checked_div(self.rollout.replicas)
            .unwrap_or(0)
    }

    /// The stable guard: no router is written while stable lacks the pods for the rest of the traffic.
    fn stable_can_take(&self, state: &State, weight: i32) -> bool {
        let total = if self.quirks.guard_uses_max_weight {
            self.rollout.max_weight()
        } else {
            100
        };
        let needed = self
            .rollout
            .max_weight()
            .wrapping_sub(weight)
            .wrapping_mul(self.rollout.replicas)
            / total;
        state.stable_pods().available >= needed || self.is_ready(state.stable_pods(), needed)
    }

    fn pods_are_starting(&self, state: &State, canary: Revision, stable: Revision) -> bool {
        let starting = |revision| state.pods(revision).available < state.pods(revision).desired;
        let is_leaving = state.aborted || self.rolling_back_from(state).is_some();
        starting(stable) || (starting(canary) && !(is_leaving && self.quirks.waiting_fails_pass))
    }

    /// The revision and the weight of each destination of a running experiment.
    pub(super) fn experiment_weights(
        &self,
        step: Option<usize>,
    ) -> impl Iterator<Item = (Revision, i32)> {
        let templates = step
            .into_iter()
            .flat_map(|step| self.steps()[step].weighted_templates());
        templates.map(|(_, template, weight)| (Revision::of_template(&template.spec_ref), weight))
    }
}

impl Revision {
    /// The revision that an experiment's template runs.
    pub fn of_template(spec_ref: &str) -> Revision {
        if spec_ref == "canary" {
            Revision::New
        } else {
            Revision::Old
        }
    }
}
