//! Which routes of a VirtualService carry the weights, and whether the controller accepts them.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::{Istio, host, subset};
use crate::{
    model::{Object, Place, Result, Rule, Side, json::Json, words},
    router::no_backend,
};

pub const PROTOCOLS: [&str; 3] = ["http", "tls", "tcp"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selection {
    pub name: String,
    pub routes: Vec<String>,
    tls_routes: Vec<Listener>,
    tcp_routes: Vec<Listener>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listener {
    port: i64,
    sni_hosts: BTreeSet<String>,
}

impl Listener {
    fn is(&self, route: &Value) -> bool {
        let matches = route["match"].items();
        let ports: BTreeSet<_> = matches
            .iter()
            .map(|test| test["port"].as_i64().unwrap_or(0))
            .collect();
        let hosts: BTreeSet<_> = matches
            .iter()
            .flat_map(|test| test["sniHosts"].items())
            .map(Json::text)
            .collect();
        ports.len() <= 1
            && ports.first().unwrap_or(&0) == &self.port
            && hosts.iter().eq(&self.sni_hosts)
    }
}

/// The http routes with these names. With no name, the only route, or else the first unnamed one.
pub fn named<'a>(routes: &[Value], names: impl IntoIterator<Item = &'a str>) -> Vec<usize> {
    let position = |name: &str| routes.iter().position(|route| route["name"].text() == name);
    let mut names = names.into_iter().peekable();
    match names.peek() {
        None if routes.len() == 1 => vec![0],
        None => position("").into_iter().collect(),
        Some(_) => names.filter_map(position).collect(),
    }
}

impl Selection {
    fn listeners(&self, protocol: &str) -> &[Listener] {
        if protocol == "tls" {
            &self.tls_routes
        } else {
            &self.tcp_routes
        }
    }

    /// The indices of the selected routes of one protocol.
    pub fn pick(&self, protocol: &str, routes: &[Value]) -> Vec<usize> {
        let listeners = self.listeners(protocol);
        match protocol {
            "http" => named(routes, self.routes.iter().map(String::as_str)),
            _ if listeners.is_empty() => (0..routes.len().min(1)).collect(),
            _ => (0..routes.len())
                .filter(|&index| listeners.iter().any(|one| one.is(&routes[index])))
                .collect(),
        }
    }

    /// What it lists that the routes lack, and the remedy.
    fn lacking(&self, protocol: &str, routes: &[Value]) -> Option<(String, String)> {
        if protocol == "http" {
            let names = routes.iter().map(|route| route["name"].text());
            let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
            let name = self
                .routes
                .iter()
                .find(|name| !names.contains(&name.as_str()))?;
            return Some((format!("route named `{name}`"), words::choices(name, names)));
        }
        let exists = |listener: &Listener| routes.iter().any(|route| listener.is(route));
        let what = format!("{protocol} route with exactly this port and these hosts");
        let remedy = "copy them from the route's `match`".into();
        (!self.listeners(protocol).iter().all(exists)).then_some((what, remedy))
    }
}

impl Istio {
    pub(super) fn validate(
        &self,
        object: &Object,
        selection: &Selection,
        place: &Place,
    ) -> Result<()> {
        let invalid = |field: &str, message: String, remedy: String| {
            let problem = Rule::MissingBackend.at(place.clone().field(field), message, remedy);
            Err(problem.see(object.place("spec"), "the routes are here"))
        };
        let key = &object.key;
        let present = PROTOCOLS.map(|protocol| (protocol, object.value["spec"][protocol].items()));
        if present.iter().all(|(_, routes)| routes.is_empty()) {
            let message = format!("{key} has no http, tls or tcp route");
            return invalid("name", message, "add one".into());
        }
        for (protocol, routes) in present.into_iter().filter(|(_, routes)| !routes.is_empty()) {
            let (field, listed) = match protocol {
                "http" => ("routes".into(), selection.routes.len()),
                _ => (
                    format!("{protocol}Routes"),
                    selection.listeners(protocol).len(),
                ),
            };
            let own = routes
                .iter()
                .filter(|route| !self.is_managed(route))
                .count();
            if listed == 0 && own > 1 {
                let message = format!(
                    "{key} has {own} {protocol} routes, and the Rollout does not say which"
                );
                return invalid(&field, message, format!("list them in `{field}`"));
            }
            if let Some((what, remedy)) = selection.lacking(protocol, routes) {
                return invalid(&field, format!("{key} has no {what}"), remedy);
            }
            for index in selection.pick(protocol, routes) {
                self.validate_route(object, routes[index]["route"].items(), place)?;
            }
        }
        self.refuse_multiplying(object)
    }

    fn validate_route(&self, object: &Object, destinations: &[Value], place: &Place) -> Result<()> {
        let (stable, canary) = match &self.subsets {
            Some((_, names)) => (&*names.stable_subset_name, &*names.canary_subset_name),
            None => self.hosts(Side::Ping),
        };
        let name = if self.subsets.is_some() { subset } else { host };
        let found = || destinations.iter().map(name);
        let is_lacking = |wanted: &&str| found().all(|found| found != *wanted);
        let Some(wanted) = [canary, stable].into_iter().find(is_lacking) else {
            return Ok(());
        };
        let place = place.clone().field("name");
        if wanted.is_empty() && self.subsets.is_none() {
            let message = "beside `stableService` or `canaryService`, Istio passes over pingPong and needs both";
            return Err(Rule::MissingBackend.at(place, message, "name both Services, or neither"));
        }
        Err(no_backend(
            Rule::MissingBackend,
            place,
            object,
            wanted,
            found(),
        ))
    }

    /// When it orders routes, the controller repeats each one once for every route of the same
    /// name.
    fn refuse_multiplying(&self, object: &Object) -> Result<()> {
        let mut names = BTreeSet::new();
        let mut routes = object.value.at("spec.http").items().iter();
        let again = routes.position(|route| !names.insert(route["name"].text()));
        match again.filter(|_| !self.rollout.canary.managed_routes.is_empty()) {
            None => Ok(()),
            Some(index) => Err(Rule::RouterJams.at(
                object.place("spec.http").index(index),
                "with managedRoutes, the controller multiplies routes that share a name, \
                 or have none, at every write",
                "give each http route a name of its own",
            )),
        }
    }
}
