//! What `kubectl apply` makes of an object that the controller or a person has written to.

use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use super::Forecast;
use crate::{
    model::{
        App, Key, Kind, Object,
        json::Json,
        well_known::{DEFAULT_REPLICAS, LAST_APPLIED},
    },
    router::Cluster,
};

const METADATA: [&str; 2] = ["metadata.labels", "metadata.annotations"];

impl Forecast {
    /// These manifests with the fields that a dump has and a sync leaves. The sizes are
    /// `replicas_after_sync`, and the controller's writes `objects_after_sync`.
    pub fn with_foreign_fields(self, dump: &Forecast) -> Forecast {
        let routes = HashMap::<_, _>::from_iter(self.routes_at_rest().map(|one| (&one.key, one)));
        let merged = self.app.objects.iter().filter_map(|manifest| {
            let before = dump.app.get(&manifest.key)?;
            let last_applied = dump.last_applied(before);
            let mut after = manifest.clone();
            keep_foreign(&content(before, &last_applied), &last_applied, after.edit());
            // Of a Rollout's metadata, only what rollcast has written is read.
            if manifest.key.kind != Kind::ROLLOUT {
                let others = without_metadata_of(routes.get(&manifest.key).copied(), before);
                keep_foreign_metadata(&others, &last_applied, &mut after);
            }
            (!after.same_as(manifest)).then(|| (manifest.key.clone(), vec![after]))
        });
        let merged = merged.collect();
        let mut app = self.app.replace(merged);
        app.has_live_sizes = true;
        Forecast::new(app, self.assumptions)
    }

    /// The objects with these keys once the manifests are applied onto `live`, which are this
    /// forecast's.
    ///
    /// The controller's labels and annotations stay, and so do the objects that it created. Its
    /// routes stand in lists, which a manifest replaces whole, and its selectors it writes again.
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
                Some(after) => {
                    keep_foreign_metadata(before, &self.last_applied(before), after);
                    after.keep_namespace_of(before);
                }
                None => drop(applied.get_or(before)),
            }
        }
        applied
    }

    /// The `replicas` of a workload once its manifest is applied onto this app. None if it stays as
    /// it is, which it does where Git has left it to an autoscaler, or the Application ignores it.
    pub fn replicas_after_sync(&self, manifest: &Object, manifests: &App) -> Option<i64> {
        let wanted = stated_size(&manifest.value);
        let stays = self.app.get(&manifest.key).is_some_and(|before| {
            let was_stated = || stated_size(&self.last_applied(before));
            manifests.keeps_replicas(manifest) || wanted.or_else(was_stated).is_none()
        });
        (!stays).then_some(wanted.unwrap_or(DEFAULT_REPLICAS.into()))
    }

    /// `replicas_after_sync`, or else the size that stays. None if that is stated on neither side,
    /// and is the default on both.
    pub(super) fn size_after_sync(&self, manifest: &Object, manifests: &App) -> Option<i64> {
        let key = &manifest.key;
        let kept = || {
            let unstated = self.app.default_size(key);
            let is_implied =
                stated_size(&manifest.value).is_none() && manifests.default_size(key) == unstated;
            let before = stated_size(&self.app.get(key)?.value);
            before.or((!is_implied).then_some(unstated.into()))
        };
        self.replicas_after_sync(manifest, manifests).or_else(kept)
    }

    /// The manifest that an object was last applied from. Null for an object of a dump that does
    /// not say, as Helm and server-side apply leave no record here and do remove what Git drops.
    /// Each part of such an object is then taken for its likeliest writer's: `content` for Git's,
    /// and labels, annotations and `replicas` for another controller's.
    fn last_applied(&self, object: &Object) -> Arc<Value> {
        let written = &object.origin.value;
        if !self.is_dump {
            return written.clone();
        }
        let json = written.at("metadata.annotations")[LAST_APPLIED].text();
        Arc::new(serde_json::from_str(json).unwrap_or_default())
    }
}

pub(super) fn stated_size(workload: &Value) -> Option<i64> {
    workload.at("spec.replicas").as_i64()
}

/// What an object of a dump holds beside its metadata, as far as a sync may leave it.
fn content(live: &Object, last_applied: &Value) -> Value {
    let is_recorded = !last_applied.is_null();
    let mut spec = live.value["spec"].clone();
    spec.map_at("").retain(|field, _| match field.as_str() {
        // The API server's additions to a template make no revision.
        "template" | "replicas" => false,
        // `kubectl argo rollouts` sets these, and no tool that syncs takes them for its own.
        "paused" | "restartAt" => true,
        _ => is_recorded,
    });
    let data = ["data", "binaryData"].into_iter().filter(|_| is_recorded);
    let parts = data.map(|field| (field, live.value[field].clone()));
    let parts = parts.chain([("spec", spec)]);
    parts
        .filter(|(_, part)| part.entries().next().is_some())
        .collect()
}

/// Without the labels and annotations that the controller writes anyway, lest they pass for Git's.
fn without_metadata_of(at_rest: Option<&Object>, live: &Object) -> Object {
    let mut live = live.clone();
    for path in METADATA {
        for (key, _) in at_rest.iter().flat_map(|one| one.value.at(path).entries()) {
            live.edit().remove_entry(path, key);
        }
    }
    live.remove_annotation(LAST_APPLIED);
    live
}

fn keep_foreign_metadata(before: &Object, last_applied: &Value, after: &mut Object) {
    for path in METADATA {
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
