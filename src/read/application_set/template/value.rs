//! Between JSON and the values of a Go template.

use gotmpl::Value;
use serde_json::{Map, Value as Json};

use crate::read::application_set::budget::VALUE_BYTES;

/// Go reads every JSON number as a float.
pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default()),
        Json::String(text) => Value::String(text.as_str().into()),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(map) => from_map(map),
    }
}

pub fn from_map(map: &Map<String, Json>) -> Value {
    let entries = map
        .iter()
        .map(|(key, value)| (key.as_str().into(), from_json(value)));
    Value::Map(std::sync::Arc::new(entries.collect()))
}

/// With sorted keys, and a whole float as an integer, as Go writes JSON.
pub fn to_json(value: &Value) -> Json {
    match value {
        Value::Nil | Value::Function(_) => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) if *number as i64 as f64 == *number => (*number as i64).into(),
        Value::Float(number) => (*number).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map
            .iter()
            .map(|(key, value)| (&**key, to_json(value)))
            .collect(),
    }
}

/// Go's `%v`. The crate's own differs in that it never gives a large number an exponent.
pub fn printed(value: &Value) -> String {
    match value {
        Value::Float(number) if *number != 0.0 && !(1e-4..1e6).contains(&number.abs()) => {
            let scientific = format!("{number:e}");
            let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, ""));
            format!("{digits}e{:+03}", exponent.parse().unwrap_or(0))
        }
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(printed)).join(" ")),
        Value::Map(map) => {
            let entries = map
                .iter()
                .map(|(key, value)| format!("{key}:{}", printed(value)));
            format!("map[{}]", Vec::from_iter(entries).join(" "))
        }
        other => other.to_string(),
    }
}

/// About the bytes that a value takes when it is printed. None if it nests more than `depth` deep.
pub fn size(value: &Value, depth: usize) -> Option<usize> {
    let inner = |value| size(value, depth.checked_sub(1)?);
    let inside = match value {
        Value::String(text) => text.len(),
        Value::List(items) => items.iter().map(inner).sum::<Option<_>>()?,
        Value::Map(map) => {
            let entries = map
                .iter()
                .map(|(key, value)| Some(key.len() + inner(value)?));
            entries.sum::<Option<_>>()?
        }
        _ => 0,
    };
    Some(VALUE_BYTES + inside)
}
