//! The Services whose selector the controller ties to one revision.

use foldhash::HashSet;

use super::{Key, Kind, Object, Rollout, well_known::MANAGED_BY};

#[derive(Clone)]
pub struct SteeredServices(HashSet<Key>);

impl SteeredServices {
    pub fn of<'a>(rollouts: impl Iterator<Item = &'a Rollout>) -> SteeredServices {
        let named = rollouts.flat_map(|rollout| {
            let names = rollout.services().map(|(_, name)| name);
            names.map(|name| rollout.key().sibling(Kind::SERVICE, name))
        });
        SteeredServices(named.collect())
    }

    /// One of the Rollouts names it, or a dump shows that another does.
    pub fn has(&self, service: &Object) -> bool {
        self.0.contains(&service.key) || service.annotation(MANAGED_BY).is_some()
    }
}
