//! The app as a cluster holds it, for the routers' checks and balancers.

use std::sync::Arc;

use super::{Forecast, RolloutPlan, network::Network};
use crate::{
    model::{FrameName, SteeredServices},
    router::{Installed, Planned, table},
    traffic::{Deployed, Owners},
};

impl RolloutPlan {
    /// None for a blue-green Rollout, which has no routers.
    pub fn planned(&self) -> Option<Planned<'_>> {
        let rollout = self.canary()?;
        let is_unseen_mesh = |title| {
            let mut routers = table::chosen(rollout).into_iter();
            routers.any(|router| router.is_mesh() && router.title() == title)
        };
        Some(Planned {
            rollout,
            controller: &self.controller,
            keys: &self.keys,
            old_pods_last: Box::new(|| self.old_pods_last()),
            stable_in_git: self
                .commits
                .as_ref()
                .and_then(|_| Some(self.fixed_services(self.stable_side())?.0)),
            has_unseen_mesh: self.unrendered().any(is_unseen_mesh),
        })
    }

    fn old_pods_last(&self) -> Option<u64> {
        if let Some(commits) = &self.commits {
            return commits.old_pods_last();
        }
        let mut moments = self.promote.iter();
        let full = moments.find(|moment| moment.name == FrameName::Full)?;
        let promoted = self.controller.just_promoted(&full.state)?;
        self.controller.old_pods_last(&promoted)
    }
}

impl Forecast {
    pub fn installed(&self) -> Installed<'_> {
        let planned = self.plans.iter().filter_map(RolloutPlan::planned);
        Installed {
            app: &self.app,
            deployed: self.deployed(),
            canaries: self.canaries().collect(),
            planned: planned.collect(),
        }
    }

    pub(super) fn network(&self) -> &Network {
        self.network
            .get_or_init(|| Network::new(self.deployed().clone()))
    }

    pub fn deployed(&self) -> &Arc<Deployed> {
        self.deployed.get_or_init(|| self.deploy().into())
    }

    /// The app's own objects come first, as they are older than any that the controller creates.
    fn deploy(&self) -> Deployed {
        let owners = Owners::of(&self.app, self.canaries(), table::ingress_controllers());
        let steered = SteeredServices::of(self.rollouts().map(Arc::as_ref));
        let mut deployed = Deployed::new(owners, steered);
        let written = self
            .app
            .objects
            .iter()
            .filter_map(|object| self.app.get(&object.key));
        let mut written: Vec<_> = written.collect();
        written.sort_by_cached_key(|object| object.age());
        for object in written.into_iter().chain(self.rest.objects()) {
            deployed.apply(object);
        }
        deployed
    }
}
