//! Where in the input something stands. A place names a field; its line is looked up only for a
//! report.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use serde_json::Value;

use super::Key;

/// One YAML document or JSON value of a file.
#[derive(Debug, Default)]
pub struct Document {
    /// The file as messages name it. For built input, the best origin known.
    pub file: Arc<str>,
    pub text: String,
    pub first_line: usize,
    pub is_json: bool,
    pub made_by: MadeBy,
    /// A stray `---` may have cut it from a Secret in the same file.
    pub is_beside_secret: bool,
    /// Filled when the first place in this document is reported.
    pub outline: OnceLock<Outline>,
    /// Filled by `is_secret`, which every finding in this document asks.
    pub holds_secret: OnceLock<bool>,
}

/// Who wrote a document's text. Only a person's lines are those of its `file`.
#[derive(Debug, Default)]
pub enum MadeBy {
    #[default]
    Person,
    /// With the text of the template, where that is at hand.
    Helm(Option<Arc<str>>),
    Kustomize {
        /// The manifests and patches that it read, overlays first.
        sources: Arc<[(Arc<Document>, Value)]>,
        /// What it printed. Filled when the first place in this document is reported.
        built: OnceLock<Value>,
    },
}

impl Document {
    /// A blank for the documents of a file.
    pub fn of(file: &str) -> Document {
        Document {
            file: file.into(),
            ..Document::default()
        }
    }

    /// A whole file, whatever it holds.
    pub fn whole(file: &str, text: String) -> Arc<Document> {
        Arc::new(Document {
            text,
            first_line: 1,
            ..Document::of(file)
        })
    }

    pub fn is_built(&self) -> bool {
        !matches!(self.made_by, MadeBy::Person)
    }

    /// Whether the text may hold a Secret's data, and so must never be quoted.
    pub fn is_secret(&self) -> bool {
        self.is_beside_secret || *self.holds_secret.get_or_init(|| holds_secret(&self.text))
    }
}

/// Whether a text has a Secret or a login in it, or makes a Secret. It need not parse.
pub fn holds_secret(text: &str) -> bool {
    let before = |at: usize| text[..at].trim_end_matches([' ', '\t', '\n', '"', '\'', ':', '=']);
    let find = |word: &'static str| memchr::memmem::find_iter(text.as_bytes(), word);
    find("stringData").next().is_some()
        || find("secretGenerator").next().is_some()
        || find("Secret").any(|at| before(at).ends_with("kind"))
        || super::login::has_credentials(text)
}

/// A run of bytes in a document, and the line it starts on, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub line: usize,
    pub start: usize,
    pub end: usize,
}

/// The span of every field of a document.
#[derive(Debug, Default)]
pub struct Outline {
    pub span: Span,
    pub children: BTreeMap<Segment, Outline>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
    pub object: Option<Key>,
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

    /// The last key of its path. For an item of a list, that is the list's.
    pub fn field_name(&self) -> Option<&str> {
        self.path.iter().rev().find_map(|segment| match segment {
            Segment::Key(key) => Some(key.as_str()),
            Segment::Index(_) => None,
        })
    }

    /// Goes down a dotted path.
    pub fn field(self, path: &str) -> Place {
        super::json::keys_of(path).fold(self, Place::key)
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
