//! What the API server refuses in an Ingress.

use std::fmt::Display;

use super::Reporter;
use crate::model::{
    Object, Place, Problem, Rule,
    ingress::{self, Path, PathType, Port},
    json::Json,
    names,
};

fn invalid(place: Place, what: impl Display, remedy: &str) -> Problem {
    Rule::InvalidIngress.at(place, format!("the API server refuses {what}"), remedy)
}

pub fn check(object: &Object, report: &mut Reporter) {
    let version = object.value["apiVersion"].text();
    if version != "networking.k8s.io/v1" {
        let message = format!("no cluster since Kubernetes 1.22 serves an Ingress as {version}");
        let remedy = "use networking.k8s.io/v1, with `pathType` and `backend.service`";
        return report.add(Rule::RemovedApi.at(object.place("apiVersion"), message, remedy));
    }
    if !object.value["spec"]["backend"].is_null() {
        let what = "`backend` in a v1 Ingress";
        report.add(invalid(
            object.place("spec.backend"),
            what,
            "rename it `defaultBackend`",
        ));
    }
    for (index, rule) in ingress::rules(&object.origin.value).iter().enumerate() {
        let host = rule["host"].text();
        if !host.is_empty() && !names::is_dns_subdomain(host.strip_prefix("*.").unwrap_or(host)) {
            let place = object.place("spec.rules").index(index).key("host");
            let remedy = "write a lower-case DNS name, with no scheme or port";
            report.add(invalid(place, format!("`{host}` as a host"), remedy));
        }
    }
    for path in ingress::paths(object) {
        report.extend(path_flaw(&path).or_else(|| service_flaw(&path)));
    }
}

fn path_flaw(path: &Path) -> Option<Problem> {
    let backend = &path.value["backend"];
    if ingress::has_legacy_field(backend) {
        let what = "`serviceName` and `servicePort` in a v1 Ingress";
        let remedy = "write `service: {name: …, port: {…}}`, and give the path a `pathType`";
        return Some(invalid(path.place().key("backend"), what, remedy));
    }
    if PathType::of(path.value).is_none() {
        let what = "a path without a valid `pathType`";
        let remedy = "set it to Prefix, Exact or ImplementationSpecific";
        return Some(invalid(path.place().key("pathType"), what, remedy));
    }
    let is_rightly_empty = path.kind == PathType::ImplementationSpecific && path.text.is_empty();
    if !path.text.starts_with('/') && !is_rightly_empty {
        let what = "a path that does not start with `/`";
        return Some(invalid(path.place().key("path"), what, "put `/` before it"));
    }
    None
}

fn service_flaw(path: &Path) -> Option<Problem> {
    let service = Some(path.value.at("backend.service")).filter(|service| service.is_object())?;
    let port = &service["port"];
    let place = |field| path.place().field("backend.service").key(field);
    // To the API server, a zero value is no value.
    let has_name = !port["name"].is_null() && port["name"] != "";
    let has_number = ingress::port_number(port).is_some();
    if has_name == has_number {
        let what = "a port without exactly one of `name` and `number`";
        return Some(invalid(place("port"), what, "set one of the two"));
    }
    if let Port::Name(name) = path.backend.port
        && port["name"].is_string()
        && has_name
        && !names::is_port_name(name)
    {
        let remedy = match name.parse::<u32>() {
            Ok(_) => "use `number` for a number",
            Err(_) => names::PORT_NAME_REMEDY,
        };
        return Some(invalid(place("port"), "this as a port's name", remedy));
    }
    let is_valid = names::is_dns_label(service["name"].as_str()?);
    (!is_valid).then(|| {
        invalid(
            place("name"),
            "this as a Service's name",
            names::DNS_LABEL_REMEDY,
        )
    })
}
