//! From a place's field path to its line, column and text.

use std::ops::Range;

use granit_parser::{Event, Parser};

use crate::model::{Outline, Place, Segment, Span};

/// A place, ready to show.
pub struct Spot<'a> {
    pub file: &'a str,
    /// From 1. In built input, it counts within the built document.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The line, and the part of it that is meant.
    pub text: &'a str,
    pub marked: Range<usize>,
}

pub fn locate(place: &Place) -> Spot<'_> {
    let document = &place.document;
    let span = place.span.unwrap_or_else(|| {
        let mut node = document.outline.get_or_init(|| outline(&document.text));
        for segment in &place.path {
            let Some(child) = node.children.get(segment) else {
                break;
            };
            node = child;
        }
        node.span
    });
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
        line: span.line.saturating_sub(passed)
            + if document.is_built {
                1
            } else {
                document.first_line
            },
        column: text[start..at].chars().count() + 1,
        text: &text[start..end],
        marked: at - start..text.floor_char_boundary(span.end.clamp(at, end)) - start,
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
            Event::Scalar { value, .. } => (leaf, Some(value.into_owned())),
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
