//! A text's documents as objects: lists are flattened, and what is no manifest is left out.

use std::{path::PathBuf, sync::Arc};

use serde_json::Value;

use super::text::{STDIN, display};
use crate::{
    model::{Document, Object, Place, Problem, Result, Rule, Segment, json::Json, limits},
    yaml,
};

#[derive(Default)]
pub struct Manifests {
    pub objects: Vec<Object>,
    pub flaws: Vec<Problem>,
}

pub enum Medium {
    File(Arc<str>),
    Stdin,
    /// The output of the tool that this Chart.yaml or kustomization.yaml is for.
    Built(PathBuf),
}

impl Medium {
    fn describe(&self, text: &str) -> Document {
        let comments = || {
            text.lines()
                .take_while(|line| line.is_empty() || line.starts_with('#'))
        };
        let template = || comments().find_map(|line| line.strip_prefix("# Source: "));
        let (file, is_built) = match self {
            Medium::File(name) => (name.clone(), false),
            Medium::Stdin => {
                template().map_or((STDIN.into(), false), |template| (template.into(), true))
            }
            // Helm starts the path with the chart's name, which need not be its folder's.
            Medium::Built(file) => match template().and_then(|template| template.split_once('/')) {
                Some((_, in_chart)) => (display(&file.with_file_name(in_chart)).into(), true),
                None => (display(file).into(), true),
            },
        };
        Document {
            file,
            is_built,
            ..Document::default()
        }
    }
}

pub fn read(text: &str, medium: &Medium, namespace: Option<&str>) -> Result<Manifests> {
    let mut manifests = Manifests::default();
    for parsed in yaml::read(text, |text| medium.describe(text))? {
        if is_manifest(&parsed.value) {
            manifests.flaws.extend(parsed.flaws);
            manifests.add(&parsed.document, Vec::new(), parsed.value, namespace)?;
        } else if parsed
            .value
            .items()
            .iter()
            .any(|item| item["apiVersion"].is_string() && is_manifest(item))
        {
            let message = "these manifests stand in a bare list, which kubectl refuses";
            let remedy = "part them with `---` lines, or make them the `items` of a `kind: List`";
            manifests.flaws.push(Rule::HalfFormed.at(
                Place::root(&parsed.document),
                message,
                remedy,
            ));
        }
    }
    Ok(manifests)
}

fn is_manifest(value: &Value) -> bool {
    let is_kustomize_setting = value["apiVersion"]
        .text()
        .starts_with("kustomize.config.k8s.io/");
    (value.get("apiVersion").is_some() || value.get("kind").is_some()) && !is_kustomize_setting
}

impl Manifests {
    fn add(
        &mut self,
        document: &Arc<Document>,
        path: Vec<Segment>,
        mut value: Value,
        namespace: Option<&str>,
    ) -> Result<()> {
        let is_list = value["kind"] == "List"
            || value["kind"].text().ends_with("List") && value["items"].is_array();
        if is_list && (value["items"].is_array() || value["items"].is_null()) {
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
            "add it, and look for a stray `---` or a wrong indent; if this is no manifest, --exclude its file",
        ),
    };
    Some(Rule::HalfFormed.at(object.place(field), message, remedy))
}
