//! What the controller deletes from, or cannot do with, Istio objects that it accepts.

mod steps;

use serde_json::Value;

use super::balancer::{Roots, Served};
use super::controller::{
    Istio, Subsets, host,
    select::{PROTOCOLS, Selection},
    weight,
};
use super::kinds::VIRTUAL_SERVICE;
use crate::{
    model::{App, Object, Problem, Report, Rule, Side, json::Json, words},
    router::{self, Cluster, Installed, RefusedWrite, Refuser, weight_committed},
};

pub fn flaws(istio: &Istio, app: &App, rest: &Cluster) -> Vec<Problem> {
    let mut flaws = Vec::new();
    for (object, selection) in istio
        .virtual_services
        .iter()
        .filter_map(|(key, one)| Some((app.get(key)?, one)))
    {
        flaws.push(weight_committed(object, "spec"));
        flaws.extend(deleted_destinations(istio, object, selection));
        let at_rest = rest.version_of(object);
        flaws.extend(deleted_routes(istio, object, at_rest));
        let served = Served::of(object, app);
        let widest = served.first_taking_all();
        flaws.extend(widest.and_then(|widest| shadowed(object, selection, widest)));
        flaws.extend(steps::check(istio, object, selection, &served, widest));
    }
    if let Some((rule, names)) = &istio.subsets {
        let at_rest = rest.version_of(rule);
        subsets(rule, at_rest, names, &mut flaws);
    }
    flaws
}

pub fn refused_write(object: &Object) -> Option<RefusedWrite> {
    let routes = PROTOCOLS
        .iter()
        .flat_map(|protocol| object.value["spec"][protocol].items());
    let mut weights = routes.flat_map(|route| route["route"].items()).map(weight);
    let negative = weights.find(|weight| *weight < 0)?;
    Some(RefusedWrite {
        by: Refuser::ApiServer,
        place: object.place("spec"),
        fault: format!("the weight {negative}"),
        remedy: "keep the sum of the weights at 100 or less, or run controller 1.9 or later",
    })
}

fn deleted_destinations(istio: &Istio, object: &Object, selection: &Selection) -> Vec<Problem> {
    let is_deleted = |to: &Value| istio.deletes(to, Side::Ping);
    let mut flaws = Vec::new();
    for protocol in PROTOCOLS {
        let routes = object.value["spec"][protocol].items();
        for route in selection.pick(protocol, routes) {
            let destinations = routes[route]["route"].items().iter().enumerate();
            for (index, to) in destinations.filter(|(_, to)| is_deleted(to)) {
                let place = object.place("spec").key(protocol).index(route);
                let message = format!(
                    "the controller deletes the destination `{}` when it first writes a weight",
                    host(to)
                );
                let remedy = "move it to a route that the Rollout does not select";
                flaws.push(Rule::RouteDeleted.at(place.key("route").index(index), message, remedy));
            }
        }
    }
    flaws
}

fn deleted_routes(istio: &Istio, object: &Object, at_rest: &Object) -> Vec<Problem> {
    let [routes, kept] = [object, at_rest].map(|one| one.value.at("spec.http").items());
    if kept.iter().any(|route| istio.is_managed(route)) {
        return Vec::new();
    }
    let managed = (0..routes.len()).filter(|&index| istio.is_managed(&routes[index]));
    let places = managed.map(|index| object.place("spec.http").index(index));
    places.map(router::managed_route_deleted).collect()
}

/// Istio takes the first route that matches.
fn shadowed(object: &Object, selection: &Selection, widest: usize) -> Option<Problem> {
    let routes = object.value.at("spec.http").items();
    let place = |index| object.place("spec.http").index(index);
    let weighted = selection.pick("http", routes);
    let hidden = *weighted.iter().find(|index| **index > widest)?;
    let is_own = weighted.contains(&widest);
    router::shadowed("this route", place(hidden), place(widest), is_own)
}

pub fn check_hosts(installed: &Installed, report: &mut Report) {
    for roots in Roots::unmerged(installed.deployed) {
        for plan in &installed.planned {
            let weighted = plan.keys.iter().filter(|key| key.kind == VIRTUAL_SERVICE);
            let objects = weighted.filter_map(|key| installed.app.get(key));
            let taken = objects.filter_map(|object| host_taken(object, &roots));
            report.on([plan.rollout.key()]).extend(taken);
        }
    }
}

fn host_taken<'a>(object: &'a Object, roots: &Roots<'a>) -> Option<Problem> {
    let (other, host) = roots.rival(object)?;
    let message = format!(
        "{} has the host `{host}` too, and sidecars take only the older of the two, \
         so the weights may move nothing",
        other.key
    );
    let remedy = "put the routes of both in one VirtualService";
    let problem = Rule::RouteShadowed.at(object.place("spec.hosts"), message, remedy);
    Some(problem.see(other.place("spec.hosts"), "the same host"))
}

fn subsets(rule: &Object, at_rest: &Object, names: &Subsets, flaws: &mut Vec<Problem>) {
    let found = || {
        rule.value
            .at("spec.subsets")
            .items()
            .iter()
            .map(|subset| subset["name"].text())
    };
    let wanted = [names.stable_subset_name.as_str(), &names.canary_subset_name];
    for name in wanted
        .into_iter()
        .filter(|name| found().all(|found| found != *name))
    {
        let message = format!(
            "{} has no subset `{name}`, so the controller cannot tie it to a revision",
            rule.key
        );
        let remedy = format!("add it; the subsets are: {}", words::list(found()));
        flaws.push(Rule::IstioSubsetMissing.at(rule.place("spec.subsets"), message, remedy));
    }
    let kept = at_rest.value.at("spec.subsets").items();
    for (index, name) in found()
        .enumerate()
        .filter(|(_, name)| kept.iter().all(|subset| subset["name"].text() != *name))
    {
        let message =
            format!("the controller deletes the subset `{name}`, and routes to it then fail");
        let remedy = "move it to a DestinationRule that the Rollout does not name";
        flaws.push(Rule::RouteDeleted.at(rule.place("spec.subsets").index(index), message, remedy));
    }
}
