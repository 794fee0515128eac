//! A Kubernetes object, with where it came from kept beside it.

use std::{
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Document, Place, Result, Rule, Segment,
    json::{self, Json},
    well_known::DEFAULT_NAMESPACE,
};

/// A kind within its API group, whatever the version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    group: std::borrow::Cow<'static, str>,
    name: std::borrow::Cow<'static, str>,
}

impl Kind {
    pub const ROLLOUT: Kind = Kind::new("argoproj.io", "Rollout");
    pub const SERVICE: Kind = Kind::new("", "Service");
    pub const DEPLOYMENT: Kind = Kind::new("apps", "Deployment");
    pub const REPLICA_SET: Kind = Kind::new("apps", "ReplicaSet");
    pub const CONFIG_MAP: Kind = Kind::new("", "ConfigMap");
    pub const SECRET: Kind = Kind::new("", "Secret");
    pub const INGRESS: Kind = Kind::new("networking.k8s.io", "Ingress");
    pub const INGRESS_CLASS: Kind = Kind::new("networking.k8s.io", "IngressClass");
    pub const CLUSTER_TEMPLATE: Kind = Kind::new("argoproj.io", "ClusterAnalysisTemplate");

    /// Of the kinds that rollcast reads, those that are in no namespace, whatever a manifest says.
    pub fn is_cluster_scoped(&self) -> bool {
        *self == Kind::INGRESS_CLASS || *self == Kind::CLUSTER_TEMPLATE
    }

    pub const fn new(group: &'static str, name: &'static str) -> Kind {
        Kind {
            group: std::borrow::Cow::Borrowed(group),
            name: std::borrow::Cow::Borrowed(name),
        }
    }

    pub fn of(api_version: &str, name: &str) -> Kind {
        let group = match group_of(api_version) {
            // It moved to a new group, and is the same object in both.
            "extensions" if name == "Ingress" => "networking.k8s.io",
            group => group,
        };
        let common = [Kind::ROLLOUT, Kind::SERVICE, Kind::INGRESS];
        let common = common
            .into_iter()
            .find(|kind| kind.name == name && kind.group == group);
        common.unwrap_or_else(|| Kind {
            group: group.to_owned().into(),
            name: name.to_owned().into(),
        })
    }
}

/// Nearly always the name alone tells kinds apart, and every lookup of an object hashes one.
impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.name.as_bytes());
    }
}

/// Empty for the core group.
fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// What makes an object one and the same in a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    /// Empty if the kind is cluster-scoped.
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

fn stated_namespace(manifest: &Value) -> Option<&str> {
    namespace_in(manifest.field("metadata"))
}

/// An empty one, as a chart writes for a value that is not set, is none.
fn namespace_in(fields: &Value) -> Option<&str> {
    let stated = fields.field("namespace").as_str();
    stated.filter(|stated| !stated.is_empty())
}

impl Key {
    /// `namespace` is for a manifest that states none.
    pub fn of(manifest: &Value, namespace: Option<&str>) -> Key {
        let kind = Kind::of(
            manifest.field("apiVersion").text(),
            manifest.field("kind").text(),
        );
        let namespace = stated_namespace(manifest).or(namespace);
        let name = manifest.field("metadata").field("name").text();
        Key::new(kind, namespace.unwrap_or(DEFAULT_NAMESPACE).into(), name)
    }

    fn new(kind: Kind, namespace: Arc<str>, name: &str) -> Key {
        Key {
            namespace: match kind.is_cluster_scoped() {
                true => Arc::default(),
                false => namespace,
            },
            kind,
            name: name.into(),
        }
    }

    /// Whether `[NAMESPACE/]NAME` means this object. No name means all.
    pub fn is_picked_by(&self, wanted: Option<&str>) -> bool {
        wanted.is_none_or(|wanted| match wanted.split_once('/') {
            Some(both) => both == (&*self.namespace, &*self.name),
            None => wanted == &*self.name,
        })
    }

    /// `NAMESPACE/NAME`.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// Another object in the same namespace, if its kind has one.
    pub fn sibling(&self, kind: Kind, name: &str) -> Key {
        Key::new(kind, self.namespace.clone(), name)
    }

