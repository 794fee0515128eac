//! The limits of a route's schema that the plugin's own writes can pass.

use std::collections::HashSet;

use serde_json::Value;

use crate::{
    model::{Object, json::Json, names},
    router::{RefusedWrite, Refuser, gateway::controller::rules},
};

/// Of rules in a route, of backends in a rule, and of headers in a match.
const MOST_ENTRIES: usize = 16;
const MOST_MATCHES: usize = 128;
const MOST_WEIGHT: i64 = 1_000_000;

/// What is wrong, and the remedy.
type Fault = (String, &'static str);

pub fn refused_write(route: &Object) -> Option<RefusedWrite> {
    let rules = rules(&route.value);
    let (fault, remedy) = too_many(rules).or_else(|| rules.iter().find_map(rule_fault))?;
    Some(RefusedWrite {
        by: Refuser::ApiServer,
        place: route.place("spec.rules"),
        fault,
        remedy,
    })
}

fn too_many(rules: &[Value]) -> Option<Fault> {
    let remedy = "spread the rules over several routes; \
        a header route copies each rule that has both Services";
    // The API server gives a rule with no match one.
    let matches: usize = rules
        .iter()
        .map(|rule| rule["matches"].items().len().max(1))
        .sum();
    if rules.len() > MOST_ENTRIES {
        Some((
            format!("{} rules, where a route takes {MOST_ENTRIES}", rules.len()),
            remedy,
        ))
    } else if matches > MOST_MATCHES {
        Some((
            format!("{matches} matches, where a route takes {MOST_MATCHES}"),
            remedy,
        ))
    } else {
        None
    }
}

fn rule_fault(rule: &Value) -> Option<Fault> {
    let backends = rule["backendRefs"].items();
    let mut weights = backends
        .iter()
        .filter_map(|backend| backend["weight"].as_i64());
    if let Some(weight) = weights.find(|weight| !(0..=MOST_WEIGHT).contains(weight)) {
        let remedy =
            "keep every weight at 100 or less; the plugin does not read `maxTrafficWeight`";
        return Some((format!("the weight {weight}"), remedy));
    }
    if backends.len() > MOST_ENTRIES {
        let fault = format!(
            "{} backends, where a rule takes {MOST_ENTRIES}",
            backends.len()
        );
        return Some((fault, "weight fewer templates of the experiment"));
    }
    if let Some(name) = rule["name"].as_str()
        && !names::is_dns_subdomain(name)
    {
        let remedy = "name the route with lower-case letters, digits, dashes and dots";
        return Some((format!("`{name}` as a rule's name"), remedy));
    }
    rule["matches"]
        .items()
        .iter()
        .find_map(|entry| header_fault(entry["headers"].items()))
}

fn header_fault(headers: &[Value]) -> Option<Fault> {
    if headers.len() > MOST_ENTRIES {
        let fault = format!(
            "{} headers, where a match takes {MOST_ENTRIES}",
            headers.len()
        );
        return Some((fault, "test fewer headers"));
    }
    let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    let mut seen = HashSet::new();
    for name in headers.iter().map(|header| header["name"].text()) {
        if name.is_empty() || !name.chars().all(is_token) {
            return Some((
                format!("`{name}` as a header's name"),
                "use letters, digits and dashes",
            ));
        }
        if !seen.insert(name) {
            let remedy = "test each header once; a regex can take several values";
            return Some((format!("the header `{name}` twice in one match"), remedy));
        }
    }
    None
}
