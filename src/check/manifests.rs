//! What the API server refuses in one object by itself, and mistakes in rollcast's own annotations.

use super::Reporter;
use crate::model::{
    Kind, Object, Problem, Rule, annotation,
    ingress::{self, Path, PathType, Port},
    json::Json,
    names, words,
};

pub fn check(object: &Object, report: &mut Reporter) {
    check_names(object, report);
    check_annotations(object, report);
    report.extend(misnamed_rollout(object));
    if object.key.kind == Kind::INGRESS {
        check_ingress(object, report);
    }
}

/// Other projects have a kind `Rollout` too, in groups of their own.
fn misnamed_rollout(object: &Object) -> Option<Problem> {
    const VERSION: &str = "argoproj.io/v1alpha1";
    let (version, kind) = (
        object.value["apiVersion"].text(),
        object.value["kind"].text(),
    );
    words::nearest(kind, ["Rollout"])?;
    let is_meant = !version.contains('.')
        || version.starts_with("argoproj.io/")
        || words::nearest(version, [VERSION]).is_some();
    (is_meant && (version, kind) != (VERSION, "Rollout")).then(|| {
        let place = object.place(if kind == "Rollout" {
            "apiVersion"
        } else {
            "kind"
        });
        let message =
            format!("there is no kind `{kind}` in `{version}`, so the API server refuses this");
        Rule::UnknownKind.at(
            place,
            message,
            format!("write `apiVersion: {VERSION}` and `kind: Rollout`"),
        )
    })
}

fn check_names(object: &Object, report: &mut Reporter) {
    let mut refuse = |place, what: &str, text: &str, remedy: &str| {
        report.add(Rule::InvalidName.at(
            place,
            format!("the API server refuses `{text}` as {what}"),
            remedy,
        ));
    };
    let (key, label) = (
        &object.key,
        "use at most 63 lower-case letters, digits and dashes",
    );
    if key.name.is_empty() {
        // Reported as half-formed.
    } else if key.kind == Kind::SERVICE && !names::is_dns_label(&key.name) {
        refuse(
            object.place("metadata.name"),
            "a Service's name",
            &key.name,
            label,
        );
    } else if [Kind::ROLLOUT, Kind::INGRESS].contains(&key.kind)
        && !names::is_dns_subdomain(&key.name)
    {
        refuse(
            object.place("metadata.name"),
            "a name",
            &key.name,
            "use at most 253 lower-case letters, digits, dashes and dots",
        );
    }
    if !names::is_dns_label(&key.namespace) {
        refuse(
            object.place("metadata.namespace"),
            "a namespace",
            &key.namespace,
            label,
        );
    }
    let remedy = "use at most 63 letters, digits and `-_.`, with a letter or digit at each end";
    for (name, value) in object.value.at("metadata.labels").entries() {
        if !names::is_label_key(name) || !names::is_label_value(value.text()) {
            refuse(
                object.place("metadata.labels").key(name),
                "a label",
                &format!("{name}={}", value.text()),
                remedy,
            );
        }
    }
    for (name, _) in object
        .annotations()
        .entries()
        .filter(|(name, _)| !names::is_annotation_key(name))
    {
        refuse(
            object.annotation_place(name),
            "an annotation's key",
            name,
            &format!("after one optional `prefix/`, {remedy}"),
        );
    }
}

fn check_annotations(object: &Object, report: &mut Reporter) {
    for (key, value) in object
        .annotations()
        .entries()
        .filter(|(key, _)| key.starts_with(annotation::PREFIX))
    {
        let mut refuse = |message: String, remedy: String| {
            report.add(Rule::InvalidAnnotation.at(object.annotation_place(key), message, remedy))
        };
        match key.as_str() {
            annotation::SPLIT_INGRESS if value != "true" && value != "false" => {
                refuse(
                    format!("`{key}` is neither \"true\" nor \"false\""),
                    "write \"true\", in quotes".into(),
                );
            }
            annotation::IGNORE => {
                for (id, remedy) in annotation::entries(value.text())
                    .filter_map(|id| Some((id, id.parse::<Rule>().err()?)))
                {
                    refuse(format!("there is no rule `{id}`"), remedy);
                }
            }
            known if annotation::ALL.contains(&known) => {}
            _ => refuse(
                format!("there is no annotation `{key}`, so it would do nothing"),
                words::choices(key, annotation::ALL),
            ),
        }
    }
}

fn check_ingress(object: &Object, report: &mut Reporter) {
    let version = object.value["apiVersion"].text();
    if version != "networking.k8s.io/v1" {
        let message = format!("no cluster since Kubernetes 1.22 serves an Ingress as {version}");
        let remedy = "use networking.k8s.io/v1, with `pathType` and `backend.service`";
        return report.add(Rule::RemovedApi.at(object.place("apiVersion"), message, remedy));
    }
    let mut refuse = |place, what: &str, remedy: &str| {
        report.add(Rule::InvalidIngress.at(place, format!("the API server refuses {what}"), remedy))
    };
    if !object.value["spec"]["backend"].is_null() {
        refuse(
            object.place("spec.backend"),
            "`backend` in a v1 Ingress",
            "rename it `defaultBackend`",
        );
    }
    for (index, rule) in ingress::rules(&object.origin.value).iter().enumerate() {
        let host = rule["host"].text();
        if !host.is_empty() && !names::is_dns_subdomain(host.strip_prefix("*.").unwrap_or(host)) {
            let place = object.place("spec.rules").index(index).key("host");
            refuse(
                place,
                &format!("`{host}` as a host"),
                "write a lower-case DNS name, with no scheme or port",
            );
        }
    }
    for path in ingress::paths(object) {
        if let Some((field, what, remedy)) = path_flaw(&path) {
            refuse(path.place().field(field), what, remedy);
        }
    }
}

fn path_flaw(path: &Path) -> Option<(&'static str, &'static str, &'static str)> {
    let (backend, kind) = (&path.value["backend"], path.value["pathType"].text());
    let (service, port) = (&backend["service"], &backend["service"]["port"]);
    if backend.get("serviceName").is_some() || backend.get("servicePort").is_some() {
        Some((
            "backend",
            "`serviceName` and `servicePort` in a v1 Ingress",
            "write `service: {name: …, port: {…}}`, and give the path a `pathType`",
        ))
    } else if !["Exact", "Prefix", "ImplementationSpecific"].contains(&kind) {
        Some((
            "pathType",
            "a path without a valid `pathType`",
            "set it to Prefix, Exact or ImplementationSpecific",
        ))
    } else if !path.text.starts_with('/')
        && (path.kind != PathType::ImplementationSpecific || !path.text.is_empty())
    {
        Some((
            "path",
            "a path that does not start with `/`",
            "put `/` before it",
        ))
    } else if !service.is_object() {
        None
    } else if port["name"].is_null() == port["number"].is_null() {
        Some((
            "backend.service.port",
            "a port without exactly one of `name` and `number`",
            "set one of the two",
        ))
    } else if port["name"].is_string()
        && matches!(path.backend.port, Port::Name(name) if name.len() > 15 || name.parse::<u32>().is_ok())
    {
        Some((
            "backend.service.port",
            "this as a port's name",
            "use `number` for a number; a name has at most 15 characters",
        ))
    } else if service["name"]
        .as_str()
        .is_some_and(|name| !names::is_dns_label(name))
    {
        Some((
            "backend.service.name",
            "this as a Service's name",
            "use at most 63 lower-case letters, digits and dashes",
        ))
    } else {
        None
    }
}
