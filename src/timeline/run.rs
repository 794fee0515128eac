//! Runs the controller until it rests, and names the moments that become frames.
//!
//! A round is: passes until one changes nothing; then the pods catch up, or else the delays run out.

use super::{Call, Controller, Revision, Selects, Stall, State, state::Deadline};
use crate::model::{Completion, Event, FrameName, Side};

/// A frame, before the routers have written its objects.
#[derive(Clone, Debug)]
pub struct Moment {
    pub name: FrameName,
    pub state: State,
    /// What the routers were told since the moment before.
    pub calls: Vec<Call>,
    /// The most pods asked for since then, and the least share that the new revision had.
    pub peak_pods: i64,
    pub least_share: f64,
    pub stall: Option<Stall>,
}

impl Controller {
    /// The first deployment, which leaves `stable` as the stable side.
    pub fn install(&self, stable: Side) -> Moment {
        let mut state = State {
            side: stable.other(),
            ..State::default()
        };
        if stable == Side::Pong {
            // Only an earlier update makes pong stable, and it left ping pointing at its own old pods.
            state.selectors.ping = Selects::None;
        }
        let mut run = Run::new(self, state, 0);
        run.settle(Delays::Expire);
        run.moment(FrameName::Initial)
    }

    /// An update that is held after each step, and then let go.
    pub fn promote(&self, initial: &State) -> Vec<Moment> {
        let (mut run, mut moments) = (
            Run::new(self, *initial, 0),
            Vec::with_capacity(self.steps().len() + 2),
        );
        self.restart(&mut run.state, Revision::New);
        for (index, step) in self.steps().iter().enumerate() {
            run.released = index;
            run.settle(Delays::Hold);
            let arrived = run.state.step == index
                && (run.state.holding || step.completion() == Completion::Outside);
            if !arrived || run.is_stuck || self.is_paused(&run.state) {
                moments.push(run.stalled());
                return moments;
            }
            moments.push(run.moment(FrameName::Step(index)));
        }
        (run.released, run.stops_at_promotion) = (self.steps().len(), true);
        run.settle(Delays::Expire);
        if !run.state.is_promoted() {
            moments.push(run.stalled());
            return moments;
        }
        moments.push(run.moment(FrameName::Full));
        run.stops_at_promotion = false;
        run.settle(Delays::Expire);
        moments.push(run.moment(FrameName::Promoted));
        moments
    }

    /// The rounds after an event. They end early at a state that `is_known`, whose future the caller has seen.
    pub fn after(
        &self,
        from: &State,
        event: Event,
        mut is_known: impl FnMut(&State) -> bool,
    ) -> Vec<Moment> {
        let (mut run, mut moments) = (Run::new(self, *from, 0), Vec::<Moment>::new());
        match event {
            Event::Abort => run.state.aborted = true,
            Event::PromoteFull => run.state.promote_full = true,
            Event::Rollback => self.restart(&mut run.state, Revision::Old),
        }
        let mut cycle = Cycle::from(run.state);
        loop {
            run.passes();
            if moments
                .last()
                .is_none_or(|last| last.state.looks() != run.state.looks())
            {
                moments.push(run.moment(FrameName::Round(event, moments.len())));
            }
            if is_known(&run.state) {
                return moments;
            }
            if !run.catch_up(Delays::Expire) || cycle.closes(run.state) {
                break;
            }
        }
        let ended = match event {
            Event::PromoteFull => run.state.is_promoted(),
            Event::Abort | Event::Rollback => run
                .state
                .weight()
                .map_or(run.state.new.desired == 0 || self.is_routed(), |w| w == 0),
        };
        if let Some(last) = moments.last_mut() {
            last.calls.append(&mut run.calls);
            last.state = run.state;
            last.stall = (!ended).then(|| self.diagnose(&run.state));
        }
        moments
    }

