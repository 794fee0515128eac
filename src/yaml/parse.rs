//! One YAML document to a value, by kubectl's rules and within the limits.

use std::{
    cell::OnceCell,
    collections::{BTreeSet, HashMap},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Tag};
use serde_json::{Map, Value, map::Entry};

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
    children: Children,
    anchor: usize,
    /// Of its deepest child.
    depth: usize,
    bytes: usize,
    count: usize,
    /// That of its first child.
    span: Option<Span>,
}

enum Children {
    /// A list's items are kept bare, as there may be very many.
    Items(Vec<Value>),
    /// Where a map's entries start in `Builder::entries`.
    Entries(usize),
}

/// An entry of a map that has not ended. Its value is null until it is read.
struct OpenEntry {
    /// None for `<<`.
    key: Option<String>,
    span: Span,
    value: Value,
}

/// What the documents of a stream have used together, so that many small bombs are one large one.
#[derive(Default)]
pub struct Usage {
    alias_bytes: AtomicUsize,
    values: AtomicUsize,
}

struct Builder<'a> {
    document: &'a Arc<Document>,
    usage: &'a Usage,
    open: Vec<Open>,
    entries: Vec<OpenEntry>,
    anchors: HashMap<usize, Node>,
    whole: Option<Value>,
    flaws: Vec<Problem>,
    is_secret: OnceCell<bool>,
}

/// The document's value, and the keys that it gives twice.
pub fn parse(document: &Arc<Document>, usage: &Usage) -> Result<(Value, Vec<Problem>)> {
    let mut builder = Builder {
        document,
        usage,
        open: Vec::with_capacity(16),
        entries: Vec::with_capacity(32),
        anchors: HashMap::new(),
        whole: None,
        flaws: Vec::new(),
        is_secret: OnceCell::new(),
    };
    let mut parser = Parser::new_from_str(&document.text);
    // An event is large, so it is read where the parser left it.
    while let Some(next) = &parser.next_event() {
        let (event, span) = next
            .as_ref()
            .map_err(|error| syntax_error(document, error))?;
        let span = span_of(span);
        let placed = |problem: Problem| match problem.place {
            Some(_) => problem,
            None => problem.at(Place::text(document, span)),
        };
        builder.take(event, span).map_err(placed)?;
    }
    Ok((builder.whole.unwrap_or_default(), builder.flaws))
}

