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
    /// Of the same scenario at `max_replicas`. None unless that is a whole update from rest.
    peak_pods: Option<i64>,
}

impl Autoscaled {
    pub fn of(forecast: &Forecast, plan: &RolloutPlan, scenario: Scenario) -> Option<Autoscaled> {
        let autoscaler = forecast.app.autoscaler(plan.rollout.key())?;
        Some(Autoscaled {
            object: autoscaler.object.key.to_string(),
            min_replicas: autoscaler.min,
            max_replicas: autoscaler.max,
            peak_pods: forecast.peak_at(plan, scenario, autoscaler.max),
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
