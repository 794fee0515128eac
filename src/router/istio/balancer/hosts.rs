//! What Istio's names stand for: the hosts of a VirtualService, its gateways, and a destination.

use std::collections::HashMap;

use serde_json::Value;

use super::Proxy;
use crate::{
    model::{Key, Kind, Object, json::Json},
    router::istio::kinds::{DESTINATION_RULE, GATEWAY},
    traffic::{Deployed, Destination, Subset, pattern::host_closeness},
};

impl Proxy {
    /// An entry of `gateways`: `mesh`, `NAME`, `NAMESPACE/NAME`, or the older `NAME.NAMESPACE…`.
    pub fn named(name: &str, from: &Key) -> Proxy {
        let (namespace, name) = match (name.split_once('/'), name.split_once('.')) {
            _ if name == "mesh" => return Proxy::Sidecars,
            (Some((".", name)), _) => (&*from.namespace, name),
            (Some(both), _) => both,
            (None, Some((name, rest))) => (rest.split('.').next().unwrap_or(rest), name),
            (None, None) => (&*from.namespace, name),
        };
        Proxy::Gateway(Key {
            kind: GATEWAY,
            namespace: namespace.into(),
            name: name.into(),
        })
    }
}

/// A VirtualService's hosts. A delegate has none of its own, and `*` stands for its root's.
pub fn of(object: &Object) -> Vec<&str> {
    match object.value.at("spec.hosts").items() {
        [] => vec!["*"],
        hosts => hosts.iter().map(Json::text).collect(),
    }
}

/// How closely one of a VirtualService's hosts fits. A Service answers to its short names too.
pub fn closeness(object: &Object, sent: &str) -> Option<(usize, usize)> {
    let extends = |long: &str, short: &str| {
        let rest = long.strip_prefix(short);
        rest.is_some_and(|rest| rest.starts_with('.'))
    };
    let fit = |host: &str| {
        let full = in_full(host, object);
        let is_short_name = service_in(&full).is_some() && extends(&full, sent);
        let adds_domain = is_bare(host) && extends(sent, &full);
        host_closeness(
            if is_short_name || adds_domain {
                sent
            } else {
                &full
            },
            sent,
        )
    };
    of(object).into_iter().filter_map(fit).max()
}

/// Whether it is kept to some namespaces, and all its hosts are Services of another than its own.
pub fn is_local_override(object: &Object) -> bool {
    let exported = object.value.at("spec.exportTo").items();
    let is_foreign =
        |host: &&str| service_in(host).is_some_and(|own| own.namespace != object.key.namespace);
    !exported.is_empty() && exported.iter().all(|to| to != "*") && of(object).iter().all(is_foreign)
}

/// A bare name stands for a Service of the VirtualService's namespace, whatever the cluster's
/// domain is.
pub fn in_full(host: &str, object: &Object) -> String {
    let host = host.to_lowercase();
    match is_bare(&host) {
        true => format!("{host}.{}.svc", object.key.namespace),
        false => host,
    }
}

fn is_bare(host: &str) -> bool {
    !host.contains(['.', '*'])
}

/// The Service of a host that is `NAME.NAMESPACE.svc`, with or without the domain of some cluster.
fn service_in(host: &str) -> Option<Key> {
    let mut labels = host.split('.');
    let (name, namespace) = (labels.next()?, labels.next()?);
    (labels.next()? == "svc").then(|| Key {
        kind: Kind::SERVICE,
        namespace: namespace.into(),
        name: name.into(),
    })
}

pub fn is_on_server(server: &Value, sent: &str) -> bool {
    server["hosts"].items().iter().map(Json::text).any(|host| {
        let without_namespace = host.rsplit('/').next().unwrap_or(host);
        host_closeness(without_namespace, sent).is_some()
    })
}

/// The Services of an app, and their DestinationRules.
pub struct Hosts<'a> {
    deployed: &'a Deployed,
    rules: HashMap<Key, Vec<&'a Object>>,
}

impl<'a> Hosts<'a> {
    pub fn new(deployed: &'a Deployed) -> Hosts<'a> {
        let mut hosts = Hosts {
            deployed,
            rules: HashMap::new(),
        };
        for rule in deployed.all(DESTINATION_RULE) {
            let service = hosts.service(rule.value.at("spec.host").text(), &rule.key);
            hosts.rules.entry(service).or_default().push(rule);
        }
        hosts
    }

    /// The Service that a host names. A host outside the cluster keeps its whole name.
    /// Argo Rollouts lets a destination be `NAME.NAMESPACE`, which a request's host is never taken for.
    fn service(&self, host: &str, from: &Key) -> Key {
        let with_namespace = || {
            let service = service_in(&format!("{host}.svc"));
            service.filter(|service| self.deployed.get(service).is_some())
        };
        let named = service_in(host).or_else(with_namespace);
        named.unwrap_or_else(|| from.sibling(Kind::SERVICE, host))
    }

    /// `current` gives a DestinationRule as the frame has it.
    pub fn destination<'f>(
        &'f self,
        written: &Value,
        from: &Key,
        share: f64,
        current: &dyn Fn(&'f Object) -> &'f Object,
    ) -> Destination {
        let service = self.service(written["host"].text(), from);
        let name = written["subset"].as_str().filter(|name| !name.is_empty());
        let subset = name.map(|name| {
            let rules = self.rules.get(&service).into_iter().flatten();
            subset(name, &rules.map(|rule| current(rule)).collect::<Vec<_>>())
        });
        Destination {
            service,
            subset,
            share,
        }
    }
}

/// Istio merges the DestinationRules of one host, and the oldest wins a name.
fn subset(name: &str, rules: &[&Object]) -> Subset {
    let labels_in = |rule: &Object| {
        let mut subsets = rule.value.at("spec.subsets").items().iter();
        Some(subsets.find(|subset| subset["name"] == name)?["labels"].clone())
    };
    let found = rules.iter().find_map(|rule| Some((rule, labels_in(rule)?)));
    let (defined_in, labels) = match (found, rules.first()) {
        (Some((rule, labels)), _) => (Some(rule), Some(labels)),
        (None, Some(rule)) => (Some(rule), None),
        // The rule lives outside the app, so the subset is taken to have all the Service's pods.
        (None, None) => (None, Some(Value::Null)),
    };
    Subset {
        name: name.into(),
        defined_in: defined_in.map(|rule| rule.key.clone()),
        labels,
    }
}
