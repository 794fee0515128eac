//! Which Rollouts are to be held, and where: by a flag, a plugin parameter or an annotation.

use std::{fmt, str::FromStr};

use serde_json::Value;

use crate::{
    forecast::{Assumptions, Forecast, RolloutPlan, TrafficMover},
    model::{
        Failure, FrameName, Kind, Object, Problem, Result, Rollout, Rule,
        annotation::{self, BY_GIT},
        words,
    },
};

const WEIGHT: &str = "weight ";

#[derive(Clone, Copy, PartialEq)]
pub enum Point {
    Frame(FrameName),
    Weight(i32),
}

/// Whether a hold can name such a frame.
pub(super) fn is_holdable(frame: FrameName) -> bool {
    !matches!(
        frame,
        FrameName::Now | FrameName::Stalled | FrameName::Round(..)
    )
}

/// `FRAME`, or `FRAME@RELEASE`.
#[derive(Clone)]
pub struct Hold {
    pub point: Point,
    pub release: Option<String>,
}

#[derive(Default)]
pub struct BuildOptions {
    /// It overrides the annotation of the one selected Rollout.
    pub hold: Option<Hold>,
    /// A hold that lives in Git must name its release.
    pub is_committed: bool,
}

/// A hold, judged against the release at hand.
pub struct ResolvedHold {
    pub point: Point,
    /// The hold as written, if it was for another release.
    pub stale: Option<String>,
    /// It comes from a flag or a parameter, in place of any annotation.
    overrides: bool,
}

impl Point {
    /// The reverse of `to_string`.
    fn read(text: &str) -> Option<Point> {
        match text.strip_prefix(WEIGHT) {
            Some(weight) => weight.parse().ok().map(Point::Weight),
            None => text.parse().ok().map(Point::Frame),
        }
    }

    /// Its frame in a Rollout's plan. A weight is that of the first step that sets it.
    pub fn frame_in(self, plan: &RolloutPlan) -> Option<FrameName> {
        match self {
            Point::Frame(frame) => Some(frame),
            Point::Weight(weight) => plan.step_at(weight),
        }
    }

    fn is_in(self, rollout: &Rollout) -> bool {
        self.frame().is_none_or(|frame| rollout.has_frame(frame))
    }

    pub fn frame(self) -> Option<FrameName> {
        match self {
            Point::Frame(frame) => Some(frame),
            Point::Weight(_) => None,
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Point::Frame(frame) => frame.fmt(f),
            Point::Weight(weight) => write!(f, "{WEIGHT}{weight}"),
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.release {
            Some(release) => write!(f, "{}@{release}", self.point),
            None => self.point.fmt(f),
        }
    }
}

impl FromStr for Hold {
    type Err = String;

    fn from_str(text: &str) -> Result<Hold, String> {
        let (frame, release) = match text.trim().split_once('@') {
            Some((frame, release)) => (frame, Some(release)),
            None => (text.trim(), None),
        };
        match frame.parse() {
            Ok(frame) if is_holdable(frame) => Ok(Hold {
                point: Point::Frame(frame),
                release: release.map(Into::into),
            }),
            _ => {
                Err("a hold is initial, step-N (or N), full or promoted, and then @RELEASE".into())
            }
        }
    }
}

impl Hold {
    /// The hold to commit for a Rollout's present release.
    pub fn of_release(point: Point, rollout: &Rollout) -> Hold {
        let release = rollout.release();
        Hold { point, release }
    }

    pub(super) fn judge(&self, rollout: &Rollout, is_committed: bool) -> Result<ResolvedHold> {
        let point = self.point;
        if rollout.canary().is_none() {
            return Err(nothing_to_hold(&rollout.object));
        }
        // A step is judged below: a stale hold may name one of another release.
        let is_step = matches!(point, Point::Frame(FrameName::Step(_)));
        if !is_step && !point.is_in(rollout) {
            let message = format!("{} is a canary, and has no {point}", rollout.key());
            return Err(Problem::new(
                message,
                "use initial, step-N, full or promoted",
            ));
        }
        let stale = self.stale(rollout, is_committed)?;
        let point = match stale {
            Some(_) => Point::Frame(FrameName::Initial),
            None => point,
        };
        check_step(rollout, point)?;
        Ok(ResolvedHold {
            point,
            stale,
            overrides: false,
        })
    }

