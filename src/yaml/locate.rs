//! From a place's field path to its line, column and text.

use std::ops::Range;

use granit_parser::{Event, Parser};

use super::{parse, read, trace};
use crate::model::{Document, MadeBy, Outline, Place, Segment, Span};

/// A place, ready to show.
pub struct Spot<'a> {
    pub file: &'a str,
    /// From 1. None in built input whose line in `file` is not known.
    pub line: Option<usize>,
    /// From 1, in characters.
    pub column: usize,
    /// The line, and the part of it that is meant. With no `line`, it is as a tool printed it.
    pub text: &'a str,
    pub marked: Range<usize>,
    /// What the text is from, or was built into.
    pub document: &'a Document,
}

pub fn locate(place: &Place) -> Spot<'_> {
    let document = &place.document;
    let span = place.span.unwrap_or_else(|| span_at(document, &place.path));
    let own = spot(document, span);
    let traced = match &document.made_by {
        MadeBy::Person => return own,
        MadeBy::Helm(None) => None,
        MadeBy::Helm(Some(template)) => in_template(template, document, &own, span),
        MadeBy::Kustomize { sources, built } => {
            let built = built.get_or_init(|| {
                let parsed = read(&document.text, |_| Document::default())
                    .into_iter()
                    .flatten()
                    .next();
                parsed.map(|parsed| parsed.value).unwrap_or_default()
            });
            let source = trace::in_sources(sources, built, &place.path);
            source.map(|(source, path)| spot(source, span_at(source, &path)))
        }
    };
    traced.unwrap_or(Spot { line: None, ..own })
}

fn in_template<'a>(
    template: &'a str,
    document: &Document,
    built: &Spot<'a>,
    span: Span,
) -> Option<Spot<'a>> {
    let line = trace::in_template(template, &document.text, span.line)?;
    let text = template.lines().nth(line)?;
    let marked = if text == built.text {
        built.marked.clone()
    } else {
        text.len() - text.trim_start_matches([' ', '-']).len()..text.trim_end().len()
    };
    Some(Spot {
        line: Some(line + 1),
        column: text[..marked.start].chars().count() + 1,
        text,
        marked,
        ..*built
    })
}

fn span_at(document: &Document, path: &[Segment]) -> Span {
    let mut node = document.outline.get_or_init(|| outline(&document.text));
    for segment in path {
        let Some(child) = node.children.get(segment) else {
            break;
        };
        node = child;
    }
    node.span
}

fn spot(document: &Document, span: Span) -> Spot<'_> {
    let text = &document.text;
    // An error at the very end belongs to the last line.
    let at = text.floor_char_boundary(span.start.min(text.trim_end_matches('\n').len()));
    let passed = text[at..text.floor_char_boundary(span.start)]
        .matches('\n')
        .count();
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[at..]
        .find('\n')
        .map_or(text.len(), |newline| at + newline);
    Spot {
        file: &document.file,
        line: Some(span.line.saturating_sub(passed) + document.first_line),
        column: text[start..at].chars().count() + 1,
        text: &text[start..end],
        marked: at - start..text.floor_char_boundary(span.end.clamp(at, end)) - start,
        document,
    }
}

pub(super) fn span_of(span: &granit_parser::Span) -> Span {
    let Range { start, end } = span.byte_range().unwrap_or_default();
    Span {
        line: span.start.line().saturating_sub(1),
        start,
        end,
    }
}

/// A list or map that is being read. A map's `key` waits for its value.
struct Open {
    node: Outline,
    is_map: bool,
    key: Option<(String, Span)>,
}

/// A field spans its key, and its value too where that is a scalar on the same line.
fn outline(text: &str) -> Outline {
    let mut open: Vec<Open> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let leaf = Outline {
            span: span_of(&span),
            ..Outline::default()
        };
        let (mut node, scalar) = match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                open.push(Open {
                    node: leaf,
                    is_map: matches!(event, Event::MappingStart { .. }),
                    key: None,
                });
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => match open.pop() {
                Some(closed) => (closed.node, None),
                None => break,
            },
            Event::Scalar {
                value, style, tag, ..
            } => (leaf, Some(parse::as_key(&value, style, tag.as_deref()))),
            Event::Alias { .. } => (leaf, Some(String::new())),
            _ => continue,
        };
        let Some(parent) = open.last_mut() else {
            return node;
        };
        let segment = match parent.key.take() {
            None if parent.is_map => {
                parent.key = Some((scalar.unwrap_or_default(), node.span));
                continue;
            }
            None => Segment::Index(parent.node.children.len()),
            Some((key, span)) => {
                let on_one_line = scalar.is_some() && node.span.line == span.line;
                node.span = Span {
                    end: if on_one_line {
                        node.span.end.max(span.end)
                    } else {
                        span.end
                    },
                    ..span
                };
                Segment::Key(key)
            }
        };
        if parent.is_map && parent.node.children.is_empty() {
            parent.node.span = node.span;
        }
        parent.node.children.insert(segment, node);
    }
    Outline::default()
}
