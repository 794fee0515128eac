//! The most pods that a Rollout runs at once.

use super::{Assumptions, Forecast, RolloutPlan};
use crate::model::Scenario;

impl Forecast {
    /// The peak of a scenario at another size, from rest. None past the limit on replicas.
    pub fn peak_at(&self, plan: &RolloutPlan, scenario: Scenario, replicas: u32) -> Option<i64> {
        let assumptions = Assumptions {
            rollout: None,
            replicas: Some(replicas),
            ..self.assumptions.clone()
        };
        let resized = RolloutPlan::read(&plan.rollout.object, &self.app, &assumptions).ok()?;
        let moments = resized.moments(scenario).ok()?;
        moments.iter().map(|moment| moment.peak_pods).max()
    }
}