    /// The hold as it is written, if it names another release than the Rollout's.
    fn stale(&self, rollout: &Rollout, is_committed: bool) -> Result<Option<String>> {
        if self.release.is_none() && !is_committed {
            return Ok(None);
        }
        let Some(release) = rollout.release() else {
            let key = rollout.key();
            let message = format!("{key} has no pod template, so its release cannot be told");
            let remedy = "add the template, or the object that `workloadRef` names, to the app";
            return Err(Problem::new(message, remedy));
        };
        let Some(stated) = &self.release else {
            let message =
                "a hold in Git must name its release, or it would let the next image through too";
            let hold = Hold::of_release(self.point, rollout);
            return Err(Problem::new(message, format!("write `{hold}`")));
        };
        Ok((*stated != release).then(|| self.to_string()))
    }
}

/// Refuses a step that the Rollout lacks.
fn check_step(rollout: &Rollout, point: Point) -> Result<()> {
    if point.is_in(rollout) || rollout.is_built() {
        return Ok(());
    }
    let remedy = match rollout.steps().len().checked_sub(1) {
        Some(last) => format!("use initial, step-0 to step-{last}, full or promoted"),
        None => "use initial, full or promoted".into(),
    };
    Err(Problem::new(
        format!("{} has no {point}", rollout.key()),
        remedy,
    ))
}

/// The annotation as it is written. YAML makes a number of `2`.
fn written(rollout: &Object) -> Option<String> {
    match &rollout.annotations()[annotation::STEP] {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// Whether a Rollout has a hold in its annotation, be it valid or not.
pub fn has_hold(rollout: &Object) -> bool {
    written(rollout).is_some()
}

/// The hold in a Rollout's annotation.
pub fn committed(rollout: &Rollout) -> Result<Option<ResolvedHold>> {
    let Some(text) = written(&rollout.object) else {
        return Ok(None);
    };
    let resolved = match text.parse::<Hold>() {
        Ok(hold) => hold.judge(rollout, true),
        Err(why) => Err(Problem::new(format!("`{text}` is not a hold"), why)),
    };
    resolved.map(Some).map_err(|problem| {
        let place = rollout.object.annotation_place(annotation::STEP);
        Rule::InvalidAnnotation.at(place, &problem.message, &problem.remedy)
    })
}

/// Where a Rollout is held, whether it is a source or was built.
pub fn held_at(rollout: &Rollout) -> Option<Point> {
    match rollout.object.annotation(annotation::HELD) {
        Some(built) => Point::read(built.trim_end_matches(BY_GIT)),
        None => Some(committed(rollout).ok()??.point),
    }
}

/// The frame of a Rollout's own steps at which it is held. A built one rests at its last step.
pub fn rests_at(rollout: &Rollout) -> Option<FrameName> {
    if !rollout.is_built() {
        return held_at(rollout)?.frame();
    }
    rollout.final_pause().map(FrameName::Step)
}

pub fn nothing_to_hold(blue_green: &Object) -> Problem {
    let message = format!("{} is blue-green, and has no step to hold", blue_green.key);
    let remedy = "remove the hold; `autoPromotionEnabled: false` holds it before the switch";
    Rule::InvalidAnnotation.at(blue_green.place("spec.strategy"), message, remedy)
}

impl ResolvedHold {
    pub(super) fn record(&self, mover: TrafficMover, rollout: &mut Object) {
        let held = match mover {
            TrafficMover::Controller => self.point.to_string(),
            TrafficMover::Git => format!("{}{BY_GIT}", self.point),
        };
        rollout.annotate(annotation::HELD, &held);
        if self.overrides {
            rollout.remove_annotation(annotation::STEP);
        }
        if let Some(stale) = &self.stale {
            rollout.annotate(annotation::STALE_HOLD, stale);
        }
    }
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
        let unplanned = forecast.unplanned.iter();
        let wanted = unplanned.filter(|left| self.is_for(&left.object, &forecast.assumptions));
        Failure::of(wanted.flat_map(|left| left.problems.iter().cloned()))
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
            || has_hold(rollout)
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
