//! An app's load balancers, built once, and the ways through them into each Rollout's pods.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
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
    /// The balancers that may know a host, by that host in lower case. Under `None` are those that
    /// may know any.
    by_host: HashMap<Option<String>, Vec<usize>>,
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
        self.example.involves(&plan.keys)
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
        let mut by_host = HashMap::<_, Vec<_>>::new();
        let mut rules = Vec::new();
        let mut rules_with = HashMap::<_, Vec<_>>::new();
        for (index, balancer) in built.borrow_dependent().iter().enumerate() {
            let mut file_under = |host| by_host.entry(host).or_default().push(index);
            match balancer.only_hosts() {
                Some(hosts) => {
                    for host in hosts {
                        file_under(Some(host.to_ascii_lowercase()));
                    }
                }
                None => file_under(None),
            }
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
            by_host,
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
            services.extend(filed.filter(|service| plan.is_unsteered(service, self.deployed())));
        }
        services
    }

    /// The rules that lead to a Rollout's pods, and those in its routers' objects, in the
    /// balancers' order.
    pub fn ways(&self, plan: &RolloutPlan) -> Vec<&Way> {
        let rollout = &plan.rollout;
        let mut keys = plan.keys.clone();
        keys.extend(rollout.service_keys());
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
        let (fit, best) = self.best_for(host);
        let first = *best.first()?;
        let has_rival = best.len() > 1;
        let own = has_rival.then(|| {
            let mut ways = self.ways(plan);
            ways.retain(|way| best.contains(&way.balancer));
            ways.into_iter().min_by_key(|way| !way.is_managed(plan))
        });
        Some(Pick {
            balancer: own.flatten().map_or(first, |way| way.balancer),
            fit,
            has_rival: has_rival && fit == Fit::Named,
        })
    }

    /// The balancers that know a host best, and how well.
    fn best_for(&self, host: &str) -> (Fit, BTreeSet<usize>) {
        let hosts = [Some(host.to_ascii_lowercase()), None];
        let filed = hosts.iter().filter_map(|host| self.by_host.get(host));
        let mut by_fit = BTreeMap::<_, BTreeSet<_>>::new();
        for index in BTreeSet::from_iter(filed.flatten().copied()) {
            let fit = self.balancer(index).fit(host);
            by_fit.entry(fit).or_default().insert(index);
        }
        let all = 0..self.built.borrow_dependent().len();
        let best = by_fit.pop_last().filter(|(fit, _)| *fit != Fit::Stranger);
        best.unwrap_or_else(|| (Fit::Stranger, all.collect()))
    }
}

impl RolloutPlan {
    /// Whether a Service that no Rollout steers selects this one's pods, of every revision.
    pub fn is_unsteered(&self, service: &Object, deployed: &Deployed) -> bool {
        self.rollout.is_selected_by(service)
            && service.value.at("spec.selector")[HASH_LABEL].is_null()
            && !deployed.steered.has(service)
    }
}
