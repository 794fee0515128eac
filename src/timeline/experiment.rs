//! An experiment while it runs, and the destinations that it adds to the routers.

use super::{Revision, Selects};
use crate::model::{Rollout, SpecRef, experiment_infix};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunningExperiment {
    pub step: usize,
    /// The revisions that its templates mean by `canary` and by `stable`.
    pub canary: Revision,
    pub stable: Revision,
}

/// One of an experiment's templates that takes a share of the traffic.
pub struct Variant {
    /// As the controller writes it in a route: empty, if it makes no Service.
    pub service: String,
    pub revision: Revision,
    pub weight: i32,
}

impl Variant {
    /// The pods that its weight reaches.
    pub fn selects(&self) -> Selects {
        match self.service.is_empty() {
            true => Selects::None,
            false => Selects::Only(self.revision),
        }
    }
}

impl RunningExperiment {
    /// That of a step, in an update of a Rollout at rest.
    pub(super) fn of_update(step: usize) -> RunningExperiment {
        RunningExperiment {
            step,
            canary: Revision::New,
            stable: Revision::Old,
        }
    }

    pub fn variants(self, rollout: &Rollout) -> impl Iterator<Item = Variant> {
        let step = rollout.steps().get(self.step);
        let templates = step.into_iter().flat_map(|step| step.weighted_templates());
        let infix = move || experiment_infix(&self.canary.hash(), None);
        templates.map(move |(_, template, weight)| Variant {
            service: match rollout.experiments_get_services() {
                true => rollout.experiment_service(self.step, template, &infix()),
                false => String::new(),
            },
            revision: match template.revision() {
                Some(SpecRef::Canary) => self.canary,
                Some(SpecRef::Stable) | None => self.stable,
            },
            weight,
        })
    }
}
