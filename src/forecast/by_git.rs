//! What is deployed for each frame where Git moves the traffic: a weight, and a Rollout that only
//! runs the pods.

use serde_json::json;

use super::{Forecast, RolloutPlan, TrafficMover};
use crate::{
    model::{App, Canary, FrameName, Object, Result, Rollout, Side, json::Json},
    router,
    timeline::{Commit, Controller, Quirks, Targets},
};

#[derive(Clone, Copy, PartialEq)]
pub struct GitWeights {
    pub now: i32,
    /// The canary has pods for it already. None once the Rollout is let go.
    next: Option<i32>,
}

impl GitWeights {
    /// The weight is the one that the steps ask for: `setCanaryScale` is not run here, and so
    /// cannot leave the canary empty.
    pub fn at_frame(plan: &RolloutPlan, frame: FrameName) -> GitWeights {
        let let_go = |now| GitWeights { now, next: None };
        match frame {
            FrameName::Full => let_go(plan.controller.weight_at_full()),
            FrameName::Promoted => let_go(0),
            FrameName::Step(index) => {
                let now = plan.controller.weight_at(index);
                GitWeights::before(plan, now, index, |next| next != now)
            }
            _ => GitWeights::before(plan, 0, 0, |next| next > 0),
        }
    }

    /// Those of the first step that sets a weight, if there is one.
    pub fn at_weight(plan: &RolloutPlan, now: i32) -> GitWeights {
        match plan.step_at(now) {
            Some(step) => GitWeights::at_frame(plan, step),
            None => GitWeights::before(plan, now, 0, |next| next > now),
        }
    }

    fn before(plan: &RolloutPlan, now: i32, from: usize, is_next: impl Fn(i32) -> bool) -> Self {
        let steps = plan.rollout.steps()[from..].iter();
        let mut weights = steps.filter_map(|step| step.set_weight);
        let next = weights.find(|&weight| is_next(weight));
        GitWeights {
            now,
            next: Some(next.unwrap_or(plan.rollout.max_weight())),
        }
    }

    /// The Rollout to deploy beside these weights.
    pub fn manifest(self, plan: &RolloutPlan) -> Object {
        self.with_steps(without_router(plan, plan.stable_side()), plan)
    }

    fn with_steps(self, mut object: Object, plan: &RolloutPlan) -> Object {
        let canary = object.edit().map_at(Canary::PATH);
        let Some(next) = self.next else {
            canary.shift_remove("steps");
            return object;
        };
        // The pods that the controller would run, or more where the router gives the weight more.
        let whole = plan.rollout.max_weight().min(plan.controller.total());
        let share = f64::from(self.now.max(next).min(whole)) * 100.0 / f64::from(whole);
        let steps = json!([{"setCanaryScale": {"weight": share.ceil() as i32}}, {"pause": {}}]);
        canary.insert("steps".into(), steps);
        object
    }
}

/// The commit of each frame, from `initial` on.
pub(super) fn commits(
    plan: &RolloutPlan,
    app: &App,
    quirks: Quirks,
    side: Side,
) -> Result<Vec<Commit>> {
    let base = without_router(plan, side);
    let replicas = u32::try_from(plan.rollout.replicas).ok();
    let commit = |frame| {
        let weights = GitWeights::at_frame(plan, frame);
        let manifest = weights.with_steps(base.clone(), plan);
        let rollout = Rollout::read(&manifest, app, replicas)?;
        Ok(Commit {
            frame,
            weight: weights.now,
            controller: Controller::new(rollout, quirks, Vec::new()),
        })
    };
    let frames = plan.rollout.frames_as_written();
    [FrameName::Initial]
        .into_iter()
        .chain(frames)
        .map(commit)
        .collect()
}

impl RolloutPlan {
    /// The stable and the canary Service that Git deploys. It cannot know when ping and pong would
    /// swap, so they keep their roles.
    pub fn fixed_services(&self, side: Side) -> Option<(&str, &str)> {
        let targets = match self.controller.has_targets(Targets::PingPong) {
            true => Targets::PingPong,
            false => Targets::Services,
        };
        Some(router::services(self.canary()?, targets, side))
    }
}

impl Forecast {
    /// Whether the controller gets a Rollout's `trafficRouting` and `pingPong` as they are written.
    pub fn sees_routers_of(&self, rollout: &Rollout) -> bool {
        rollout.is_built() || self.assumptions.mover(&rollout.object) == TrafficMover::Controller
    }
}

fn without_router(plan: &RolloutPlan, side: Side) -> Object {
    let mut object = plan.rollout.object.clone();
    let fields = object.edit().map_at(Canary::PATH);
    if let Some((stable, canary)) = plan.fixed_services(side)
        && plan.controller.has_targets(Targets::PingPong)
    {
        fields.shift_insert(0, "stableService".into(), stable.into());
        fields.shift_insert(1, "canaryService".into(), canary.into());
    }
    fields.shift_remove("pingPong");
    fields.insert("trafficRouting".into(), json!({}));
    // An abort no longer moves traffic, so the canary must keep its pods.
    fields.insert("abortScaleDownDelaySeconds".into(), 0.into());
    fields.insert("steps".into(), json!([]));
    object
}
