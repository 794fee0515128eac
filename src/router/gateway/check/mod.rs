//! What goes wrong in routes and steps that the plugin accepts.

mod schema;

pub use schema::refused_write;
use serde_json::Value;

use super::{
    config::Route,
    controller::{Plugin, backends, header_rule, rules},
};
use crate::{
    model::{
        App, Kind, Object, Place, Problem, Rule, Step, ingress::Port, json::Json,
        namespace_unstated,
    },
    router::{Cluster, fields_lost, named_services, no_port, weight_committed},
};

pub fn flaws(plugin: &Plugin, app: &App, rest: &Cluster) -> Vec<Problem> {
    let steps = plugin.rollout.steps().iter().enumerate();
    let mut flaws: Vec<_> = steps
        .filter_map(|(index, step)| step_flaw(plugin, index, step))
        .collect();
    for route in &plugin.config.routes {
        let Some(object) = app.get(&route.key) else {
            continue;
        };
        flaws.push(weight_committed(object, "spec.rules"));
        flaws.extend(header_route_flaw(plugin, route, object));
        let kept = rules(&rest.version_of(object).value);
        let loses_managed = !kept.iter().any(|rule| plugin.is_managed(rule));
        for (index, rule) in rules(&object.value).iter().enumerate() {
            let place = object.place("spec.rules").index(index);
            match loses_managed && plugin.is_managed(rule) {
                true => flaws.push(deleted(place.clone())),
                false => flaws.extend(rule_flaw(plugin, route, rule, &place)),
            }
            for (index, backend) in rule["backendRefs"].items().iter().enumerate() {
                let place = place.clone().key("backendRefs").index(index);
                flaws.extend(backend_flaw(plugin, backend, place, object, app));
            }
        }
    }
    flaws
}

fn step_flaw(plugin: &Plugin, index: usize, step: &Step) -> Option<Problem> {
    let routes = &plugin.config.routes;
    let place = plugin.rollout.step_place(index);
    if step.set_header_route.is_some() && !routes.iter().any(|route| route.takes_header_routes) {
        let message = "no route of the plugin takes header routes, so this step changes nothing";
        let remedy = "set `useHeaderRoutes: true` on an entry of httpRoutes or grpcRoutes";
        return Some(Rule::RouterIgnores.at(place, message, remedy));
    }
    step.weighted_templates().next()?;
    if !plugin.config.takes_experiments() {
        let message = "the plugin weights experiments in HTTPRoutes only";
        return Some(Rule::RouterIgnores.at(place, message, "remove the templates' weights"));
    }
    let message = "the plugin can leave this experiment's backends in the route, \
        and requests to them then fail";
    let remedy =
        "check the HTTPRoute after the experiment and remove them, or drop the templates' weights";
    Some(Rule::ExperimentBackendStays.at(place, message, remedy))
}

fn deleted(rule: Place) -> Problem {
    let message = "the plugin takes this rule for a header route of its own, and deletes it";
    let remedy = "move it to another route object; \
        the plugin deletes canary-only rules and those in managedRoutes";
    Rule::RouteDeleted.at(rule, message, remedy)
}

fn rule_flaw(plugin: &Plugin, route: &Route, rule: &Value, place: &Place) -> Option<Problem> {
    let (stable, canary) = named_services(&plugin.rollout);
    if !plugin.is_weighted(route, rule) || !has_backend(rule, stable) || has_backend(rule, canary) {
        return None;
    }
    let message = "this rule lacks the canary Service, \
        and at full weight the plugin sets stable's to 0 here too";
    let remedy = format!("add `{canary}` to its backendRefs");
    Some(Rule::UnmanagedBackend.at(place.clone(), message, remedy))
}

fn has_backend(rule: &Value, service: &str) -> bool {
    backends(rule).any(|name| name == service)
}

/// The plugin finds its backends by name alone.
fn backend_flaw(
    plugin: &Plugin,
    backend: &Value,
    place: Place,
    route: &Object,
    app: &App,
) -> Option<Problem> {
    let (stable, canary) = named_services(&plugin.rollout);
    let service = route.key.referent(Kind::SERVICE, backend);
    if ![stable, canary].contains(&&*service.name) {
        return None;
    }
    let own = &plugin.rollout.key().namespace;
    if service.namespace != *own {
        let rollout = &plugin.rollout.object;
        if !rollout.origin.has_namespace {
            return Some(namespace_unstated(
                rollout,
                &service,
                &service.namespace,
                place,
            ));
        }
        let message = format!(
            "this backend is {service} of `{}`, and the Rollout's is in `{own}`",
            service.namespace
        );
        let remedy = format!("add `namespace: {own}`, and a ReferenceGrant there");
        return Some(Rule::MissingBackend.at(place, message, remedy));
    }
    if backend["port"].is_null() {
        let message =
            "a Service in `backendRefs` needs `port`, and the API server refuses it without";
        return Some(Rule::MissingField.at(place, message, "add `port`"));
    }
    // The API does not say what a Gateway answers for a port that the Service lacks. So the balancer
    // leaves ports alone, and the frames show the share once this is mended.
    let service = app.get(&service)?;
    let port = Port::of(&backend["port"]);
    (!port.is_on(service)).then(|| no_port(place.key("port"), port, service))
}

/// A header route copies a rule's matches and filters, and of its canary backend only the name and
/// the port.
fn header_route_flaw(plugin: &Plugin, route: &Route, object: &Object) -> Option<Problem> {
    let rollout = &plugin.rollout;
    let first = rollout.header_routes().next();
    let (step, header_route) = first.filter(|_| route.takes_header_routes)?;
    let step = rollout.step_place(step).key("setHeaderRoute");
    let (_, canary) = named_services(rollout);
    let source = rules(&object.value)
        .iter()
        .find(|rule| plugin.gets_header_route(rule))?;
    let copy = header_rule(source, 0, header_route, canary);
    let backend = route.key.referent(Kind::SERVICE, &copy["backendRefs"][0]);
    // Where the Rollout states none, the backends have the finding, with the right remedy.
    if backend.namespace != rollout.key().namespace && rollout.object.origin.has_namespace {
        let message = format!(
            "the plugin gives this route's backend no namespace, \
             so it names Service/{canary} of `{}`, which is not the Rollout's",
            route.key.namespace
        );
        let remedy = format!(
            "move {} to the Rollout's namespace, or remove the step",
            route.key
        );
        return Some(
            Rule::MissingBackend
                .at(step, message, remedy)
                .see(object.place("metadata.namespace"), "the route's namespace"),
        );
    }
    let mut rules = rules(&object.value).iter().enumerate();
    let (place, lost) = rules.find_map(|(index, rule)| {
        let copy = header_rule(rule, 0, header_route, canary);
        let lost = lost_setting(rule, &copy, canary).filter(|_| plugin.gets_header_route(rule))?;
        Some((object.place("spec.rules").index(index), lost))
    })?;
    let message = format!("requests that the header route takes lose this rule's {lost}");
    let remedy = "set filters on the rule and not on a backend, \
        and other settings in a policy for the whole route";
    Some(
        Rule::ManagedRouteDiffers
            .at(place, message, remedy)
            .see(step, "the route is set here"),
    )
}

fn lost_setting<'a>(rule: &'a Value, copy: &Value, canary: &str) -> Option<&'a str> {
    let backend = rule["backendRefs"]
        .items()
        .iter()
        .find(|backend| backend["name"] == canary)?;
    if fields_lost(backend, &copy["backendRefs"][0]).contains(&"filters") {
        return Some("filters on the canary backend");
    }
    fields_lost(rule, copy).first().copied()
}
