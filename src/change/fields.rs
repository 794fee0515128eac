//! The fields in which two manifests differ.

use std::{collections::HashMap, fmt};

use serde_json::Value;

use crate::model::{
    secret::{header_of, may_be_secret},
    words,
};

/// A field that has another value, or is null on one side.
pub struct Difference<'a> {
    /// Keys, and for an item of a list its name, or else its index.
    pub path: Vec<String>,
    pub before: &'a Value,
    pub after: &'a Value,
    /// On each side, the header whose value it is, where a field beside it names that.
    headers: [Option<&'a str>; 2],
}

pub fn differences<'a>(before: &'a Value, after: &'a Value) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    descend(&mut Vec::new(), before, after, &mut found);
    found
}

fn descend<'a>(
    path: &mut Vec<String>,
    before: &'a Value,
    after: &'a Value,
    found: &mut Vec<Difference<'a>>,
) {
    if before == after {
        return;
    }
    // A container or a variable that comes or goes is one difference, however many fields it has.
    let comes_or_goes = |one: &Value, other: &Value| one.is_null() && other["name"].is_string();
    let is_whole = comes_or_goes(before, after) || comes_or_goes(after, before);
    let Some(parts) = paired_parts(before, after).filter(|_| !is_whole) else {
        found.push(Difference {
            path: path.clone(),
            before,
            after,
            headers: [None; 2],
        });
        return;
    };
    for (name, was, is) in parts {
        let headers = [before, after].map(|map| header_of(map, &name));
        let first = found.len();
        path.push(name);
        descend(path, was, is, found);
        path.pop();
        for difference in found[first..].iter_mut().filter(|_| headers != [None; 2]) {
            difference.headers = headers;
        }
    }
}

type Parts<'a> = Vec<(String, &'a Value)>;

/// None where the values are compared whole.
fn paired_parts<'a>(
    before: &'a Value,
    after: &'a Value,
) -> Option<Vec<(String, &'a Value, &'a Value)>> {
    let before = parts(before)?;
    let after = parts(after)?;
    let mut left: HashMap<_, _> = before.iter().cloned().collect();
    let mut pairs = Vec::new();
    for (name, value) in after {
        let old = left.remove(&name).unwrap_or(&Value::Null);
        pairs.push((name, old, value));
    }
    let removed = before
        .into_iter()
        .filter(|(name, _)| left.contains_key(name));
    pairs.extend(removed.map(|(name, value)| (name, value, &Value::Null)));
    Some(pairs)
}

fn parts(value: &Value) -> Option<Parts<'_>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::Object(map) if !map.is_empty() => Some(
            map.iter()
                .map(|(key, value)| (key.clone(), value))
                .collect(),
        ),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            Some(labels(items).zip(items).collect())
        }
        _ => None,
    }
}

/// A name may repeat, and is what tells that a value is a secret.
fn labels(items: &[Value]) -> impl Iterator<Item = String> {
    let mut counts = HashMap::<_, usize>::new();
    items.iter().enumerate().map(move |(index, item)| {
        let Some(name) = item["name"].as_str() else {
            return index.to_string();
        };
        match counts.entry(name).and_modify(|n| *n += 1).or_insert(1) {
            1 => name.to_owned(),
            count => format!("{name} ({count})"),
        }
    })
}

impl Difference<'_> {
    pub fn field(&self) -> String {
        self.path.join(".")
    }

    /// The difference under another name than its path.
    pub fn named(&self, name: &str) -> String {
        let mut sides = self.headers.into_iter().zip([self.before, self.after]);
        if sides.any(|(header, value)| may_be_secret(&self.path, header, value)) {
            return self.without_values(name);
        }
        match (shown(self.before), shown(self.after)) {
            (Some(before), Some(after)) if before != after => format!("{name}: {before} → {after}"),
            (_, Some(after)) if self.before.is_null() => format!("{name} is set to {after}"),
            (Some(before), _) if self.after.is_null() => {
                format!("{name} is removed, and was {before}")
            }
            _ => self.without_values(name),
        }
    }

    pub fn without_values(&self, name: &str) -> String {
        match (self.before, self.after) {
            (Value::Null, _) => format!("{name} is added"),
            (_, Value::Null) => format!("{name} is removed"),
            _ => format!("{name} changes"),
        }
    }
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.named(&self.field()))
    }
}

/// A value that is short enough to stand in a sentence. A checksum is not.
fn shown(value: &Value) -> Option<String> {
    const LONGEST: usize = 60;
    let text = match value {
        Value::Null | Value::Object(_) => return None,
        Value::Array(items) if items.iter().any(Value::is_object) => return None,
        Value::String(text) if !text.is_empty() => words::one_line(text),
        other => other.to_string(),
    };
    (text.chars().count() <= LONGEST).then_some(text)
}
