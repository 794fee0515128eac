//! What `kubectl apply` makes of a routing object that the controller has written to.

use std::sync::Arc;

use serde_json::Value;

use crate::{
    model::{
        App, Key, Object,
        json::Json,
        well_known::{DEFAULT_REPLICAS, LAST_APPLIED},
    },
    router::Cluster,
};

/// The objects with these keys once the manifests are applied.
///
/// All that the controller writes into a spec stands in lists, and a manifest replaces a list
/// whole. Its labels and annotations stay, and so do the objects that it created.
pub fn onto(live: &Cluster, manifests: &App, keys: &[Key]) -> Cluster {
    let mut applied = Cluster::default();
    applied.deploy(manifests, keys);
    for before in keys.iter().filter_map(|key| live.get(key)) {
        match applied.get_mut(&before.key) {
            Some(after) => keep_foreign_metadata(before, after),
            None => drop(applied.get_or(before)),
        }
    }
    applied
}

fn keep_foreign_metadata(before: &Object, after: &mut Object) {
    let manifest = last_applied(before);
    for path in ["metadata.labels", "metadata.annotations"] {
        for (key, value) in before.value.at(path).entries() {
            if manifest.at(path).get(key).is_none() && after.value.at(path).get(key).is_none() {
                after.edit().map_at(path).insert(key.clone(), value.clone());
            }
        }
    }
}

/// The manifest that an object was last applied from. Null for an object of a dump that does not
/// say.
pub fn last_applied(object: &Object) -> Arc<Value> {
    let metadata = &object.origin.value["metadata"];
    if metadata["uid"].is_null() {
        return object.origin.value.clone();
    }
    let json = metadata["annotations"][LAST_APPLIED].text();
    Arc::new(serde_json::from_str(json).unwrap_or_default())
}

/// The `replicas` of a Rollout once its manifest is applied onto `before`. None if it stays as it
/// is, which it does where Git has left it to an autoscaler, or the Application ignores it.
pub fn replicas_after_sync(before: Option<&Object>, manifest: &Object, app: &App) -> Option<i64> {
    let stated = |manifest: &Value| manifest.at("spec.replicas").as_i64();
    let wanted = stated(&manifest.value);
    let stays = before.is_some_and(|before| {
        app.keeps_replicas(manifest) || wanted.or_else(|| stated(&last_applied(before))).is_none()
    });
    (!stays).then_some(wanted.unwrap_or(DEFAULT_REPLICAS.into()))
}
