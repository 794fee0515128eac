//! What a generator gives for one Application.
//!
//! For Go templates the parameters are nested values. For the older syntax they are flat: text
//! under keys such as `path.basename`.

use serde_json::{Map, Value};

use super::{Result, invalid, template};
use crate::{model::Document, yaml};

pub type Parameters = Map<String, Value>;

/// The first document of a YAML or JSON text, or null.
pub fn parse(text: &str, what: &str) -> Result<Value> {
    match yaml::read(text, |_| Document::of("")) {
        Ok(documents) => Ok(documents
            .into_iter()
            .next()
            .map(|first| first.value)
            .unwrap_or_default()),
        Err(problem) => invalid(format!("{what} cannot be read: {}", problem.message)),
    }
}

/// Each item of a list of maps. Go reads null as an empty list or map.
pub fn list(items: Value, what: &str) -> Result<Vec<Parameters>> {
    match serde_json::from_value::<Option<Vec<Option<Parameters>>>>(items) {
        Ok(items) => Ok(items
            .into_iter()
            .flatten()
            .map(Option::unwrap_or_default)
            .collect()),
        Err(_) => invalid(format!("{what} is not a list of maps")),
    }
}

/// Every scalar as text, under its dotted path: `{a: [{b: 1}]}` is `{a.0.b: "1"}`.
pub fn flatten(parameters: &Parameters) -> Parameters {
    let mut flat = Parameters::new();
    for (key, value) in parameters {
        add_flat(&mut flat, key.clone(), value);
    }
    flat
}

fn add_flat(flat: &mut Parameters, path: String, value: &Value) {
    match value {
        Value::Object(map) => {
            for (key, value) in map {
                add_flat(flat, format!("{path}.{key}"), value);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add_flat(flat, format!("{path}.{index}"), item);
            }
        }
        scalar => _ = flat.insert(path, template::printed(scalar).into()),
    }
}

/// Maps are merged, and any other value of `other` replaces that of `base`.
pub fn overlay(base: &mut Parameters, other: &Parameters) {
    for (key, value) in other {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(other)) => overlay(base, other),
            _ => _ = base.insert(key.clone(), value.clone()),
        }
    }
}

/// Argo CD's `normalize`: the text as a DNS name.
pub fn normalize(name: &str) -> String {
    let allowed = |c| match c {
        'a'..='z' | '0'..='9' | '.' => c,
        _ => '-',
    };
    let name: String = name.to_lowercase().chars().map(allowed).take(253).collect();
    name.trim_matches(['-', '.']).into()
}
