//! What a release must pass before it gets a share of the traffic, and what it no longer must.

use std::{fmt, time::Duration};

use super::{Effect, Risk, Side, Sides};
use crate::{
    forecast::{RolloutPlan, Schedule},
    model::{FrameName, Gate, GateKind, Stopper, duration, words},
};

/// A point on the way to promotion.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Milestone {
    /// A step asks for this part of the traffic.
    Weight(f64),
    /// The new revision becomes stable.
    Promotion,
}

/// What lies before a milestone.
#[derive(Clone, Copy, Default)]
struct Passed {
    analyses: usize,
    people: usize,
    plugins: usize,
    time: Duration,
}

/// A Rollout's gates, by the weights that they guard.
struct Course {
    /// Each milestone that is higher than all before it.
    milestones: Vec<(Milestone, Passed)>,
    background: Option<Background>,
}

#[derive(Clone, Copy)]
struct Background {
    /// The part of the traffic at which it begins.
    start: f64,
    can_abort: bool,
    /// The steps are sure to last until it can.
    is_in_time: bool,
}

pub fn effects(sides: &Sides) -> Vec<Effect> {
    // A template outside the app takes an unknown time, which is not a shorter one.
    let times_analyses = outside(&sides.after) <= outside(&sides.before);
    let before = Course::of(&sides.before, times_analyses);
    let after = Course::of(&sides.after, times_analyses);
    let mut weaker = Vec::new();
    if let Some(mut text) = fewer(&before, &after, "analysis", |passed| passed.analyses) {
        if after.background.is_some_and(|one| one.is_in_time) {
            text += ", besides the one in the background";
        }
        weaker.push(text);
    }
    weaker.extend(fewer(&before, &after, "manual gate", |passed| {
        passed.people
    }));
    weaker.extend(fewer(&before, &after, "plugin step", |passed| {
        passed.plugins
    }));
    let mut effects: Vec<_> = weaker
        .into_iter()
        .map(|text| Effect::new(Risk::FewerGates, text))
        .collect();
    effects.extend(sooner(&before, &after, times_analyses));
    effects.extend(background(before.background, after.background));
    let both = before.background.zip(after.background);
    effects.extend(both.filter(|_| times_analyses).and_then(disarmed));
    effects
}

/// How many of the templates that a Rollout runs are not in its app.
fn outside(side: &Side) -> usize {
    let runs = side.gates.iter().flat_map(|gate| &gate.runs);
    runs.map(|run| run.outside.len()).sum()
}

/// The last milestone that has lost all gates of a kind, or else the first that has lost some.
fn fewer(
    before: &Course,
    after: &Course,
    noun: &str,
    count: fn(&Passed) -> usize,
) -> Option<String> {
    let mut losses = Vec::new();
    for (milestone, passed) in &after.milestones {
        let was = count(&before.passed_before(*milestone));
        if count(passed) < was {
            losses.push((*milestone, count(passed), was));
        }
    }
    // Reaching all traffic says more than the promotion that follows it.
    let unguarded = losses.iter().filter(|(_, left, _)| *left == 0);
    let highest = unguarded
        .clone()
        .rfind(|(milestone, ..)| *milestone != Milestone::Promotion);
    if let Some((milestone, ..)) = highest.or(unguarded.clone().next()) {
        return Some(format!(
            "{milestone} is now reached with no {noun} before it"
        ));
    }
    let (milestone, left, was) = losses.first()?;
    Some(format!(
        "{milestone} is now reached with {left} {noun} of {was} before it"
    ))
}

fn sooner(before: &Course, after: &Course, times_analyses: bool) -> Option<Effect> {
    let (milestone, is, was) = after.milestones.iter().find_map(|(milestone, passed)| {
        let was = before.passed_before(*milestone).time;
        (passed.time < was).then_some((milestone, passed.time, was))
    })?;
    let [was, is] = [was, is].map(|time| duration::spell(time.as_secs()));
    let aside = if times_analyses {
        ""
    } else {
        ", without analyses,"
    };
    let text = format!("the least time to {milestone}{aside} falls from {was} to {is}");
    Some(Effect::new(Risk::FewerGates, text))
}

