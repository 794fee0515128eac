//! The two ways to vary a set's template: a generator's own template, and `templatePatch`.

use serde_json::Value;

use super::{Result, invalid, parameters};
use crate::model::json::Json;

/// A generator's template, with the set's value for each field that it leaves empty.
pub fn with_defaults(own: &Value, defaults: &Value) -> Value {
    match own {
        Value::Object(fields) => {
            let mut merged = fields.clone();
            for (key, default) in defaults.entries() {
                // To Go this field is a string of bytes, so it is taken whole.
                if key != "valuesObject" || own[key].is_null() {
                    merged.insert(key.clone(), with_defaults(&own[key], default));
                }
            }
            merged.into()
        }
        Value::Null | Value::Bool(false) => defaults.clone(),
        Value::String(text) if text.is_empty() => defaults.clone(),
        Value::Array(items) if items.is_empty() => defaults.clone(),
        _ => own.clone(),
    }
}

/// Applies the filled `templatePatch`, which cannot move an Application to another project.
pub fn apply(application: &mut Value, patch: &str) -> Result<()> {
    let patch = match parameters::parse(patch, "`templatePatch`")? {
        Value::Null => return Ok(()),
        patch @ Value::Object(_) => patch,
        _ => return invalid("`templatePatch` does not give a map"),
    };
    let project = application["spec"]["project"].clone();
    merge(application, &patch);
    application.map_at("spec").insert("project".into(), project);
    Ok(())
}

/// A strategic merge patch. No list in an Application's `spec` has a merge key, so each is
/// replaced.
fn merge(target: &mut Value, patch: &Value) {
    if !patch.is_object() {
        *target = patch.clone();
        return;
    }
    let fields = target.map_at("");
    match patch["$patch"].text() {
        "delete" => return fields.clear(),
        "replace" => fields.clear(),
        _ => {}
    }
    for (key, value) in patch.entries().filter(|(key, _)| *key != "$patch") {
        if value.is_null() {
            fields.shift_remove(key);
        } else {
            merge(fields.entry(key).or_insert(Value::Null), value);
        }
    }
}
