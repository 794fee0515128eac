//! A text's documents as objects: lists are flattened, and what is no manifest is left out.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use serde_json::Value;

use super::text::STDIN;
use crate::{
    model::{Document, MadeBy, Object, Place, Problem, Result, Rule, Segment, json::Json, limits},
    yaml,
};

#[derive(Default)]
pub struct Manifests {
    pub objects: Vec<Object>,
    pub flaws: Vec<Problem>,
    /// Some document has a `kind`, though it may give no object.
    pub has_kind: bool,
}

pub enum Medium {
    File(Arc<str>),
    Stdin,
    Chart {
        file: Arc<str>,
        /// The name and text of each template, by what helm calls it.
        templates: HashMap<String, (Arc<str>, Arc<str>)>,
    },
    Kustomization {
        file: Arc<str>,
        sources: Arc<[(Arc<Document>, Value)]>,
    },
}

impl Medium {
    /// Helm prints such a line above what each template gives.
    pub fn template_named_by(line: &str) -> Option<&str> {
        line.strip_prefix("# Source: ")
    }

    fn describe(&self, text: &str) -> Document {
        let mut comments = text
            .lines()
            .take_while(|line| line.is_empty() || line.starts_with('#'));
        let template = comments.find_map(Medium::template_named_by);
        let (file, made_by) = match (self, template) {
            (Medium::File(name), _) => (name.clone(), MadeBy::Person),
            (Medium::Stdin, None) => (STDIN.into(), MadeBy::Person),
            (Medium::Stdin, Some(template)) => (template.into(), MadeBy::Helm(None)),
            (Medium::Chart { file, templates }, _) => {
                match template.and_then(|name| templates.get(name)) {
                    Some((name, text)) => (name.clone(), MadeBy::Helm(Some(text.clone()))),
                    None => (file.clone(), MadeBy::Helm(None)),
                }
            }
            (Medium::Kustomization { file, sources }, _) => {
                let made_by = MadeBy::Kustomize {
                    sources: sources.clone(),
                    built: OnceLock::new(),
                };
                (file.clone(), made_by)
            }
        };
        Document {
            file,
            made_by,
            ..Document::default()
        }
    }
}

pub fn read(text: &str, medium: &Medium, namespace: Option<&str>) -> Result<Manifests> {
    let mut manifests = Manifests::default();
    let documents = yaml::read(text, |text| medium.describe(text))?;
    let has_manifest = documents.iter().any(|parsed| is_manifest(&parsed.value));
    for parsed in documents {
        let value = &parsed.value;
        manifests.has_kind |= !value.field("kind").is_null();
        let flaw =
            |message, remedy| Rule::HalfFormed.at(Place::root(&parsed.document), message, remedy);
        let is_whole_manifest = |item: &Value| item["apiVersion"].is_string() && is_manifest(item);
        if is_manifest(value) {
            let count = manifests.objects.len();
            manifests.add(&parsed.document, Vec::new(), parsed.value, namespace)?;
            // The parser knows no objects. In a `List`, its flaws stay the document's.
            let whole = manifests
                .objects
                .get(count)
                .filter(|one| one.origin.path.is_empty());
            let key = whole.map(|object| object.key.clone());
            let in_object = |flaw: Problem| match flaw.place.clone() {
                Some(place) => flaw.at(Place {
                    object: key.clone(),
                    ..place
                }),
                None => flaw,
            };
            manifests
                .flaws
                .extend(parsed.flaws.into_iter().map(in_object));
        } else if value.items().iter().any(is_whole_manifest) {
            let message = "these manifests stand in a bare list, which kubectl refuses";
            let remedy = "part them with `---` lines, or make them the `items` of a `kind: List`";
            manifests.flaws.push(flaw(message, remedy));
        } else if has_manifest && !value.is_null() && !is_kustomize_setting(value) {
            let message = "this document has no `kind`, and kubectl refuses it beside manifests";
            let remedy = "remove the stray `---` that cuts it from its manifest, \
                or move it to a file of its own";
            manifests.flaws.push(flaw(message, remedy));
        }
    }
    Ok(manifests)
}

/// Other programs' settings have an `apiVersion` too, but no `metadata` or `spec`.
fn is_manifest(value: &Value) -> bool {
    let has = |key| value.entries().any(|(own, _)| own == key);
    let lacks_only_kind = || has("apiVersion") && (has("metadata") || has("spec"));
    (has("kind") || lacks_only_kind()) && !is_kustomize_setting(value)
}

fn is_list(value: &Value) -> bool {
    let kind = value.field("kind").text();
    let holds = |items: &Value| items.is_array() || items.is_null();
    kind.ends_with("List") && value.get("items").map_or(kind == "List", holds)
}

fn is_kustomize_setting(value: &Value) -> bool {
    value
        .field("apiVersion")
        .text()
        .starts_with("kustomize.config.k8s.io/")
}

impl Manifests {
    fn add(
        &mut self,
        document: &Arc<Document>,
        path: Vec<Segment>,
        mut value: Value,
        namespace: Option<&str>,
    ) -> Result<()> {
        if is_list(&value) {
            let items = value.items_mut("items");
            limits::OBJECTS
                .check(self.objects.len() + items.len())
                .map_err(|limit| limit.about(&document.file))?;
            for (index, item) in items.iter_mut().enumerate() {
                let path = [
                    &path[..],
                    &[Segment::Key("items".into()), Segment::Index(index)],
                ]
                .concat();
                self.add(document, path, item.take(), namespace)?;
            }
            return Ok(());
        }
        let object = Object::new(document, path, value, namespace);
        self.flaws.extend(half_formed(&object));
        self.objects.push(object);
        Ok(())
    }
}

fn half_formed(object: &Object) -> Option<Problem> {
    let has = |field: &str| !object.value.at(field).text().is_empty();
    let name = if has("metadata.generateName") {
        "metadata.generateName"
    } else {
        "metadata.name"
    };
    let field = ["apiVersion", "kind", name]
        .into_iter()
        .find(|field| !has(field))?;
    let (message, remedy) = match object.value.at(field) {
        Value::Bool(_) | Value::Number(_) => {
            (format!("`{field}` is not a string"), "put it in quotes")
        }
        _ => (
            format!("this manifest has no `{field}`, so it cannot be applied"),
            "add it, and look for a stray `---` or a wrong indent; if this is no manifest, \
             --exclude its file",
        ),
    };
    Some(Rule::HalfFormed.at(object.place(field), message, remedy))
}
