//! A file's text cut into documents where kubectl cuts it, and each one parsed.

use std::{iter, ops::Range, sync::Arc};

use memchr::{memchr_iter, memmem};
use rayon::prelude::*;
use serde_json::Value;

use super::{
    parse::{Usage, parse},
    scalar,
};
use crate::model::{Document, Place, Problem, Result, Span, holds_secret, limits};

/// Files joined by `cat` keep their byte order marks.
const BOM: char = '\u{feff}';

pub struct Parsed {
    pub document: Arc<Document>,
    pub value: Value,
    /// Keys that are given twice.
    pub flaws: Vec<Problem>,
}

/// Reads YAML documents or JSON values. `describe` says where a document's text came from.
pub fn read(text: &str, describe: impl Fn(&str) -> Document) -> Result<Vec<Parsed>> {
    let has_secret = holds_secret(text);
    let document = |text: &str, first_line, is_json| {
        let has = |key| text.lines().any(|line| line.starts_with(key));
        let is_whole = || has("apiVersion:") && has("kind:");
        Arc::new(Document {
            text: text.into(),
            first_line,
            is_json,
            is_beside_secret: has_secret && !is_whole(),
            ..describe(text)
        })
    };
    // As for kubectl, a leading brace is JSON if it can be, and else YAML's flow style.
    if text.trim_start().starts_with('{') {
        match read_json(text, |text, line| document(text, line, true)) {
            Err(_) if !describe(text).file.ends_with(".json") => {}
            result => return result,
        }
    }
    let documents = split(text, |text, line| document(text, line, false))?;
    let usage = Usage::default();
    let parsed = |document| {
        parse(&document, &usage).map(|(value, flaws)| Parsed {
            document,
            value,
            flaws,
        })
    };
    if documents.len() < 64 {
        return documents.into_iter().map(parsed).collect();
    }
    // Collected whole, so that the error is the first in the file whichever thread met it.
    documents
        .into_par_iter()
        .map(parsed)
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}

fn split(
    text: &str,
    document: impl Fn(&str, usize) -> Arc<Document>,
) -> Result<Vec<Arc<Document>>> {
    let mut documents = Vec::new();
    let mut start = 0;
    let mut first_line = 1;
    for separator in separators(text) {
        let own = &text[start..separator.start];
        let line = first_line + memchr_iter(b'\n', own.as_bytes()).count();
        let marker = &text[separator.clone()];
        let rest = marker.trim_start_matches(BOM).strip_prefix("---");
        if !rest.is_none_or(is_blank) {
            let place = Place::text(&document(marker, line), Span::default());
            let message = "kubectl takes nothing but a comment after `---`";
            return Err(Problem::new(message, "move the rest of this line to the next").at(place));
        }
        if !own.split_inclusive('\n').all(is_blank) {
            documents.push((own.trim_start_matches(BOM), first_line));
            limits::OBJECTS
                .check(documents.len())
                .map_err(|limit| limit.about(&document("", 1).file))?;
        }
        start = separator.end;
        first_line = line + 1;
    }
    Ok(documents
        .into_iter()
        .map(|(text, first_line)| document(text, first_line))
        .collect())
}

/// Each line that begins with `---`, and then the end of the text.
fn separators(text: &str) -> impl Iterator<Item = Range<usize>> {
    let lines = memmem::find_iter(text.as_bytes(), "---").filter_map(|at| {
        let before = text[..at].trim_end_matches(BOM);
        let end = || {
            text[at..]
                .find('\n')
                .map_or(text.len(), |length| at + length + 1)
        };
        (before.is_empty() || before.ends_with('\n')).then(|| before.len()..end())
    });
    lines.chain(iter::once(text.len()..text.len()))
}

fn is_blank(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.is_empty() || line.starts_with('#')
}

fn read_json(text: &str, document: impl Fn(&str, usize) -> Arc<Document>) -> Result<Vec<Parsed>> {
    // serde_json cannot be stopped on the way, so the values are counted by their commas.
    limits::VALUES.check(text.matches(',').count())?;
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let mut parsed = Vec::new();
    let mut start = 0;
    let mut line = 1;
    while let Some(value) = values.next() {
        let mut value = value.map_err(|error| json_error(&document(text, 1), &error))?;
        make_whole(&mut value);
        let own = &text[start..values.byte_offset()];
        parsed.push(Parsed {
            document: document(own, line),
            value,
            flaws: Vec::new(),
        });
        limits::OBJECTS.check(parsed.len())?;
        start = values.byte_offset();
        line += own.matches('\n').count();
    }
    Ok(parsed)
}

/// `80.0` is 80 in JSON as in YAML.
fn make_whole(value: &mut Value) {
    match value {
        Value::Number(number) if !number.is_i64() => {
            *value = scalar::float(number.as_f64().unwrap_or_default())
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(map) => map.values_mut().for_each(make_whole),
        _ => {}
    }
}

// serde_json has a limit of its own, which is told as this one.
const _: () = assert!(limits::DEPTH.most == 128);

fn json_error(document: &Arc<Document>, error: &serde_json::Error) -> Problem {
    let line = error.line().saturating_sub(1);
    let before: usize = document
        .text
        .split_inclusive('\n')
        .take(line)
        .map(str::len)
        .sum();
    let start = before + error.column().saturating_sub(1);
    let text = error.to_string();
    let problem = match text.split(" at line ").next().unwrap_or_default() {
        "recursion limit exceeded" => limits::DEPTH.passed(),
        cause => Problem::new(
            format!("this is not valid JSON: {cause}"),
            "check the commas, quotes and brackets",
        ),
    };
    problem.at(Place::text(
        document,
        Span {
            line,
            start,
            end: start,
        },
    ))
}
