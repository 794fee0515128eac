//! How one set of manifests differs from another: first what it means, then the lines.

use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

use crate::{
    model::{json::Json, words},
    router::table,
};

#[derive(Clone, PartialEq, Serialize)]
pub struct Meaning {
    pub object: String,
    pub change: String,
}

fn identity(object: &Value) -> [&str; 3] {
    ["kind", "metadata.name", "metadata.namespace"].map(|field| object.at(field).text())
}

/// The object among `all` that is this one in another state.
pub fn counterpart<'a>(object: &Value, all: &[&'a Value]) -> Option<&'a Value> {
    all.iter()
        .copied()
        .find(|other| identity(other) == identity(object))
}

pub fn title(object: &Value) -> String {
    identity(object)[..2].join("/")
}

pub fn meanings(old: &[&Value], new: &[&Value]) -> Vec<Meaning> {
    let meaning = |object: &Value, change| Meaning {
        object: title(object),
        change,
    };
    let kept = new.iter().flat_map(|object| {
        let changes = match counterpart(object, old) {
            Some(before) if std::ptr::eq(before, *object) => Vec::new(),
            Some(before) => changes(before, object),
            None => {
                let weights = table::weights(object)
                    .into_iter()
                    .map(|(label, weight)| format!(", {label} {weight}"));
                vec![format!("added{}", weights.take(4).collect::<String>())]
            }
        };
        changes.into_iter().map(|change| meaning(object, change))
    });
    let gone = old
        .iter()
        .filter(|object| counterpart(object, new).is_none());
    kept.chain(gone.map(|object| meaning(object, "removed".into())))
        .collect()
}

fn changes(old: &Value, new: &Value) -> Vec<String> {
    let (mut before, mut moved) = (table::weights(old), Vec::new());
    for (label, weight) in table::weights(new) {
        // Several routes may weight one Service, and they are paired in order.
        let was = before
            .iter()
            .position(|(known, _)| *known == label)
            .map(|at| before.remove(at).1);
        let change = format!("{label} {} -> {weight}", was.as_deref().unwrap_or("none"));
        if was != Some(weight) && !moved.contains(&change) {
            moved.push(change);
        }
    }
    let (old_rest, new_rest) = (without_weights(old), without_weights(new));
    let fields = [
        "apiVersion",
        "metadata.labels",
        "metadata.annotations",
        "spec",
    ];
    let (old, new) = if moved.is_empty() {
        (old, new)
    } else {
        (&old_rest, &new_rest)
    };
    let others: Vec<_> = fields
        .into_iter()
        .filter(|field| old.at(field) != new.at(field))
        .map(|field| field.trim_start_matches("metadata."))
        .collect();
    moved.extend((!others.is_empty()).then(|| format!("{} changed", words::list(others))));
    moved
}

/// A copy without its weights, to tell whether anything else changed beside them.
fn without_weights(value: &Value) -> Value {
    match value {
        Value::Object(map) => {
            let rest = map
                .iter()
                .filter(|(key, _)| !key.to_lowercase().ends_with("weight"));
            rest.map(|(key, value)| (key.clone(), without_weights(value)))
                .collect()
        }
        Value::Array(items) => items.iter().map(without_weights).collect(),
        Value::String(text) if text.starts_with('{') => {
            serde_json::from_str(text).map_or(value.clone(), |json| without_weights(&json))
        }
        scalar => scalar.clone(),
    }
}

/// The hunks of a unified diff.
pub fn hunks(old: &str, new: &str, context: usize) -> String {
    TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(context)
        .to_string()
}
