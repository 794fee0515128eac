//! One YAML document to a value, by kubectl's rules and within the limits.

use std::{
    cell::OnceCell,
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Tag};
use serde_json::{Map, Value};

use super::{locate::span_of, scalar};
use crate::model::{Document, Place, Problem, Result, Rule, Span, limits};

/// What a node costs beyond its text when an alias repeats it.
const NODE_BYTES: usize = 8;

/// A value, with the depth and size that repeating it would add.
#[derive(Clone)]
struct Node {
    value: Value,
    depth: usize,
    bytes: usize,
    is_merge_key: bool,
}

/// A list or map that has begun and not ended.
struct Open {
    /// Where its children start in `Builder::nodes`.
    first: usize,
    anchor: usize,
}

struct Builder<'a> {
    document: &'a Arc<Document>,
    /// Shared by the documents of a stream, so that many small bombs are one large one.
    alias_bytes: &'a AtomicUsize,
    open: Vec<Open>,
    nodes: Vec<(Node, Span)>,
    anchors: HashMap<usize, Node>,
    flaws: Vec<Problem>,
    is_secret: OnceCell<bool>,
}

/// The document's value, and the keys that it gives twice.
pub fn parse(document: &Arc<Document>, alias_bytes: &AtomicUsize) -> Result<(Value, Vec<Problem>)> {
    let mut builder = Builder {
        document,
        alias_bytes,
        open: Vec::new(),
        nodes: Vec::with_capacity(64),
        anchors: HashMap::new(),
        flaws: Vec::new(),
        is_secret: OnceCell::new(),
    };
    for event in Parser::new_from_str(&document.text) {
        let (event, span) = event.map_err(|error| syntax_error(document, &error))?;
        let span = span_of(&span);
        builder
            .take(event, span)
            .map_err(|problem| match problem.place {
                Some(_) => problem,
                None => problem.at(Place::text(document, span)),
            })?;
    }
    Ok((
        builder
            .nodes
            .pop()
            .map_or(Value::Null, |(node, _)| node.value),
        builder.flaws,
    ))
}

impl Builder<'_> {
    fn take(&mut self, event: Event, span: Span) -> Result<()> {
        match event {
            Event::DocumentStart { .. } if !self.nodes.is_empty() => {
                let message =
                    "kubectl would drop this document, because no `---` line comes before it";
                Err(Problem::new(message, "put a line with `---` before it"))
            }
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let (bytes, is_merge_key) = (value.len() + NODE_BYTES, is_plain && value == "<<");
                let value = read_scalar(&value, is_plain, tag.as_deref())?;
                self.push(
                    Node {
                        value,
                        depth: 0,
                        bytes,
                        is_merge_key,
                    },
                    anchor_id,
                    span,
                )
            }
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(&anchor_id).ok_or_else(|| {
                    Problem::new(
                        "this alias stands inside its own anchor",
                        "write the value out",
                    )
                })?;
                limits::DEPTH.check(self.open.len() + node.depth)?;
                self.charge(node.bytes)?;
                self.push(node.clone(), 0, span)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.open.push(Open {
                    first: self.nodes.len(),
                    anchor: anchor_id,
                });
                limits::DEPTH.check(self.open.len())
            }
            Event::SequenceEnd { .. } => self.close(span, |builder, first| {
                Ok(builder
                    .nodes
                    .drain(first..)
                    .map(|(node, _)| node.value)
                    .collect())
            }),
            Event::MappingEnd { .. } => self.close(span, Self::take_map),
            _ => Ok(()),
        }
    }

    fn charge(&self, bytes: usize) -> Result<()> {
        limits::ALIAS_BYTES.check(self.alias_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes)
    }

    fn push(&mut self, node: Node, anchor: usize, span: Span) -> Result<()> {
        if anchor != 0 {
            // An anchor inside another is held once more for each, so it counts as an expansion.
            if self.open.iter().any(|open| open.anchor != 0) {
                self.charge(node.bytes)?;
            }
            self.anchors.insert(anchor, node.clone());
        }
        self.nodes.push((node, span));
        Ok(())
    }

    fn close(
        &mut self,
        end: Span,
        take: impl FnOnce(&mut Self, usize) -> Result<Value>,
    ) -> Result<()> {
        let Some(Open { first, anchor }) = self.open.pop() else {
            return Ok(());
        };
        let children = &self.nodes[first..];
        let depth = 1 + children
            .iter()
            .map(|(node, _)| node.depth)
            .max()
            .unwrap_or(0);
        let bytes = NODE_BYTES + children.iter().map(|(node, _)| node.bytes).sum::<usize>();
        let span = children.first().map_or(end, |(_, span)| *span);
        let value = take(self, first)?;
        self.push(
            Node {
                value,
                depth,
                bytes,
                is_merge_key: false,
            },
            anchor,
            span,
        )
    }

    fn take_map(&mut self, first: usize) -> Result<Value> {
        let mut map = Map::with_capacity((self.nodes.len() - first) / 2);
        let place = |span| Place::text(self.document, span);
        // Keys that a merge brought in, which a later key is meant to override.
        let mut merged = std::collections::HashSet::new();
        let mut children = self.nodes.drain(first..);
        while let (Some((key, span)), Some((node, _))) = (children.next(), children.next()) {
            if key.is_merge_key {
                for (key, value) in
                    merge_entries(node.value).map_err(|problem| problem.at(place(span)))?
                {
                    merged.insert(key.clone());
                    map.insert(key, value);
                }
                continue;
            }
            match map.entry(key_text(key.value).map_err(|problem| problem.at(place(span)))?) {
                serde_json::map::Entry::Vacant(entry) => drop(entry.insert(node.value)),
                serde_json::map::Entry::Occupied(mut entry) => {
                    if !merged.remove(entry.key()) {
                        let key = match *self.is_secret.get_or_init(|| self.document.is_secret()) {
                            true => "a key".into(),
                            false => format!("`{}`", entry.key()),
                        };
                        let message =
                            format!("{key} is given twice here, and only the last counts");
                        self.flaws.push(Rule::DuplicateKey.at(
                            place(span),
                            message,
                            "merge the two entries",
                        ));
                    }
                    entry.insert(node.value);
                }
            }
        }
        Ok(Value::Object(map))
    }
}

