//! The ConfigMaps and Secrets that a pod reads, and what they hold.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{App, Key, Kind, Object, Segment, json::Json};

/// A place in a pod's spec that names a ConfigMap or a Secret.
#[derive(Clone, Debug)]
pub struct ConfigRef<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// The pod starts without it.
    pub is_optional: bool,
    /// The field that holds the name, from the pod's `spec`.
    pub path: Vec<Segment>,
}

/// Where a name may stand: the way to its map, with `*` for each item of a list, and its key.
#[rustfmt::skip]
const FIELDS: [(Kind, &str, &str); 12] = [
    (Kind::CONFIG_MAP, "containers.*.env.*.valueFrom.configMapKeyRef", "name"),
    (Kind::CONFIG_MAP, "containers.*.envFrom.*.configMapRef", "name"),
    (Kind::CONFIG_MAP, "initContainers.*.env.*.valueFrom.configMapKeyRef", "name"),
    (Kind::CONFIG_MAP, "initContainers.*.envFrom.*.configMapRef", "name"),
    (Kind::CONFIG_MAP, "volumes.*.configMap", "name"),
    (Kind::CONFIG_MAP, "volumes.*.projected.sources.*.configMap", "name"),
    (Kind::SECRET, "containers.*.env.*.valueFrom.secretKeyRef", "name"),
    (Kind::SECRET, "containers.*.envFrom.*.secretRef", "name"),
    (Kind::SECRET, "initContainers.*.env.*.valueFrom.secretKeyRef", "name"),
    (Kind::SECRET, "initContainers.*.envFrom.*.secretRef", "name"),
    (Kind::SECRET, "volumes.*.secret", "secretName"),
    (Kind::SECRET, "volumes.*.projected.sources.*.secret", "name"),
];

/// Objects from which an operator makes a Secret of the same name.
static SECRET_MAKERS: [Kind; 2] = [
    Kind::new("bitnami.com", "SealedSecret"),
    Kind::new("external-secrets.io", "ExternalSecret"),
];

/// With this field an ExternalSecret fetches keys that it does not name, so it stands for any key.
pub const FETCHED_KEYS: &str = "dataFrom";

/// The content by key, be it stored or in one of the `SECRET_MAKERS`.
pub fn config_entries(object: &Value) -> BTreeMap<&str, Value> {
    let mut entries = stored_data(object);
    for (key, sealed) in object.at("spec.encryptedData").entries() {
        entries.insert(key, sealed.clone());
    }
    for fetched in object.at("spec.data").items() {
        entries.insert(fetched["secretKey"].text(), fetched["remoteRef"].clone());
    }
    let fetched = &object["spec"][FETCHED_KEYS];
    entries.extend((!fetched.is_null()).then(|| (FETCHED_KEYS, fetched.clone())));
    entries
}

impl<'a> ConfigRef<'a> {
    /// The object of an app that supplies it to a Rollout's pods.
    pub fn source<'b>(&self, rollout: &Key, app: &'b App) -> Option<&'b Object> {
        let makers = SECRET_MAKERS.iter().filter(|_| self.kind == Kind::SECRET);
        let mut kinds = [&self.kind].into_iter().chain(makers);
        kinds.find_map(|kind| app.get(&rollout.sibling(kind.clone(), self.name)))
    }

    /// Every reference in a pod template.
    pub fn all(template: &'a Value) -> Vec<ConfigRef<'a>> {
        let mut references = Vec::new();
        for (kind, way, key) in FIELDS {
            for (mut path, source) in follow(&template["spec"], way) {
                let Some(name) = source[key].as_str() else {
                    continue;
                };
                path.push(Segment::Key(key.into()));
                references.push(ConfigRef {
                    kind: kind.clone(),
                    name,
                    is_optional: source["optional"] == true,
                    path,
                });
            }
        }
        references
    }
}

/// What a ConfigMap or a Secret holds by key, spelt as the API server stores it.
pub fn stored_data(object: &Value) -> BTreeMap<&str, Value> {
    let stored = object["data"]
        .entries()
        .chain(object["binaryData"].entries());
    let stored = stored.map(|(key, value)| (key.as_str(), value.clone()));
    let plain = object["stringData"]
        .entries()
        .filter(|(_, value)| !value.is_null());
    let encoded =
        plain.map(|(key, value)| (key.as_str(), BASE64_STANDARD.encode(value.text()).into()));
    stored.chain(encoded).collect()
}

/// The values at the end of a dotted way, each with its path.
fn follow<'a>(root: &'a Value, way: &str) -> Vec<(Vec<Segment>, &'a Value)> {
    let mut found = vec![(Vec::new(), root)];
    for step in way.split('.') {
        let mut deeper = Vec::new();
        for (path, value) in found {
            let below = |segment| [&path[..], &[segment]].concat();
            if step == "*" {
                let items = value.items().iter().enumerate();
                deeper.extend(items.map(|(index, item)| (below(Segment::Index(index)), item)));
            } else if let Some(inner) = value.get(step) {
                deeper.push((below(Segment::Key(step.into())), inner));
            }
        }
        found = deeper;
    }
    found
}
