//! A frame's share of the traffic, found by sending the Rollout's measured request through its
//! objects.

use super::{Behind, Forecast, Reply, RolloutPlan};
use crate::{
    model::{FrameName, Kind, ServiceRole},
    router::Cluster,
    timeline::{Moment, Role, Selects, State, Update, without_dust},
    traffic::Outcome,
};

/// What becomes of a Rollout's requests in one frame. Each part is from 0 to 1.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// The part that reaches ready pods of the newest revision.
    pub share: f64,
    /// The part that gets an error, because its backend has no ready pod.
    pub failing: f64,
    /// The first such backend: a Service or a subset.
    pub empty_backend: Option<String>,
}

impl Forecast {
    /// None if the balancer refuses these objects, so that what it goes on serving cannot be told.
    pub fn traffic(&self, plan: &RolloutPlan, state: &State, objects: &Cluster) -> Option<Traffic> {
        let network = self.network();
        let Some(measured) = self.measured(plan) else {
            return Some(Traffic::assumed(plan, state));
        };
        let request = &measured.request;
        let reply = if network.can_read(objects) {
            network
                .reply_by(measured.pick, plan, state, objects, request)
                .ok()?
        } else {
            network.reply(plan, state, objects, request).ok()??
        };
        Some(Traffic::of(&reply, state))
    }

    /// Whether a router's destination fails requests for want of pods, with the objects of a frame
    /// on the way to promotion and the pods of `state`.
    pub fn drops_requests(&self, plan: &RolloutPlan, frame: FrameName, state: &State) -> bool {
        // Some balancers need stable pods whatever the weight.
        let is_turned_away = || {
            let mut objects = self.rest.only(&plan.keys);
            for moment in plan.promote.iter().filter(|moment| moment.name <= frame) {
                plan.advance(moment, &self.rest, &mut objects);
            }
            self.traffic(plan, state, &objects)
                .is_some_and(|traffic| traffic.failing > 0.0)
        };
        plan.controller.has_router()
            && plan.has_requests_to_lose()
            && (Traffic::assumed(plan, state).failing > 0.0
                || plan.lacks_stable_pods(state) && is_turned_away())
    }
}

impl RolloutPlan {
    /// Whether a request that fails is a harm. A Rollout that is scaled to nothing is meant to serve
    /// nothing, and a new one served nothing, unless it takes over from a Deployment.
    pub fn has_requests_to_lose(&self) -> bool {
        let takes_over = self.takeover().is_some_and(|one| one.running > 0);
        self.rollout.replicas > 0 && (takes_over || self.update() != Some(Update::Creates))
    }

    /// A request fails only at a backend with no pods. If these moments can have none, no request
    /// need be sent to tell.
    pub fn may_fail_in<'a>(&self, moments: impl IntoIterator<Item = &'a Moment>) -> bool {
        let lacks_pods = |state: &State| {
            let services = state.services(&self.rollout).map(|(_, selects)| selects);
            let mut backends = services.chain([Selects::Any]);
            backends.any(|selects| state.ready(selects) == 0)
        };
        // Other routes than an Ingress's can lead to a subset of a Service's pods.
        let is_by_ingress =
            !self.keys.is_empty() && self.keys.iter().all(|key| key.kind == Kind::INGRESS);
        // An experiment can leave a backend behind.
        let mut steps = self.rollout.steps().iter();
        !is_by_ingress
            || moments.into_iter().any(|moment| lacks_pods(&moment.state))
            || steps.any(|step| step.experiment.is_some())
    }

    /// Whether nothing but the pods can divide a canary's traffic. With `trafficRouting: {}`,
    /// something that rollcast does not see may move it.
    pub fn traffic_follows_pods(&self) -> bool {
        let canary = self.rollout.canary();
        canary.is_some_and(|canary| canary.traffic_routing.is_none())
    }

    /// The role in which the controller ties a Service to one revision, though no router moves the
    /// traffic on from there.
    pub fn pinned_as(&self, service: &str) -> Option<ServiceRole> {
        let mut roles = ServiceRole::EVER_STABLE.into_iter();
        let role = roles.find(|&role| self.rollout.service(role) == Some(service));
        role.filter(|_| !self.controller.has_router())
    }

    /// Whether the router's stable destination has no ready pod.
    pub fn lacks_stable_pods(&self, state: &State) -> bool {
        let destinations = self.controller.destinations(state);
        destinations.is_some_and(|[stable, _]| !Behind::Rollout(stable.selects).has_pods(state))
    }
}

impl Traffic {
    pub fn of(reply: &Reply, state: &State) -> Traffic {
        let mut traffic = Traffic::default();
        if let Outcome::NoPods(service) = &reply.answer.outcome {
            traffic.fail(1.0, &service.name);
        }
        for delivery in &reply.deliveries {
            let to = &delivery.to;
            let subset = to.subset.as_ref().map(|subset| subset.name.as_str());
            traffic.send(
                to.share,
                subset.unwrap_or(&to.service.name),
                delivery.behind,
                state,
            );
        }
        traffic.rounded()
    }

    /// With no rule to send a request through, traffic is taken to follow the weight, or else the
    /// ready pods. Unlike the `intended_share`, what goes to a backend with no pods fails.
    pub fn assumed(plan: &RolloutPlan, state: &State) -> Traffic {
        let mut traffic = Traffic::default();
        for to in plan.controller.all_destinations(state) {
            let (name, behind) = match to.role {
                Role::Stable => ("stable", Behind::Rollout(to.selects)),
                Role::Canary => ("canary", Behind::Rollout(to.selects)),
                Role::Unrouted => (plan.rollout.name(), Behind::Rollout(to.selects)),
                Role::Experiment => ("", Behind::experiment(to.selects)),
            };
            traffic.send(to.share, name, behind, state);
        }
        traffic.rounded()
    }

    fn send(&mut self, share: f64, backend: &str, behind: Behind, state: &State) {
        self.share += share * behind.new_share(state);
        if !behind.has_pods(state) {
            self.fail(share, backend);
        }
    }

    fn fail(&mut self, share: f64, backend: &str) {
        if share > 0.0 {
            self.failing += share;
            // An experiment with no Service has no name, and a finding of its own.
            if !backend.is_empty() {
                self.empty_backend.get_or_insert_with(|| backend.into());
            }
        }
    }

    fn rounded(self) -> Traffic {
        Traffic {
            share: without_dust(self.share),
            failing: without_dust(self.failing),
            ..self
        }
    }
}