/// The entries that `<<` brings in, in the order to insert them: of several maps the first wins.
fn merge_entries(value: Value) -> Result<Vec<(String, Value)>> {
    let sources = if let Value::Array(sources) = value {
        sources
    } else {
        vec![value]
    };
    let mut entries = Vec::new();
    for source in sources.into_iter().rev() {
        let Value::Object(map) = source else {
            return Err(Problem::new(
                "`<<` merges only maps",
                "give it a map, or a list of maps",
            ));
        };
        entries.extend(map);
    }
    Ok(entries)
}

fn key_text(key: Value) -> Result<String> {
    match key {
        Value::String(text) => Ok(text),
        Value::Bool(_) | Value::Number(_) => Ok(key.to_string()),
        Value::Null => Err(Problem::new(
            "a key is empty or null",
            "name the key, or quote it",
        )),
        _ => Err(Problem::new(
            "a map or list stands where a key should, as in `{{ name }}`",
            TEMPLATE_REMEDY,
        )),
    }
}

const TEMPLATE_REMEDY: &str =
    "if this is a template, render it first, or pass its chart's folder without --raw";

fn read_scalar(text: &str, is_plain: bool, tag: Option<&Tag>) -> Result<Value> {
    let plain = || {
        scalar::plain(text).ok_or_else(|| Problem::new("JSON has no `.inf` or `.nan`", "quote it"))
    };
    let tagged = |fits: fn(&Value) -> bool| {
        let unfit = || {
            Problem::new(
                "this value is not of the type that its tag says",
                "remove the tag",
            )
        };
        Some(plain()?).filter(fits).ok_or_else(unfit)
    };
    match tag.map(Tag::core_suffix) {
        None if is_plain => plain(),
        Some(Some("int")) => tagged(Value::is_i64),
        Some(Some("float")) => tagged(Value::is_number),
        Some(Some("bool")) => tagged(Value::is_boolean),
        Some(Some("null")) => tagged(Value::is_null),
        _ if tag.is_some_and(|tag| tag.to_string().ends_with("binary")) => Err(Problem::new(
            "`!!binary` is not read",
            "write the value as a string",
        )),
        _ => Ok(text.into()),
    }
}

fn syntax_error(document: &Arc<Document>, error: &ScanError) -> Problem {
    let start = error.marker().byte_offset().unwrap_or(0);
    let place = Place::text(
        document,
        Span {
            line: error.marker().line().saturating_sub(1),
            start,
            end: start,
        },
    );
    let cause = error.info();
    if cause.contains("recursion limit") {
        return limits::DEPTH.passed().at(place);
    }
    // The parser often stumbles a line after the cause.
    let near = Vec::from_iter(document.text.lines().take(error.marker().line()));
    let has = |sign: &str| near.iter().rev().take(2).any(|line| line.contains(sign));
    let remedy = if document.text.contains("{{") {
        TEMPLATE_REMEDY
    } else if has("<<<<<<<") || document.text.contains("\n<<<<<<< ") {
        "resolve the merge conflict in this file"
    } else if has("```") {
        "remove the Markdown fence around the manifests"
    } else if has("\t") {
        "indent with spaces: YAML takes no tabs"
    } else if has("\u{a0}") {
        "replace the no-break spaces here and on the line before with plain ones"
    } else if document.first_line > 1 && document.text.starts_with(' ') {
        "this document begins indented: look for a stray `---` above it"
    } else {
        "check the indent and the quotes here and on the line before"
    };
    // The parser quotes the character that it did not expect.
    let cause = match cause.split_once(": `") {
        Some((cause, _)) if document.is_secret() => cause,
        _ => &cause,
    };
    Problem::new(format!("this is not valid YAML: {cause}"), remedy).at(place)
}
