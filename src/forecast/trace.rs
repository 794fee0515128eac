//! One request followed through every frame of a Rollout.

use super::{Forecast, Frame, RolloutPlan};
use crate::{
    model::{Key, Problem, Result, Scenario, words},
    router::{Cluster, table},
    timeline::{Revision, Selects, State},
    traffic::{Answer, Fit, Outcome, Request},
};

pub struct Trace<'a> {
    pub plan: &'a RolloutPlan,
    pub stops: Vec<(Frame, Answer)>,
    pub relevance: Relevance,
}

/// How much a request has to do with a Rollout.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relevance {
    /// A rule names the request's host, and does not merely take any.
    pub is_host_known: bool,
    /// In some frame the request reaches one of the Rollout's Services.
    pub reaches_rollout: bool,
}

/// A trace for each selected Rollout that the request reaches; if it reaches none, for the first.
pub fn trace<'a>(
    forecast: &'a Forecast,
    request: &Request,
    scenario: Scenario,
) -> Result<Vec<Trace<'a>>> {
    let tracer = Tracer { forecast, request };
    let at_rest = tracer
        .answer(&Cluster::default(), &[], &|_| true)
        .ok()
        .flatten();
    let is_near = |plan: &&RolloutPlan| {
        plan.rollout
            .steps()
            .iter()
            .any(|step| step.routes().next().is_some())
            || at_rest
                .as_ref()
                .is_none_or(|(answer, _)| plan.is_reached(&answer.outcome))
    };
    let mut traces = Vec::new();
    for plan in forecast.selected().filter(is_near) {
        traces.extend(
            tracer
                .follow(plan, scenario)?
                .filter(|trace| trace.relevance.reaches_rollout),
        );
    }
    for plan in forecast.selected() {
        if !traces.is_empty() {
            break;
        }
        traces.extend(tracer.follow(plan, scenario)?);
    }
    match forecast.selected().next().filter(|_| traces.is_empty()) {
        Some(plan) => Err(cannot_match(plan)),
        None => Ok(traces),
    }
}

fn cannot_match(plan: &RolloutPlan) -> Problem {
    let routers = match &plan.routers[..] {
        [] => "no router".into(),
        routers => words::list(routers.iter().map(|(title, _)| title)),
    };
    Problem::new(
        format!(
            "route cannot match requests for {}, which uses {routers}",
            plan.rollout.key()
        ),
        "use `rollcast plan` for its shares",
    )
}

struct Tracer<'a, 'r> {
    forecast: &'a Forecast,
    request: &'r Request,
}

impl<'a> Tracer<'a, '_> {
    /// None for a Rollout whose router's objects no balancer here reads.
    fn follow(&self, plan: &'a RolloutPlan, scenario: Scenario) -> Result<Option<Trace<'a>>> {
        let deployed = self.forecast.deployed(&Cluster::default());
        let balancers = table::balancers(&deployed);
        let is_read = |key| balancers.iter().any(|one| one.is_made_from(key));
        if plan.controller.has_router() && !plan.keys.iter().any(is_read) {
            return Ok(None);
        }
        let mut trace = Trace {
            plan,
            stops: Vec::new(),
            relevance: Relevance::default(),
        };
        for frame in self.forecast.frames(plan, scenario)? {
            let state = &frame.moment.state;
            let has_pods = |service: &Key| plan.pods_behind(service, state) != Some(0);
            let Some((answer, fit)) = self.answer(&frame.objects, &plan.keys, &has_pods)? else {
                return Ok(None);
            };
            trace.relevance.reaches_rollout |= plan.is_reached(&answer.outcome);
            trace.relevance.is_host_known |= fit == Fit::Named;
            trace.stops.push((frame, answer));
        }
        Ok(Some(trace))
    }

    /// The balancer that knows the host best answers; of several, the one that is made from `own` objects.
    fn answer(
        &self,
        frame: &Cluster,
        own: &[Key],
        has_pods: &dyn Fn(&Key) -> bool,
    ) -> Result<Option<(Answer, Fit)>> {
        let deployed = self.forecast.deployed(frame);
        let balancers = table::balancers(&deployed);
        let ranked = balancers.iter().map(|one| {
            (
                one.fit(&self.request.host),
                own.iter().any(|key| one.is_made_from(key)),
                one,
            )
        });
        let ranked: Vec<_> = ranked.collect();
        let Some(&(fit, _, best)) = ranked
            .iter()
            .rev()
            .max_by_key(|(fit, is_own, _)| (*fit, *is_own))
        else {
            return Ok(None);
        };
        let mut answer = best.answer(self.request, has_pods)?;
        if ranked.iter().filter(|(fit, ..)| *fit == Fit::Named).count() > 1 {
            answer.caveat.get_or_insert(
                "another load balancer has this host too, and DNS decides between them".into(),
            );
        }
        Ok(Some((answer, fit)))
    }
}

impl RolloutPlan {
    /// What a Service selects, if the Rollout steers it or made it for an experiment.
    pub fn selection(&self, service: &Key, state: &State) -> Option<Selects> {
        let rollout = &self.rollout;
        let named = state
            .services(rollout)
            .find(|(name, _)| *name == &*service.name)
            .map(|(_, selects)| selects);
        let of_experiment = || {
            let step = state.written?.experiment?;
            let mut templates = rollout.steps()[step].weighted_templates();
            let (_, template, _) = templates
                .find(|(_, one, _)| rollout.experiment_service(step, one) == *service.name)?;
            Some(Selects::Only(Revision::of_template(&template.spec_ref)))
        };
        named
            .or_else(of_experiment)
            .filter(|_| service.namespace == rollout.key().namespace)
    }

    /// The available pods behind a Service that the Rollout names.
    pub fn pods_behind(&self, service: &Key, state: &State) -> Option<i32> {
        let selects = self
            .selection(service, state)
            .filter(|_| self.names(service))?;
        Some(state.reached(selects, |pods| pods.available))
    }

    fn names(&self, service: &Key) -> bool {
        service.namespace == self.rollout.key().namespace
            && self
                .rollout
                .services()
                .any(|(_, name)| *name == *service.name)
    }

    fn is_reached(&self, outcome: &Outcome) -> bool {
        matches!(outcome, Outcome::Forward(shares) if shares.iter().any(|(service, _)| self.names(service)))
    }
}
