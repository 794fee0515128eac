//! The moments of a scenario: the Rollout's own course as far as a frame, and then the events.

use super::{Frame, RolloutPlan};
use crate::{
    model::{At, Event, FrameName, Problem, Result, Scenario, Strategy},
    timeline::{Moment, State},
};

impl RolloutPlan {
    /// What happens if nothing intervenes: from the start if there is one, else from `initial`.
    pub fn course(&self) -> &[Moment] {
        self.start
            .as_ref()
            .map_or(&self.promote, |start| &start.course)
    }

    /// The scenario with `last` as the frame that it means. It fails if the Rollout has no such
    /// frame.
    pub fn resolve(&self, scenario: Scenario) -> Result<Scenario> {
        let Scenario::From(at, events) = scenario else {
            return Ok(scenario);
        };
        let name = match at {
            At::Frame(name) => Some(name),
            At::Last => self.last_abortable(),
        };
        match name.filter(|&name| self.can_rest_at(name)) {
            Some(name) => Ok(Scenario::From(At::Frame(name), events)),
            None => Err(self.no_such_frame(scenario)),
        }
    }

    /// Whether no rollout is in flight or ahead. The course may still come to another rest, as it
    /// does when a scale-down delay ends.
    fn is_idle(&self) -> bool {
        let course = self.course();
        let template = course[0].state.template();
        let mut states = course.iter().map(|moment| &moment.state);
        states.all(|state| state.template() == template && state.is_through(&self.rollout))
    }

    /// Whether a scenario would stop or hurry a rollout, and there is none.
    pub fn is_idle_for(&self, scenario: Scenario) -> bool {
        let steers = matches!(
            scenario,
            Scenario::From(_, [Event::Abort | Event::Rollback | Event::PromoteFull, ..])
        );
        steers && self.is_idle()
    }

    /// Whether a scenario's frames take a rollout to its promotion, with no event to hurry it.
    pub fn is_promoted_in(&self, frames: &[Frame]) -> bool {
        let [first, .., last] = frames else {
            return false;
        };
        match last.moment.name {
            FrameName::Promoted => !self.is_idle(),
            // A release that meets no gate is through within its sync.
            FrameName::Round(Event::Sync, _) => last.moment.state.supersedes(&first.moment.state),
            _ => false,
        }
    }

    fn last_abortable(&self) -> Option<FrameName> {
        let last = match &self.rollout.strategy {
            Strategy::Canary(canary) => FrameName::Step(canary.steps.len().checked_sub(1)?),
            Strategy::BlueGreen(blue_green) if blue_green.is_analysed_after_switch() => {
                FrameName::Active
            }
            Strategy::BlueGreen(_) => FrameName::Preview,
        };
        // A revert to the stable revision can pass through frames, but not be aborted at them.
        let mut course = self.course().iter();
        let is_stable = course.any(|moment| moment.name == last && moment.state.is_promoted());
        Some(if is_stable || self.is_behind(last) {
            FrameName::Now
        } else {
            last
        })
    }

    fn can_rest_at(&self, name: FrameName) -> bool {
        let exists = match name {
            FrameName::Now => self.start.is_some(),
            _ => self.rollout.has_frame(name),
        };
        exists && !self.is_behind(name)
    }

    /// Whether the way from the start does not lead through a frame, short of a stall.
    fn is_behind(&self, name: FrameName) -> bool {
        let mut names = self.course().iter().map(|moment| moment.name);
        self.start.is_some() && names.all(|ahead| ahead != name && ahead != FrameName::Stalled)
    }

    fn no_such_frame(&self, scenario: Scenario) -> Problem {
        let key = self.rollout.key();
        let Scenario::From(At::Frame(FrameName::Now), _) = scenario else {
            let noun = if self.rollout.canary().is_some() {
                "step"
            } else {
                "frame"
            };
            let message = format!("{key} has no {noun} for {scenario}");
            return Problem::new(message, self.frames_to_use()).at(self.rollout.place("steps"));
        };
        Problem::new(
            format!("{scenario} needs a start, and {key} has none"),
            "give the cluster's state with --live FILE",
        )
    }

    fn frames_to_use(&self) -> String {
        match (&self.rollout.strategy, self.rollout.steps().len()) {
            _ if self.start.is_some() => {
                "use `now`, `last`, or a frame that still lies ahead".into()
            }
            (Strategy::BlueGreen(_), _) => {
                "it is blue-green: use `preview`, `active` or `last`".into()
            }
            (Strategy::Canary(_), 0) => "it has no steps, so its one scenario is promote".into(),
            (Strategy::Canary(_), count) => {
                format!("use a step from 0 to {}, or `last`", count - 1)
            }
        }
    }

    pub(super) fn moments(&self, scenario: Scenario) -> Result<Vec<Moment>> {
        let course = self.course();
        let Scenario::From(At::Frame(name), events) = self.resolve(scenario)? else {
            return Ok(course.to_vec());
        };
        // Manifests are synced first, so an event at `now` meets the Rollout where that has come to
        // rest.
        let is_origin = |moment: &Moment| match moment.name {
            FrameName::Round(Event::Sync, _) => name == FrameName::Now,
            other => other == name,
        };
        // A rollout that stalls before the frame never meets the events.
        let Some(origin) = course.iter().rposition(is_origin) else {
            return Ok(course.to_vec());
        };
        let mut moments = course[..=origin].to_vec();
        moments.extend(self.after(&course[origin], events, |_| false));
        if events == [Event::Retry] {
            moments.extend(self.controller.ahead(&moments[moments.len() - 1].state));
        }
        Ok(moments)
    }

    /// The rounds after events at a moment of the course. They may end early at a state that
    /// `is_known`, whose future the caller has seen.
    pub fn after(
        &self,
        from: &Moment,
        events: &[Event],
        mut is_known: impl FnMut(&State) -> bool,
    ) -> Vec<Moment> {
        if let Some(commits) = &self.commits {
            return commits.after(&self.controller, from.name, events);
        }
        let mut rounds = Vec::new();
        for &event in events {
            let state = &rounds.last().unwrap_or(from).state;
            rounds.extend(self.controller.after(state, event, &mut is_known));
        }
        rounds
    }
}
