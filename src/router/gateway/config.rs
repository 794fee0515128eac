//! The plugin's settings, and the routes that they pick.

use serde_json::Value;

use crate::{
    model::{Key, Kind, Place, Result, Rule, json::Json, selector::Selector},
    router::Setup,
};

const GROUP: &str = "gateway.networking.k8s.io";
pub const GATEWAY: Kind = Kind::new(GROUP, "Gateway");
pub const HTTP_ROUTE: Kind = Kind::new(GROUP, "HTTPRoute");
const GRPC_ROUTE: Kind = Kind::new(GROUP, "GRPCRoute");
/// Each after its setting, and before its name for `kubectl`.
const KINDS: [(&str, Kind, &str); 4] = [
    ("httpRoute", HTTP_ROUTE, "httproutes"),
    ("grpcRoute", GRPC_ROUTE, "grpcroutes"),
    ("tcpRoute", Kind::new(GROUP, "TCPRoute"), "tcproutes"),
    ("tlsRoute", Kind::new(GROUP, "TLSRoute"), "tlsroutes"),
];

/// Only the kinds that the settings name, as a cluster may not know the others.
pub fn resources(settings: &Value) -> Vec<&'static str> {
    let is_named = |setting: &str| {
        let mut keys = settings.entries().map(|(key, _)| key.to_lowercase());
        keys.any(|key| key.starts_with(&setting.to_lowercase()))
    };
    let named = KINDS.into_iter().filter(|(setting, ..)| is_named(setting));
    let routes = named.map(|(.., resource)| resource);
    routes
        .chain(["gateways.gateway.networking.k8s.io"])
        .collect()
}

pub struct PluginConfig {
    pub routes: Vec<Route>,
    /// The label that a route has while its weight is not 0.
    pub label: Option<(String, String)>,
}

pub struct Route {
    pub key: Key,
    pub named_at: Place,
    pub takes_header_routes: bool,
}

impl Route {
    pub fn has_headers(&self) -> bool {
        has_headers(&self.key.kind)
    }

    pub fn takes_experiments(&self) -> bool {
        self.key.kind == HTTP_ROUTE
    }
}

fn has_headers(kind: &Kind) -> bool {
    [HTTP_ROUTE, GRPC_ROUTE].contains(kind)
}

/// The plugin decodes with Go's JSON, which matches keys in any case.
fn field<'a>(settings: &'a Value, name: &str) -> &'a Value {
    settings
        .entries()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map_or(&Value::Null, |(_, value)| value)
}

fn text_or<'a>(settings: &'a Value, name: &str, default: &'a str) -> &'a str {
    match field(settings, name).text() {
        "" => default,
        text => text,
    }
}

/// The routes of one kind, from the settings `httpRoutes`, `httpRoute` and `httpRouteSelector` or
/// their like.
fn routes_of(setup: &Setup, setting: &str, kind: &Kind) -> Result<Vec<Route>> {
    let namespace = text_or(setup.config, "namespace", &setup.rollout.key().namespace);
    let mut routes = Vec::new();
    let mut add = |name: &str, named_at, wants_header_routes: bool| {
        let key = Key {
            kind: kind.clone(),
            namespace: namespace.into(),
            name: name.into(),
        };
        routes.push(Route {
            key,
            named_at,
            takes_header_routes: wants_header_routes && has_headers(kind),
        });
    };
    let list = format!("{setting}s");
    for (index, entry) in field(setup.config, &list).items().iter().enumerate() {
        let wants_header_routes = *field(entry, "useHeaderRoutes") == true;
        let place = setup.place(&list).index(index);
        add(field(entry, "name").text(), place, wants_header_routes);
    }
    let name = field(setup.config, setting).text();
    if !name.is_empty() {
        add(name, setup.place(setting), true);
    }
    let by_labels = format!("{setting}Selector");
    let selector = field(setup.config, &by_labels);
    if !selector.is_null() {
        let invalid =
            |why| Rule::RouterJams.at(setup.place(&by_labels), why, "correct the selector");
        let selector = Selector::from_fields(selector).map_err(invalid)?;
        for route in setup.app.all(kind) {
            let labels = route.value.at("metadata.labels");
            if &*route.key.namespace == namespace && selector.matches(labels) {
                add(&route.key.name, setup.place(&by_labels), false);
            }
        }
    }
    Ok(routes)
}

impl PluginConfig {
    pub fn takes_experiments(&self) -> bool {
        self.routes.iter().any(Route::takes_experiments)
    }

    pub fn read(setup: &Setup) -> Result<PluginConfig> {
        let mut routes = Vec::new();
        for (setting, kind, _) in KINDS {
            routes.extend(routes_of(setup, setting, &kind)?);
        }
        if routes.is_empty() {
            let message = "the plugin's settings pick no route";
            let remedy = "name one with httpRoute, grpcRoute, tcpRoute or tlsRoute, \
                or add those that the selector means";
            return Err(Rule::MissingObject.at(setup.place(""), message, remedy));
        }
        let key = "rollouts.argoproj.io/gatewayapi-canary";
        let key = text_or(setup.config, "inProgressLabelKey", key);
        let value = text_or(setup.config, "inProgressLabelValue", "in-progress");
        let label = (key.into(), value.into());
        Ok(PluginConfig {
            routes,
            label: Some(label).filter(|_| *field(setup.config, "disableInProgressLabel") != true),
        })
    }
}
