//! A hold in a Rollout's annotations: as it is committed, and as `build` records it.

use serde_json::Value;

use super::point::{Hold, Point, ResolvedHold};
use crate::{
    forecast::TrafficMover,
    model::{Object, Problem, Result, Rollout, Rule, annotation},
};

/// The annotation as it is written. YAML makes a number of `2`.
fn written(rollout: &Object) -> Option<String> {
    match &rollout.annotations()[annotation::STEP] {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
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
    match annotation::held(&rollout.object) {
        Some((point, _)) => Point::read(point),
        None => Some(committed(rollout).ok()??.point),
    }
}

impl ResolvedHold {
    pub(super) fn record(&self, mover: TrafficMover, rollout: &mut Object) {
        let held = annotation::held_value(&self.point.to_string(), mover == TrafficMover::Git);
        rollout.annotate(annotation::HELD, &held);
        if self.overrides {
            rollout.remove_annotation(annotation::STEP);
        }
        if let Some(stale) = &self.stale {
            rollout.annotate(annotation::STALE_HOLD, stale);
        }
    }
}
