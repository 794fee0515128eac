//! The courses that a Rollout can take from any state, as the moments that become frames.

use std::fmt;

use super::{
    Controller, Edit, Moment, Revision, Selects, Stall, State,
    blue_green::{AFTER_SWITCH, BEFORE_SWITCH},
    canary::CanaryPass,
    run::{Cycle, Delays, Run},
    state::Deadline,
};
use crate::model::{BlueGreen, Completion, Event, FrameName, ServiceRole, Side, Strategy};

/// What a sync does to a Rollout's revisions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// No new revision, and the steps go on as they were.
    None,
    /// Another revision goes through the steps or the preview.
    Starts,
    /// Another revision takes all traffic with no step.
    SkipsSteps,
    /// The same revision goes back to the first step.
    Restarts,
    Creates,
    Deletes,
}

impl fmt::Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Update::None => "none",
            Update::Starts => "starts",
            Update::SkipsSteps => "skips-steps",
            Update::Restarts => "restarts",
            Update::Creates => "creates",
            Update::Deletes => "deletes",
        })
    }
}

impl Controller {
    /// The first deployment, which leaves `stable` as the stable side.
    pub fn install(&self, stable: Side) -> Moment {
        // The first revision swaps the sides, if there are any.
        let side = match self.rollout.has_sides() {
            true => stable.other(),
            false => Side::UNSTATED,
        };
        let mut state = State {
            side,
            ..State::default()
        };
        state.set_template(Revision::Old);
        if stable == Side::Pong {
            // Only an earlier update makes pong stable, and it left ping pointing at its own old
            // pods.
            state.selectors[ServiceRole::Ping] = Selects::None;
        }
        let mut run = Run::new(self, state);
        run.settle(Delays::Expire);
        run.moment(FrameName::Initial)
    }

    /// A state as the start of a plan.
    pub fn now(&self, state: State) -> Moment {
        let mut run = Run::new(self, state);
        run.measure();
        run.moment(FrameName::Now)
    }

    /// An update from rest that is held at each gate, and then let go.
    pub fn promote(&self, initial: &State) -> Vec<Moment> {
        let mut state = initial.clone();
        self.edit(
            &mut state,
            Edit {
                template: Revision::New,
                steps_changed: false,
            },
        );
        self.ahead(&state)
    }

    /// What lies ahead if every gate passes. It is empty for a Rollout that rests for good.
    pub fn ahead(&self, from: &State) -> Vec<Moment> {
        let mut run = Run::new(self, from.clone());
        // A person decides what an analysis could not.
        run.state.progress.inconclusive = false;
        while (run.state.has_unseen_template() || run.state.steps_changed) && run.pass() {}

        let progress = run.state.progress;
        if progress.aborted || progress.promote_full {
            let event = if progress.aborted {
                Event::Abort
            } else {
                Event::PromoteFull
            };
            let mut rounds = self.rounds(run, event, |_| false);
            rounds.retain(|round| round.stall.is_some() || !round.state.looks_like(from));
            return rounds;
        }
        let mut moments = Vec::with_capacity(self.rollout.steps().len() + 3);
        let has_passed = match &self.rollout.strategy {
            Strategy::Canary(_) => self.through_steps(&mut run, &mut moments),
            Strategy::BlueGreen(blue_green) => {
                self.through_preview(blue_green, &mut run, &mut moments)
            }
        };
        if has_passed {
            run.released = usize::MAX;
            run.settle(Delays::Expire);
        }
        if !has_passed || !run.state.is_promoted() {
            moments.push(run.stalled());
        } else if !moments.is_empty() || !run.state.looks_like(from) {
            moments.push(run.moment(FrameName::Promoted));
        }
        moments
    }

    /// Returns whether the canary became stable.
    fn through_steps(&self, run: &mut Run, moments: &mut Vec<Moment>) -> bool {
        if run.state.has_unseen_template() {
            return false;
        }
        if run.state.stable.is_none() || run.state.is_through(&self.rollout) {
            return true;
        }
        let steps = self.rollout.steps().iter().enumerate();
        let is_skipped = self.skips_steps(&run.state);
        for (index, step) in steps.skip(run.state.step()).filter(|_| !is_skipped) {
            run.released = index;
            run.settle(Delays::Hold);
            let progress = run.state.progress;
            let is_held = progress.holding || step.completion() == Completion::Outside;
            if progress.step != index || !is_held || run.is_stuck || run.state.paused {
                return false;
            }
            moments.push(run.moment(FrameName::Step(index)));
        }
        run.released = usize::MAX;
        run.stops_at_promotion = true;
        run.settle(Delays::Expire);
        run.stops_at_promotion = false;
        if run.state.is_promoted() {
            moments.push(run.moment(FrameName::Full));
        }
        run.state.is_promoted()
    }

    /// Returns whether the active Service came to select the template's pods.
    fn through_preview(
        &self,
        blue_green: &BlueGreen,
        run: &mut Run,
        moments: &mut Vec<Moment>,
    ) -> bool {
        if run.state.stable.is_none() || run.state.is_through(&self.rollout) {
            return true;
        }
        run.released = BEFORE_SWITCH;
        run.settle(Delays::Hold);
        if !run.state.is_active() {
            if run.state.paused
                || !self
                    .blue_green_pass(blue_green, &run.state, BEFORE_SWITCH)
                    .is_ready()
            {
                return false;
            }
            moments.push(run.moment(FrameName::Preview));
        }
        run.released = AFTER_SWITCH;
        run.settle(Delays::Hold);
        if run.state.is_active() {
            moments.push(run.moment(FrameName::Active));
        }
        run.state.is_active()
    }

