//! Where in the input something stands. A place names a field; its line is looked up only for a report.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

/// One YAML document or JSON value of a file.
#[derive(Debug, Default)]
pub struct Document {
    /// The file as messages name it. For built input, the best origin known.
    pub file: Arc<str>,
    pub text: String,
    pub first_line: usize,
    pub is_json: bool,
    /// Printed by Helm or Kustomize, so that its lines are not those of `file`.
    pub is_built: bool,
    /// Filled when the first place in this document is reported.
    pub outline: OnceLock<Outline>,
}

impl Document {
    /// A blank for the documents of a file.
    pub fn of(file: &str) -> Document {
        Document {
            file: file.into(),
            ..Document::default()
        }
    }

    /// Whether the text may hold a Secret's data, and so must never be quoted. It need not parse.
    pub fn is_secret(&self) -> bool {
        let before =
            |at: usize| self.text[..at].trim_end_matches([' ', '\t', '\n', '"', '\'', ':', '=']);
        self.text.contains("stringData")
            || self
                .text
                .match_indices("Secret")
                .any(|(at, _)| before(at).ends_with("kind"))
    }
}

/// A run of bytes in a document, and the line it starts on, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub line: usize,
    pub start: usize,
    pub end: usize,
}

/// The span of every field of a document.
#[derive(Debug, Default)]
pub struct Outline {
    pub span: Span,
    pub children: HashMap<Segment, Outline>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug)]
pub struct Place {
    pub document: Arc<Document>,
    /// The field, from the document's root. One that is missing stands for its nearest parent.
    pub path: Vec<Segment>,
    /// Set in place of `path` where the text did not parse.
    pub span: Option<Span>,
    /// The object, as `Kind/name`.
    pub object: Option<String>,
}

impl Place {
    pub fn root(document: &Arc<Document>) -> Place {
        Place {
            document: document.clone(),
            path: Vec::new(),
            span: None,
            object: None,
        }
    }

    pub fn text(document: &Arc<Document>, span: Span) -> Place {
        Place {
            span: Some(span),
            ..Place::root(document)
        }
    }

    /// Goes down a dotted path.
    pub fn field(self, path: &str) -> Place {
        path.split('.')
            .filter(|key| !key.is_empty())
            .fold(self, Place::key)
    }

    /// Goes down one key, which may hold dots.
    pub fn key(mut self, key: &str) -> Place {
        self.path.push(Segment::Key(key.into()));
        self
    }

    pub fn index(mut self, index: usize) -> Place {
        self.path.push(Segment::Index(index));
        self
    }
}
