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
const KINDS: [(&str, Kind); 4] = [
    ("httpRoute", HTTP_ROUTE),
    ("grpcRoute", GRPC_ROUTE),
    ("tcpRoute", Kind::new(GROUP, "TCPRoute")),
    ("tlsRoute", Kind::new(GROUP, "TLSRoute")),
];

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
        [HTTP_ROUTE, GRPC_ROUTE].contains(&self.key.kind)
    }
}

/// The plugin decodes with Go's JSON, which matches keys in any case.
fn field<'a>(settings: &'a Value, name: &str) -> &'a Value {
    settings
        .entries()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map_or(&Value::Null, |(_, value)| value)
}

impl PluginConfig {
    pub fn read(setup: &Setup) -> Result<PluginConfig> {
        let text = |name, default| {
            Some(field(setup.config, name).text())
                .filter(|text| !text.is_empty())
                .unwrap_or(default)
        };
        let namespace = text("namespace", &setup.rollout.key().namespace);
        let mut routes = Vec::new();
        for (one, kind) in KINDS {
            let mut add = |name: &str, named_at, headers: bool| {
                let key = Key {
                    kind: kind.clone(),
                    namespace: namespace.into(),
                    name: name.into(),
                };
                let route = Route {
                    key,
                    named_at,
                    takes_header_routes: false,
                };
                routes.push(Route {
                    takes_header_routes: headers && route.has_headers(),
                    ..route
                });
            };
            let many = format!("{one}s");
            let by_labels = format!("{one}Selector");
            for (index, entry) in field(setup.config, &many).items().iter().enumerate() {
                add(
                    field(entry, "name").text(),
                    setup.place(&many).index(index),
                    *field(entry, "useHeaderRoutes") == true,
                );
            }
            if !text(one, "").is_empty() {
                add(text(one, ""), setup.place(one), true);
            }
            let selector = field(setup.config, &by_labels);
            if !selector.is_null() {
                let invalid =
                    |why| Rule::RouterJams.at(setup.place(&by_labels), why, "correct the selector");
                let selector = Selector::from_fields(selector).map_err(invalid)?;
                let nearby = setup
                    .app
                    .all(&kind)
                    .filter(|route| &*route.key.namespace == namespace);
                for route in
                    nearby.filter(|route| selector.matches(route.value.at("metadata.labels")))
                {
                    add(&route.key.name, setup.place(&by_labels), false);
                }
            }
        }
        if routes.is_empty() {
            let remedy = "name one with httpRoute, grpcRoute, tcpRoute or tlsRoute, \
                or add those that the selector means";
            return Err(Rule::MissingObject.at(
                setup.place(""),
                "the plugin's settings pick no route",
                remedy,
            ));
        }
        let key = text(
            "inProgressLabelKey",
            "rollouts.argoproj.io/gatewayapi-canary",
        );
        let label = (
            key.into(),
            text("inProgressLabelValue", "in-progress").into(),
        );
        Ok(PluginConfig {
            routes,
            label: Some(label).filter(|_| *field(setup.config, "disableInProgressLabel") != true),
        })
    }
}
