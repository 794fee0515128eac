//! Pod templates as the controller compares them: with the API server's defaults filled in, and
//! quantities by their value.

use serde_json::{Map, Value, json};

use super::{Image, Object, json::Json, quantity};

/// The label by which the controller tells the pods of its revisions apart.
pub const HASH_LABEL: &str = "rollouts-pod-template-hash";

/// A Service's selector, less the hash, which no template has.
fn own_selector(service: &Object) -> impl Iterator<Item = (&String, &Value)> {
    let selector = service.value.at("spec.selector").entries();
    selector.filter(|(label, _)| *label != HASH_LABEL)
}

/// Whether a Service selects the pods of a template, if they are in its namespace.
pub fn is_selected_by(template: &Value, service: &Object) -> bool {
    let mut own = own_selector(service).peekable();
    own.peek().is_some() && own.all(|(label, value)| has_label(template, label, value))
}

pub fn has_label(template: &Value, label: &str, value: &Value) -> bool {
    template.at("metadata.labels")[label] == *value
}

/// Whether a Rollout would keep its ReplicaSet if its template went from one to the other.
pub fn same_revision(one: &Value, other: &Value) -> bool {
    one == other || normalised(one) == normalised(other)
}

/// Whether a sync of `after` leaves a Rollout on its revision. A template that `workloadRef` takes
/// from outside the app is null, and is not synced with it.
pub fn keeps_revision(before: &Value, after: &Value) -> bool {
    after.is_null() || same_revision(before, after)
}

/// The template without all that makes no new revision: empty fields, defaults that are written
/// out, and the spelling of quantities.
pub fn normalised(template: &Value) -> Value {
    let mut template = template.clone();
    template.remove_entry("metadata.labels", HASH_LABEL);
    if let Some(spec) = template.get_mut("spec").and_then(Value::as_object_mut)
        && let Some(deprecated) = spec.shift_remove("serviceAccount")
    {
        spec.entry("serviceAccountName").or_insert(deprecated);
    }
    normalise("", &mut template);
    template
}

/// The template that a ReplicaSet was made from: its own, less what the controller added for
/// `canaryMetadata` and its kin, and for `antiAffinity`.
pub fn of_replica_set(replica_set: &Object) -> Value {
    let mut template = replica_set.value.at("spec.template").clone();
    let added = replica_set.annotation("rollout.argoproj.io/ephemeral-metadata");
    let added: Value = added
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    for field in ["labels", "annotations"] {
        for (key, _) in added[field].entries() {
            template.remove_entry(&format!("metadata.{field}"), key);
        }
    }
    const ANTI_AFFINITY: &str = "spec.affinity.podAntiAffinity";
    for (mode, terms) in template.at(ANTI_AFFINITY).clone().entries() {
        let own: Vec<_> = terms
            .items()
            .iter()
            .filter(|term| !is_injected(term))
            .cloned()
            .collect();
        if own.is_empty() {
            template.remove_entry(ANTI_AFFINITY, mode);
        } else {
            template
                .map_at(ANTI_AFFINITY)
                .insert(mode.clone(), own.into());
        }
    }
    if template.at("spec.affinity").entries().next().is_none() {
        template.remove_entry("spec", "affinity");
    }
    template
}

fn is_injected(term: &Value) -> bool {
    let term = term.get("podAffinityTerm").unwrap_or(term);
    let expressions = term.at("labelSelector.matchExpressions").items();
    expressions
        .iter()
        .any(|expression| expression["key"] == HASH_LABEL)
}

/// `field` is the key under which the value, or the list that holds it, stands.
fn normalise(field: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| normalise(field, item)),
        Value::Object(map) if is_quantity_map(field) => map.values_mut().for_each(by_value),
        Value::Object(map) if is_text_map(field) => {}
        Value::Object(map) => normalise_fields(field, map),
        _ if matches!(field, "sizeLimit" | "divisor") => by_value(value),
        _ => {}
    }
}

fn normalise_fields(parent: &str, fields: &mut Map<String, Value>) {
    let image = fields.get("image").map_or("", Json::text).to_owned();
    fields.retain(|field, value| {
        normalise(field, value);
        let is_default = match field.as_str() {
            "imagePullPolicy" => *value == pull_policy(&image),
            _ => default(parent, field).is_some_and(|default| default == *value),
        };
        !is_default && !is_unset(parent, field, value)
    });
}

