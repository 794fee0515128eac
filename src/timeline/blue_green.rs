//! One reconcile pass of a blue-green Rollout: the preview Service, the ReplicaSets, the active
//! Service, the analyses, the status.
//!
//! A run is always held before the switch, as by `autoPromotionEnabled: false`, until it is let go.

use super::{
    Controller, Selects, Stall, State,
    scale::running_leftovers,
    state::{AnalysisRun, Deadline, Progress},
};
use crate::model::{
    BlueGreen, FrameName, Gate, GateKind,
    ServiceRole::{Active, Preview},
    analysis::Analysis,
};

/// The two holds, numbered as a canary's steps are.
pub(super) const BEFORE_SWITCH: usize = 0;
pub(super) const AFTER_SWITCH: usize = 1;

pub(super) struct BlueGreenPass<'a> {
    pub controller: &'a Controller,
    pub blue_green: &'a BlueGreen,
    /// Every decision rests on this, and not on what the pass has since written.
    pub found: &'a State,
    /// The holds before this one are lifted.
    pub released: usize,
}

impl BlueGreenPass<'_> {
    pub fn reconcile(&self, state: &mut State) {
        let found = self.found;
        if self.controller.is_resized(found) {
            return self.scale(state);
        }
        if !self.blue_green.preview_service.is_empty() && !found.is_halted() {
            state.selectors[Preview] = Selects::Only(found.template);
        }
        if found.template == found.current {
            self.scale(state);
            if self.is_ready() && !found.is_halted() {
                self.pause(state);
                self.switch_active(state);
            }
            self.run_analyses(state);
        } else {
            state.current = found.template;
            state.progress = Progress::default();
        }
        self.update_status(state);
    }

    fn scale(&self, state: &mut State) {
        let Self {
            controller, found, ..
        } = self;
        let replicas = controller.rollout.replicas;
        controller.lift_deadlines(state);
        if found.stable.is_some() {
            controller.resize(state, found.stable_pods(), replicas);
        }
        controller.scale_template(state, found, self.wanted_pods());

        let awaits_analysis = self.blue_green.is_analysed_after_switch()
            && self.blue_green.scale_down_delay_seconds.is_none()
            && self.is_analysis_after_due()
            && found.progress.analysis_after != AnalysisRun::Passed;
        if awaits_analysis || found.progress.inconclusive {
            return;
        }
        let mut delayed = 0;
        for pods in running_leftovers(found) {
            if controller.is_in_use(state, found, pods.revision) {
                continue;
            }
            let count = match controller.delays(state, pods, delayed) {
                // Pods that wait out their delay follow a resize.
                true if pods.deadline == Deadline::Pending => replicas,
                true => pods.desired,
                false => 0,
            };
            delayed += 1;
            if count != pods.desired {
                controller.resize(state, pods, count);
            }
        }
    }

    /// The size of the template's ReplicaSet. The preview size also hits a rollback, however fast.
    fn wanted_pods(&self) -> i32 {
        let found = self.found;
        let is_preview =
            matches!(found.selectors[Active], Selects::Only(active) if active != found.template);
        let has_grown = found.progress.outgrows_preview
            && found.template == found.current
            && !found.is_halted()
            && !found.progress.awaits_promotion;
        match self.blue_green.preview_replica_count {
            Some(count) if is_preview && !has_grown && !found.progress.promote_full => count,
            _ => self.controller.rollout.replicas,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.found.template_pods().has_exactly(self.wanted_pods())
    }

    fn is_full_size(&self) -> bool {
        self.found
            .template_pods()
            .has_exactly(self.controller.rollout.replicas)
    }

    fn pause(&self, state: &mut State) {
        if self.found.progress.aborted {
            return;
        }
        if self.skips_pause() {
            state.progress.awaits_promotion = false;
        } else if self.has_passed_analysis_before() {
            state.progress.awaits_promotion = true;
        }
    }

    /// A preview grows to its full size only once it has been promoted.
    fn skips_pause(&self) -> bool {
        self.is_fast_tracked() || self.found.progress.outgrows_preview
    }

    /// Even an abort switches back only while the new pods are all ready.
    fn switch_active(&self, state: &mut State) {
        let found = self.found;
        let target = if found.progress.aborted {
            found.stable
        } else {
            (self.is_fast_tracked() || self.is_let_go()).then_some(found.template)
        };
        if let Some(target) = target.filter(|_| self.is_full_size()) {
            state.selectors[Active] = Selects::Only(target);
        }
    }

    /// Whether the analysis before promotion has passed, and the pause after it is over.
    fn is_let_go(&self) -> bool {
        let progress = self.found.progress;
        let needs_pause = self.blue_green.pause_end().is_some();
        let is_promoted =
            self.released > BEFORE_SWITCH && (progress.awaits_promotion || !needs_pause);
        self.has_passed_analysis_before() && (is_promoted || progress.outgrows_preview)
    }

    fn has_passed_analysis_before(&self) -> bool {
        self.blue_green.pre_promotion_analysis.is_none()
            || self.found.progress.analysis_before == AnalysisRun::Passed
    }

    fn is_fast_tracked(&self) -> bool {
        let found = self.found;
        let is_switched =
            [Selects::Any, Selects::Only(found.template)].contains(&found.selectors[Active]);
        is_switched || found.progress.promote_full || self.is_fast_rollback()
    }

    fn is_fast_rollback(&self) -> bool {
        let found = self.found;
        let deadline = found.template_pods().deadline;
        if !self.controller.quirks.fast_tracks_every_rollback {
            return deadline != Deadline::Unset;
        }
        let is_older = found
            .stable
            .is_some_and(|stable| found.age(found.template) < found.age(stable));
        found.stable == Some(found.template)
            || (is_older && deadline == Deadline::Pending)
            || self.controller.is_in_rollback_window(found)
    }

    fn cancels_analyses(&self) -> bool {
        let found = self.found;
        found.progress.aborted
            || found.progress.promote_full
            || found.outgoing().is_none()
            || self.is_fast_rollback()
            || self.controller.is_in_rollback_window(found)
    }

    pub fn skips(&self, gate: &Gate) -> bool {
        let progress = self.found.progress;
        let run = match (gate.kind, gate.frame) {
            (GateKind::Analysis, FrameName::Preview) => progress.analysis_before,
            (GateKind::Analysis, _) => progress.analysis_after,
            _ => return self.skips_pause(),
        };
        self.cancels_analyses() || run == AnalysisRun::Passed
    }

    fn run_analyses(&self, state: &mut State) {
        if self.cancels_analyses() || self.found.progress.inconclusive {
            return;
        }
        let advance = |run: &mut AnalysisRun, hold: usize| match run {
            AnalysisRun::NotStarted => *run = AnalysisRun::Running,
            AnalysisRun::Running if self.released > hold => *run = AnalysisRun::Passed,
            AnalysisRun::Running | AnalysisRun::Passed => {}
        };
        if has_templates(&self.blue_green.pre_promotion_analysis) && self.is_analysis_before_due() {
            advance(&mut state.progress.analysis_before, BEFORE_SWITCH);
        }
        if has_templates(&self.blue_green.post_promotion_analysis) && self.is_analysis_after_due() {
            advance(&mut state.progress.analysis_after, AFTER_SWITCH);
        }
    }

    fn is_analysis_before_due(&self) -> bool {
        let found = self.found;
        let size = self
            .blue_green
            .preview_replica_count
            .unwrap_or(self.controller.rollout.replicas);
        ![Selects::Any, Selects::Only(found.template)].contains(&found.selectors[Active])
            && (found.progress.analysis_before != AnalysisRun::NotStarted
                || found.template_pods().has_exactly(size))
    }

    fn is_analysis_after_due(&self) -> bool {
        let found = self.found;
        found.outgoing().is_some()
            && found.is_active()
            && (found.progress.analysis_after != AnalysisRun::NotStarted || self.is_full_size())
    }

    fn update_status(&self, state: &mut State) {
        let found = self.found;
        let skips_gates = self.controller.skips_gates(found);
        if skips_gates {
            state.progress.aborted = false;
        }
        if skips_gates || state.progress.aborted {
            state.progress.awaits_promotion = false;
            state.progress.inconclusive = false;
        }
        let has_passed = !self.blue_green.is_analysed_after_switch()
            || found.progress.analysis_after == AnalysisRun::Passed
            || self.is_fast_rollback();
        let is_done = state.is_active() && (skips_gates || (has_passed && !state.progress.aborted));
        if is_done || found.stable.is_none() || state.selectors[Active] == Selects::Any {
            state.stable = Some(found.template);
            state.progress = Progress::default();
        } else if let Some(count) = self.blue_green.preview_replica_count {
            // A new template does not clear this, so it can skip its own preview.
            state.progress.outgrows_preview = found.progress.outgrows_preview
                || (self.is_let_go() && found.template_pods().available == count);
        }
    }

    /// Why the active Service cannot come to select the revision that it should.
    pub fn diagnose(&self) -> Stall {
        let rollout = &self.controller.rollout;
        let found = self.found;
        let stall = |field: &str, reason: &str, remedy| Stall {
            reason: reason.into(),
            remedy,
            cause: Some(rollout.place(field)),
        };
        let mut analyses = self.blue_green.analyses();
        let empty = analyses.find(|(.., analysis)| !analysis.has_templates());
        let is_held_in_window =
            self.controller.is_in_rollback_window(found) && !self.is_fast_tracked();
        if found.progress.aborted {
            let reason =
                "an abort switches the active Service back only while all the new pods are ready";
            stall("activeService", reason, "revert the pod template")
        } else if let Some((analysis, ..)) = empty {
            let reason = format!("`{analysis}` has no template, so it never runs and never passes");
            Stall::told_elsewhere(reason)
        } else if is_held_in_window && self.has_passed_analysis_before() {
            let reason = "within the rollback window the controller clears the pause before anyone \
                can promote, and with no deadline on the old pods it does not switch by itself";
            let remedy = "remove rollbackWindow, or run controller 1.10";
            stall("scaleDownDelaySeconds", reason, remedy)
        } else if self.is_fast_tracked() || self.has_passed_analysis_before() {
            let reason = "a fast rollback is never paused, \
                and only the end of a pause lets it outgrow the preview";
            stall("previewReplicaCount", reason, "remove previewReplicaCount")
        } else {
            let reason = "the switch waits for an analysis that the controller never runs for a \
                rollback, so the active Service stays on the revision that is being left";
            stall(
                "prePromotionAnalysis",
                reason,
                "abort in place of reverting, or run controller 1.10",
            )
        }
    }
}

fn has_templates(analysis: &Option<Analysis>) -> bool {
    analysis.as_ref().is_some_and(Analysis::has_templates)
}
