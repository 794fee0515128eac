//! What a route does with a request that it has matched.

use serde_json::Value;

use super::{
    hosts::Hosts,
    route::{Route, delegate_of},
};
use crate::{
    model::{Object, json::Json},
    traffic::{Answer, Destination, Example, FrameView, Outcome, Request, Tests},
};

pub fn answer(route: &Route, request: &Request, hosts: &Hosts, frame: &FrameView) -> Answer {
    let answer = |outcome| Answer::new(outcome, route.to_string(), Some(route.place()));
    if let Some(status) = own_status(route) {
        return answer(Outcome::Status(status));
    }
    if let Some(elsewhere) = delegate_of(route.value, route.object) {
        return Answer {
            caveat: Some(format!(
                "the app lacks the delegate {elsewhere}, which decides from here"
            )),
            ..answer(Outcome::Forward(vec![Destination::new(elsewhere, 1.0)]))
        };
    }
    let current = |object| frame.current(object);
    let has_fault = !route.setting("fault").is_null();
    Answer {
        rewrite: rewritten(route, request),
        mirrors: mirrors(route, hosts, &current),
        caveat: has_fault.then(|| "the route injects faults, which are not modelled".into()),
        ..answer(Outcome::by_weight(weighted(route, hosts, &current), 503))
    }
}

pub fn example(route: &Route, request: Request, hosts: &Hosts) -> Example {
    let destinations = weighted(route, hosts, &|object| object);
    let subsets = destinations
        .iter()
        .filter_map(|to| to.subset.as_ref()?.defined_in.clone());
    Example {
        request,
        place: route.place(),
        objects: [route.object.key.clone()]
            .into_iter()
            .chain(subsets)
            .collect(),
        services: destinations.into_iter().map(|to| to.service).collect(),
    }
}

fn own_status(route: &Route) -> Option<u16> {
    let status = |written: &Value| written.as_u64()?.try_into().ok();
    match &route.value["redirect"] {
        Value::Null => status(&route.setting("directResponse")["status"]),
        redirect => Some(status(&redirect["redirectCode"]).unwrap_or(301)),
    }
}

/// A lone destination takes everything, whatever its weight.
fn weighted<'f>(
    route: &Route,
    hosts: &'f Hosts,
    current: &dyn Fn(&'f Object) -> &'f Object,
) -> Vec<Destination> {
    let written = route.value["route"].items();
    let destination = |to: &Value| {
        let weight = if written.len() == 1 {
            1.0
        } else {
            to["weight"].as_f64().unwrap_or(0.0)
        };
        hosts.destination(&to["destination"], &route.object.key, weight, current)
    };
    written.iter().map(destination).collect()
}

fn mirrors<'f>(
    route: &Route,
    hosts: &'f Hosts,
    current: &dyn Fn(&'f Object) -> &'f Object,
) -> Vec<Destination> {
    let mirror = |destination, percentage: &Value| {
        // A `percentage` with no value is 0, and none at all is 100.
        let percent = if percentage.is_null() {
            100.0
        } else {
            percentage["value"].as_f64().unwrap_or(0.0)
        };
        hosts.destination(destination, &route.object.key, percent / 100.0, current)
    };
    let mut mirrors = Vec::new();
    if !route.setting("mirror").is_null() {
        mirrors.push(mirror(
            route.setting("mirror"),
            route.setting("mirrorPercentage"),
        ));
    }
    for entry in route.setting("mirrors").items() {
        mirrors.push(mirror(&entry["destination"], &entry["percentage"]));
    }
    mirrors
}

/// `uri` replaces the part of the path that matched, and adds or drops no slash.
fn rewritten(route: &Route, request: &Request) -> Option<String> {
    let rewrite = Some(route.setting("rewrite")).filter(|rewrite| rewrite.is_object())?;
    let host = rewrite["authority"].as_str().unwrap_or(&request.host);
    let sent = request.url.path();
    let by_regex = &rewrite["uriRegexRewrite"];
    let path = match (rewrite["uri"].as_str(), by_regex["match"].as_str()) {
        (Some(start), _) => format!("{start}{}", sent.get(route.matched_length(sent)..)?),
        (None, Some(regex)) => replaced(regex, by_regex["rewrite"].text(), sent)?,
        (None, None) => sent.into(),
    };
    Some(format!("{host}{path}"))
}

/// RE2 writes a group as `\1`.
fn replaced(regex: &str, template: &str, path: &str) -> Option<String> {
    let regex = fancy_regex::Regex::new(regex).ok()?;
    let expander = fancy_regex::Expander::python();
    let expand = |groups: &fancy_regex::Captures<'_, str>| expander.expansion(template, groups);
    Some(regex.try_replacen(path, 0, expand).ok()?.into_owned())
}