fn by_value(quantity: &mut Value) {
    if let Some(canonical) = quantity::canonical(quantity) {
        *quantity = canonical.into();
    }
}

fn is_quantity_map(field: &str) -> bool {
    matches!(field, "limits" | "requests" | "overhead")
}

/// In these, an empty value is a value.
fn is_text_map(field: &str) -> bool {
    matches!(
        field,
        "labels" | "annotations" | "nodeSelector" | "matchLabels" | "volumeAttributes" | "options"
    )
}

/// Whether Go reads the value as it reads a missing field. It does not where the field is a
/// pointer, so `privileged: false` and `emptyDir: {}` count.
fn is_unset(parent: &str, field: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => {
            let is_no_pointer = is_quantity_map(field)
                || is_text_map(field)
                || matches!(field, "metadata" | "resources")
                || (parent, field) == ("spec", "securityContext");
            map.is_empty() && is_no_pointer
        }
        Value::Bool(is_set) => {
            let is_no_pointer = match field {
                "hostNetwork" | "hostPID" | "hostIPC" | "stdin" | "stdinOnce" | "tty" => true,
                "readOnly" => parent != "csi",
                _ => false,
            };
            !is_set && is_no_pointer
        }
        Value::Number(_) => {
            let is_no_pointer = field == "hostPort"
                || (parent.ends_with("Probe") && field != "terminationGracePeriodSeconds");
            *value == 0 && is_no_pointer
        }
    }
}

/// What the API server fills in for a missing field of a ReplicaSet's template.
fn default(parent: &str, field: &str) -> Option<Value> {
    let is_probe = parent.ends_with("Probe");
    Some(match (parent, field) {
        ("spec", "restartPolicy") => json!("Always"),
        ("spec", "dnsPolicy") => json!("ClusterFirst"),
        ("spec", "schedulerName") => json!("default-scheduler"),
        ("spec", "terminationGracePeriodSeconds") => json!(30),
        (_, "terminationMessagePath") => json!("/dev/termination-log"),
        (_, "terminationMessagePolicy") => json!("File"),
        ("ports", "protocol") => json!("TCP"),
        (_, "timeoutSeconds" | "successThreshold") if is_probe => json!(1),
        (_, "periodSeconds") if is_probe => json!(10),
        (_, "failureThreshold") if is_probe => json!(3),
        ("httpGet", "path") => json!("/"),
        ("httpGet", "scheme") => json!("HTTP"),
        ("fieldRef", "apiVersion") => json!("v1"),
        ("resourceFieldRef", "divisor") => json!("0"),
        ("secret" | "configMap" | "downwardAPI" | "projected", "defaultMode") => json!(0o644),
        ("serviceAccountToken", "expirationSeconds") => json!(3600),
        ("volumes", "emptyDir") => json!({}),
        ("spec", "volumeMode") => json!("Filesystem"),
        _ => return None,
    })
}

fn pull_policy(image: &str) -> &'static str {
    let image = Image::parse(image);
    match (image.tag, image.digest) {
        (Some("latest"), _) | (None, None) => "Always",
        _ => "IfNotPresent",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_container(fields: Value) -> Value {
        let mut container = json!({"name": "app", "image": "registry.example.com:5000/shop:1"});
        container.map_at("").extend(
            fields
                .entries()
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        json!({"spec": {"containers": [container]}})
    }

    /// The defaults and the pointer fields are those of Kubernetes' `core/v1`.
    #[test]
    fn defaults_and_empty_fields_make_no_new_revision() {
        let plain = with_container(json!({}));
        for (fields, is_same) in [
            (json!({"imagePullPolicy": "IfNotPresent"}), true),
            (json!({"imagePullPolicy": "Always"}), false),
            (json!({"env": [], "args": null, "workingDir": ""}), true),
            (json!({"resources": {"limits": {}}, "tty": false}), true),
            (json!({"securityContext": {}}), false),
            (json!({"securityContext": {"privileged": false}}), false),
            (json!({"args": [""]}), false),
        ] {
            assert_eq!(
                same_revision(&plain, &with_container(fields.clone())),
                is_same,
                "{fields}"
            );
        }
    }

    #[test]
    fn an_image_with_no_tag_is_always_pulled() {
        let written =
            with_container(json!({"image": "host:5000/shop", "imagePullPolicy": "Always"}));
        assert!(same_revision(
            &written,
            &with_container(json!({"image": "host:5000/shop"}))
        ));
    }
}
