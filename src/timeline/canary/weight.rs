//! The part of a pass that chooses the weight and calls the routers.

use super::CanaryPass;
use crate::{
    model::ServiceRole,
    timeline::{
        Call, Op, Revision, RunningExperiment, Selects, State, Targets, Writable, state::Written,
    },
};

/// A router's error ends the pass, before any scaling or status.
pub struct PassFailed;

/// What the routers are to be told.
struct Choice {
    weight: i32,
    canary: Revision,
    removes_routes: bool,
    experiment: Option<RunningExperiment>,
}

impl CanaryPass<'_> {
    pub(super) fn write_routers(
        &self,
        state: &mut State,
        calls: &mut Vec<Call>,
    ) -> Result<(), PassFailed> {
        if !self.controller.has_router() {
            state.written = None;
            return Ok(());
        }
        let found = self.found;
        let side = found.side;
        let Choice {
            weight,
            canary,
            removes_routes,
            experiment,
        } = self.choose();
        if let Some(stable) = found.stable
            && found.progress.aborted
            && !self.canary.canary_service.is_empty()
            && (weight == 0 || !self.canary.dynamic_stable_scale)
        {
            state.selectors[ServiceRole::Canary] = Selects::Only(stable);
        }
        let set_weight = Op::SetWeight {
            weight,
            side,
            experiment,
        };
        for (router, wiring) in self.controller.routers.iter().enumerate() {
            let is_jammed = matches!(wiring.writable, Writable::Never(_));
            let mut call = |op| calls.push(Call { router, op });
            if removes_routes && !is_jammed {
                call(Op::RemoveManagedRoutes);
            }
            let Some(stable) = found.stable.filter(|_| self.stable_can_take(weight)) else {
                break;
            };
            if is_jammed {
                return Err(PassFailed);
            }
            if found.was_updated()
                && self
                    .current_step()
                    .is_some_and(|step| step.routes().next().is_some())
            {
                let step = found.progress.step;
                call(Op::SetRoutes { step, side });
            }
            let is_emptied = found.lacks_canary_pods() && found.weight() > Some(0);
            if is_emptied && self.quirks.lowers_weight_first {
                call(set_weight);
            }
            if !(matches!(wiring.writable, Writable::OncePodsAreReady)
                && self.pods_are_starting(canary, stable))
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
            let stable_weight = self.stable_weight(weight, experiment);
            state.written = Some(Written {
                weight,
                stable_weight,
                canary,
                stable,
                side,
                experiment,
            });
        }
        Ok(())
    }

    /// The first case that applies decides.
    fn choose(&self) -> Choice {
        let found = self.found;
        let progress = found.progress;
        let keeping = |weight| Choice {
            weight,
            canary: found.template,
            removes_routes: false,
            experiment: None,
        };
        let removing = |weight| Choice {
            removes_routes: true,
            ..keeping(weight)
        };
        let runs_experiment = self
            .current_step()
            .is_some_and(|step| step.experiment.is_some());
        let experiment = runs_experiment.then_some(RunningExperiment {
            step: progress.step,
            canary: found.template,
            stable: found.stable.unwrap_or_default(),
        });
        let available = found.template_pods().available;
        if let Some(abandoned) = self.rolling_back_from() {
            Choice {
                canary: abandoned,
                ..keeping(self.weight_on_way_back())
            }
        } else if found.is_promoted() {
            removing(0)
        } else if progress.aborted {
            removing(self.weight_on_way_back())
        } else if found.lacks_canary_pods() {
            Choice {
                experiment,
                ..removing(0)
            }
        } else if progress.promote_full && self.canary.dynamic_stable_scale {
            removing(self.weight_of_pods(available))
        } else if progress.promote_full {
            removing(found.weight().unwrap_or(0))
        } else if self.canary.steps.is_empty() {
            keeping(self.controller.weight_at_full())
        } else if !self.has_desired_pods(None) {
            let last_done = if progress.holding {
                Some(progress.step)
            } else {
                progress.step.checked_sub(1)
            };
            let weight = last_done.and_then(|step| self.controller.steps.weight(step));
            Choice {
                experiment,
                ..keeping(weight.unwrap_or(0))
            }
        } else {
            Choice {
                experiment,
                ..keeping(self.step_weight())
            }
        }
    }

    /// The abandoned canary, while a dynamic rollback waits for stable to grow back.
    pub(super) fn rolling_back_from(&self) -> Option<Revision> {
        let found = self.found;
        let waits = self.canary.dynamic_stable_scale
            && found.is_promoted()
            && found.template_pods().available < self.rollout.replicas;
        let canary = found.written?.canary;
        (waits && canary != found.template).then_some(canary)
    }

    /// On an abort or rollback, a dynamic weight falls only as fast as stable grows.
    fn weight_on_way_back(&self) -> i32 {
        if !self.canary.dynamic_stable_scale || self.rollout.replicas == 0 {
            return 0;
        }
        let target = if self.quirks.aborts_in_reverse {
            self.target_weight()
        } else {
            0
        };
        let covered = self.weight_of_pods(self.found.stable_pods().available);
        let uncovered = self.canary.max_weight.saturating_sub(covered);
        match self.found.weight() {
            None => uncovered.max(0).max(target),
            Some(weight) if target <= 0 => uncovered.max(0).min(weight),
            Some(weight) if uncovered > target => weight,
            Some(weight) => target.min(weight),
        }
    }

    /// The weight that the canary is on its way to.
    pub(super) fn target_weight(&self) -> i32 {
        let found = self.found;
        if !found.progress.aborted {
            return self.step_weight();
        }
        if !(self.canary.dynamic_stable_scale && self.quirks.aborts_in_reverse) {
            return 0;
        }
        let missing = self
            .rollout
            .replicas
            .saturating_sub(found.stable_pods().available);
        let is_held =
            self.canary.stated_abort_delay().is_some() && self.quirks.abort_ignores_held_canary;
        let pods = if is_held {
            missing
        } else {
            missing.max(found.template_pods().available)
        };
        self.controller.steps.weight_below(pods)
    }

    fn step_weight(&self) -> i32 {
        self.controller.weight_at(self.found.progress.step)
    }

    /// What the canary and a running experiment leave.
    fn stable_weight(&self, weight: i32, experiment: Option<RunningExperiment>) -> i32 {
        let variants = experiment
            .into_iter()
            .flat_map(|one| one.variants(self.rollout));
        let taken = variants.map(|variant| variant.weight);
        taken.fold(
            self.canary.max_weight.wrapping_sub(weight),
            i32::wrapping_sub,
        )
    }

    /// Products wrap, as the controller's 32-bit ones do.
    fn weight_of_pods(&self, pods: i32) -> i32 {
        self.canary
            .max_weight
            .wrapping_mul(pods)
            .checked_div(self.rollout.replicas)
            .unwrap_or(0)
    }

    /// The stable guard: no router is written while stable lacks the pods for the rest of the
    /// traffic.
    fn stable_can_take(&self, weight: i32) -> bool {
        let max_weight = self.canary.max_weight;
        let needed = max_weight
            .wrapping_sub(weight)
            .wrapping_mul(self.rollout.replicas)
            / self.controller.guard_total();
        let stable = self.found.stable_pods();
        stable.available >= needed || self.is_ready(stable, needed)
    }

    fn pods_are_starting(&self, canary: Revision, stable: Revision) -> bool {
        let found = self.found;
        let starting = |revision| found.pods(revision).available < found.pods(revision).desired;
        let is_leaving = found.progress.aborted || self.rolling_back_from().is_some();
        starting(stable) || (starting(canary) && !(is_leaving && self.quirks.waiting_fails_pass))
    }
}
