//! The rules that the plugin adds for a header route, and what it takes for one of them.

use serde_json::{Value, json};

use super::{Plugin, backends, rules, rules_mut};
use crate::{
    model::{HeaderRoute, Object, StringMatch, json::Json},
    router::named_services,
};

/// Whether a rule is named `route`, or `route-<number>`.
fn is_named(rule: &Value, route: &str) -> bool {
    let suffix = rule["name"]
        .as_str()
        .and_then(|name| name.strip_prefix(route));
    suffix.is_some_and(|suffix| {
        suffix.is_empty()
            || suffix
                .strip_prefix('-')
                .is_some_and(|n| n.parse::<u64>().is_ok())
    })
}

impl Plugin {
    pub fn is_managed(&self, rule: &Value) -> bool {
        self.is_canary_only(rule)
            || self
                .rollout
                .canary
                .managed_routes
                .iter()
                .any(|route| is_named(rule, route))
    }

    fn is_canary_only(&self, rule: &Value) -> bool {
        backends(rule).eq([self.rollout.canary.canary_service.as_str()])
    }

    pub(super) fn remove_managed(&self, object: &mut Object) {
        if rules(&object.value)
            .iter()
            .any(|rule| self.is_managed(rule))
            && let Some(rules) = rules_mut(object)
        {
            rules.retain(|rule| !self.is_managed(rule));
        }
    }

    /// A header route is a copy of each rule that has both Services.
    pub fn gets_header_route(&self, rule: &Value) -> bool {
        let (stable, canary) = named_services(&self.rollout);
        [stable, canary]
            .iter()
            .all(|wanted| backends(rule).any(|name| name == *wanted))
    }

    /// A step without `match` removes every managed rule, not only its own.
    pub(super) fn set_header_route(&self, object: &mut Object, route: &HeaderRoute) {
        if !route.sets() {
            return self.remove_managed(object);
        }
        let (_, canary) = named_services(&self.rollout);
        let Some(rules) = rules_mut(object) else {
            return;
        };
        let sources = rules.iter().filter(|rule| self.gets_header_route(rule));
        let added: Vec<_> = sources
            .enumerate()
            .map(|(index, source)| header_rule(source, index, route, canary))
            .collect();
        let tests_same_headers = |test: &Value| {
            let tested = |name: &str| {
                test["headers"]
                    .items()
                    .iter()
                    .any(|header| header["name"] == name)
            };
            route
                .matches
                .iter()
                .all(|wanted| tested(&wanted.header_name))
        };
        rules.retain(|rule| {
            !(is_named(rule, &route.name)
                || (self.is_canary_only(rule)
                    && rule["matches"].items().iter().any(tests_same_headers)))
        });
        rules.extend(added);
    }
}

pub fn header_rule(source: &Value, index: usize, route: &HeaderRoute, canary: &str) -> Value {
    let name = if index == 0 {
        route.name.clone()
    } else {
        format!("{}-{index}", route.name)
    };
    let any = [json!({})];
    let matches = Some(source["matches"].items())
        .filter(|matches| !matches.is_empty())
        .unwrap_or(&any);
    let matches = matches.iter().cloned().map(|mut test| {
        let added = route
            .matches
            .iter()
            .map(|wanted| header_test(&wanted.header_name, &wanted.header_value));
        let headers = test["headers"]
            .items()
            .iter()
            .cloned()
            .chain(added)
            .collect();
        test.map_at("").insert("headers".into(), headers);
        test
    });
    let mut rule = json!({"name": name, "matches": matches.collect::<Value>()});
    if !source["filters"].items().is_empty() {
        rule["filters"] = source["filters"].clone();
    }
    let mut backend = json!({"group": "", "kind": "Service", "name": canary});
    let weighted = source["backendRefs"]
        .items()
        .iter()
        .find(|backend| backend["name"] == canary);
    if let Some(port) = weighted.and_then(|backend| backend.get("port")) {
        backend["port"] = port.clone();
    }
    rule["backendRefs"] = json!([backend]);
    rule
}

/// A prefix becomes a regular expression, unescaped.
fn header_test(name: &str, wanted: &StringMatch) -> Value {
    let (kind, value) = match wanted {
        StringMatch { exact, .. } if !exact.is_empty() => ("Exact", exact.clone()),
        StringMatch { prefix, .. } if !prefix.is_empty() => {
            ("RegularExpression", format!("{prefix}.*"))
        }
        StringMatch { regex, .. } => ("RegularExpression", regex.clone()),
    };
    json!({"type": kind, "name": name, "value": value})
}
