//! The Services that a Rollout names.

use std::collections::HashMap;

use serde_json::Value;

use super::Reporter;
use crate::model::{
    App, Image, Key, Kind, Object, Rollout, Rule,
    json::Json,
    template::{self, HASH_LABEL},
    well_known::MANAGED_BY,
};

/// Each Service that an earlier Rollout names, with that Rollout and its field.
pub type Claims<'a> = HashMap<Key, (&'a Rollout, &'static str)>;

pub fn check<'a>(rollout: &'a Rollout, app: &App, claims: &mut Claims<'a>, report: &mut Reporter) {
    for (field, name) in rollout.services() {
        let key = rollout.key().sibling(Kind::SERVICE, name);
        match app.resolve(&key, &rollout.object, || rollout.place(field)) {
            Ok(service) => {
                check_selector(service, rollout, field, app, report);
                check_target_ports(service, rollout, report);
                check_owner(service, rollout, report);
            }
            Err(problem) => report.add(problem),
        }
        let (first, first_field) = *claims.entry(key.clone()).or_insert((rollout, field));
        if first.key() != rollout.key() {
            let message = format!(
                "{key} also belongs to {}, and the controller refuses whichever starts second",
                first.key()
            );
            let problem = Rule::ServiceShared.breach(rollout.place(field), message);
            report.add(problem.see(first.place(first_field), "named here too"));
        }
    }
}

fn check_selector(
    service: &Object,
    rollout: &Rollout,
    field: &str,
    app: &App,
    report: &mut Reporter,
) {
    let template = rollout.template();
    let key = &service.key;
    for (label, value) in service.value.at("spec.selector").entries() {
        let place = || service.place("spec.selector").key(label);
        if label == HASH_LABEL {
            if app.keeps_key(service, "spec.selector", label) {
                continue;
            }
            let message =
                "the controller sets this hash, and each sync points the Service back at Git's";
            let remedy = "remove it from the manifest";
            report.add(Rule::ServiceHashCommitted.at(place(), message, remedy));
        } else if !template.is_null() && !template::has_label(template, label, value) {
            let what = format!(
                "{key} selects `{label}={}`, which the pod template lacks",
                value.text()
            );
            let remedy = Rule::ServiceSelector.remedy();
            let problem = Rule::ServiceSelector.refusal(place(), what, remedy);
            report.add(problem.see(rollout.place(field), "the Rollout names it here"));
        } else if changes_with_release(label, value.text(), template) {
            let message = format!(
                "`{label}` changes with each release, \
                 and the moment it does {key} selects none of the old pods"
            );
            let remedy = "select only labels that stay the same; the controller adds the hash";
            report.add(Rule::ServiceSelectsVersion.at(place(), message, remedy));
        }
    }
}

fn changes_with_release(label: &str, value: &str, template: &Value) -> bool {
    let containers = template.at("spec.containers").items().iter();
    let mut tags = containers.filter_map(|container| Image::parse(container["image"].text()).tag);
    ["app.kubernetes.io/version", "helm.sh/chart"].contains(&label)
        || (label.ends_with("version") && tags.any(|tag| tag == value))
}

fn check_target_ports(service: &Object, rollout: &Rollout, report: &mut Reporter) {
    // A template that lists no port may get its ports from an injected sidecar.
    if rollout.container_ports().next().is_none() {
        return;
    }
    for (index, port) in service.value.at("spec.ports").items().iter().enumerate() {
        let target = &port["targetPort"];
        if target.is_string()
            && rollout
                .container_ports()
                .all(|port| port["name"] != *target)
        {
            let message = format!(
                "no container has a port named {target}, so this port of {} reaches no pod",
                service.key
            );
            let place = service.place("spec.ports").index(index).key("targetPort");
            report.add(Rule::TargetPortMissing.breach(place, message));
        }
    }
}

fn check_owner(service: &Object, rollout: &Rollout, report: &mut Reporter) {
    let owner = service.annotation(MANAGED_BY);
    if let Some(owner) = owner.filter(|owner| *owner != rollout.name()) {
        let message = format!(
            "{} says that it belongs to `{owner}`, so the controller refuses {}",
            service.key,
            rollout.key()
        );
        let place = service.annotation_place(MANAGED_BY);
        report.add(Rule::ServiceShared.at(place, message, "remove the annotation"));
    }
}
