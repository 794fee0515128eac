//! One view over both shapes of Ingress: `backend.service.name`, and the legacy
//! `backend.serviceName`.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Object, Place,
    json::{Json, is_same},
};

pub const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

/// A port as it is spelled: `80` and `http` differ even where they mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port<'a> {
    Number(i64),
    Name(&'a str),
}

impl<'a> Port<'a> {
    pub fn of(value: &'a Value) -> Port<'a> {
        value
            .as_i64()
            .map_or(Port::Name(value.text()), Port::Number)
    }

    pub fn is_on(self, service: &Object) -> bool {
        let ports = service.value.at("spec.ports").items();
        ports
            .iter()
            .any(|port| Port::of(&port["port"]) == self || Port::of(&port["name"]) == self)
    }
}

impl fmt::Display for Port<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Port::Number(number) => number.fmt(f),
            Port::Name(name) => name.fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Backend<'a> {
    /// Empty for a `resource` backend.
    pub service: &'a str,
    pub port: Port<'a>,
}

impl<'a> Backend<'a> {
    pub fn of(backend: &'a Value) -> Backend<'a> {
        let (service, port) = if is_legacy(backend) {
            (&backend["serviceName"], &backend["servicePort"])
        } else {
            let service = backend.field("service");
            let port = service.field("port");
            let port = port_number(port).unwrap_or(port.field("name"));
            (service.field("name"), port)
        };
        Backend {
            service: service.text(),
            port: Port::of(port),
        }
    }
}

/// Where a path names its Service, in each of the two shapes.
pub const SERVICE_NAMES: [&str; 2] = ["backend.service.name", "backend.serviceName"];

/// Whether a backend has a field of the old shape, be it beside the new one.
pub fn has_legacy_field(backend: &Value) -> bool {
    let fields = ["serviceName", "servicePort"];
    fields.iter().any(|field| !backend.field(field).is_null())
}

fn is_legacy(backend: &Value) -> bool {
    backend.field("service").is_null() && !backend.field("serviceName").is_null()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum PathType {
    Exact,
    Prefix,
    /// Or none stated.
    ImplementationSpecific,
}

/// One path of one rule.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub ingress: &'a Object,
    pub rule: usize,
    pub index: usize,
    pub host: &'a str,
    pub text: &'a str,
    pub kind: PathType,
    pub backend: Backend<'a>,
    pub value: &'a Value,
}

impl Path<'_> {
    /// Where this path was written, though the controller or a split has since moved or copied it.
    pub fn place(&self) -> Place {
        let rules = self.ingress.place("spec.rules");
        match self.as_written() {
            Some((rule, index)) => rules.index(rule).field("http.paths").index(index),
            None => rules,
        }
    }

    /// The indexes of its rule and of itself in the manifest, from which it may have been moved.
    fn as_written(&self) -> Option<(usize, usize)> {
        let written = rules(&self.ingress.origin.value);
        let has_host = |rule: &&Value| rule.field("host").text() == self.host;
        let own_rule = written.get(self.rule).filter(has_host);
        let own_path = own_rule.and_then(|rule| paths_of(rule).get(self.index));
        if own_path.is_some_and(|path| is_same(path, self.value)) {
            return Some((self.rule, self.index));
        }
        let of_host = written
            .iter()
            .enumerate()
            .filter(|(_, rule)| has_host(rule));
        let paths = of_host.flat_map(|(number, rule)| {
            let paths = paths_of(rule).iter().enumerate();
            paths.map(move |(index, path)| ((number, index), path))
        });
        let has_same = |path: &Value, key| path.field(key) == self.value.field(key);
        let alike = paths.filter(|(_, path)| has_same(path, "path") && has_same(path, "pathType"));
        let (indexes, _) = alike.min_by_key(|(_, path)| *path != self.value)?;
        Some(indexes)
    }

    /// Whether the backend is some other object than a Service.
    pub fn has_resource(&self) -> bool {
        !self.value["backend"]["resource"].is_null()
    }

    /// The place of the backend's port, in either shape.
    pub fn port_place(&self) -> Place {
        self.place().field(if is_legacy(&self.value["backend"]) {
            "backend.servicePort"
        } else {
            "backend.service.port"
        })
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.host,
            if self.text.is_empty() { "/" } else { self.text }
        )
    }
}

