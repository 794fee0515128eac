//! Where a frame's object differs from Git's, as Argo CD sees it with client-side apply.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::{
    model::{ingress::SERVICE_NAMES, json::Json},
    timeline::Revision,
};

/// The fields that tell the items of a list apart.
const IDENTITIES: [&str; 4] = [
    "name",
    SERVICE_NAMES[0],
    SERVICE_NAMES[1],
    "destination.host",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drift {
    /// A key of a map that Git sets too, as a JSON pointer.
    Key(String),
    /// A field of a list's items, as a jq path. A sync replaces a list whole.
    Field(String),
    /// An item that the controller adds to a list, as a jq path.
    Item(String),
    /// A list that changes in a way that no path can pick out.
    List(String),
}

impl Drift {
    pub fn is_key(&self) -> bool {
        matches!(self, Drift::Key(_))
    }
}

/// Where the comparison stands.
#[derive(Default)]
struct Path {
    pointer: String,
    jq: String,
    is_in_list: bool,
}

impl Path {
    fn key(&self, key: &str) -> Path {
        let is_word = key.chars().all(|c| c.is_ascii_alphabetic());
        let step = if is_word {
            format!(".{key}")
        } else {
            format!("[{}]", Value::from(key))
        };
        Path {
            pointer: format!(
                "{}/{}",
                self.pointer,
                key.replace('~', "~0").replace('/', "~1")
            ),
            jq: format!("{}{step}", self.jq),
            is_in_list: self.is_in_list,
        }
    }

    fn items(&self) -> Path {
        Path {
            pointer: String::new(),
            jq: format!("{}[]", self.jq),
            is_in_list: true,
        }
    }
}

pub fn collect(git: &Value, live: &Value, found: &mut BTreeSet<Drift>) {
    compare(git, live, &Path::default(), found);
}

fn compare(git: &Value, live: &Value, path: &Path, found: &mut BTreeSet<Drift>) {
    match (git, live) {
        _ if git == live => {}
        // A key that Git never sets is no difference, unless it stands in a list.
        (Value::Null, _) if !path.is_in_list => {}
        (Value::Object(ours), Value::Object(theirs)) => {
            let added = theirs.keys().filter(|key| !ours.contains_key(*key));
            for key in ours.keys().chain(added) {
                compare(&git[key], &live[key], &path.key(key), found);
            }
        }
        (Value::Array(git), Value::Array(live)) => compare_items(git, live, path, found),
        _ if path.is_in_list => {
            found.insert(Drift::Field(path.jq.clone()));
        }
        _ => {
            found.insert(Drift::Key(path.pointer.clone()));
        }
    }
}

fn compare_items(git: &[Value], live: &[Value], path: &Path, found: &mut BTreeSet<Drift>) {
    let items = path.items();
    let known: HashSet<_> = git.iter().filter_map(identity).collect();
    let mut kept = Vec::new();
    for item in live {
        match identity(item).filter(|identity| !known.contains(identity)) {
            // An experiment's name holds a hash, so no path can be written for it in advance.
            Some((_, name)) if name.contains(Revision::HASH_PREFIX) => {}
            Some((field, name)) => {
                let name = Value::from(name);
                found.insert(Drift::Item(format!(
                    "{} | select(.{field} == {name})",
                    items.jq
                )));
            }
            None => kept.push(item),
        }
    }
    if kept.len() != git.len() {
        found.insert(Drift::List(path.jq.clone()));
        return;
    }
    for (git, live) in git.iter().zip(kept) {
        compare(git, live, &items, found);
    }
}

fn identity(item: &Value) -> Option<(&'static str, &str)> {
    let mut fields = IDENTITIES.into_iter();
    fields.find_map(|field| Some((field, item.at(field).as_str()?)))
}
