//! The header and mirror routes that the controller adds to a VirtualService.

use serde_json::{Map, Value, json};

use super::{Istio, select::Selection, weight};
use crate::model::{HeaderRoute, MirrorRoute, Object, Side, Step, StringMatch, json::Json};

fn http(object: &mut Object) -> Option<&mut Vec<Value>> {
    object.edit().pointer_mut("/spec/http")?.as_array_mut()
}

/// Go leaves out what is empty or zero.
fn stated<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let is_stated =
        |value: &Value| !(value.is_null() || *value == "" || *value == 0 || *value == json!({}));
    fields
        .into_iter()
        .filter(|(_, value)| is_stated(value))
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

impl Istio {
    pub fn is_managed(&self, route: &Value) -> bool {
        self.ranks.contains_key(route["name"].text())
    }

    pub(super) fn set_routes(
        &self,
        object: &mut Object,
        selection: &Selection,
        step: &Step,
        side: Side,
    ) {
        let Some(routes) = http(object) else { return };
        routes.retain(|route| step.routes().all(|change| route["name"] != **change.name));
        let [header, mirror] = self.routes_for(routes, selection, step, side);
        routes.extend(header);
        routes.splice(..0, mirror);
        self.order_routes(object);
    }

    /// The header route and the mirror route that a step adds to these routes.
    pub fn routes_for(
        &self,
        routes: &[Value],
        selection: &Selection,
        step: &Step,
        side: Side,
    ) -> [Option<Value>; 2] {
        let first = selection.pick("http", routes).first().copied();
        let weighted = first.map_or(&Value::Null, |index| &routes[index]["route"]);
        let canary = self.canary_destination(weighted, side);
        let header = step.set_header_route.as_ref().filter(|route| route.sets());
        let mirror = step.set_mirror_route.as_ref().filter(|route| route.sets());
        [
            header.map(|route| header_route(route, &canary)),
            mirror.map(|route| mirror_route(route, weighted, &canary)),
        ]
    }

    /// The port is that of the weighted route's first destination.
    fn canary_destination(&self, weighted: &Value, side: Side) -> Value {
        let (host, subset) = match &self.subsets {
            Some((rule, names)) => (
                rule.value.at("spec.host").text(),
                names.canary_subset_name.as_str(),
            ),
            None => ("", ""),
        };
        let host = if host.is_empty() {
            self.hosts(side).1
        } else {
            host
        };
        let port = stated([("number", weighted[0].at("destination.port.number").clone())]);
        stated([
            ("host", host.into()),
            ("subset", subset.into()),
            ("port", port),
        ])
    }

    /// Managed routes go first, in the order of `managedRoutes`.
    pub(super) fn order_routes(&self, object: &mut Object) {
        if let Some(routes) = http(object) {
            routes.sort_by_cached_key(|route| {
                self.ranks
                    .get(route["name"].text())
                    .copied()
                    .unwrap_or(usize::MAX)
            });
        }
    }

    pub(super) fn remove_routes(&self, object: &mut Object) {
        if object
            .value
            .at("spec.http")
            .items()
            .iter()
            .any(|route| self.is_managed(route))
            && let Some(routes) = http(object)
        {
            routes.retain(|route| !self.is_managed(route));
        }
    }
}

fn header_route(route: &HeaderRoute, canary: &Value) -> Value {
    let matches = route
        .matches
        .iter()
        .map(|test| json!({"headers": {&test.header_name: test.header_value.ways()}}));
    json!({
        "name": route.name,
        "match": matches.collect::<Value>(),
        "route": [{"destination": canary, "weight": 100}],
    })
}

fn mirror_route(route: &MirrorRoute, weighted: &Value, canary: &Value) -> Value {
    let ways = |test: &Option<StringMatch>| test.as_ref().map(StringMatch::ways).into();
    let matches = route.matches.iter().map(|test| {
        let headers: Map<_, _> = test
            .headers
            .iter()
            .map(|(name, value)| (name.clone(), value.ways().into()))
            .collect();
        stated([
            ("method", ways(&test.method)),
            ("uri", ways(&test.path)),
            ("headers", headers.into()),
        ])
    });
    let copies = weighted.items().iter().map(|to| {
        let destination = stated(
            ["host", "subset", "port"].map(|field| (field, to["destination"][field].clone())),
        );
        stated([("destination", destination), ("weight", weight(to).into())])
    });
    json!({
        "name": route.name,
        "match": matches.collect::<Value>(),
        "route": copies.collect::<Value>(),
        "mirror": canary,
        "mirrorPercentage": {"value": route.percentage.unwrap_or(100)},
    })
}
