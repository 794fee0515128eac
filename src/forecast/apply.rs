//! What `kubectl apply` makes of an object that the controller or a person has written to.

use std::sync::Arc;

use serde_json::Value;

use super::Forecast;
use crate::{
    model::{
        App, Key, Object,
        json::Json,
        well_known::{DEFAULT_REPLICAS, LAST_APPLIED},
    },
    router::Cluster,
};

impl Forecast {
    /// The objects with these keys once the manifests are applied onto `live`, which are this
    /// forecast's.
    ///
    /// All that the controller writes into a spec stands in lists, and a manifest replaces a list
    /// whole. Its labels and annotations stay, and so do the objects that it created.
    pub(super) fn objects_after_sync(
        &self,
        live: &Cluster,
        manifests: &App,
        keys: &[Key],
    ) -> Cluster {
        let mut applied = Cluster::default();
        applied.deploy(manifests, keys);
        for before in keys.iter().filter_map(|key| live.get(key)) {
            match applied.get_mut(&before.key) {
                Some(after) => keep_foreign_metadata(before, &self.last_applied(before), after),
                None => drop(applied.get_or(before)),
            }
        }
        applied
    }

    /// A Rollout once its manifest is applied onto this app. Its size is `replicas_after_sync`.
    pub fn rollout_after_sync(&self, manifest: &Object) -> Object {
        let mut after = manifest.clone();
        let Some(before) = self.app.get(&manifest.key).filter(|_| self.is_dump) else {
            return after;
        };
        let last_applied = self.last_applied(before);
        let mut live = before.value["spec"].clone();
        live.map_at("").retain(|field, _| match field.as_str() {
            // What the API server has added to these is no difference.
            "template" | "selector" => false,
            "replicas" => false,
            // `kubectl argo rollouts` sets these, and no tool that syncs takes them for its own.
            "paused" | "restartAt" => true,
            // Helm and server-side apply leave no record here, and do remove what Git drops.
            _ => !last_applied.is_null(),
        });
        keep_foreign(&live, &last_applied["spec"], &mut after.edit()["spec"]);
        after
    }

    /// The `replicas` of a workload once its manifest is applied onto this app. None if it stays as
    /// it is, which it does where Git has left it to an autoscaler, or the Application ignores it.
    pub fn replicas_after_sync(&self, manifest: &Object, manifests: &App) -> Option<i64> {
        let stated = |manifest: &Value| manifest.at("spec.replicas").as_i64();
        let wanted = stated(&manifest.value);
        let stays = self.app.get(&manifest.key).is_some_and(|before| {
            let was_stated = || stated(&self.last_applied(before));
            manifests.keeps_replicas(manifest) || wanted.or_else(was_stated).is_none()
        });
        (!stays).then_some(wanted.unwrap_or(DEFAULT_REPLICAS.into()))
    }

    /// The manifest that an object was last applied from. Null for an object of a dump that does
    /// not say.
    fn last_applied(&self, object: &Object) -> Arc<Value> {
        let written = &object.origin.value;
        if !self.is_dump {
            return written.clone();
        }
        let json = written.at("metadata.annotations")[LAST_APPLIED].text();
        Arc::new(serde_json::from_str(json).unwrap_or_default())
    }
}

fn keep_foreign_metadata(before: &Object, last_applied: &Value, after: &mut Object) {
    for path in ["metadata.labels", "metadata.annotations"] {
        let mut entries = after.value.at(path).clone();
        keep_foreign(before.value.at(path), last_applied.at(path), &mut entries);
        if entries != *after.value.at(path) {
            *after.edit().map_at(path) = std::mem::take(entries.map_at(""));
        }
    }
}

/// A field of a map stays if neither the manifest nor the one before it has a word on it.
fn keep_foreign(live: &Value, last_applied: &Value, manifest: &mut Value) {
    for (key, value) in live.entries() {
        match manifest.get_mut(key) {
            Some(stated @ Value::Object(_)) => keep_foreign(value, &last_applied[key], stated),
            None if last_applied.get(key).is_none() => {
                manifest.map_at("").insert(key.clone(), value.clone());
            }
            _ => {}
        }
    }
}
