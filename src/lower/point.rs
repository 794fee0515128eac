//! A hold as people write it, and what it means for one Rollout and its release.

use std::{fmt, str::FromStr};

use crate::{
    forecast::RolloutPlan,
    model::{FrameName, Object, Problem, Result, Rollout, Rule},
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

/// A hold, judged against the release at hand.
pub struct ResolvedHold {
    pub point: Point,
    /// The hold as written, if it was for another release.
    pub stale: Option<String>,
    /// It comes from a flag or a parameter, in place of any annotation.
    pub(super) overrides: bool,
}

impl Point {
    /// The reverse of `to_string`.
    pub(super) fn read(text: &str) -> Option<Point> {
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

pub fn nothing_to_hold(blue_green: &Object) -> Problem {
    let message = format!("{} is blue-green, and has no step to hold", blue_green.key);
    let remedy = "remove the hold; `autoPromotionEnabled: false` holds it before the switch";
    Rule::InvalidAnnotation.at(blue_green.place("spec.strategy"), message, remedy)
}