fn background(before: Option<Background>, after: Option<Background>) -> Option<Effect> {
    let risk = before.filter(|was| was.can_abort).map(|_| Risk::FewerGates);
    let [before, after] = [before, after].map(|side| side.map(|one| one.start));
    Some(match (before, after) {
        (Some(_), None) => Effect::new(risk, "the background analysis is removed"),
        (None, Some(start)) => Effect::plain(format!(
            "a background analysis is added, from {}",
            words::percent(start)
        )),
        (Some(was), Some(is)) if was != is => {
            let risk = risk.filter(|_| is > was);
            let [was, is] = [was, is].map(words::percent);
            Effect::new(
                risk,
                format!("the background analysis begins at {is}, and began at {was}"),
            )
        }
        _ => return None,
    })
}

/// A background analysis that stays, and that could stop a release only before the change.
fn disarmed((was, is): (Background, Background)) -> Option<Effect> {
    let text = if was.can_abort && !is.can_abort {
        "the background analysis can no longer fail"
    } else if was.is_in_time && !is.is_in_time {
        "the steps may now end before the background analysis can fail"
    } else {
        return None;
    };
    Some(Effect::new(Risk::FewerGates, text))
}

impl Course {
    fn of(side: &Side, times_analyses: bool) -> Course {
        let mut course = Course {
            milestones: Vec::new(),
            background: None,
        };
        let is_timed = |gate: &&Gate| times_analyses || gate.runs.is_empty();
        let timed: Vec<_> = side.gates.iter().filter(is_timed).cloned().collect();
        let mut gates = side.gates.iter().peekable();
        let mut passed = Passed::default();
        let mut highest = 0.0;
        let weights = weights(side.plan);
        for stage in Schedule::new(&timed, &weights).stages {
            passed.time = stage.begins;
            let Some(weight) = stage.share else { break };
            if weight > highest {
                highest = weight;
                course.milestones.push((Milestone::Weight(weight), passed));
            }
            while let Some(gate) = gates.next_if(|gate| gate.frame <= stage.name) {
                if gate.kind == GateKind::Background {
                    let schedule = Schedule::new(&side.gates, &weights);
                    course.background = Some(Background {
                        start: weight,
                        can_abort: gate.earliest_abort().is_some(),
                        is_in_time: schedule.background_stop().is_some(),
                    });
                }
                passed.count(gate);
            }
        }
        course.milestones.push((Milestone::Promotion, passed));
        course
    }

    /// What a release passes before it gets at least this far.
    fn passed_before(&self, milestone: Milestone) -> Passed {
        let reached = self.milestones.partition_point(|(own, _)| *own < milestone);
        self.milestones[reached].1
    }
}

/// Each frame with the part of the traffic that it asks for. `promoted` has none.
fn weights(plan: &RolloutPlan) -> Vec<(FrameName, Option<f64>)> {
    let controller = &plan.controller;
    let share = |frame| match frame {
        FrameName::Step(index) => Some(controller.asked_share(index)),
        FrameName::Full => Some(controller.fraction(controller.weight_at_full())),
        FrameName::Preview => Some(0.0),
        FrameName::Active => Some(1.0),
        _ => None,
    };
    let frames = plan.rollout.frames_as_written();
    frames.map(|frame| (frame, share(frame))).collect()
}

impl Passed {
    fn count(&mut self, gate: &Gate) {
        for (stopper, _) in gate.stoppers().filter(|_| gate.kind.holds()) {
            match stopper {
                Stopper::Person => self.people += 1,
                Stopper::Plugin => self.plugins += 1,
                Stopper::Analysis => self.analyses += 1,
            }
        }
    }
}

impl fmt::Display for Milestone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Milestone::Weight(part) => f.write_str(&words::percent(*part)),
            Milestone::Promotion => f.write_str("promotion"),
        }
    }
}
