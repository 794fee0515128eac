//! What `kubectl apply` makes of a routing object that the controller has written to.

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
        for (key, value) in before.value.at(path).entries() {
            if last_applied.at(path).get(key).is_none() && after.value.at(path).get(key).is_none() {
                after.edit().map_at(path).insert(key.clone(), value.clone());
            }
        }
    }
}
