//! The controller validates a pod template as Kubernetes does for a ReplicaSet. These are the
//! common ways to fail that; the API server lets them through in a Rollout.

use std::collections::HashSet;

use serde_json::Value;

use super::{Reporter, spec::invalid};
use crate::model::{Place, json::Json, names, quantity};

pub fn check(template: &Value, place: Place, report: &mut Reporter) {
    for (key, value) in template.at("metadata.labels").entries() {
        if !names::is_label_key(key) || !names::is_label_value(value.text()) {
            let place = place.clone().field("metadata.labels").key(key);
            let what = format!("`{key}={}` is no label", value.text());
            report.add(invalid(place, what, names::LABEL_REMEDY));
        }
    }
    check_spec(template.field("spec"), &place.key("spec"), report);
}

fn check_spec(pod: &Value, place: &Place, report: &mut Reporter) {
    let field = |name| place.clone().key(name);
    if pod.field("containers").items().is_empty() {
        let what = "the pod template has no container";
        report.add(invalid(field("containers"), what, "add one"));
    }
    if !["", "Always"].contains(&pod.field("restartPolicy").text()) {
        let what = "`restartPolicy` is not `Always`";
        report.add(invalid(field("restartPolicy"), what, "remove it"));
    }
    if !pod.field("activeDeadlineSeconds").is_null() {
        let what = "a ReplicaSet's pods take no `activeDeadlineSeconds`";
        report.add(invalid(field("activeDeadlineSeconds"), what, "remove it"));
    }
    let mut volumes = HashSet::new();
    for (index, volume) in pod.field("volumes").items().iter().enumerate() {
        check_name(
            volume,
            "volume",
            field("volumes").index(index),
            &mut volumes,
            report,
        );
    }
    let mut containers = HashSet::new();
    for list in ["containers", "initContainers"] {
        for (index, container) in pod.field(list).items().iter().enumerate() {
            let place = field(list).index(index);
            check_name(
                container,
                "container",
                place.clone(),
                &mut containers,
                report,
            );
            if container.field("image").text().is_empty() {
                report.add(invalid(
                    place.clone(),
                    "this container has no `image`",
                    "add it",
                ));
            }
            check_ports(container, &place, report);
            check_mounts(container, &volumes, &place, report);
            check_env(container, &place, report);
            check_probes(container, &place, report);
            check_resources(container, &place, report);
        }
    }
}

fn check_name<'a>(
    item: &'a Value,
    noun: &str,
    place: Place,
    taken: &mut HashSet<&'a str>,
    report: &mut Reporter,
) {
    let name = item.field("name").text();
    let is_new = taken.insert(name);
    let (what, remedy) = if name.is_empty() {
        (format!("this {noun} has no `name`"), "add it")
    } else if !names::is_dns_label(name) {
        (
            format!("`{name}` is no name for a {noun}"),
            names::DNS_LABEL_REMEDY,
        )
    } else if !is_new {
        (format!("two {noun}s are named `{name}`"), "rename one")
    } else {
        return;
    };
    report.add(invalid(place.key("name"), what, remedy));
}

fn check_ports(container: &Value, place: &Place, report: &mut Reporter) {
    let mut taken = HashSet::new();
    for (index, port) in container.field("ports").items().iter().enumerate() {
        let field = |name| place.clone().key("ports").index(index).key(name);
        let number = port.field("containerPort").as_i64();
        if number.is_some_and(|number| !(1..=65_535).contains(&number)) {
            let what = "this port is out of range";
            report.add(invalid(field("containerPort"), what, "use 1 to 65535"));
        }
        let name = port.field("name").text();
        if name.is_empty() {
            continue;
        }
        if !names::is_port_name(name) {
            let what = format!("`{name}` is no name for a port");
            report.add(invalid(field("name"), what, names::PORT_NAME_REMEDY));
        } else if !taken.insert(name) {
            let what = format!("two ports are named `{name}`");
            report.add(invalid(field("name"), what, "rename one"));
        }
    }
}

fn check_mounts(container: &Value, volumes: &HashSet<&str>, place: &Place, report: &mut Reporter) {
    let mut paths = HashSet::new();
    for (index, mount) in container.field("volumeMounts").items().iter().enumerate() {
        let field = |name| place.clone().key("volumeMounts").index(index).key(name);
        let name = mount.field("name").text();
        if !volumes.contains(name) {
            let what = format!("the pod has no volume named `{name}`");
            report.add(invalid(field("name"), what, "add it under `volumes`"));
        }
        let path = mount.field("mountPath").text();
        if !paths.insert(path) {
            let what = format!("two volumes are mounted at `{path}`");
            report.add(invalid(field("mountPath"), what, "move one"));
        }
    }
}

fn check_env(container: &Value, place: &Place, report: &mut Reporter) {
    for (index, variable) in container.field("env").items().iter().enumerate() {
        if !variable.field("value").text().is_empty() && variable.field("valueFrom").is_object() {
            let what = "this variable has both `value` and `valueFrom`";
            report.add(invalid(
                place.clone().key("env").index(index),
                what,
                "remove one",
            ));
        }
    }
}

fn check_probes(container: &Value, place: &Place, report: &mut Reporter) {
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let probe = container.field(name);
        let handlers = ["exec", "httpGet", "tcpSocket", "grpc"].iter();
        if probe.is_object() && handlers.filter(|one| probe[one].is_object()).count() != 1 {
            let what = format!("`{name}` does not have exactly one handler");
            let remedy = "set one of `httpGet`, `tcpSocket`, `grpc` and `exec`";
            report.add(invalid(place.clone().key(name), what, remedy));
        }
    }
}

fn check_resources(container: &Value, place: &Place, report: &mut Reporter) {
    let resources = container.field("resources");
    for (name, request) in resources.field("requests").entries() {
        let limit = quantity::amount(resources.field("limits").field(name));
        if limit.is_some() && quantity::amount(request) > limit {
            let place = place.clone().field("resources.requests").key(name);
            let what = format!("the request for `{name}` is above its limit");
            report.add(invalid(
                place,
                what,
                "lower the request, or raise the limit",
            ));
        }
    }
}
