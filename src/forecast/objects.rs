//! The objects that belong to a Rollout. An edit of one, or a finding in one, is told as its own.

use std::collections::BTreeSet;

use super::{Forecast, RolloutPlan};
use crate::model::{Autoscaler, ConfigRef, Key, Kind, Object, Rollout, SizedBy, analysis::sites};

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
        let own = [&rollout.object, rollout.template_owner()];
        let is_sizing = |one: &&Autoscaler| {
            one.target != *rollout.key() || rollout.sized_by == SizedBy::Default
        };
        let sizing = self.autoscalers_of(rollout).filter(is_sizing);
        own.into_iter().chain(sizing.map(|one| &one.object))
    }

    /// That of the Rollout, and that of a Deployment whose pods run beside its own.
    fn autoscalers_of(&self, rollout: &Rollout) -> impl Iterator<Item = &Autoscaler> {
        let deployment = rollout.workload_pods.map(|_| &rollout.template_owner().key);
        let workloads = [rollout.key()].into_iter().chain(deployment);
        workloads.filter_map(|key| self.app.autoscaler(key))
    }

    /// Its Services, routing objects and autoscalers.
    pub fn objects_around(&self, plan: &RolloutPlan) -> BTreeSet<Key> {
        let rollout = &plan.rollout;
        let services = self.app.all(&Kind::SERVICE);
        let selecting = services.filter(|service| rollout.is_selected_by(service));
        let mut keys: BTreeSet<_> = selecting.map(|service| service.key.clone()).collect();
        keys.extend(rollout.service_keys());
        keys.extend(plan.keys.iter().cloned());
        keys.extend(self.routing_objects(plan).cloned());
        keys.extend(
            self.autoscalers_of(rollout)
                .map(|one| one.object.key.clone()),
        );
        keys
    }
}
