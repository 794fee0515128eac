//! Header and mirror routes, which the controller puts before all others, with no match or setting
//! of theirs.

use serde_json::Value;

use crate::{
    model::{Object, Problem, Rule, Side, Step, json::Json, words},
    router::{
        fields_lost,
        istio::{
            balancer::{Served, takes_path_of},
            controller::{Istio, lacks_http, select::Selection, weigh::Role},
        },
    },
};

/// `widest` is the index of the first route that takes every request.
pub fn check(
    istio: &Istio,
    object: &Object,
    selection: &Selection,
    served: &Served,
    widest: Option<usize>,
) -> Vec<Problem> {
    let steps = istio.rollout.steps().iter().enumerate();
    let routes = object.value.at("spec.http").items();
    let mut problems = Vec::new();
    let mut told = Vec::new();
    for (index, step) in steps {
        let changes = step.routes().filter(|change| change.sets);
        let written = istio.routes_for(routes, selection, step, Side::Ping);
        for (change, route) in changes.zip(written.iter().flatten()) {
            let added = Added {
                istio,
                object,
                selection,
                step,
                index,
                field: change.field,
                name: change.name,
                route,
            };
            // Each step of a kind has the same faults, and the first is enough to tell.
            for problem in [
                added.unweighted(),
                added.other_app(served, widest),
                added.lost_settings(),
            ]
            .into_iter()
            .flatten()
            {
                if !told.contains(&(problem.rule, change.field)) {
                    told.push((problem.rule, change.field));
                    problems.push(problem);
                }
            }
        }
    }
    problems
}

/// The route that one step adds to one VirtualService.
struct Added<'a> {
    istio: &'a Istio,
    object: &'a Object,
    selection: &'a Selection,
    step: &'a Step,
    index: usize,
    field: &'a str,
    name: &'a str,
    route: &'a Value,
}

impl Added<'_> {
    fn routes(&self) -> &[Value] {
        self.object.value.at("spec.http").items()
    }

    fn unweighted(&self) -> Option<Problem> {
        let place = self.istio.rollout.step_place(self.index);
        let key = &self.object.key;
        if lacks_http(self.object) {
            let message =
                format!("{key} has no http routes, so the controller fails on this step for good");
            let remedy = "remove the step, or give the VirtualService an http route";
            return Some(Rule::RouterJams.at(place, message, remedy));
        }
        if !self
            .istio
            .stops_weighting(self.object, self.selection, self.step)
        {
            return None;
        }
        let message = format!(
            "once this route is added, the controller stops weighting the own route of {key}"
        );
        let remedy = "name that route, and list it in the virtualService's `routes`";
        Some(Rule::WeightNotWritten.at(place, message, remedy))
    }

    /// Whether it takes the path that a route is written for. So a route that takes every path loses
    /// none of its own to a narrower one.
    fn overlaps(&self, route: &Value, served: &Served) -> bool {
        let place = || self.istio.rollout.step_place(self.index);
        let theirs = served.matches(route);
        let mut own = self.route["match"].items().iter();
        own.any(|entry| {
            theirs
                .iter()
                .any(|other| takes_path_of(entry, other, place))
        })
    }

    fn is_own(&self, route: &Value) -> bool {
        let mut roles = route["route"]
            .items()
            .iter()
            .map(|to| self.istio.role(to, Side::Ping));
        roles.any(|role| matches!(role, Role::Stable | Role::Canary))
    }

    fn other_app(&self, served: &Served, widest: Option<usize>) -> Option<Problem> {
        let is_taken = |route: &Value| {
            !self.is_own(route) && !self.istio.is_managed(route) && self.overlaps(route, served)
        };
        let reached = widest.map_or(self.routes(), |last| &self.routes()[..=last]);
        let index = reached.iter().position(is_taken)?;
        let message = format!(
            "the route `{}` goes before this one, and sends its requests to the Rollout's pods too",
            self.name
        );
        let remedy =
            "move the Rollout's route to a delegate VirtualService, and name that in the Rollout";
        Some(self.problem(Rule::ManagedRouteElsewhere, index, "", message, remedy))
    }

    fn lost_settings(&self) -> Option<Problem> {
        let picked = self.selection.pick("http", self.routes());
        picked.into_iter().find_map(|index| {
            let route = &self.routes()[index];
            let lost = fields_lost(route, self.route);
            let first = lost.first()?;
            let message = format!(
                "requests that the route `{}` takes lose this route's {}",
                self.name,
                words::list(lost.iter().map(|name| format!("`{name}`")))
            );
            let remedy = "move the Rollout's route to a delegate VirtualService, \
                    and keep these settings on the root's route";
            Some(self.problem(Rule::ManagedRouteDiffers, index, first, message, remedy))
        })
    }

    fn problem(
        &self,
        rule: Rule,
        route: usize,
        field: &str,
        message: String,
        remedy: &str,
    ) -> Problem {
        let place = self.object.place("spec.http").index(route).field(field);
        let step = self.istio.rollout.step_place(self.index).key(self.field);
        rule.at(place, message, remedy)
            .see(step, "the route is set here")
    }
}