pub fn rules(ingress: &Value) -> &[Value] {
    ingress.at("spec.rules").items()
}

pub fn paths_of(rule: &Value) -> &[Value] {
    rule.at("http.paths").items()
}

pub fn service_of(path: &Value) -> &str {
    Backend::of(&path["backend"]).service
}

impl PathType {
    /// None if a path states none that the API server knows.
    pub fn of(path: &Value) -> Option<PathType> {
        match path.field("pathType").text() {
            "Exact" => Some(PathType::Exact),
            "Prefix" => Some(PathType::Prefix),
            "ImplementationSpecific" => Some(PathType::ImplementationSpecific),
            _ => None,
        }
    }
}

/// The `number` of a backend's port. To the API server, 0 is none.
pub fn port_number(port: &Value) -> Option<&Value> {
    Some(port.field("number")).filter(|number| !number.is_null() && **number != 0)
}

/// Every path, as written.
pub fn paths(ingress: &Object) -> impl Iterator<Item = Path<'_>> + Clone {
    rules(&ingress.value)
        .iter()
        .enumerate()
        .flat_map(move |(rule, entry)| {
            let host = entry.field("host").text();
            paths_of(entry)
                .iter()
                .enumerate()
                .map(move |(index, value)| {
                    let kind = PathType::of(value).unwrap_or(PathType::ImplementationSpecific);
                    let backend = Backend::of(value.field("backend"));
                    Path {
                        ingress,
                        rule,
                        index,
                        host,
                        text: value.field("path").text(),
                        kind,
                        backend,
                        value,
                    }
                })
        })
}

/// The list of paths of each rule, to edit.
pub fn path_lists(ingress: &mut Value) -> impl Iterator<Item = &mut Vec<Value>> {
    let rules = ingress
        .get_mut("spec")
        .map_or(&mut [][..], |spec| spec.items_mut("rules"));
    rules
        .iter_mut()
        .filter_map(|rule| rule.pointer_mut("/http/paths")?.as_array_mut())
}

pub fn default_backend(ingress: &Object) -> Option<Backend<'_>> {
    let backend = &ingress.value["spec"][default_field(&ingress.value)];
    backend.is_object().then(|| Backend::of(backend))
}

pub fn default_backend_mut(ingress: &mut Value) -> Option<&mut Value> {
    let field = default_field(ingress);
    let backend = ingress.get_mut("spec")?.get_mut(field)?;
    backend.is_object().then_some(backend)
}

pub fn default_place(ingress: &Object) -> Place {
    ingress.place("spec").key(default_field(&ingress.value))
}

/// The key of `spec`, which older APIs called `backend`.
fn default_field(ingress: &Value) -> &'static str {
    const FIELD: &str = "defaultBackend";
    match ingress["spec"][FIELD] {
        Value::Null => "backend",
        _ => FIELD,
    }
}

const CLASS_FIELD: &str = "spec.ingressClassName";

/// The class by name, from the field or else the annotation; "" with neither.
pub fn class(ingress: &Object) -> &str {
    let field = ingress.value.at(CLASS_FIELD).as_str();
    field
        .or(ingress.annotation(CLASS_ANNOTATION))
        .unwrap_or_default()
}

/// Where [`class`] finds it, or would.
pub fn class_place(ingress: &Object) -> Place {
    match (
        ingress.value.at(CLASS_FIELD),
        ingress.annotation(CLASS_ANNOTATION),
    ) {
        (Value::Null, Some(_)) => ingress.annotation_place(CLASS_ANNOTATION),
        _ => ingress.place(CLASS_FIELD),
    }
}

/// Points a path at another Service, in the shape that the path has.
pub fn set_service(path: &mut Value, name: &str) {
    let (parent, key) = match is_legacy(&path["backend"]) {
        true => ("backend", "serviceName"),
        false => ("backend.service", "name"),
    };
    path.map_at(parent).insert(key.into(), name.into());
}

/// A backend with a named port, in the shape that `like` has.
pub fn backend_like(like: &Value, service: &str, port: Port) -> Value {
    match is_legacy(like) {
        true => json!({"serviceName": service, "servicePort": port.to_string()}),
        false => json!({"service": {"name": service, "port": {"name": port.to_string()}}}),
    }
}