    /// The object that a `{name, namespace}` in this object names. The namespace is optional.
    pub fn referent(&self, kind: Kind, reference: &Value) -> Key {
        let mut key = self.sibling(kind, reference["name"].text());
        if let Some(namespace) = namespace_in(reference) {
            key.namespace = namespace.into();
        }
        key
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// Where an object was read, and what it held then.
#[derive(Debug)]
pub struct Origin {
    pub document: Arc<Document>,
    /// The object's place in a `List`; empty for a whole document.
    pub path: Vec<Segment>,
    pub value: Arc<Value>,
    /// Whether the manifest or the user gave the namespace. If not, the key says "default".
    pub has_namespace: bool,
}

/// Cheap to clone: the value is copied only when it is edited.
#[derive(Clone, Debug)]
pub struct Object {
    pub key: Key,
    pub value: Arc<Value>,
    pub origin: Arc<Origin>,
}

impl Object {
    pub fn new(
        document: &Arc<Document>,
        path: Vec<Segment>,
        value: Value,
        namespace: Option<&str>,
    ) -> Object {
        let has_namespace = stated_namespace(&value).or(namespace).is_some();
        let key = Key::of(&value, namespace);
        let value = Arc::new(value);
        let origin = Origin {
            document: document.clone(),
            path,
            value: value.clone(),
            has_namespace,
        };
        Object {
            key,
            value,
            origin: Arc::new(origin),
        }
    }

    /// A new object of the same kind that is made from this one, and so points to its lines.
    pub fn derive(&self, value: Value) -> Object {
        let key = self
            .key
            .sibling(self.key.kind.clone(), value.at("metadata.name").text());
        Object {
            key,
            value: Arc::new(value),
            origin: self.origin.clone(),
        }
    }

    /// Sorts the older first. Only a dump tells, and what it does not have is yet to be made.
    pub fn age(&self) -> (bool, Option<&str>) {
        let created = self.origin.value.at("metadata.creationTimestamp").as_str();
        (created.is_none(), created)
    }

    /// The object whose controller made this one.
    pub fn owner(&self) -> Option<Key> {
        let owner = self.controlling_reference()?;
        let kind = Kind::of(owner["apiVersion"].text(), owner["kind"].text());
        Some(self.key.sibling(kind, owner["name"].text()))
    }

    /// Whether it was made for this very object, and not for an earlier one of that name.
    pub fn is_controlled_by(&self, owner: &Object) -> bool {
        let uid = owner.value.at("metadata.uid");
        self.controlling_reference()
            .is_some_and(|own| own["uid"] == *uid)
    }

    /// Whether it is known to have been made for an earlier object of its owner's name.
    pub fn outlived_namesake_of(&self, owner: &Object) -> bool {
        let named = self.controlling_reference().map(|own| &own["uid"]);
        let uids = [
            named.unwrap_or(&Value::Null),
            owner.value.at("metadata.uid"),
        ];
        uids.iter().all(|uid| uid.is_string()) && !self.is_controlled_by(owner)
    }

    fn controlling_reference(&self) -> Option<&Value> {
        let owners = self.value.at("metadata.ownerReferences").items();
        owners.iter().find(|owner| owner["controller"] == true)
    }

    pub fn edit(&mut self) -> &mut Value {
        Arc::make_mut(&mut self.value)
    }

    /// Whether the object still is what its text says.
    pub fn is_untouched(&self) -> bool {
        Arc::ptr_eq(&self.value, &self.origin.value) || self.value == self.origin.value
    }

    pub fn same_as(&self, other: &Object) -> bool {
        Arc::ptr_eq(&self.value, &other.value) || json::is_same(&self.value, &other.value)
    }

    /// The API group as the manifest states it.
    pub fn group(&self) -> &str {
        group_of(self.value["apiVersion"].text())
    }

    pub fn annotations(&self) -> &Value {
        self.value.field("metadata").field("annotations")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations().field(key).as_str()
    }

    /// Returns whether anything changed.
    pub fn annotate(&mut self, key: &str, value: &str) -> bool {
        let changes = self.annotation(key) != Some(value);
        if changes {
            self.edit()
                .map_at("metadata.annotations")
                .insert(key.into(), value.into());
        }
        changes
    }

    /// No write takes the namespace off an object, though a manifest may leave it out.
    pub fn keep_namespace_of(&mut self, replaced: &Object) {
        if replaced.value.at("metadata.namespace").is_string() {
            self.write_namespace();
        }
    }

    /// Writes its namespace into a manifest that states none.
    pub fn write_namespace(&mut self) {
        if !self.value.at("metadata.namespace").text().is_empty() {
            return;
        }
        let namespace = self.key.namespace.as_ref().into();
        let metadata = self.edit().map_at("metadata");
        metadata.shift_remove("namespace");
        let name = metadata.keys().position(|key| key == "name");
        let after_name = name.map_or(0, |name| name + 1);
        metadata.shift_insert(after_name, "namespace".into(), namespace);
    }

    /// Returns whether anything changed.
    pub fn remove_annotation(&mut self, key: &str) -> bool {
        let changes = self.annotations().get(key).is_some();
        if changes {
            self.edit().remove_entry("metadata.annotations", key);
        }
        changes
    }

    /// The place of the field at a dotted path.
    pub fn place(&self, path: &str) -> Place {
        let root = Place::root(&self.origin.document);
        Place {
            path: self.origin.path.clone(),
            object: Some(self.key.clone()),
            ..root
        }
        .field(path)
    }

    pub fn annotation_place(&self, key: &str) -> Place {
        self.place("metadata.annotations").key(key)
    }
}

impl Place {
    /// Reads `value`, which stands at this place, into a type. An error points to the field at
    /// fault.
    pub fn read<T: DeserializeOwned>(place: impl FnOnce() -> Place, value: &Value) -> Result<T> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let place = error
                .path()
                .iter()
                .fold(place(), |place, segment| match segment {
                    serde_path_to_error::Segment::Seq { index } => place.index(*index),
                    other => place.key(&other.to_string()),
                });
            let field = place.field_name();
            let cause = error
                .inner()
                .to_string()
                .replace("expected i32", "expected a whole number");
            let cause = cause
                .split(", expected struct")
                .next()
                .unwrap_or_default()
                .replace("sequence", "list");
            let message = format!("`{}` cannot be read: {cause}", field.unwrap_or_default());
            Rule::WrongType.at(
                place,
                message,
                "give the field the type that it takes; check its quotes and indent",
            )
        })
    }
}
