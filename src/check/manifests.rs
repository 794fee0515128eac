//! What the API server refuses in the head of any object, and mistakes in rollcast's annotations.

use super::{Reporter, ingress};
use crate::model::{Kind, Object, Place, Problem, Rule, annotation, json::Json, names, words};

pub fn check(object: &Object, report: &mut Reporter) {
    check_name(object, report);
    check_keys(object, report);
    check_annotations(object, report);
    report.extend(misnamed_rollout(object));
    if object.key.kind == Kind::INGRESS {
        ingress::check(object, report);
    }
}

/// Other projects have a kind `Rollout` too, in groups of their own.
fn misnamed_rollout(object: &Object) -> Option<Problem> {
    const VERSION: &str = "argoproj.io/v1alpha1";
    // The search for a misspelling is dear, and most objects are of these kinds.
    if [Kind::SERVICE, Kind::INGRESS].contains(&object.key.kind) {
        return None;
    }
    let version = object.value.field("apiVersion").text();
    let kind = object.value.field("kind").text();
    if (version, kind) == (VERSION, "Rollout") {
        return None;
    }
    words::nearest(kind, ["Rollout"])?;
    let is_meant = !version.contains('.')
        || version.starts_with("argoproj.io/")
        || words::nearest(version, [VERSION]).is_some();
    if !is_meant {
        return None;
    }
    let field = if kind == "Rollout" {
        "apiVersion"
    } else {
        "kind"
    };
    let message =
        format!("there is no kind `{kind}` in `{version}`, so the API server refuses this");
    let remedy = format!("write `apiVersion: {VERSION}` and `kind: Rollout`");
    Some(Rule::UnknownKind.at(object.place(field), message, remedy))
}

fn invalid_name(place: Place, what: &str, text: &str, remedy: &str) -> Problem {
    Rule::InvalidName.at(
        place,
        format!("the API server refuses `{text}` as {what}"),
        remedy,
    )
}

fn check_name(object: &Object, report: &mut Reporter) {
    let key = &object.key;
    let place = |field| object.place("metadata").key(field);
    let takes_subdomain = [Kind::ROLLOUT, Kind::INGRESS].contains(&key.kind);
    if key.name.is_empty() {
        // Reported as half-formed.
    } else if key.kind == Kind::SERVICE && !names::is_dns_label(&key.name) {
        report.add(invalid_name(
            place("name"),
            "a Service's name",
            &key.name,
            names::DNS_LABEL_REMEDY,
        ));
    } else if takes_subdomain && !names::is_dns_subdomain(&key.name) {
        report.add(invalid_name(
            place("name"),
            "a name",
            &key.name,
            names::DNS_SUBDOMAIN_REMEDY,
        ));
    }
    if !key.kind.is_cluster_scoped() && !names::is_dns_label(&key.namespace) {
        report.add(invalid_name(
            place("namespace"),
            "a namespace",
            &key.namespace,
            names::DNS_LABEL_REMEDY,
        ));
    }
}

fn check_keys(object: &Object, report: &mut Reporter) {
    for (name, value) in object.value.at("metadata.labels").entries() {
        if !names::is_label_key(name) || !names::is_label_value(value.text()) {
            let place = object.place("metadata.labels").key(name);
            let label = format!("{name}={}", value.text());
            report.add(invalid_name(place, "a label", &label, names::LABEL_REMEDY));
        }
    }
    for (name, _) in object.annotations().entries() {
        if !names::is_annotation_key(name) {
            let place = object.annotation_place(name);
            let remedy = format!("after one optional `prefix/`, {}", names::LABEL_REMEDY);
            report.add(invalid_name(place, "an annotation's key", name, &remedy));
        }
    }
}

fn check_annotations(object: &Object, report: &mut Reporter) {
    for (key, value) in object.annotations().entries() {
        let mut refuse = |message: String, remedy: String| {
            report.add(Rule::InvalidAnnotation.at(object.annotation_place(key), message, remedy));
        };
        match key.as_str() {
            annotation::SPLIT_INGRESS if value != "true" && value != "false" => {
                let message = format!("`{key}` is neither \"true\" nor \"false\"");
                refuse(message, "write \"true\", in quotes".into());
            }
            annotation::IGNORE => {
                for id in annotation::entries(value.text()) {
                    if let Err(remedy) = id.parse::<Rule>() {
                        refuse(format!("there is no rule `{id}`"), remedy);
                    }
                }
            }
            key if key.starts_with(annotation::PREFIX) && !annotation::ALL.contains(&key) => {
                let message = format!("there is no annotation `{key}`, so it would do nothing");
                refuse(message, words::choices(key, annotation::ALL));
            }
            _ => {}
        }
    }
}
