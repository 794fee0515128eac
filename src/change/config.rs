//! The ConfigMaps and Secrets that the running pods read. Keys are named, and values never.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Effect, Risk, Side, Sides};
use crate::model::{ConfigRef, FETCHED_KEYS, Object, Segment, config_entries, json::Json, words};

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let new_references = ConfigRef::all(sides.after.template());
    let mut effects = Vec::new();
    for reference in ConfigRef::all(sides.before.template()) {
        let Some(before) = source(&sides.before, &reference) else {
            continue;
        };
        if let Some(after) = source(&sides.after, &reference) {
            effects.extend(in_place(sides, &reference, before, after));
            continue;
        }
        let successor = new_references
            .iter()
            .find(|new| new.path == reference.path && new.kind == reference.kind)
            .and_then(|new| source(&sides.after, new));
        if let Some(after) = successor {
            effects.extend(renamed(before, after));
        }
        if !sides.is_live && !reference.is_optional {
            let key = &before.key;
            let text = format!("{key} leaves the app: once it is pruned, no old pod can start");
            let is_still_read = new_references
                .iter()
                .any(|new| new.kind == reference.kind && new.name == reference.name);
            effects.push(Effect::new(is_still_read.then_some(Risk::Bypasses), text).about(key));
        }
    }
    effects
}

fn source<'a>(side: &Side<'a>, reference: &ConfigRef) -> Option<&'a Object> {
    reference.source(side.rollout.key(), side.app())
}

fn in_place(
    sides: &Sides,
    reference: &ConfigRef,
    before: &Object,
    after: &Object,
) -> Option<Effect> {
    if before.key != after.key {
        return None;
    }
    let mut changed = changed_keys(before, after);
    if let Some(read) = keys_read(sides.before.template(), reference) {
        changed.retain(|key| key == FETCHED_KEYS || read.contains(&key.as_str()));
    }
    if changed.is_empty() {
        return None;
    }
    let is_mounted = reference.path.first() == Some(&Segment::Key("volumes".into()));
    let when = match is_mounted {
        true => "mount it",
        false => "read it when they restart",
    };
    let key = &after.key;
    let changed = words::list(changed);
    let text = format!("{key} changes in place ({changed}), and the stable pods {when}");
    Some(Effect::new(Risk::Bypasses, text).about(key))
}

/// A generator names a ConfigMap after its content, so that an edit makes a new revision.
fn renamed(before: &Object, after: &Object) -> Option<Effect> {
    let changed = changed_keys(before, after);
    let text = format!("{} differs in {}", after.key, words::list(&changed));
    (!changed.is_empty()).then(|| Effect::plain(text).about(&after.key))
}

/// None if the pod reads every key.
fn keys_read<'a>(template: &'a Value, reference: &ConfigRef) -> Option<Vec<&'a str>> {
    let (_, way) = reference.path.split_last()?;
    let source = way
        .iter()
        .fold(&template["spec"], |value, segment| match segment {
            Segment::Key(key) => &value[key],
            Segment::Index(index) => &value[index],
        });
    let selectors = [source].into_iter().chain(source["items"].items());
    let keys: Vec<_> = selectors.filter_map(|one| one["key"].as_str()).collect();
    (!keys.is_empty()).then_some(keys)
}

fn changed_keys(before: &Object, after: &Object) -> BTreeSet<String> {
    let before = config_entries(&before.value);
    let after = config_entries(&after.value);
    let keys = before.keys().chain(after.keys());
    let changed = keys.filter(|key| before.get(*key) != after.get(*key));
    changed.map(|key| key.to_string()).collect()
}
