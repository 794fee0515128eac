//! Which Rollouts are to be held, and where: by a flag, a plugin parameter or an annotation.

use super::{
    committed, held_at,
    point::{Hold, ResolvedHold, nothing_to_hold},
};
use crate::{
    forecast::{Assumptions, Forecast, RolloutPlan, TrafficMover},
    model::{Failure, Kind, Object, Problem, Result, Rollout, annotation, words},
};

#[derive(Default)]
pub struct BuildOptions {
    /// It overrides the annotation of the one selected Rollout.
    pub hold: Option<Hold>,
    /// A hold that lives in Git must name its release.
    pub is_committed: bool,
}

/// A Rollout that was built can be built again only as it is.
fn expect_same_build(
    plan: &RolloutPlan,
    hold: Option<&ResolvedHold>,
    asked: Option<TrafficMover>,
) -> Result<()> {
    // The annotation of a hold does not say who moves traffic, and a flag does.
    let asked = asked.or(hold
        .filter(|hold| hold.overrides)
        .map(|_| TrafficMover::default()));
    let rollout = &plan.rollout;
    if hold.is_none_or(|hold| held_at(rollout) == Some(hold.point))
        && asked.is_none_or(|asked| asked == plan.mover)
    {
        return Ok(());
    }
    let gone = match plan.mover {
        TrafficMover::Git => "its router and its own steps are gone",
        TrafficMover::Controller => "its own steps are gone",
    };
    let held = rollout
        .object
        .annotation(annotation::HELD)
        .unwrap_or_default();
    let message = format!("{} was already built for {held}, and {gone}", rollout.key());
    let place = rollout.object.annotation_place(annotation::HELD);
    Err(Problem::new(message, "build from the source manifests").at(place))
}

impl BuildOptions {
    /// The plugin's parameters live in Git.
    pub fn of_plugin() -> BuildOptions {
        BuildOptions {
            hold: None,
            is_committed: true,
        }
    }

    /// Fails unless each Rollout that is to be held has a plan.
    pub(super) fn check(&self, forecast: &Forecast) -> Result<(), Failure> {
        self.names_one(forecast)?;
        Failure::of(self.unplanned(forecast).cloned())
    }

    /// The problems of the Rollouts that are to be held and have no plan.
    pub fn unplanned<'a>(&'a self, forecast: &'a Forecast) -> impl Iterator<Item = &'a Problem> {
        let unplanned = forecast.unplanned.iter();
        let wanted = unplanned.filter(|left| self.is_for(&left.object, &forecast.assumptions));
        wanted.flat_map(|left| &left.problems)
    }

    /// The options' own hold, if it is for this Rollout.
    pub(super) fn hold_for(&self, rollout: &Object, assumptions: &Assumptions) -> Option<&Hold> {
        self.hold
            .as_ref()
            .filter(|_| assumptions.selects(&rollout.key))
    }

    /// Whether a Rollout is to be held, by these options or by its annotation.
    fn is_for(&self, rollout: &Object, assumptions: &Assumptions) -> bool {
        self.hold_for(rollout, assumptions).is_some()
            || assumptions.mover(rollout) == TrafficMover::Git
            || annotation::has_hold(rollout)
    }

    /// The hold that is `given`, or else the annotation's. None if the Rollout stays as it is.
    pub(super) fn resolve(
        &self,
        given: Option<&Hold>,
        plan: &RolloutPlan,
        assumptions: &Assumptions,
    ) -> Result<Option<ResolvedHold>> {
        let rollout = &plan.rollout;
        if self.is_for(&rollout.object, assumptions) && rollout.canary().is_none() {
            return Err(nothing_to_hold(&rollout.object));
        }
        let hold = match given {
            Some(hold) => Some(ResolvedHold {
                overrides: true,
                ..hold.judge(rollout, self.is_committed)?
            }),
            None => committed(rollout)?,
        };
        if rollout.is_built() {
            let asked = assumptions.traffic.stated_mover(rollout.key());
            return expect_same_build(plan, hold.as_ref(), asked).map(|()| None);
        }
        if hold.is_none() && plan.mover == TrafficMover::Git {
            return Err(self.no_frame_for_git(rollout));
        }
        Ok(hold)
    }

    fn no_frame_for_git(&self, rollout: &Rollout) -> Problem {
        let key = rollout.key();
        let message = format!("Git can move the traffic of {key} only to a stated frame");
        let remedy = if self.is_committed {
            "set the parameter `step`"
        } else {
            "add --step FRAME or --weight W"
        };
        Problem::new(message, remedy)
    }

    /// A hold from a flag or a parameter is for exactly one Rollout.
    fn names_one(&self, forecast: &Forecast) -> Result<()> {
        let all = forecast.app.all(&Kind::ROLLOUT).map(|object| &object.key);
        let selected = Vec::from_iter(all.filter(|key| forecast.assumptions.selects(key)));
        if self.hold.is_none() || selected.len() == 1 {
            return Ok(());
        }
        if selected.is_empty() {
            let remedy = "drop the step, or add the Rollout to the input";
            return Err(Problem::new("there is no Rollout to hold", remedy));
        }
        let names = selected.iter().map(|key| key.full_name());
        let message = format!(
            "the app has {} Rollouts, and a hold is for one",
            selected.len()
        );
        let how = if self.is_committed {
            "set the parameter `rollout`"
        } else {
            "pick it with --rollout"
        };
        let remedy = format!("{how}: {}", words::list(names));
        Err(Problem::new(message, remedy))
    }
}
