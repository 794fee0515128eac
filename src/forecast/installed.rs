//! The app as a cluster holds it, for the routers' checks and balancers.

use super::Forecast;
use crate::{
    router::{Cluster, Installed, Planned, table},
    traffic::{Deployed, Owners},
};

impl Forecast {
    pub fn installed(&self) -> Installed<'_> {
        let planned = self.canary_plans().map(|(plan, rollout)| Planned {
            rollout,
            controller: &plan.controller,
            routers: plan.routers.len(),
        });
        Installed {
            app: &self.app,
            deployed: self.deployed(&Cluster::default()),
            canaries: self.canaries().collect(),
            planned: planned.collect(),
        }
    }

    /// Every object as `frame` has it, else as it is at rest, else as written.
    /// The app's own come first, as they are older than any that the controller creates.
    pub(super) fn deployed(&self, frame: &Cluster) -> Deployed {
        let owners = Owners::of(&self.app, self.canaries(), table::ingress_controllers());
        let mut deployed = Deployed::new(owners);
        for object in self
            .app
            .objects
            .iter()
            .filter_map(|object| self.app.get(&object.key))
        {
            deployed.apply(object);
        }
        for object in self.rest.objects().chain(frame.objects()) {
            deployed.apply(object);
        }
        deployed
    }
}
