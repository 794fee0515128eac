//! How one set of manifests differs from another: first what it means, then the lines.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;
use similar::TextDiff;

use super::listener::{self, RuleChange};
use crate::{
    model::{Key, json::Json, words},
    router::{Weights, table},
    yaml,
};

/// An object that differs between two sets of manifests.
#[derive(Clone, Copy)]
pub enum Edit<'a> {
    Added(&'a Value),
    Changed { old: &'a Value, new: &'a Value },
    Removed(&'a Value),
}

/// An edit as a person reads it.
pub struct Reading {
    /// The edit's summary, put right by its rules.
    pub summary: Vec<String>,
    /// Every rule of an object whose router lists them, changed or not.
    pub rules: Vec<RuleChange>,
}

/// What became of each object: those of `new` in their order, and then those that are gone.
pub fn edits<'a>(old: &[&'a Value], new: &[&'a Value]) -> Vec<Edit<'a>> {
    let before: HashMap<_, _> = old.iter().map(|old| (identity(old), *old)).collect();
    let after: HashSet<_> = new.iter().map(|new| identity(new)).collect();
    let mut edits = Vec::new();
    for &new in new {
        match before.get(&identity(new)) {
            None => edits.push(Edit::Added(new)),
            // Frames share the objects that they do not edit.
            Some(&old) if std::ptr::eq(old, new) || old == new => {}
            Some(&old) => edits.push(Edit::Changed { old, new }),
        }
    }
    let gone = old.iter().filter(|old| !after.contains(&identity(old)));
    edits.extend(gone.map(|old| Edit::Removed(old)));
    edits
}

fn identity(object: &Value) -> Key {
    Key::of(object, None)
}

/// A dump has its keys sorted and Git has not, which is no change.
fn ordered_like(value: &Value, model: &Value) -> Value {
    match (value, model) {
        (Value::Object(own), Value::Object(theirs)) => {
            // The keys that both have take each other's places, and the others stay.
            let mut shared = theirs.keys().filter(|key| own.contains_key(*key));
            let keys = own.keys().filter_map(|key| match theirs.contains_key(key) {
                true => shared.next(),
                false => Some(key),
            });
            keys.map(|key| (key, ordered_like(&own[key], &model[key])))
                .collect()
        }
        (Value::Array(items), Value::Array(_)) => {
            let items = items.iter().enumerate();
            items
                .map(|(index, item)| ordered_like(item, &model[index]))
                .collect()
        }
        _ => value.clone(),
    }
}

impl<'a> Edit<'a> {
    /// The object's YAML before and after, which is empty where it does not exist.
    pub fn texts(self) -> [String; 2] {
        match self {
            Edit::Added(new) => [String::new(), yaml::write(new)],
            Edit::Changed { old, new } => [&ordered_like(old, new), new].map(yaml::write),
            Edit::Removed(old) => [yaml::write(old), String::new()],
        }
    }

    /// `Kind/name`.
    pub fn title(self) -> String {
        let (Edit::Added(object) | Edit::Changed { new: object, .. } | Edit::Removed(object)) =
            self;
        identity(object).to_string()
    }

    /// Each weight that moved, and then the parts of the object that differ beside them. The JSON
    /// has this, and programs read its wording, so what `reading` adds for people stays out.
    pub fn summary(self) -> Vec<String> {
        let (mut summary, others) = self.weights_and_others();
        summary.extend(others);
        summary
    }

    pub fn reading(self) -> Reading {
        let (mut parts, others) = self.weights_and_others();
        let rules = match self {
            Edit::Changed { old, new } => listener::compare(&table::rules(old), &table::rules(new)),
            Edit::Added(_) | Edit::Removed(_) => Vec::new(),
        };
        // When ping and pong swap roles, the canary's weight falls though no request moves.
        if !rules.is_empty() && !parts.is_empty() && !rules.iter().any(RuleChange::moves_weight) {
            parts = vec!["each Service keeps its weight".into()];
        }
        parts.extend(listener::tally(&rules));
        parts.extend(others);
        Reading {
            summary: parts,
            rules,
        }
    }

    fn weights_and_others(self) -> (Vec<String>, Option<String>) {
        match self {
            Edit::Added(new) => {
                let weights = table::take_weights(&mut new.clone()).into_iter().take(4);
                let weights = weights.map(|(label, weight)| format!(", {label} {weight}"));
                (vec![format!("added{}", weights.collect::<String>())], None)
            }
            Edit::Changed { old, new } => {
                let mut rest = [old, new].map(Value::clone);
                let [before, after] = rest.each_mut().map(table::take_weights);
                let moved = moved_weights(before, after);
                // A weight that is gone, or is only written another way, has not moved.
                let others = match moved.is_empty() {
                    true => changed_parts(old, new),
                    false => changed_parts(&rest[0], &rest[1]),
                };
                (moved, others)
            }
            Edit::Removed(_) => (vec!["removed".into()], None),
        }
    }
}

fn moved_weights(old: Weights, new: Weights) -> Vec<String> {
    // Several routes may weight one Service, and they are paired in order.
    let mut before = HashMap::<_, VecDeque<_>>::new();
    for (label, weight) in old {
        before.entry(label).or_default().push_back(weight);
    }
    let mut said = HashSet::new();
    let mut moved = Vec::new();
    for (label, weight) in new {
        let was = before.get_mut(&label).and_then(VecDeque::pop_front);
        let change = format!("{label} {} -> {weight}", was.as_deref().unwrap_or("none"));
        if was != Some(weight) && said.insert(change.clone()) {
            moved.push(change);
        }
    }
    moved
}

fn changed_parts(old: &Value, new: &Value) -> Option<String> {
    const PARTS: [&str; 4] = [
        "apiVersion",
        "metadata.labels",
        "metadata.annotations",
        "spec",
    ];
    let changed: Vec<_> = PARTS
        .into_iter()
        .filter(|part| old.at(part) != new.at(part))
        .map(|part| part.trim_start_matches("metadata."))
        .collect();
    (!changed.is_empty()).then(|| format!("{} changed", words::list(changed)))
}

/// The hunks of a unified diff.
pub fn hunks(old: &str, new: &str, context: usize) -> String {
    TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(context)
        .to_string()
}
