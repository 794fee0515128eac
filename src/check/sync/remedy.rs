//! The block of an Application that keeps its syncs from undoing the controller's writes.

use super::{Conflict, drift::Drift};
use crate::model::FieldFilter;

/// How the paths begin that were seen to work with a real Argo CD.
const TRIED: [&str; 4] = [
    ".spec.rules[].backendRefs[].weight",
    ".spec.http[].route[].weight",
    ".spec.http[] | select(.name == ",
    ".spec.rules[].http.paths[] | select(.backend.service.name == ",
];

pub fn path(drift: &Drift) -> &str {
    let (Drift::Key(path) | Drift::Field(path) | Drift::Item(path) | Drift::List(path)) = drift;
    path
}

pub fn was_tried(drift: &Drift) -> bool {
    drift.is_key() || TRIED.iter().any(|start| path(drift).starts_with(start))
}

pub fn block(conflict: &Conflict) -> String {
    let object = conflict.object;
    let group = match object.group() {
        "" => "\"\"",
        group => group,
    };
    let mut lines = vec![
        "spec:".to_owned(),
        "  ignoreDifferences:".to_owned(),
        format!("    - group: {group}"),
        format!("      kind: {}", object.key.kind),
        format!("      name: {}", quoted(&object.key.name)),
    ];
    let (keys, in_lists): (Vec<_>, Vec<_>) = conflict.all.iter().partition(|drift| drift.is_key());
    for (field, drifts) in [("jsonPointers", &keys), ("jqPathExpressions", &in_lists)] {
        if !drifts.is_empty() {
            lines.push(format!("      {field}:"));
            lines.extend(drifts.iter().map(|drift| entry(conflict, drift)));
        }
    }
    let remark = match conflict.has_key_and_list() {
        true => " # and take the key out of Git",
        false => "",
    };
    lines.push("  syncPolicy:".into());
    lines.push(format!(
        "    syncOptions: [{}]{remark}",
        conflict.needed_option()
    ));
    lines.join("\n")
}

fn entry(conflict: &Conflict, drift: &Drift) -> String {
    let mut path = path(drift).to_owned();
    // jq fails whole on a rule that lacks the inner list, such as a redirect.
    let filter = FieldFilter::jq(&path);
    let fails = filter.is_some_and(|filter| filter.remove_from(&conflict.object.value).is_none());
    if fails {
        path = path.replace("[]", "[]?");
    }
    let remark = match drift {
        Drift::List(_) => " # not tried; it also hides your own edits of the list",
        _ if fails || !was_tried(drift) => " # not tried",
        _ => "",
    };
    format!("        - {}{remark}", quoted(&path))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
