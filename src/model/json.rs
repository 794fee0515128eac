//! Reading and editing manifests as JSON values, without panics on a shape that is not expected.

use std::{borrow::Cow, iter};

use serde_json::{Map, Value};

/// Most maps of a manifest are so small that a scan is quicker than hashing the key.
pub const SMALL_MAP: usize = 16;

/// Lenient views: a missing field, or one of another type, reads as empty.
pub trait Json {
    /// The string, or "".
    fn text(&self) -> &str;
    /// The items of a list.
    fn items(&self) -> &[Value];
    /// The items of the list at a dotted path, to edit.
    fn items_mut(&mut self, path: &str) -> &mut [Value];
    /// Takes out the value under one key, or gives null.
    fn take_field(&mut self, key: &str) -> Value;
    /// The entries of a map.
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// The value under one key, or null. Quicker than indexing.
    fn field(&self, key: &str) -> &Value;
    /// The value at a dotted path, or null.
    fn at(&self, path: &str) -> &Value;
    /// The map at a dotted path ("" is this value), made where it is missing.
    fn map_at(&mut self, path: &str) -> &mut Map<String, Value>;
    /// Takes out the entry `key` of the map at a dotted path, and that map if it is then empty.
    fn remove_entry(&mut self, path: &str, key: &str);
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self, path: &str) -> &mut [Value] {
        keys_of(path)
            .try_fold(self, |value, key| value.get_mut(key))
            .and_then(Value::as_array_mut)
            .map_or(&mut [], Vec::as_mut_slice)
    }

    fn take_field(&mut self, key: &str) -> Value {
        let taken = self.as_object_mut().and_then(|map| map.shift_remove(key));
        taken.unwrap_or_default()
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn field(&self, key: &str) -> &Value {
        match self {
            Value::Object(map) if map.len() <= SMALL_MAP => {
                let entry = map.iter().find(|(own, _)| *own == key);
                entry.map_or(&Value::Null, |(_, value)| value)
            }
            _ => &self[key],
        }
    }

    fn at(&self, path: &str) -> &Value {
        keys_of(path).fold(self, Value::field)
    }

    fn map_at(&mut self, path: &str) -> &mut Map<String, Value> {
        keys_of(path).fold(as_map(self), |map, key| {
            let index = map.keys().position(|own| own == key).unwrap_or_else(|| {
                map.insert(key.into(), Value::Null);
                map.len() - 1
            });
            as_map(map.values_mut().nth(index).expect("the key is there"))
        })
    }

    fn remove_entry(&mut self, path: &str, key: &str) {
        if self.at(path).get(key).is_none() {
            return;
        }
        let map = self.map_at(path);
        map.shift_remove(key);
        if map.is_empty() {
            let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
            self.map_at(parent).shift_remove(name);
        }
    }
}

/// The keys of a dotted path. `split` decodes each character, and paths are followed very often.
pub fn keys_of(mut path: &str) -> impl Iterator<Item = &str> {
    let parts = iter::from_fn(move || {
        let end = path.bytes().position(|byte| byte == b'.');
        let (key, rest) = path.split_at(end.unwrap_or(path.len()));
        path = rest.get(1..).unwrap_or_default();
        (!key.is_empty() || end.is_some()).then_some(key)
    });
    parts.filter(|key| !key.is_empty())
}

fn as_map(value: &mut Value) -> &mut Map<String, Value> {
    match value {
        Value::Object(map) => map,
        other => {
            *other = Value::Object(Map::new());
            as_map(other)
        }
    }
}

/// As `==`, but it hashes no key of a small map.
pub fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(own), Value::Object(others)) if own.len() <= SMALL_MAP => {
            let has = |key, value| {
                let mut entries = others.iter();
                entries.any(|entry| entry.0 == key && is_same(value, entry.1))
            };
            own.len() == others.len() && own.iter().all(|(key, value)| has(key, value))
        }
        (Value::Array(own), Value::Array(others)) => {
            let mut pairs = own.iter().zip(others);
            own.len() == others.len() && pairs.all(|(own, other)| is_same(own, other))
        }
        _ => one == other,
    }
}

/// The value without null fields, which the API server drops.
pub fn without_nulls(value: &Value) -> Cow<'_, Value> {
    let mut value = Cow::Borrowed(value);
    if has_null_field(&value) {
        drop_null_fields(value.to_mut());
    }
    value
}

fn has_null_field(value: &Value) -> bool {
    let mut fields = value.entries().map(|(_, field)| field);
    fields.any(|field| field.is_null() || has_null_field(field))
        || value.items().iter().any(has_null_field)
}

fn drop_null_fields(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, field| !field.is_null());
            map.values_mut().for_each(drop_null_fields);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_fields),
        _ => {}
    }
}

/// Applies a JSON merge patch: maps are merged, null removes, and all else is replaced.
pub fn merge_patch(target: &mut Value, patch: &Value) {
    let Value::Object(patch) = patch else {
        return target.clone_from(patch);
    };
    let fields = as_map(target);
    for (key, value) in patch {
        match value {
            Value::Null => _ = fields.shift_remove(key),
            value => merge_patch(fields.entry(key).or_insert(Value::Null), value),
        }
    }
}

/// The value's type, as a message names it.
pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "empty",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}

/// JSON with the escapes that Go adds.
pub fn escaped_as_go(json: String) -> String {
    // A quick look first, as hardly any text has one of the five.
    let is_plain = |all, byte: u8| all & byte.is_ascii() & !matches!(byte, b'<' | b'>' | b'&');
    if json.bytes().fold(true, is_plain) {
        return json;
    }
    let escaped = ['<', '>', '&', '\u{2028}', '\u{2029}'];
    let escape = |json: String, c: char| json.replace(c, &format!("\\u{:04x}", u32::from(c)));
    escaped.into_iter().fold(json, escape)
}