impl Builder<'_> {
    fn take(&mut self, event: &Event, span: Span) -> Result<()> {
        match *event {
            Event::DocumentStart { .. } if self.whole.is_some() => {
                let message =
                    "kubectl would drop this document, because no `---` line comes before it";
                Err(Problem::new(message, "put a line with `---` before it"))
            }
            Event::Scalar {
                ref value,
                style,
                anchor_id,
                ref tag,
                ..
            } => {
                let is_plain = is_plain(style);
                let node = Node {
                    value: read_scalar(value, is_plain, tag.as_deref())?,
                    depth: 0,
                    bytes: value.len() + NODE_BYTES,
                    is_merge_key: is_plain && value == "<<",
                };
                self.push(node, anchor_id, span)
            }
            Event::Alias { anchor_id, .. } => {
                let Some(node) = self.anchors.get(&anchor_id) else {
                    let message = "this alias stands inside its own anchor";
                    return Err(Problem::new(message, "write the value out"));
                };
                limits::DEPTH.check(self.open.len() + node.depth)?;
                self.charge(node.bytes)?;
                self.push(node.clone(), 0, span)
            }
            Event::SequenceStart { anchor_id, .. } => {
                self.begin(Children::Items(Vec::new()), anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => {
                self.begin(Children::Entries(self.entries.len()), anchor_id)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(span),
            _ => Ok(()),
        }
    }

    fn charge(&self, bytes: usize) -> Result<()> {
        let before = self.usage.alias_bytes.fetch_add(bytes, Ordering::Relaxed);
        limits::ALIAS_BYTES.check(before + bytes)
    }

    fn begin(&mut self, children: Children, anchor: usize) -> Result<()> {
        self.open.push(Open {
            children,
            anchor,
            depth: 0,
            bytes: 0,
            count: 0,
            span: None,
        });
        limits::DEPTH.check(self.open.len())
    }

    fn remember(&mut self, node: &Node, anchor: usize) -> Result<()> {
        // An anchor inside another is held once more for each, so it counts as an expansion.
        if self.open.iter().any(|open| open.anchor != 0) {
            self.charge(node.bytes)?;
        }
        self.anchors.insert(anchor, node.clone());
        Ok(())
    }

    // A node is large, and a call would copy each.
    #[inline(always)]
    fn push(&mut self, node: Node, anchor: usize, span: Span) -> Result<()> {
        if anchor != 0 {
            self.remember(&node, anchor)?;
        }
        let Some(parent) = self.open.last_mut() else {
            self.whole = Some(node.value);
            return Ok(());
        };
        parent.depth = parent.depth.max(node.depth);
        parent.bytes += node.bytes;
        parent.count += 1;
        parent.span.get_or_insert(span);
        match (&mut parent.children, self.entries.last_mut()) {
            (Children::Items(items), _) => items.push(node.value),
            (_, Some(entry)) if parent.count % 2 == 0 => entry.value = node.value,
            _ => self.entries.push(OpenEntry {
                key: match node.is_merge_key {
                    true => None,
                    false => Some(key_text(node.value)?),
                },
                span,
                value: Value::Null,
            }),
        }
        limits::CHILDREN.check(parent.count)
    }

    fn close(&mut self, end: Span) -> Result<()> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        let before = self.usage.values.fetch_add(open.count, Ordering::Relaxed);
        limits::VALUES.check(before + open.count)?;
        let value = match open.children {
            Children::Items(mut items) => {
                items.shrink_to_fit();
                Value::Array(items)
            }
            Children::Entries(first) => self.take_map(first)?,
        };
        let node = Node {
            value,
            depth: open.depth + 1,
            bytes: open.bytes + NODE_BYTES,
            is_merge_key: false,
        };
        let span = open.span.unwrap_or(end);
        let pushed = self.push(node, open.anchor, span);
        pushed.map_err(|problem| problem.at(Place::text(self.document, span)))
    }

    fn take_map(&mut self, first: usize) -> Result<Value> {
        let mut map = Map::with_capacity(self.entries.len() - first);
        // Keys that a merge brought in, which a later key is meant to override.
        let mut merged = BTreeSet::new();
        for OpenEntry { key, span, value } in self.entries.drain(first..) {
            let place = || Place::text(self.document, span);
            let Some(key) = key else {
                let entries = merge_entries(value).map_err(|problem| problem.at(place()))?;
                merged.extend(entries.iter().map(|(key, _)| key.clone()));
                map.extend(entries);
                continue;
            };
            let mut entry = match map.entry(key) {
                Entry::Occupied(entry) => entry,
                Entry::Vacant(entry) => {
                    entry.insert(value);
                    continue;
                }
            };
            if !merged.remove(entry.key()) {
                let key = match self.is_secret.get_or_init(|| self.document.is_secret()) {
                    true => "a key".into(),
                    false => format!("`{}`", entry.key()),
                };
                let message = format!("{key} is given twice here, and only the last counts");
                self.flaws.push(Rule::DuplicateKey.breach(place(), message));
            }
            entry.insert(value);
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

/// What a scalar is called where it is a key: `on` is "true".
pub fn as_key(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> String {
    let key = read_scalar(text, is_plain(style), tag).and_then(key_text);
    key.unwrap_or_else(|_| text.into())
}

fn is_plain(style: ScalarStyle) -> bool {
    matches!(style, ScalarStyle::Plain { .. })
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
    let remedy = if looks_like_template(&document.text) {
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

/// The likely reason why a text does not parse.
pub fn looks_like_template(text: &str) -> bool {
    text.contains("{{")
}
