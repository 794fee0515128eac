//! Problems that several routers word alike.

use std::fmt::Display;

use serde_json::{Value, json};

use crate::model::{Object, Place, Problem, Rule, ingress::Port, json::Json, words};

/// `object` has no route to `wanted`, only to those `found`.
pub fn no_backend<'a>(
    rule: Rule,
    place: Place,
    object: &Object,
    wanted: &str,
    found: impl Iterator<Item = &'a str>,
) -> Problem {
    let found: std::collections::BTreeSet<_> = found.filter(|name| !name.is_empty()).collect();
    let message = format!(
        "{} has no route to `{wanted}`, which the controller looks for",
        object.key
    );
    let remedy = format!(
        "add one, or correct the name; it routes to: {}",
        words::list(found)
    );
    rule.at(place, message, remedy)
        .see(object.place("spec"), "the routes are here")
}

/// A route names a port that the Service lacks.
pub fn no_port(place: Place, port: Port, service: &Object) -> Problem {
    let ports = words::list(
        service
            .value
            .at("spec.ports")
            .items()
            .iter()
            .map(|port| &port["port"]),
    );
    let message = format!(
        "{} has no port {port}, so it serves none of this route's requests",
        service.key
    );
    let remedy =
        format!("give the stable and the canary Service the same ports; this one has: {ports}");
    Rule::PortMissing
        .at(place, message, remedy)
        .see(service.place("spec.ports"), "its ports")
}

/// Advice for routers whose weights stand in an object that Git also holds.
pub fn weight_committed(object: &Object, field: &str) -> Problem {
    let message = format!(
        "the controller rewrites the weights in {}, and a sync in mid-rollout puts Git's back",
        object.key
    );
    Rule::WeightCommitted.breach(object.place(field), message)
}

/// A route of the user's own, which has the name of one of the controller's.
pub fn managed_route_deleted(route: Place) -> Problem {
    let message = "the controller deletes this route between updates, \
        because managedRoutes lists its name";
    Rule::RouteDeleted.at(route, message, "rename one of the two")
}

/// The fields of a route that its copy lacks.
pub fn fields_lost<'a>(route: &'a Value, copy: &Value) -> Vec<&'a str> {
    let stated = route
        .entries()
        .filter(|(_, value)| !value.is_null() && **value != json!([]));
    let fields = stated.map(|(field, _)| field.as_str());
    fields.filter(|field| copy[field].is_null()).collect()
}

/// A Rollout's weighted route, which `wider` hides. Behind a route of the same Rollout, the
/// requests still follow its weights.
pub fn shadowed(route: impl Display, place: Place, wider: Place, is_own: bool) -> Option<Problem> {
    (!is_own).then(|| {
        let message = format!("no request reaches {route}, so its weights move nothing");
        let problem = Rule::RouteShadowed.at(place, message, "put it before the wider one");
        problem.see(wider, "this comes first, and takes them all")
    })
}
