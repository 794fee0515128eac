//! The findings that users ignore: by a list of rules, or by the annotation `rollcast/ignore` on the
//! object that a finding points to or on its Rollout.

use std::{collections::HashSet, sync::Arc};

use super::Finding;
use crate::model::{App, Object, Place, Rule, annotation};

/// For an app that could not be read, and so has only the object that defines it.
pub fn is_ignored_in_broken(rule: Rule, listed: &[Rule], definition: Option<&Object>) -> bool {
    let mut annotated = definition.into_iter().flat_map(ignored_by);
    listed.contains(&rule) || annotated.any(|one| one == rule)
}

fn ignored_by(object: &Object) -> impl Iterator<Item = Rule> {
    let listed = annotation::entries(object.annotation(annotation::IGNORE).unwrap_or_default());
    listed.filter_map(|id| id.parse().ok())
}

pub fn drop_ignored(app: &App, listed: &[Rule], findings: &mut Vec<Finding>) {
    let mut by_key = HashSet::new();
    let mut by_place = HashSet::new();
    for object in app.objects.iter().chain(&app.application) {
        for rule in ignored_by(object) {
            let origin = &object.origin;
            by_key.insert((&object.key, rule));
            by_place.insert((Arc::as_ptr(&origin.document), &origin.path[..], rule));
        }
    }
    // By the text and not by `Finding::object`, so that what is made from an object under another
    // name, such as a canary Ingress, gets its annotation. The text may be an item of a `List`.
    let is_on_object = |place: &Place, rule| {
        let mut paths = (0..=place.path.len()).map(|steps| &place.path[..steps]);
        paths.any(|path| by_place.contains(&(Arc::as_ptr(&place.document), path, rule)))
    };
    findings.retain(|finding| {
        let rule = finding.rule;
        let by_object = finding
            .problem
            .place
            .iter()
            .any(|place| is_on_object(place, rule));
        let by_rollouts = !finding.rollouts.is_empty()
            && finding
                .rollouts
                .iter()
                .all(|key| by_key.contains(&(key, rule)));
        !(listed.contains(&rule) || by_object || by_rollouts)
    });
}
