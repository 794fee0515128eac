//! A tool's message, less all that may be a Secret's data.
//!
//! Helm and kustomize quote the text that they stumble on, in no fixed form. So where a Secret may
//! be the cause, only what is known to be harmless is kept.

use std::sync::LazyLock;

use fancy_regex::Regex;

use crate::model::holds_secret;

/// The tools' own phrases, line numbers, and the names of values.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"\bline \d+",
        r"<\.Values[\w.]*>",
        "YAML parse error|parse error|execution error|nil pointer|wrong type for value",
        "unknown anchor|invalid map key|did not find expected key|could not find expected ':'",
        "mapping values are not allowed|found character that cannot start any token",
        "failed parsing --set(-string|-file)? data|failed to parse|cannot unmarshal",
        "values don't meet the specifications of the schema|missing property",
        "invalid literal source|expected key=value|is not a valid key \
         name|illegally repeats the key",
        "no such file or directory|is not in or below|must specify --enable-helm|cycle detected",
        "may not add resource with an already registered id|failed to find unique target for patch",
        "no matches for Id|no resource matches strategic merge patch|unknown field",
        "does not exist; cannot merge or replace|missing metadata.name|external plugins disabled",
    ];
    Regex::new(&patterns.join("|")).expect("the pattern is valid")
});

const CUT: &str =
    "The rest is left out, as it may quote a Secret. Run the tool yourself to read it.";

/// A file that a tool read or looked for.
pub struct Known {
    /// What the tool's message calls it, or the end of that.
    pub name: String,
    pub text: String,
}

/// `is_suspect` says that a Secret may be the cause. A message that shows one always is.
pub fn message(said: &str, is_suspect: bool, files: &[Known]) -> String {
    if !is_suspect && !holds_secret(said) {
        return said.into();
    }
    let phrases = HARMLESS.find_iter(said).flatten();
    let mut kept: Vec<_> = phrases
        .map(|found| (found.start(), found.as_str()))
        .collect();
    for file in files {
        if let Some(at) = said.find(&file.name) {
            let after = &said[at + file.name.len()..];
            let position = after.len() - after.trim_start_matches(is_of_position).len();
            kept.push((
                at,
                said[at..at + file.name.len() + position].trim_end_matches(':'),
            ));
        }
    }
    kept.extend(authors_words(said, files));
    kept.sort_unstable();
    let mut parts = Vec::new();
    for (_, part) in kept {
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    format!("{}\n{CUT}", parts.join(" … ")).trim_start().into()
}

fn is_of_position(c: char) -> bool {
    c == ':' || c.is_ascii_digit()
}

/// The message of a chart's `required` or `fail`, where a template spells it out.
fn authors_words<'a>(said: &'a str, files: &[Known]) -> Option<(usize, &'a str)> {
    let at = said.find("): ")? + "): ".len();
    let words = said[at..].lines().next()?;
    let calls = [format!("required \"{words}\""), format!("fail \"{words}\"")];
    let is_spelt = |file: &Known| calls.iter().any(|call| file.text.contains(call));
    files.iter().any(is_spelt).then_some((at, words))
}
