//! An experiment while it runs, and the destinations that it adds to the routers.

use super::Revision;
use crate::model::{Rollout, experiment_infix};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunningExperiment {
    pub step: usize,
    /// The revisions that its templates mean by `canary` and by `stable`.
    pub canary: Revision,
    pub stable: Revision,
}

/// One of an experiment's templates that takes a share of the traffic.
pub struct Variant {
    pub service: String,
    /// The controller makes that Service. If not, the weight reaches nothing.
    pub is_served: bool,
    pub revision: Revision,
    pub weight: i32,
}

impl RunningExperiment {
    pub fn variants(self, rollout: &Rollout) -> impl Iterator<Item = Variant> {
        let step = rollout.steps().get(self.step);
        let templates = step.into_iter().flat_map(|step| step.weighted_templates());
        templates.map(move |(_, template, weight)| Variant {
            service: rollout.experiment_service(
                self.step,
                template,
                &experiment_infix(&self.canary.hash(), None),
            ),
            revision: match template.spec_ref.as_deref().unwrap_or_default() {
                "canary" => self.canary,
                _ => self.stable,
            },
            is_served: rollout.experiments_get_services(),
            weight,
        })
    }
}
