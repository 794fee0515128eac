//! The objects that belong to a Rollout. An edit of one, or a finding in one, is told as its own.

use std::collections::BTreeSet;

use super::{Forecast, RolloutPlan};
use crate::model::{ConfigRef, Key, Kind, Object, Rollout, SizedBy, analysis::sites};

impl Forecast {
    pub fn objects_of(&self, plan: &RolloutPlan) -> BTreeSet<Key> {
        let rollout = &plan.rollout;
        let mut keys = self.objects_around(plan);
        keys.extend(self.sources_of_pods(plan).map(|object| object.key.clone()));
        keys.extend(Rollout::workload_of(&rollout.object));
        let references = ConfigRef::all(rollout.template());
        let sources = references.iter();
        let sources = sources.filter_map(|one| one.source(rollout.key(), &self.app));
        keys.extend(sources.map(|object| object.key.clone()));
        let sites = sites(rollout, &self.app);
        let templates = sites.iter().flat_map(|site| &site.run.templates);
        keys.extend(templates.map(|template| template.object.key.clone()));
        keys
    }

    /// The objects that say which pods its frames have, and how many.
    pub(super) fn sources_of_pods<'a>(
        &'a self,
        plan: &'a RolloutPlan,
    ) -> impl Iterator<Item = &'a Object> {
        let rollout = &plan.rollout;
        let autoscaler = self.app.autoscaler(rollout.key());
        let sizing = autoscaler.filter(|_| rollout.sized_by == SizedBy::Default);
        let own = [&rollout.object, rollout.template_owner()];
        own.into_iter()
            .chain(sizing.map(|autoscaler| &autoscaler.object))
    }

    /// Its Services, routing objects and autoscaler.
    pub fn objects_around(&self, plan: &RolloutPlan) -> BTreeSet<Key> {
        let rollout = &plan.rollout;
        let services = self.app.all(&Kind::SERVICE);
        let selecting = services.filter(|service| rollout.is_selected_by(service));
        let mut keys: BTreeSet<_> = selecting.map(|service| service.key.clone()).collect();
        let named = rollout.services();
        keys.extend(named.map(|(_, name)| rollout.key().sibling(Kind::SERVICE, name)));
        keys.extend(plan.keys.iter().cloned());
        keys.extend(self.routing_objects(plan).cloned());
        let autoscaler = self.app.autoscaler(rollout.key());
        keys.extend(autoscaler.map(|autoscaler| autoscaler.object.key.clone()));
        keys
    }
}
