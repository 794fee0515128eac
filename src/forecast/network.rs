//! An app's load balancers, built once, and the ways through them into each Rollout's pods.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use self_cell::self_cell;

use super::RolloutPlan;
use crate::{
    model::{Key, Kind, Object, json::Json, template::HASH_LABEL},
    router::{Cluster, table},
    traffic::{Balancer, Deployed, Example, Fit, other_ingresses},
};

type Balancers<'a> = Vec<Box<dyn Balancer + 'a>>;

self_cell!(
    /// The balancers borrow from the objects that they are built from.
    struct Built {
        owner: Arc<Deployed>,
        #[covariant]
        dependent: Balancers,
    }
);

pub struct Network {
    built: Built,
    rules: Vec<Way>,
    /// For each object and Service, the rules that involve it.
    rules_with: HashMap<Key, Vec<usize>>,
    /// Each Service under one label of its selector, so that no Rollout is compared with every
    /// Service.
    services_by_label: HashMap<(String, String), Vec<Object>>,
}

/// One rule of one balancer.
pub struct Way {
    pub balancer: usize,
    pub example: Example,
}

impl Way {
    /// Whether the rule is in, or refers to, an object that the Rollout's routers write.
    pub fn is_managed(&self, plan: &RolloutPlan) -> bool {
        self.example
            .objects
            .iter()
            .any(|key| plan.keys.contains(key))
    }
}

/// The balancer that answers a request.
#[derive(Clone, Copy)]
pub struct Pick {
    pub balancer: usize,
    pub fit: Fit,
    /// Another balancer names the host too.
    pub has_rival: bool,
}

impl Network {
    pub fn new(deployed: Arc<Deployed>) -> Network {
        let mut services_by_label = HashMap::<_, Vec<_>>::new();
        for service in deployed.all(Kind::SERVICE) {
            if let Some((name, value)) = service.value.at("spec.selector").entries().last() {
                let label = (name.clone(), value.text().into());
                services_by_label
                    .entry(label)
                    .or_default()
                    .push(service.clone());
            }
        }
        let built = Built::new(deployed, |deployed| {
            let mut balancers = table::balancers(deployed);
            balancers.extend(other_ingresses::balancers(deployed));
            balancers
        });
        let mut rules = Vec::new();
        let mut rules_with = HashMap::<_, Vec<_>>::new();
        for (index, balancer) in built.borrow_dependent().iter().enumerate() {
            for example in balancer.examples() {
                for key in example.objects.iter().chain(&example.services) {
                    rules_with.entry(key.clone()).or_default().push(rules.len());
                }
                rules.push(Way {
                    balancer: index,
                    example,
                });
            }
        }
        Network {
            built,
            rules,
            rules_with,
            services_by_label,
        }
    }

    pub fn deployed(&self) -> &Deployed {
        self.built.borrow_owner()
    }

    pub fn balancer(&self, index: usize) -> &dyn Balancer {
        &*self.built.borrow_dependent()[index]
    }

    /// Whether `objects` differ from those at rest only by the controller's edits, which a balancer
    /// can read.
    pub fn can_read(&self, objects: &Cluster) -> bool {
        objects.objects().all(|object| {
            let at_rest = self.deployed().get(&object.key);
            at_rest.is_some_and(|at_rest| Arc::ptr_eq(&at_rest.origin, &object.origin))
        })
    }

    /// The network that is built anew with these objects applied.
    pub fn with(&self, objects: &Cluster) -> Network {
        let mut deployed = self.deployed().clone();
        for object in objects.objects() {
            deployed.apply(object);
        }
        Network::new(deployed.into())
    }

    /// The Services that select a Rollout's pods, though it does not name them.
    fn unsteered(&self, plan: &RolloutPlan) -> Vec<&Object> {
        let mut services = Vec::new();
        for (name, value) in plan.rollout.template().at("metadata.labels").entries() {
            let label = (name.clone(), value.text().into());
            let filed = self.services_by_label.get(&label).into_iter().flatten();
            services.extend(filed.filter(|service| plan.is_unsteered(service)));
        }
        services
    }

    /// The rules that lead to a Rollout's pods, and those in its routers' objects, in the
    /// balancers' order.
    pub fn ways(&self, plan: &RolloutPlan) -> Vec<&Way> {
        let rollout = &plan.rollout;
        let mut keys = plan.keys.clone();
        keys.extend(
            rollout
                .services()
                .map(|(_, name)| rollout.key().sibling(Kind::SERVICE, name)),
        );
        keys.extend(
            self.unsteered(plan)
                .iter()
                .map(|service| service.key.clone()),
        );
        let found = keys.iter().filter_map(|key| self.rules_with.get(key));
        let mut found: Vec<_> = found.flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|index| &self.rules[index]).collect()
    }

    /// The balancer that knows the host best. Of several, the one that has most to do with the
    /// Rollout.
    pub fn pick(&self, plan: &RolloutPlan, host: &str) -> Option<Pick> {
        let balancers = self.built.borrow_dependent().iter();
        let fits: Vec<_> = balancers.map(|balancer| balancer.fit(host)).collect();
        let fit = *fits.iter().max()?;
        let best: Vec<_> = (0..fits.len())
            .filter(|&index| fits[index] == fit)
            .collect();
        let has_rival = best.len() > 1;
        let own = has_rival.then(|| {
            let best: HashSet<_> = best.iter().collect();
            let mut ways = self.ways(plan);
            ways.retain(|way| best.contains(&way.balancer));
            ways.into_iter().min_by_key(|way| !way.is_managed(plan))
        });
        Some(Pick {
            balancer: own.flatten().map_or(best[0], |way| way.balancer),
            fit,
            has_rival: has_rival && fit == Fit::Named,
        })
    }
}

impl RolloutPlan {
    /// Whether a Service that the Rollout does not name selects its pods, of every revision.
    pub fn is_unsteered(&self, service: &Object) -> bool {
        let mut named = self.rollout.services();
        self.rollout.is_selected_by(service)
            && service.value.at("spec.selector")[HASH_LABEL].is_null()
            && named.all(|(_, name)| *name != *service.key.name)
    }
}
