//! Manifests to give to the binary, and to read back from it.

use serde_json::Value;

/// The files of one of `examples/`, as one stream.
pub fn example(name: &str) -> String {
    let files = super::entries(format!("examples/{name}"))
        .into_iter()
        .filter(|path| path.is_file());
    files.map(super::read).collect::<Vec<_>>().join("---\n")
}

pub fn stream<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects
        .into_iter()
        .map(|object| format!("---\n{object:#}\n"))
        .collect()
}

/// The documents of a YAML stream, by another reader than rollcast's.
pub fn documents(yaml: &str) -> Vec<Value> {
    let options =
        serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(yaml, options)
        .unwrap_or_else(|error| panic!("{error}"));
    documents
        .into_iter()
        .filter(|document| !document.is_null())
        .collect()
}

/// The object called `Kind/name`.
#[track_caller]
pub fn named<'a>(objects: &'a [Value], wanted: &str) -> &'a Value {
    let (kind, name) = wanted.split_once('/').expect("Kind/name");
    let found = objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {wanted} in {objects:#?}"))
}

pub trait Edit: AsRef<str> {
    /// With the first `from` replaced. An edit that finds nothing fails the test.
    #[track_caller]
    fn edit(&self, from: &str, to: &str) -> String {
        assert!(
            self.as_ref().contains(from),
            "no {from:?} in:\n{}",
            self.as_ref()
        );
        self.as_ref().replacen(from, to, 1)
    }

    /// With one more annotation on the first object of a kind.
    #[track_caller]
    fn annotate(&self, kind: &str, key: &str, value: &str) -> String {
        self.set(
            kind,
            &format!("/metadata/annotations/{}", key.replace('/', "~1")),
            value.into(),
        )
    }

    /// With the field at a JSON pointer set, or removed by null, in the first object of a kind.
    #[track_caller]
    fn set(&self, kind: &str, pointer: &str, value: Value) -> String {
        let mut objects = documents(self.as_ref());
        let mut field = objects
            .iter_mut()
            .find(|object| object["kind"] == kind)
            .expect("an object of that kind");
        let (parents, last) = pointer.rsplit_once('/').expect("a JSON pointer");
        for part in parents.split('/').skip(1) {
            field = child(field, part);
        }
        match (value, field.as_object_mut()) {
            (Value::Null, Some(map)) => assert!(map.shift_remove(last).is_some(), "no {pointer}"),
            (value, _) => *child(field, last) = value,
        }
        stream(&objects)
    }

    /// `set`, below the Rollout's `spec.strategy.canary`.
    #[track_caller]
    fn canary(&self, path: &str, value: Value) -> String {
        self.set("Rollout", &format!("/spec/strategy/canary/{path}"), value)
    }
}

impl<T: AsRef<str> + ?Sized> Edit for T {}

fn child<'a>(parent: &'a mut Value, part: &str) -> &'a mut Value {
    match part.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[part.replace("~1", "/")],
    }
}