    /// A commit of these steps, with the new template, to a Rollout in state `from` that had other steps. Every
    /// gate passes, and only a pause at the very end holds.
    pub fn commit(&self, from: &State, name: FrameName) -> Moment {
        let end = self.steps().len();
        let ends_in_pause = self.steps().last().is_some_and(|step| step.pause.is_some());
        let mut run = Run::new(self, *from, end - usize::from(ends_in_pause));
        self.restart(&mut run.state, Revision::New);
        run.settle(Delays::Expire);
        let arrived = if ends_in_pause {
            run.state.step + 1 == end
        } else {
            run.state.is_promoted()
        };
        if arrived && !run.is_stuck {
            run.moment(name)
        } else {
            run.stalled()
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Delays {
    Hold,
    Expire,
}

struct Run<'a> {
    controller: &'a Controller,
    state: State,
    /// The holds on the steps before this one are lifted.
    released: usize,
    stops_at_promotion: bool,
    /// The last pass failed, or the passes go in a circle.
    is_stuck: bool,
    calls: Vec<Call>,
    last_pass: Vec<Call>,
    peak_pods: i64,
    least_share: f64,
}

impl<'a> Run<'a> {
    fn new(controller: &'a Controller, state: State, released: usize) -> Run<'a> {
        let (calls, last_pass) = (Vec::new(), Vec::new());
        let (stops_at_promotion, is_stuck) = (false, false);
        Run {
            controller,
            state,
            released,
            stops_at_promotion,
            is_stuck,
            calls,
            last_pass,
            peak_pods: 0,
            least_share: 1.0,
        }
    }

    fn settle(&mut self, delays: Delays) {
        let mut cycle = Cycle::from(self.state);
        loop {
            self.passes();
            if self.has_stopped() || !self.catch_up(delays) || cycle.closes(self.state) {
                return;
            }
        }
    }

    fn has_stopped(&self) -> bool {
        self.stops_at_promotion && self.state.is_promoted()
    }

    fn passes(&mut self) {
        let mut cycle = Cycle::from(self.state);
        loop {
            let (before, first) = (self.state, self.calls.len());
            self.is_stuck = self
                .controller
                .reconcile(&mut self.state, self.released, &mut self.calls)
                .is_err();
            // Routers are idempotent, so a pass that only repeats the one before need not be replayed.
            if self.calls[first..] == self.last_pass {
                self.calls.truncate(first);
            } else {
                self.last_pass.clear();
                self.last_pass.extend(&self.calls[first..]);
            }
            self.peak_pods = self
                .peak_pods
                .max(i64::from(self.state.old.desired) + i64::from(self.state.new.desired));
            self.least_share = self.least_share.min(self.controller.new_share(&self.state));
            if self.state == before || self.has_stopped() {
                return;
            }
            if cycle.closes(self.state) {
                self.is_stuck = true;
                return;
            }
        }
    }

    /// Returns whether there was anything left to happen.
    fn catch_up(&mut self, delays: Delays) -> bool {
        let before = self.state;
        let lagging = before.old.available != before.old.desired
            || before.new.available != before.new.desired;
        for pods in [&mut self.state.old, &mut self.state.new] {
            pods.available = pods.desired;
            if !lagging && delays == Delays::Expire && pods.deadline == Deadline::Pending {
                pods.deadline = Deadline::Passed;
            }
        }
        self.state != before
    }

    fn moment(&mut self, name: FrameName) -> Moment {
        let (calls, peak_pods) = (
            std::mem::take(&mut self.calls),
            std::mem::take(&mut self.peak_pods),
        );
        let least_share = std::mem::replace(&mut self.least_share, 1.0);
        Moment {
            name,
            state: self.state,
            calls,
            peak_pods,
            least_share,
            stall: None,
        }
    }

    fn stalled(&mut self) -> Moment {
        Moment {
            stall: Some(self.controller.diagnose(&self.state)),
            ..self.moment(FrameName::Stalled)
        }
    }
}

/// Notices a sequence of states that repeats, in constant space (Brent's method).
struct Cycle {
    mark: State,
    seen: u64,
}

impl Cycle {
    fn from(mark: State) -> Cycle {
        Cycle { mark, seen: 0 }
    }

    fn closes(&mut self, state: State) -> bool {
        let closes = self.seen > 0 && state == self.mark;
        self.seen += 1;
        if self.seen.is_power_of_two() {
            self.mark = state;
        }
        closes
    }
}
