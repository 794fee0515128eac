//! One request in one frame: the balancer's answer, and the pods at the end of it.

use super::{
    Forecast, Frame, RolloutPlan,
    network::{Network, Pick},
};
use crate::{
    model::{FrameName, Key, Result, Rollout, template::HASH_LABEL},
    router::Cluster,
    timeline::{Revision, RunningExperiment, Selects, State},
    traffic::{Answer, Destination, Fit, FrameView, Outcome, Request, Subset},
};

pub struct Reply {
    pub answer: Answer,
    /// For each destination of the answer, and then for each mirror, what is behind it.
    pub deliveries: Vec<Delivery>,
    pub mirrors: Vec<Delivery>,
    /// A rule names the request's host, and does not merely take any.
    pub is_host_known: bool,
}

pub struct Delivery {
    pub to: Destination,
    pub behind: Behind,
}

/// The pods behind a destination, as one Rollout sees them.
#[derive(Clone, Copy, PartialEq)]
pub enum Behind {
    Rollout(Selects),
    /// The pods of its experiment, which are ready while they have a weight.
    Experiment(Revision),
    /// Another workload's, which are taken to be ready.
    Others,
}

impl Reply {
    /// Whether some part of such requests goes to the Rollout through one of these Services.
    pub fn sends_to(&self, is_meant: impl Fn(&Key) -> bool) -> bool {
        self.has_delivery(|delivery| delivery.to.share > 0.0 && is_meant(&delivery.to.service))
    }

    /// Whether a backend is the Rollout's, whatever its weight.
    pub fn reaches_rollout(&self) -> bool {
        self.has_delivery(|_| true)
    }

    fn has_delivery(&self, counts: impl Fn(&Delivery) -> bool) -> bool {
        let mut all = self.deliveries.iter().chain(&self.mirrors);
        all.any(|delivery| delivery.behind != Behind::Others && counts(delivery))
            || matches!(self.answer.outcome, Outcome::NoPods(_))
    }
}

impl Behind {
    pub(super) fn experiment(selects: Selects) -> Behind {
        match selects {
            Selects::Only(revision) => Behind::Experiment(revision),
            nothing => Behind::Rollout(nothing),
        }
    }

    pub fn selects(self) -> Option<Selects> {
        match self {
            Behind::Rollout(selects) => Some(selects),
            Behind::Experiment(revision) => Some(Selects::Only(revision)),
            Behind::Others => None,
        }
    }

    pub fn has_pods(self, state: &State) -> bool {
        match self {
            Behind::Rollout(selects) => state.ready(selects) > 0,
            Behind::Experiment(_) | Behind::Others => true,
        }
    }

    /// The part of what arrives here that ready pods of the newest revision serve.
    pub fn new_share(self, state: &State) -> f64 {
        let selects = self.selects().filter(|_| self.has_pods(state));
        selects.map_or(0.0, |selects| state.new_part(selects))
    }
}

impl Forecast {
    /// Where a request goes in a frame. None if the app has no load balancer.
    pub fn reply(
        &self,
        plan: &RolloutPlan,
        frame: &Frame,
        request: &Request,
    ) -> Result<Option<Reply>> {
        let (forecast, plan) = self.routes_at(plan, frame.moment.name);
        let network = forecast.network();
        network.reply(plan, &frame.moment.state, &frame.objects, request)
    }

    /// Whether this is a dump that was made without its routing objects.
    pub fn lacks_routes(&self, plan: &RolloutPlan) -> bool {
        self.is_dump && self.network().pick(plan, "").is_none()
    }

    /// The side whose routes serve a frame. Git's stand in for those that a dump lacks.
    pub(super) fn routes_at<'a>(
        &'a self,
        plan: &'a RolloutPlan,
        frame: FrameName,
    ) -> (&'a Forecast, &'a RolloutPlan) {
        let (side, earlier) = self.side_at(plan, frame);
        match side.lacks_routes(earlier) {
            true => (self, plan),
            false => (side, earlier),
        }
    }

    /// A request for each rule of a frame that has to do with the Rollout.
    pub fn examples(&self, plan: &RolloutPlan, frame: &Frame) -> Vec<Request> {
        let network = self.network().with(&frame.objects);
        let ways = network.ways(plan);
        ways.iter().map(|way| way.example.request.clone()).collect()
    }

    /// The objects that hold the rules into a Rollout's pods.
    pub fn routing_objects(&self, plan: &RolloutPlan) -> impl Iterator<Item = &Key> {
        let ways = self.network().ways(plan).into_iter();
        ways.flat_map(|way| &way.example.objects)
    }
}

