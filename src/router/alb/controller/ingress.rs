//! The controller's edits to one Ingress, and its record of them.

use std::collections::HashSet;

use serde_json::json;

use super::{Alb, action, services};
use crate::{
    model::{
        HeaderRoute, Object, Problem, Side,
        ingress::{self, Path},
    },
    router::{
        alb::config::{MANAGED, ROUTE_PATH_TYPE, USE_ANNOTATION, read_record, uses},
        managed_route_deleted,
    },
};

/// A route whose path the Ingress already has gets no other.
pub fn gets_path(ingress: &Object, route: &HeaderRoute) -> bool {
    !uses(ingress, &route.name)
}

impl Alb {
    /// Changes the Rollout's own list in the record.
    fn edit_record(&self, ingress: &mut Object, edit: impl FnOnce(&mut Vec<String>)) {
        let mut record = read_record(&ingress.value).unwrap_or_default();
        edit(record.entry(self.rollout.name().into()).or_default());
        ingress.annotate(MANAGED, &action::go_json(&record));
    }

    pub(super) fn set_annotation(&self, ingress: &mut Object, key: &str, value: &str) {
        ingress.annotate(key, value);
        self.edit_record(ingress, |keys| {
            if !keys.iter().any(|known| known == key) {
                keys.push(key.into());
            }
        });
    }

    pub(super) fn set_route(&self, ingress: &mut Object, route: &HeaderRoute, side: Side) {
        if !route.sets() {
            self.remove_routes(ingress, std::slice::from_ref(&route.name));
        } else {
            self.add_route(ingress, route, side);
        }
        for paths in ingress::path_lists(ingress.edit()) {
            paths.sort_by_cached_key(|path| {
                self.ranks
                    .get(ingress::service_of(path))
                    .copied()
                    .unwrap_or(usize::MAX)
            });
        }
    }

    fn add_route(&self, ingress: &mut Object, route: &HeaderRoute, side: Side) {
        let name = &route.name;
        let (_, canary) = services(&self.rollout, side);
        let forward = action::forward(&[(canary, 100)], &self.config);
        self.set_annotation(ingress, &self.config.annotation("actions", name), &forward);
        self.set_annotation(
            ingress,
            &self.config.annotation("conditions", name),
            &action::conditions(route),
        );
        if !gets_path(ingress, route) {
            return;
        }
        // Every rule gets the path, those of other hosts and Services too.
        for paths in ingress::path_lists(ingress.edit()).filter(|paths| !paths.is_empty()) {
            let backend = ingress::backend_like(&paths[0]["backend"], name, USE_ANNOTATION);
            let path = json!({"path": "/*", "pathType": ROUTE_PATH_TYPE, "backend": backend});
            paths.insert(0, path);
        }
    }

    /// The user's own paths that [`Alb::remove_routes`] has taken for header routes.
    pub(super) fn deleted_paths(&self, ingress: &Object, at_rest: &Object) -> Vec<Problem> {
        let is_managed = |path: &Path| self.ranks.contains_key(path.backend.service);
        if ingress::paths(at_rest).any(|path| is_managed(&path)) {
            return Vec::new();
        }
        let managed = ingress::paths(ingress).filter(is_managed);
        managed
            .map(|path| managed_route_deleted(path.place()))
            .collect()
    }

    pub(super) fn remove_routes(&self, ingress: &mut Object, names: &[String]) {
        let keys_of =
            |name| ["actions", "conditions"].map(|kind| self.config.annotation(kind, name));
        let keys: HashSet<_> = names.iter().map(String::as_str).flat_map(keys_of).collect();
        for key in &keys {
            ingress.remove_annotation(key);
        }
        self.edit_record(ingress, |recorded| {
            recorded.retain(|key| !keys.contains(key))
        });
        let names: HashSet<_> = names.iter().map(String::as_str).collect();
        if ingress::paths(ingress).any(|path| names.contains(path.backend.service)) {
            for paths in ingress::path_lists(ingress.edit()) {
                paths.retain(|path| !names.contains(ingress::service_of(path)));
            }
        }
    }
}
