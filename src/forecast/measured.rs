//! The one request that stands for a Rollout's traffic.

use std::{cmp::Reverse, sync::OnceLock};

use super::{
    Behind, Forecast, Reply, RolloutPlan,
    network::{Network, Pick, Way},
};
use crate::{
    model::{Key, ServiceRole},
    router::Cluster,
    traffic::{Example, Request},
};

pub struct Measured {
    pub request: Request,
    pub(super) pick: Pick,
}

/// Sends trial requests for one Rollout, to tell which rules matter to it.
pub struct Trial<'a> {
    forecast: &'a Forecast,
    network: &'a Network,
    plan: &'a RolloutPlan,
    /// Its objects at weight 0, and at half the maximum.
    weighted: OnceLock<[Cluster; 2]>,
}

impl Forecast {
    /// None if the app has no rule that carries the weights or, with no router, that leads to the
    /// pods.
    pub fn measured<'a>(&self, plan: &'a RolloutPlan) -> Option<&'a Measured> {
        plan.measured
            .get_or_init(|| self.trial(plan).choose())
            .as_ref()
    }

    pub fn trial<'a>(&'a self, plan: &'a RolloutPlan) -> Trial<'a> {
        Trial {
            forecast: self,
            network: self.network(),
            plan,
            weighted: OnceLock::new(),
        }
    }
}

impl<'a> Trial<'a> {
    fn choose(&self) -> Option<Measured> {
        let candidates = self.candidates();
        let first = &candidates.first()?.request;
        // Of a Rollout's own objects, only trying tells which rules the controller weights.
        let must_move = self.plan.controller.has_router() && candidates.len() > 1;
        let is_good = |request: &Request| {
            if must_move {
                self.follows_weight(request)
            } else {
                self.reaches_pods(request)
            }
        };
        // An exact rule may take `/`, and leave all below it to the Rollout's.
        let mut requests = candidates
            .iter()
            .flat_map(|example| [example.request.clone(), example.request.deeper()]);
        let request = requests.find(is_good).unwrap_or_else(|| first.clone());
        Some(Measured {
            pick: self.network.pick(self.plan, &request.host)?,
            request,
        })
    }

    /// The likeliest first: those of the leading router that name most of the Rollout's Services,
    /// and need no header.
    fn candidates(&self) -> Vec<&'a Example> {
        let plan = self.plan;
        let is_candidate = |way: &&Way| {
            let mut services = way.example.services.iter();
            if plan.controller.has_router() {
                way.is_managed(plan)
                    && (self.has_own_subsets(way) || services.any(|key| self.is_own(key)))
            } else {
                services.any(|key| self.takes_users(key))
            }
        };
        let ways = self.network.ways(plan).into_iter().filter(is_candidate);
        let mut examples: Vec<_> = ways.map(|way| &way.example).collect();
        let routers = Vec::from_iter(
            plan.routers
                .iter()
                .map(|(_, one)| (one.wiring.rank(), one.keys())),
        );
        examples.sort_by_cached_key(|example| {
            let through = routers.iter().filter(|(_, keys)| example.involves(keys));
            let rank = through.map(|(rank, _)| rank).min();
            let own = example
                .services
                .iter()
                .filter(|key| self.is_own(key))
                .count();
            (rank, Reverse(own), !example.request.is_plain())
        });
        examples
    }

    fn has_own_subsets(&self, way: &Way) -> bool {
        way.example.refers_to(&self.plan.keys)
    }

    /// The controller finds its backends by name alone, so one in a wrong namespace counts too.
    fn is_own(&self, service: &Key) -> bool {
        self.role_of(service).is_some() || self.behind(service) != Behind::Others
    }

    /// Whether users come in by this Service. The canary and the preview Service are for testers.
    fn takes_users(&self, service: &Key) -> bool {
        let role = self.role_of(service);
        match self.plan.rollout.blue_green() {
            _ if self.behind(service) == Behind::Others => false,
            Some(_) => role == Some(ServiceRole::Active),
            None => role != Some(ServiceRole::Canary),
        }
    }

    fn role_of(&self, service: &Key) -> Option<ServiceRole> {
        let mut roles = ServiceRole::ALL.into_iter();
        roles.find(|role| self.plan.rollout.service(*role) == Some(&service.name))
    }

    fn behind(&self, service: &Key) -> Behind {
        self.network
            .behind_service(self.plan, &self.plan.promote[0].state, service)
    }

    /// The rules that lead to the Rollout's pods, and those in its routers' objects.
    pub fn examples(&self) -> impl Iterator<Item = &'a Example> + use<'a> {
        self.network
            .ways(self.plan)
            .into_iter()
            .map(|way| &way.example)
    }

    fn reply(&self, request: &Request, objects: &Cluster) -> Option<Reply> {
        let state = &self.plan.promote[0].state;
        self.network
            .reply(self.plan, state, objects, request)
            .ok()?
    }

    pub fn at_rest(&self, request: &Request) -> Option<Reply> {
        self.reply(request, &Cluster::default())
    }

    fn reaches_pods(&self, request: &Request) -> bool {
        self.at_rest(request)
            .is_some_and(|reply| reply.reaches_rollout())
    }

    /// Whether the request is split otherwise when the routers are given another weight.
    pub fn follows_weight(&self, request: &Request) -> bool {
        let weighted = self.weighted.get_or_init(|| {
            let half = (self.plan.rollout.max_weight() / 2).max(1);
            [0, half].map(|weight| {
                let mut objects = self.forecast.rest.only(&self.plan.keys);
                self.plan.write_weight(weight, &mut objects);
                objects
            })
        });
        let [low, high] = weighted.each_ref().map(|objects| {
            let deliveries = self.reply(request, objects)?.deliveries;
            Some(
                deliveries
                    .iter()
                    .map(|one| one.to.share)
                    .collect::<Vec<_>>(),
            )
        });
        low != high
    }
}