    /// The state once every gate has passed and no delay has run out. None if that is no promotion.
    pub fn just_promoted(&self, from: &State) -> Option<State> {
        let mut run = Run::new(self, from.clone());
        run.released = usize::MAX;
        run.settle(Delays::Hold);
        Some(run.state).filter(State::is_promoted)
    }

    /// For how many seconds all the old pods outlive a state that was `just_promoted`. None if they
    /// stay for good.
    pub fn old_pods_last(&self, promoted: &State) -> Option<u64> {
        if promoted.pods(Revision::Old).desired < self.rollout.replicas {
            return Some(0);
        }
        let has_deadline = promoted.pods(Revision::Old).deadline != Deadline::Unset;
        has_deadline.then(|| self.scale_down_delay().try_into().unwrap_or(0))
    }

    /// The rounds after an event. They end early at a state that `is_known`, whose future the
    /// caller has seen.
    pub fn after(
        &self,
        from: &State,
        event: Event,
        is_known: impl FnMut(&State) -> bool,
    ) -> Vec<Moment> {
        let mut state = from.clone();
        self.provoke(&mut state, event);
        self.rounds(Run::new(self, state), event, is_known)
    }

    /// The rounds after this Rollout's manifests are applied in state `from`.
    pub fn sync(&self, from: &State, edit: Edit) -> (Update, Vec<Moment>) {
        let mut state = from.clone();
        self.edit(&mut state, edit);
        if from.replica_sets.is_empty() {
            state.side = Side::UNSTATED;
        }
        let rounds = self.after(&state, Event::Sync, |_| false);
        let skips_steps = match self.rollout.strategy {
            // One with no steps runs through at once too, so only the controller's reason can tell.
            // A pause keeps only another revision from becoming stable.
            Strategy::Canary(_) => {
                self.skips_steps(&state) && !(state.paused && state.outgoing().is_some())
            }
            Strategy::BlueGreen(_) => rounds.last().is_some_and(|rest| rest.state.is_active()),
        };
        let update = match from.has_never_run() {
            true => Update::Creates,
            false => self.update(from, edit, skips_steps),
        };
        (update, rounds)
    }

    /// What an edit is to a Rollout that has a revision.
    pub fn update(&self, from: &State, edit: Edit, skips_steps: bool) -> Update {
        let restarts = edit.steps_changed && self.rollout.canary().is_some();
        match (edit.template != from.template, skips_steps) {
            (true, true) => Update::SkipsSteps,
            (true, false) => Update::Starts,
            (false, false) if restarts => Update::Restarts,
            (false, _) => Update::None,
        }
    }

    fn rounds(
        &self,
        mut run: Run,
        event: Event,
        mut is_known: impl FnMut(&State) -> bool,
    ) -> Vec<Moment> {
        let mut moments = Vec::<Moment>::new();
        let mut cycle = Cycle::default();
        loop {
            run.passes();
            if moments
                .last()
                .is_none_or(|last| !last.state.looks_like(&run.state))
            {
                moments.push(run.moment(FrameName::Round(event, moments.len())));
            }
            if is_known(&run.state) {
                return moments;
            }
            if !run.catch_up(Delays::Expire) || cycle.closes(&run.state) {
                break;
            }
        }
        if let Some(last) = moments.last_mut() {
            last.calls.append(&mut run.calls);
            last.stall = self.falls_short(&run.state, event);
            last.state = run.state;
        }
        moments
    }

    /// Why an event has not done its job, though the controller rests.
    fn falls_short(&self, rest: &State, event: Event) -> Option<Stall> {
        let is_done = match (event, &self.rollout.strategy) {
            // What follows a sync or a retry tells its own stall.
            (Event::Sync | Event::Retry | Event::Crash, _) => true,
            // A template that the controller had yet to see has cleared the abort.
            (Event::Abort, _) if !rest.is_aborted() && !rest.is_promoted() => true,
            (Event::PromoteFull, _) => rest.is_promoted(),
            (Event::Update, _) => return self.ahead(rest).into_iter().next()?.stall,
            (Event::Rollback, Strategy::BlueGreen(_)) => return self.ahead(rest).pop()?.stall,
            (Event::Rollback, Strategy::Canary(_)) if !rest.is_promoted() => !rest.paused,
            (Event::Abort | Event::Rollback, Strategy::Canary(canary)) => {
                CanaryPass::new(self, canary, rest).is_withdrawn()
            }
            (Event::Abort, Strategy::BlueGreen(_)) if rest.is_promoted() && !rest.is_active() => {
                let reason = "the controller drops an abort while the pod template is the stable \
                    revision's, so the revert goes on as before";
                return Some(Stall::told_elsewhere(reason.into()));
            }
            (Event::Abort, Strategy::BlueGreen(_)) => rest
                .stable
                .is_none_or(|stable| rest.selects(ServiceRole::Active) == Selects::Only(stable)),
        };
        (!is_done).then(|| self.diagnose(rest))
    }

    /// A commit of these steps, with the new template, to a Rollout in state `from` that had other
    /// steps. Every gate passes, and only a pause at the very end holds.
    pub fn commit(&self, from: &State, name: FrameName) -> Moment {
        let mut run = Run::new(self, self.committed(from));
        let last_pause = self.rollout.final_pause();
        run.released = last_pause.unwrap_or(usize::MAX);
        run.settle(Delays::Expire);
        let has_arrived =
            last_pause.map_or(run.state.is_promoted(), |pause| run.state.step() == pause);
        if has_arrived && !run.is_stuck {
            run.moment(name)
        } else {
            run.stalled()
        }
    }
}
