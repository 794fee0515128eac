//! The range in which an autoscaler keeps a Rollout, and the peak at its top.

use serde::Serialize;

use crate::{
    forecast::{Forecast, RolloutPlan},
    model::Scenario,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Autoscaled {
    object: String,
    min_replicas: u32,
    max_replicas: u32,
    /// Of the same scenario at `max_replicas`. None unless the Rollout can come to that size, and
    /// the scenario is a whole update from rest.
    peak_pods: Option<i64>,
}

impl Autoscaled {
    pub fn of(forecast: &Forecast, plan: &RolloutPlan, scenario: Scenario) -> Option<Autoscaled> {
        let autoscaler = forecast.app.autoscaler(plan.rollout.key())?;
        let is_at_max = i64::from(plan.rollout.replicas) == i64::from(autoscaler.max);
        let can_reach_max = is_at_max || plan.rollout.resizer(&forecast.app).is_some();
        Some(Autoscaled {
            object: autoscaler.object.key.to_string(),
            min_replicas: autoscaler.min,
            max_replicas: autoscaler.max,
            peak_pods: can_reach_max
                .then(|| forecast.peak_at(plan, scenario, autoscaler.max))
                .flatten(),
        })
    }

    /// What follows the peak in words.
    pub fn peak(&self) -> Option<String> {
        let peak = self.peak_pods?;
        let most = self.max_replicas;
        Some(format!(
            ", and {peak} at the autoscaler's maximum of {most}"
        ))
    }
}
