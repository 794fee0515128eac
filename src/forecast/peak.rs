//! The most pods that a Rollout runs at once.

use super::{Assumptions, Forecast, RolloutPlan};
use crate::{model::Scenario, timeline::Update};

impl Forecast {
    /// The peak of a scenario at another size. It is run from rest, so there is none for a plan that
    /// is not a whole update from rest, nor past the limit on replicas.
    pub fn peak_at(&self, plan: &RolloutPlan, scenario: Scenario, replicas: u32) -> Option<i64> {
        if let Some(start) = &plan.start
            && (start.is_live || plan.update() != Some(Update::Starts))
        {
            return None;
        }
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
