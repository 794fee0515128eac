//! Runs the controller until it rests.
//!
//! A round is: passes until one changes nothing; then the pods catch up, or else the delays run
//! out.

use std::mem;

use super::{Call, Controller, Selects, Stall, State, state::Deadline};
use crate::model::FrameName;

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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delays {
    Hold,
    Expire,
}

pub(super) struct Run<'a> {
    controller: &'a Controller,
    pub state: State,
    /// The holds before this one are lifted.
    pub released: usize,
    pub stops_at_promotion: bool,
    /// The last pass failed, or the passes go in a circle.
    pub is_stuck: bool,
    pub calls: Vec<Call>,
    last_pass: Vec<Call>,
    peak_pods: i64,
    least_share: f64,
}

impl<'a> Run<'a> {
    pub fn new(controller: &'a Controller, mut state: State) -> Run<'a> {
        state
            .deployment_pods
            .set_lender(controller.rollout.workload_pods);
        Run {
            controller,
            state,
            released: 0,
            stops_at_promotion: false,
            is_stuck: false,
            calls: Vec::new(),
            last_pass: Vec::new(),
            peak_pods: 0,
            least_share: 1.0,
        }
    }

    pub fn settle(&mut self, delays: Delays) {
        let mut cycle = Cycle::default();
        loop {
            self.passes();
            if self.has_stopped() || !self.catch_up(delays) || cycle.closes(&self.state) {
                return;
            }
        }
    }

    fn has_stopped(&self) -> bool {
        self.stops_at_promotion && self.state.is_promoted()
    }

    pub fn passes(&mut self) {
        let mut cycle = Cycle::default();
        while self.pass() && !self.has_stopped() {
            if cycle.closes(&self.state) {
                self.is_stuck = true;
                return;
            }
        }
    }

    /// Returns whether it changed the state.
    pub fn pass(&mut self) -> bool {
        let found = self.state.clone();
        let first = self.calls.len();
        let outcome =
            self.controller
                .reconcile(&found, &mut self.state, self.released, &mut self.calls);
        self.is_stuck = outcome.is_err();
        // Routers are idempotent, so a pass that only repeats the one before need not be replayed.
        if self.calls[first..] == self.last_pass {
            self.calls.truncate(first);
        } else {
            self.last_pass.clear();
            self.last_pass.extend(&self.calls[first..]);
        }
        self.measure();
        self.state != found
    }

    pub fn measure(&mut self) {
        let pods = self.state.reached(Selects::Any, |pods| pods.desired);
        let pods = i64::from(pods) + i64::from(self.state.deployment_pods.running());
        self.peak_pods = self.peak_pods.max(pods);
        self.least_share = self
            .least_share
            .min(self.controller.intended_share(&self.state));
    }

    /// Returns whether there was anything left to happen.
    pub fn catch_up(&mut self, delays: Delays) -> bool {
        let mut has_changed = false;
        for pods in &mut self.state.replica_sets {
            if pods.is_catching_up() {
                pods.available = pods.desired;
                self.state.deployment_pods.end_takeover();
                has_changed = true;
            }
        }
        if has_changed || delays == Delays::Hold {
            return has_changed;
        }
        for pods in &mut self.state.replica_sets {
            if pods.deadline == Deadline::Pending {
                pods.deadline = Deadline::Passed;
                has_changed = true;
            }
        }
        has_changed
    }

    pub fn moment(&mut self, name: FrameName) -> Moment {
        Moment {
            name,
            state: self.state.clone(),
            calls: mem::take(&mut self.calls),
            peak_pods: mem::take(&mut self.peak_pods),
            least_share: mem::replace(&mut self.least_share, 1.0),
            stall: None,
        }
    }

    pub fn stalled(&mut self) -> Moment {
        Moment {
            stall: Some(self.controller.diagnose(&self.state)),
            ..self.moment(FrameName::Stalled)
        }
    }
}

/// Notices a sequence of states that repeats, in constant space (Brent's method).
#[derive(Default)]
pub(super) struct Cycle {
    mark: Option<State>,
    seen: u64,
}

impl Cycle {
    pub fn closes(&mut self, state: &State) -> bool {
        let closes = self.mark.as_ref() == Some(state);
        self.seen += 1;
        if self.seen.is_power_of_two() {
            self.mark = Some(state.clone());
        }
        closes
    }
}
