//! Routing objects as a cluster holds them. A copy is cheap, and an object is copied only when
//! edited.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::model::{App, Key, Object, json::Json, well_known::LAST_APPLIED};

/// What only a cluster knows, and a manifest saved from one carries along.
const LIVE_METADATA: [&str; 6] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "managedFields",
    "ownerReferences",
];

#[derive(Clone, Default)]
pub struct Cluster(BTreeMap<Key, Object>);

impl Cluster {
    /// Applies those of `keys` that the app has and the cluster lacks.
    pub fn deploy(&mut self, app: &App, keys: &[Key]) {
        for object in keys.iter().filter_map(|key| app.get(key)) {
            self.0
                .entry(object.key.clone())
                .or_insert_with(|| as_held(object.clone()));
        }
    }

    pub fn only(&self, keys: &[Key]) -> Cluster {
        Cluster(
            keys.iter()
                .filter_map(|key| Some((key.clone(), self.0.get(key)?.clone())))
                .collect(),
        )
    }

    pub fn by_key(&self) -> &BTreeMap<Key, Object> {
        &self.0
    }

    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.0.get(key)
    }

    /// The cluster's version of an object, or else the object itself.
    pub fn version_of<'a>(&'a self, object: &'a Object) -> &'a Object {
        self.get(&object.key).unwrap_or(object)
    }

    pub fn get_mut(&mut self, key: &Key) -> Option<&mut Object> {
        self.0.get_mut(key)
    }

    /// The object with this key, which is created if there is none.
    pub fn get_or(&mut self, object: &Object) -> &mut Object {
        self.0
            .entry(object.key.clone())
            .or_insert_with(|| object.clone())
    }

    pub fn same_as(&self, other: &Cluster) -> bool {
        self.0.len() == other.0.len()
            && self
                .objects()
                .zip(other.objects())
                .all(|(own, other)| own.same_as(other))
    }

    /// By kind, namespace and name.
    pub fn objects(&self) -> impl Iterator<Item = &Object> + Clone {
        self.0.values()
    }

    pub fn objects_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.0.values_mut()
    }
}

fn as_held(mut object: Object) -> Object {
    let has = |map: &Value, key| map.entries().any(|(own, _)| own == key);
    if has(&object.value, "status") {
        object.edit().map_at("").shift_remove("status");
    }
    for field in LIVE_METADATA {
        if has(object.value.field("metadata"), field) {
            object.edit().remove_entry("metadata", field);
        }
    }
    object.remove_annotation(LAST_APPLIED);
    if object.origin.has_namespace {
        object.write_namespace();
    }
    object
}
