//! How long the quick way back from a blue-green promotion stays open.

use std::fmt;

use super::RolloutPlan;
use crate::{
    model::{Event, FrameName, duration, words},
    timeline::{Moment, Stall, State},
};

/// What a revert of the pod template does, once the new revision is stable.
#[derive(Clone, Copy, PartialEq)]
pub enum Revert {
    /// The traffic goes back at once, for so many seconds.
    QuickFor(u64),
    /// The old pods never go, and the rollback window makes every revert a quick one.
    QuickForGood,
    /// The old pods never go, and with no deadline on them a revert is no fast rollback.
    OldPodsStay,
    /// The traffic never goes back.
    Stalls,
    /// The old pods go with the promotion.
    NoOldPods,
    /// The old pods are first resized to the preview's size, and then go through the preview.
    ThroughPreview(i32),
}

pub struct WayBack {
    pub revert: Revert,
    /// Whether an analysis runs after the switch, during which the old pods stay stable.
    pub has_analysis: bool,
    /// Why a revert right after the switch never moves the traffic back.
    pub stall: Option<Stall>,
    /// Whether such a revert moves it back at once.
    is_quick_during_analysis: bool,
}

impl RolloutPlan {
    /// None for a canary, and for a Rollout that is never promoted.
    pub fn way_back(&self) -> Option<WayBack> {
        let blue_green = self.rollout.blue_green()?;
        let active = self
            .promote
            .iter()
            .find(|moment| moment.name == FrameName::Active)?;
        let promoted = self.controller.just_promoted(&active.state)?;
        let roll_back = |from: &State| self.controller.after(from, Event::Rollback, |_| false);
        let is_quick = |rounds: &[Moment]| rounds.first().is_some_and(|one| one.state.is_active());
        let stall = |rounds: &[Moment]| rounds.last()?.stall.clone();

        // The controller shows what a revert does, and the settings only say why and for how long.
        let later = roll_back(&promoted);
        let preview = blue_green.preview_replica_count;
        let preview = preview.filter(|count| *count != self.rollout.replicas);
        let revert = match (self.controller.old_pods_last(&promoted), preview) {
            (Some(0), _) => Revert::NoOldPods,
            (Some(seconds), _) if is_quick(&later) => Revert::QuickFor(seconds),
            (None, _) if is_quick(&later) => Revert::QuickForGood,
            _ if stall(&later).is_some() => Revert::Stalls,
            (_, Some(count)) => Revert::ThroughPreview(count),
            (_, None) => Revert::OldPodsStay,
        };
        let at_once = roll_back(&active.state);
        let abort = || {
            self.controller
                .after(&active.state, Event::Abort, |_| false)
        };
        debug_assert!(
            active.state.is_promoted()
                || abort()
                    .first()
                    .is_some_and(|round| !round.state.is_active()),
            "the sentence says that an abort during the analysis switches back at once"
        );
        Some(WayBack {
            revert,
            has_analysis: !active.state.is_promoted(),
            stall: stall(&at_once),
            is_quick_during_analysis: is_quick(&at_once),
        })
    }
}

impl WayBack {
    /// For how long after the promotion a revert moves the traffic at once. None if it always does.
    pub fn seconds(&self) -> Option<u64> {
        match self.revert {
            Revert::QuickFor(seconds) => Some(seconds),
            Revert::QuickForGood => None,
            _ => Some(0),
        }
    }
}

impl fmt::Display for WayBack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.has_analysis {
            let meanwhile = "during the analysis after the switch an abort switches back at once, \
                if the new pods are all ready";
            f.write_str(meanwhile)?;
            if self.stall.is_some() {
                f.write_str(", and a revert never does")?;
            } else if !self.is_quick_during_analysis {
                f.write_str(", and a revert goes through the preview")?;
            }
            f.write_str("; ")?;
        }
        let since = if self.has_analysis {
            "that analysis"
        } else {
            "the switch"
        };
        match self.revert {
            Revert::QuickFor(seconds) => write!(
                f,
                "for {} after {since} a revert switches back at once; then the old pods go, \
                 even if the new ones have crashed",
                duration::spell(seconds)
            ),
            Revert::OldPodsStay => write!(
                f,
                "after {since} the old pods stay for good, and a revert goes through the preview"
            ),
            Revert::QuickForGood => write!(
                f,
                "after {since} the old pods stay for good, and a revert switches back at once"
            ),
            Revert::Stalls => write!(f, "closed after {since}: a revert stalls"),
            Revert::NoOldPods => write!(f, "closed after {since}: the old pods go at once"),
            Revert::ThroughPreview(count) => write!(
                f,
                "closed after {since}: a revert first resizes the old revision to {}, \
                 and goes through the preview",
                words::count(count.max(0) as usize, "pod")
            ),
        }
    }
}
