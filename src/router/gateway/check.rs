//! What goes wrong in routes and steps that the plugin accepts.

use serde_json::Value;

use super::{
    config::HTTP_ROUTE,
    controller::{Plugin, backends, rules},
};
use crate::{
    model::{App, Kind, Object, Place, Problem, Rule, ingress::Port, json::Json},
    router::{no_port, services, weight_committed},
};

impl Plugin {
    pub(super) fn route_flaws(&self, app: &App) -> Vec<Problem> {
        let (mut flaws, (stable, canary)) = (Vec::new(), services(&self.rollout, None));
        for (route, object) in self
            .config
            .routes
            .iter()
            .filter_map(|route| Some((route, app.get(&route.key)?)))
        {
            flaws.push(weight_committed(object, "spec.rules"));
            for (index, rule) in rules(&object.value).iter().enumerate() {
                let (place, has) = (object.place("spec.rules").index(index), |name| {
                    backends(rule).any(|one| one == name)
                });
                if route.takes_header_routes && self.is_managed(rule) {
                    let message =
                        "the plugin takes this rule for a header route of its own, and deletes it";
                    let remedy = "move it to another route object; the plugin deletes canary-only rules and those in managedRoutes";
                    flaws.push(Rule::RouteDeleted.at(place.clone(), message, remedy));
                } else if has(stable) && !has(canary) {
                    let message = "this rule lacks the canary Service, and at full weight the plugin sets stable's to 0 here too";
                    flaws.push(Rule::UnmanagedBackend.at(
                        place.clone(),
                        message,
                        format!("add `{canary}` to its backendRefs"),
                    ));
                }
                let own = rule["backendRefs"].items().iter().enumerate();
                let own =
                    own.filter(|(_, backend)| [stable, canary].contains(&backend["name"].text()));
                flaws.extend(own.filter_map(|(at, backend)| {
                    port_flaw(
                        backend,
                        place.clone().key("backendRefs").index(at),
                        object,
                        app,
                    )
                }));
            }
        }
        flaws
    }

    pub(super) fn step_flaws(&self) -> impl Iterator<Item = Problem> {
        let routes = &self.config.routes;
        self.rollout.steps().iter().enumerate().filter_map(move |(index, step)| {
            let place = || self.rollout.step_place(index);
            let has_http = routes.iter().any(|route| route.key.kind == HTTP_ROUTE);
            if step.set_header_route.is_some() && !routes.iter().any(|route| route.takes_header_routes) {
                let message = "no route of the plugin takes header routes, so this step changes nothing";
                Some(Rule::RouterIgnores.at(place(), message, "set `useHeaderRoutes: true` on an entry of httpRoutes or grpcRoutes"))
            } else if step.weighted_templates().next().is_some() && has_http {
                let message = "the plugin can leave this experiment's backends in the route, and requests to them then fail";
                let remedy = "check the HTTPRoute after the experiment and remove them, or drop the templates' weights";
                Some(Rule::ExperimentBackendStays.at(place(), message, remedy))
            } else if step.weighted_templates().next().is_some() {
                let message = "the plugin weights experiments in HTTPRoutes only";
                Some(Rule::RouterIgnores.at(place(), message, "remove the templates' weights"))
            } else {
                None
            }
        })
    }
}

fn port_flaw(backend: &Value, place: Place, route: &Object, app: &App) -> Option<Problem> {
    if backend["port"].is_null() {
        let message =
            "a Service in `backendRefs` needs `port`, and the API server refuses it without";
        return Some(Rule::MissingField.at(place, message, "add `port`"));
    }
    let (service, port) = (
        app.get(&route.key.sibling(Kind::SERVICE, backend["name"].text()))?,
        Port::of(&backend["port"]),
    );
    (!port.is_on(service)).then(|| no_port(place.key("port"), port, service))
}
