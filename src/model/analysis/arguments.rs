//! The arguments of an analysis, and the `{{args.NAME}}` tags that they fill.

use std::{collections::HashMap, iter, ops::Range};

use serde::Deserialize;
use serde_json::Value;

use crate::model::{Rollout, json::Json, secret::may_be_secret_pair};

/// An argument as a template declares it, or as a Rollout passes it.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Argument {
    pub name: String,
    pub value: Option<String>,
    pub value_from: Option<Source>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Source {
    pub pod_template_hash_value: Option<String>,
    pub field_ref: Option<FieldRef>,
    pub secret_key_ref: Option<Value>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldRef {
    pub field_path: String,
}

impl Argument {
    /// The field of the Rollout that gives the value. A pod hash wins over it.
    pub fn field_path(&self) -> Option<&str> {
        let source = self.value_from.as_ref()?;
        match source.pod_template_hash_value {
            Some(_) => None,
            None => Some(&source.field_ref.as_ref()?.field_path),
        }
    }

    /// What a Rollout passes, unless only the cluster knows it.
    fn passed_by(&self, rollout: &Rollout) -> Option<String> {
        if let Some(path) = self.field_path() {
            return field_of(rollout, path).ok().flatten();
        }
        let source = self.value_from.as_ref();
        if source.is_some_and(|source| source.pod_template_hash_value.is_some()) {
            return None;
        }
        Some(self.value.clone().unwrap_or_default())
    }

    pub fn is_secret(&self) -> bool {
        let source = self.value_from.as_ref();
        source.is_some_and(|source| source.secret_key_ref.is_some())
    }
}

/// Why the controller cannot read a `fieldPath`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldError {
    /// It is under `metadata`, where Kubernetes allows only a few paths.
    Unsupported,
    /// It leads to a map or a list.
    NotScalar,
    /// The Rollout has no such field.
    Missing,
}

/// The value of a `fieldPath`, or None where the cluster may add what the manifest lacks.
pub fn field_of(rollout: &Rollout, path: &str) -> Result<Option<String>, FieldError> {
    if path.starts_with("metadata") {
        return metadata_field(rollout, path);
    }
    let mut sections = path.split(['.', '[', ']']).filter(|part| !part.is_empty());
    let value = sections.try_fold(&*rollout.object.value, |value, section| match value {
        Value::Array(items) => items.get(section.parse::<usize>().ok()?),
        other => other.get(section),
    });
    match value {
        None | Some(Value::Null) if cluster_may_fill(rollout, path) => Ok(None),
        None | Some(Value::Null) => Err(FieldError::Missing),
        Some(Value::Array(_) | Value::Object(_)) => Err(FieldError::NotScalar),
        Some(Value::String(text)) => Ok(Some(text.clone())),
        Some(scalar) => Ok(Some(scalar.to_string())),
    }
}

/// The controller writes the status and `replicas`, and copies in what a `workloadRef` lends.
fn cluster_may_fill(rollout: &Rollout, path: &str) -> bool {
    let path = path.trim_start_matches('.');
    let has_workload = Rollout::workload_of(&rollout.object).is_some();
    path.starts_with("status")
        || path == "spec.replicas"
        || (has_workload && path.starts_with("spec"))
}

fn metadata_field(rollout: &Rollout, path: &str) -> Result<Option<String>, FieldError> {
    let entry = path
        .strip_suffix("']")
        .and_then(|path| path.split_once("['"));
    match (entry, path) {
        (Some((map @ ("metadata.labels" | "metadata.annotations"), key)), _) if !key.is_empty() => {
            Ok(rollout.object.value.at(map)[key].as_str().map(Into::into))
        }
        (None, "metadata.name") => Ok(Some(rollout.name().into())),
        (None, "metadata.namespace") if rollout.object.origin.has_namespace => {
            Ok(Some(rollout.key().namespace.to_string()))
        }
        (
            None,
            "metadata.namespace" | "metadata.uid" | "metadata.labels" | "metadata.annotations",
        ) => Ok(None),
        _ => Err(FieldError::Unsupported),
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Binding {
    Known(String),
    /// A Secret, a pod hash, or a field that the manifest lacks.
    InCluster,
    Missing,
}

/// The arguments of a run: those that its templates declare, with what the Rollout passes.
#[derive(Clone, Debug, Default)]
pub struct Arguments(HashMap<String, Binding>);

impl Arguments {
    pub fn merge<'a>(
        declared: impl Iterator<Item = &'a Argument>,
        passed: &[Argument],
        rollout: &Rollout,
    ) -> Arguments {
        // Of several declarations the first with a `value` counts, or else the last.
        let mut chosen: HashMap<&str, &Argument> = HashMap::new();
        for argument in declared {
            let earlier = chosen.entry(&argument.name).or_insert(argument);
            if earlier.value.is_none() {
                *earlier = argument;
            }
        }
        let passed: HashMap<&str, &Argument> = passed
            .iter()
            .map(|argument| (argument.name.as_str(), argument))
            .collect();
        let bindings = chosen.into_iter().map(|(name, declared)| {
            let value = match passed.get(name) {
                _ if declared.is_secret() => None,
                Some(passed) => passed.passed_by(rollout),
                None if declared.value.is_some() => declared.value.clone(),
                None => return (name.into(), Binding::Missing),
            };
            (
                name.into(),
                value.map_or(Binding::InCluster, Binding::Known),
            )
        });
        Arguments(bindings.collect())
    }

    pub fn declares(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn lacks_value(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Binding::Missing)
    }

    /// Those that a plan may print. The tags of the others stay unfilled.
    pub fn without_secrets(&self) -> Arguments {
        let mut printable = self.clone();
        printable.0.retain(|name, binding| {
            !matches!(binding, Binding::Known(value) if may_be_secret_pair(name, value))
        });
        printable
    }

    /// The text with each tag filled whose value is known. The other tags stay.
    pub fn fill(&self, text: &str) -> String {
        let mut filled = String::with_capacity(text.len());
        let mut done = 0;
        for (range, tag) in tags(text) {
            let binding = tag.strip_prefix("args.").and_then(|name| self.0.get(name));
            if let Some(Binding::Known(value)) = binding {
                filled.push_str(&text[done..range.start]);
                filled.push_str(value);
                done = range.end;
            }
        }
        filled + &text[done..]
    }
}

/// Each `{{ tag }}` of a text: where it stands, and what it holds without the spaces.
pub fn tags(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut from = 0;
    iter::from_fn(move || {
        let start = from + text[from..].find("{{")?;
        let (tag, _) = text[start + 2..].split_once("}}")?;
        from = start + tag.len() + 4;
        Some((start..from, tag.trim_matches(' ')))
    })
}

/// Whether a text still has a tag, and so rests on a value that only the cluster knows.
pub fn has_tag(text: &str) -> bool {
    tags(text).next().is_some()
}
