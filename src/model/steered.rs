//! The Services whose selector the controller ties to one revision.

use foldhash::HashSet;

use super::{Key, Object, Rollout, well_known::MANAGED_BY};

#[derive(Clone)]
pub struct SteeredServices(HashSet<Key>);

impl SteeredServices {
    pub fn of<'a>(rollouts: impl Iterator<Item = &'a Rollout>) -> SteeredServices {
        SteeredServices(rollouts.flat_map(Rollout::service_keys).collect())
    }

    /// One of the Rollouts names it, or a dump shows that another does.
    pub fn has(&self, service: &Object) -> bool {
        self.0.contains(&service.key) || service.annotation(MANAGED_BY).is_some()
    }
}
