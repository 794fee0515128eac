//! The patterns that rules are written with: what each matches, and one text that it matches.

use std::{cell::RefCell, collections::HashMap};

use fancy_regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::model::{Place, Problem, Result};

/// What an example has in place of a wildcard.
const ANY: &str = "any";

thread_local! {
    /// Every frame asks about the same few patterns, and compiling is most of the cost.
    static COMPILED: RefCell<HashMap<String, Regex>> = RefCell::default();
}

/// Whether a regular expression matches anywhere in `text`, or why that cannot be told.
pub fn search(pattern: &str, text: &str) -> Result<bool, String> {
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            let regex = Regex::new(pattern).map_err(|error| error.to_string())?;
            compiled.insert(pattern.into(), regex);
        }
        compiled[pattern]
            .is_match(text)
            .map_err(|error| error.to_string())
    })
}

/// Whether a regular expression matches anywhere in `text`.
pub fn regex_matches(pattern: &str, text: &str, place: impl FnOnce() -> Place) -> Result<bool> {
    search(pattern, text).map_err(|why| {
        let message = format!("this regular expression cannot be evaluated: {why}");
        Problem::new(message, "correct it, or write it more simply").at(place())
    })
}

/// Whether a regular expression matches all of `text`.
pub fn regex_matches_whole(
    pattern: &str,
    text: &str,
    place: impl FnOnce() -> Place,
) -> Result<bool> {
    regex_matches(&format!("^(?:{pattern})$"), text, place)
}

/// A short text that a regular expression matches. None for one that looks ahead or refers back.
pub fn regex_example(pattern: &str) -> Option<String> {
    let mut text = String::new();
    write_example(&regex_syntax::parse(pattern).ok()?, &mut text)?;
    (search(pattern, &text) == Ok(true)).then_some(text)
}

fn write_example(pattern: &Hir, text: &mut String) -> Option<()> {
    /// No URL or header is longer.
    const LONGEST: usize = 8192;
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| {
                class
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(c))
            };
            let mut plainest_first = ('a'..='z').chain('0'..='9').chain('!'..='~').chain([' ']);
            text.push(plainest_first.find(has)?);
        }
        HirKind::Repetition(repetition) => {
            for _ in 0..repetition.min.min(LONGEST as u32) {
                write_example(&repetition.sub, text)?;
            }
        }
        HirKind::Capture(capture) => write_example(&capture.sub, text)?,
        HirKind::Concat(parts) => {
            for part in parts {
                write_example(part, text)?;
            }
        }
        HirKind::Alternation(choices) => write_example(choices.first()?, text)?,
    }
    (text.len() <= LONGEST).then_some(())
}

/// A text that a pattern with `*` and `?` matches.
pub fn glob_example(pattern: &str) -> String {
    pattern.replace('*', ANY).replace('?', "a")
}

/// Whether `path` is `prefix` or lies under it, element by element.
pub fn is_under(prefix: &str, path: &str) -> bool {
    let rest = path.strip_prefix(prefix.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// How closely a name such as `*.example.com` fits a host: the greater, the closer. "" fits every
/// host.
pub fn host_closeness(name: &str, host: &str) -> Option<(usize, usize)> {
    match name.strip_prefix('*') {
        Some(domain) => host.ends_with(domain).then_some((0, domain.len())),
        None => (name.is_empty() || name == host).then_some((name.len(), name.len())),
    }
}
