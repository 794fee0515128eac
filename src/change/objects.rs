//! The objects around a Rollout, such as its Services and routes. No step guards an edit of them.

use serde_json::{Value, json};

use super::{Effect, Risk, Side, Sides, fields::differences};
use crate::model::{Kind, Object, json::Json, template::HASH_LABEL, words};

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let mut effects = Vec::new();
    let around = |side: &Side| side.forecast.objects_around(side.plan);
    let own = |side: &Side| side.forecast.objects_of(side.plan);
    let around = &around(&sides.before) | &around(&sides.after);
    for key in &own(&sides.before) | &own(&sides.after) {
        let before = sides.before.app().get(&key);
        let after = sides.after.app().get(&key);
        let told = match (before, after) {
            _ if key.kind == Kind::ROLLOUT => continue,
            (Some(before), Some(after)) if key.kind == Kind::SERVICE => {
                service(before, after, sides)
            }
            // A dump has what controllers wrote, and may lack what nobody asked for.
            _ if sides.is_live => continue,
            (Some(before), Some(after)) => {
                Vec::from_iter(edited(before, after, around.contains(&key)))
            }
            _ if !around.contains(&key) => continue,
            (Some(_), None) => vec![Effect::plain(format!("{key} is removed"))],
            (None, Some(_)) => vec![Effect::plain(format!("{key} is added"))],
            (None, None) => continue,
        };
        effects.extend(told.into_iter().map(|effect| effect.about(&key)));
    }
    effects
}

fn service(before: &Object, after: &Object, sides: &Sides) -> Vec<Effect> {
    let is_steered = |side: &Side, service| side.forecast.deployed().steered.has(service);
    let is_controllers = |label: &str| {
        label == HASH_LABEL
            && (is_steered(&sides.before, before) || is_steered(&sides.after, after))
    };
    let edit = |part: &str, describe: &dyn Fn(&Object) -> String| {
        let [was, is] = [before, after].map(describe);
        let text = format!("{} changes its {part} at once: {was} → {is}", after.key);
        (was != is).then(|| Effect::new(Risk::Bypasses, text))
    };
    let edits = [
        edit("ports", &ports),
        edit("selector", &|service| selected(service, is_controllers)),
        edit("type", &type_of),
    ];
    edits.into_iter().flatten().collect()
}

fn selected(service: &Object, is_left_out: impl Fn(&str) -> bool) -> String {
    let mut pairs: Vec<_> = service.value.at("spec.selector").entries().collect();
    pairs.sort_by_key(|(label, _)| *label);
    let pairs = pairs.into_iter().filter(|(label, _)| !is_left_out(label));
    words::list(pairs.map(|(label, value)| format!("{label}={}", value.text())))
}

fn type_of(service: &Object) -> String {
    let stated = service.value.at("spec.type").as_str();
    stated.unwrap_or("ClusterIP").into()
}

/// "http 80:8080", with the API server's defaults filled in.
fn ports(service: &Object) -> String {
    let port = |port: &Value| {
        let number = &port["port"];
        let target = match &port["targetPort"] {
            Value::Null => number.to_string(),
            Value::String(name) => name.clone(),
            other => other.to_string(),
        };
        let protocol = match port["protocol"].text() {
            "" | "TCP" => String::new(),
            other => format!("/{other}"),
        };
        let text = format!("{} {number}:{target}{protocol}", port["name"].text());
        text.trim_start().to_owned()
    };
    let mut ports: Vec<_> = service
        .value
        .at("spec.ports")
        .items()
        .iter()
        .map(port)
        .collect();
    ports.sort();
    if ports.is_empty() {
        "none".into()
    } else {
        ports.join(", ")
    }
}

/// Labels are left out: a chart's version is among them, and they steer nothing here.
fn edited(before: &Object, after: &Object, is_around: bool) -> Option<Effect> {
    const MOST: usize = 3;
    let [was, is] = [before, after].map(|object| steering(object, is_around));
    let found = differences(&was, &is);
    let edits = found.iter().take(MOST);
    let mut edits: Vec<_> = edits
        .map(|one| one.named(&one.path[1..].join(".")))
        .collect();
    if found.len() > MOST {
        edits.push(format!("and {} more", found.len() - MOST));
    }
    let text = format!("{} changes at once ({})", after.key, edits.join("; "));
    (!found.is_empty()).then(|| Effect::plain(text))
}

/// What an edit of an object can change, less what has sentences of its own.
fn steering(object: &Object, is_around: bool) -> Value {
    let spec = &object.value["spec"];
    match is_around {
        true => json!({"annotations": object.annotations(), "spec": spec}),
        // Only an analysis template has these.
        false => json!({"spec": {"args": spec["args"]}}),
    }
}