impl Network {
    pub fn reply(
        &self,
        plan: &RolloutPlan,
        state: &State,
        objects: &Cluster,
        request: &Request,
    ) -> Result<Option<Reply>> {
        if !self.can_read(objects) {
            return self.with(objects).reply(plan, state, objects, request);
        }
        let pick = self.pick(plan, &request.host);
        pick.map(|pick| self.reply_by(pick, plan, state, objects, request))
            .transpose()
    }

    pub fn reply_by(
        &self,
        pick: Pick,
        plan: &RolloutPlan,
        state: &State,
        objects: &Cluster,
        request: &Request,
    ) -> Result<Reply> {
        let frame = FrameView {
            objects: objects.by_key(),
            has_pods: &|service| self.behind_service(plan, state, service).has_pods(state),
        };
        let mut answer = self.balancer(pick.balancer).answer(request, &frame)?;
        if pick.has_rival {
            let caveat = "another load balancer has this host too, and DNS decides between them";
            answer.caveat.get_or_insert(caveat.into());
        }
        let deliver = |to: &Destination| Delivery {
            behind: self.behind(plan, state, to),
            to: to.clone(),
        };
        Ok(Reply {
            deliveries: answer.outcome.destinations().iter().map(deliver).collect(),
            mirrors: answer.mirrors.iter().map(deliver).collect(),
            is_host_known: pick.fit == Fit::Named,
            answer,
        })
    }

    fn behind(&self, plan: &RolloutPlan, state: &State, to: &Destination) -> Behind {
        let behind = self.behind_service(plan, state, &to.service);
        let Some(subset) = &to.subset else {
            return behind;
        };
        let is_steered = subset
            .defined_in
            .as_ref()
            .is_some_and(|key| plan.keys.contains(key));
        match behind {
            Behind::Rollout(selects) => Behind::Rollout(narrow(selects, subset, state)),
            // The Rollout need not name a Service whose subsets it steers, nor the app have it.
            Behind::Others if is_steered => Behind::Rollout(narrow(Selects::Any, subset, state)),
            other => other,
        }
    }

    pub fn behind_service(&self, plan: &RolloutPlan, state: &State, service: &Key) -> Behind {
        let rollout = &plan.rollout;
        if service.namespace != rollout.key().namespace {
            return Behind::Others;
        }
        let mut steered = state.services(rollout);
        if let Some((_, selects)) = steered.find(|(name, _)| **name == *service.name) {
            return Behind::Rollout(selects);
        }
        let running = state.written.and_then(|written| written.experiment);
        if let Some(behind) = running.and_then(|one| experiment_behind(rollout, one, service)) {
            return behind;
        }
        let is_of_experiment = || {
            let ended = |step| RunningExperiment {
                step,
                canary: state.template(),
                stable: Revision::Old,
            };
            (0..rollout.steps().len())
                .any(|step| experiment_behind(rollout, ended(step), service).is_some())
        };
        match self.deployed().get(service) {
            Some(service) if plan.is_unsteered(service, self.deployed()) => {
                Behind::Rollout(Selects::Any)
            }
            // A router can keep a backend after the experiment has ended, and its Service has gone.
            None if is_of_experiment() => Behind::Rollout(Selects::None),
            _ => Behind::Others,
        }
    }
}

/// What is behind a Service, if the experiment adds that Service to the routers.
fn experiment_behind(
    rollout: &Rollout,
    experiment: RunningExperiment,
    service: &Key,
) -> Option<Behind> {
    let mut variants = experiment.variants(rollout);
    let variant = variants.find(|variant| variant.service == *service.name)?;
    Some(Behind::experiment(variant.selects()))
}

/// The pods that both a Service and a subset select.
fn narrow(selects: Selects, subset: &Subset, state: &State) -> Selects {
    let Some(labels) = &subset.labels else {
        return Selects::None;
    };
    let Some(hash) = labels[HASH_LABEL].as_str() else {
        return selects;
    };
    let mut revisions = state.replica_sets().iter().map(|pods| pods.revision);
    match revisions
        .find(|revision| revision.hash() == hash)
        .map(Selects::Only)
    {
        Some(only) if selects == Selects::Any || selects == only => only,
        _ => Selects::None,
    }
}
