//! From a field of a built manifest back to the line that it was made from.
//!
//! Where that line is in doubt there is no answer, as a wrong line misleads more than none.

use std::sync::Arc;

use serde_json::Value;

use crate::model::{Document, Segment, json::Json};

/// The field in the manifests and patches that kustomize read, which come with overlays first.
pub fn in_sources<'a>(
    sources: &'a [(Arc<Document>, Value)],
    built: &Value,
    path: &[Segment],
) -> Option<(&'a Arc<Document>, Vec<Segment>)> {
    let name = |object: &Value| object.at("metadata.name").text().len();
    // Kustomize may have put a prefix or a suffix on the name.
    let is_like = |(_, source): &&(_, Value)| {
        let own = source.at("metadata.name").text();
        source["kind"] == built["kind"] && built.at("metadata.name").text().contains(own)
    };
    let longest = sources
        .iter()
        .filter(is_like)
        .map(|(_, source)| name(source))
        .max()?;
    let mut candidates: Vec<_> = sources.iter().filter(is_like).collect();
    candidates.retain(|(_, source)| name(source) == longest);
    // A field that is missing stands for its nearest parent.
    let depth = (0..=path.len()).rfind(|&depth| field(built, &path[..depth]).is_some())?;
    let path = &path[..depth];
    let wanted = field(built, path)?;
    let holds = |source| field(source, path);
    let same = candidates
        .iter()
        .find(|(_, source)| holds(source) == Some(wanted));
    let grown = || {
        candidates
            .iter()
            .rfind(|(_, source)| holds(source).is_some_and(|own| has_grown_into(own, wanted)))
    };
    let (document, _) = same.or_else(grown)?;
    Some((document, path.into()))
}

fn field<'a>(object: &'a Value, path: &[Segment]) -> Option<&'a Value> {
    path.iter()
        .try_fold(object, |value, segment| match segment {
            Segment::Key(key) => value.get(key),
            Segment::Index(index) => value.get(index),
        })
}

/// Kustomize adds to names, maps and lists. Any other change is a patch's, on another line.
fn has_grown_into(source: &Value, built: &Value) -> bool {
    match (source, built) {
        (Value::String(source), Value::String(built)) => built.contains(source),
        (Value::Object(source), Value::Object(built)) => {
            source.is_empty() || source.keys().any(|key| built.contains_key(key))
        }
        (Value::Array(_), Value::Array(_)) => true,
        _ => false,
    }
}

/// The line of a chart's template that printed a line of `built`. Both count from 0.
pub fn in_template(template: &str, built: &str, line: usize) -> Option<usize> {
    let printed = lines_of(built);
    let wanted = printed.iter().find(|printed| printed.number == line)?;
    let lines = lines_of(template);
    let mut found = None;
    for document in lines.chunk_by(|a, b| a.document == b.document) {
        if !may_print(document, &printed) {
            continue;
        }
        let own = Vec::from_iter(document.iter().filter(|own| own.prints(wanted)));
        let number = match own[..] {
            [] => continue,
            [only] => only.number,
            // Several lines are told apart by their order, if each was printed once.
            _ => {
                let is_alike = |line: &&Line| own.iter().any(|own| own.prints(line));
                let alike = Vec::from_iter(printed.iter().filter(is_alike));
                let index = alike.iter().position(|alike| alike.number == line)?;
                own.get(index).filter(|_| alike.len() == own.len())?.number
            }
        };
        if found.replace(number).is_some() {
            return None;
        }
    }
    found
}

/// Whether a document of a template has the kind and the name of the built one.
fn may_print(document: &[Line], printed: &[Line]) -> bool {
    let is_identity = |line: &&Line| match line.parents[..] {
        [] => line.text.starts_with("kind:"),
        ["metadata"] => line.text.starts_with("name:"),
        _ => false,
    };
    printed.iter().filter(is_identity).all(|line| {
        let own = document.iter().filter(is_identity);
        let mut own = own.filter(|own| own.parents == line.parents).peekable();
        own.peek().is_none() || own.any(|own| own.prints(line))
    })
}

/// A line of YAML or of a template, with the keys that it is indented under.
struct Line<'a> {
    number: usize,
    document: usize,
    parents: Vec<&'a str>,
    text: &'a str,
}

impl Line<'_> {
    /// A template's action may print anything.
    fn prints(&self, printed: &Line) -> bool {
        if self.parents != printed.parents {
            return false;
        }
        let Some((start, _)) = self.text.split_once("{{") else {
            return self.text == printed.text;
        };
        let (_, end) = self.text.rsplit_once("}}").unwrap_or_default();
        printed.text.starts_with(start.trim_end()) && printed.text.ends_with(end.trim_start())
    }
}

fn lines_of(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut open: Vec<(usize, &str)> = Vec::new();
    let mut document = 0;
    for (number, line) in text.lines().enumerate() {
        let text = line.trim();
        if line.starts_with("---") {
            document += 1;
            continue;
        }
        if text.is_empty() || text.starts_with('#') || text.starts_with("{{") {
            continue;
        }
        let entry = line.trim_start_matches([' ', '-']);
        let indent = line.len() - entry.len();
        open.retain(|(outer, _)| *outer < indent);
        let parents = open.iter().map(|(_, key)| *key).collect();
        lines.push(Line {
            number,
            document,
            parents,
            text,
        });
        open.extend(entry.split_once(':').map(|(key, _)| (indent, key)));
    }
    lines
}
