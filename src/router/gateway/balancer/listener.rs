//! Which of a Gateway's listeners a route is attached to.

use serde_json::Value;

use super::or_default;
use crate::{
    model::{Object, json::Json},
    traffic::{Request, pattern::host_closeness, serves_https},
};

/// A route under one of its `parentRefs`.
pub struct Attachment<'a> {
    pub route: &'a Object,
    pub parent: &'a Value,
    /// Most apps leave their Gateway to the platform.
    pub gateway: Option<&'a Object>,
}

impl<'a> Attachment<'a> {
    /// The listeners that the `parentRef` picks.
    fn listeners(&self) -> impl Iterator<Item = &'a Value> {
        let all = self
            .gateway
            .iter()
            .flat_map(|gateway| gateway.value.at("spec.listeners").items());
        all.filter(|listener| self.picks(listener))
    }

    fn picks(&self, listener: &Value) -> bool {
        let allows =
            |own: &str, its: &str| self.parent[own].is_null() || self.parent[own] == listener[its];
        allows("sectionName", "name")
            && allows("port", "port")
            && matches!(listener["protocol"].text(), "HTTP" | "HTTPS")
    }

    /// With no Gateway to tell, whether the listener's name or port says that it serves HTTPS.
    fn guessed_https(&self) -> Option<bool> {
        let port = self.parent["port"].as_u64();
        serves_https(self.parent["sectionName"].text()).or_else(|| serves_https(&port?.to_string()))
    }

    pub fn guess(&self) -> Option<String> {
        let is_https = self.guessed_https().filter(|_| self.gateway.is_none())?;
        let protocol = if is_https { "HTTPS" } else { "HTTP" };
        Some(format!(
            "the app has no Gateway, so the listener of {} is taken to serve only {protocol}",
            self.route.key
        ))
    }

    pub fn is_on_listener_for(&self, request: &Request) -> bool {
        let Some(gateway) = self.gateway else {
            return self
                .guessed_https()
                .is_none_or(|is_https| is_https == request.is_https());
        };
        let protocol = if request.is_https() { "HTTPS" } else { "HTTP" };
        let listeners = gateway.value.at("spec.listeners").items().iter();
        let serving = listeners.filter(|listener| listener["protocol"] == protocol);
        // A listener on another port may stand behind a Service that maps the usual one to it.
        let ranked = serving.filter_map(|listener| {
            let host = host_closeness(listener["hostname"].text(), &request.host)?;
            Some((listener["port"] == request.port(), host, listener))
        });
        let best = ranked.max_by_key(|(has_port, host, _)| (*has_port, *host));
        best.is_some_and(|(.., listener)| self.picks(listener))
    }

    /// The route's own, or else its listeners'. "" stands for every host.
    pub fn hostnames(&self) -> Vec<&'a str> {
        let own = self.route.value.at("spec.hostnames");
        let inherited: Vec<_> = self
            .listeners()
            .map(|listener| listener["hostname"].text())
            .collect();
        if own.items().is_empty() && !inherited.is_empty() {
            return inherited;
        }
        or_default(own).iter().map(Json::text).collect()
    }

    /// How closely a hostname fits. None if none does.
    pub fn host_rank(&self, host: &str) -> Option<(usize, usize)> {
        self.hostnames()
            .into_iter()
            .filter_map(|name| host_closeness(name, host))
            .max()
    }

    /// The request, sent to one of the route's listeners. HTTPS comes first, as HTTP may only
    /// redirect.
    pub fn on_listener(&self, request: Request) -> Option<Request> {
        match self
            .listeners()
            .min_by_key(|listener| listener["protocol"] != "HTTPS")
        {
            Some(listener) => {
                let port = listener["port"]
                    .as_u64()
                    .and_then(|port| port.try_into().ok());
                request.on(listener["protocol"] == "HTTPS", port)
            }
            None => request.on(self.guessed_https().unwrap_or(true), None),
        }
    }
}
