//! The functions on strings: Sprig's common ones, and Argo CD's `normalize` and `slugify`.

use base64::{Engine, prelude::BASE64_STANDARD};
use fancy_regex::Regex;
use gotmpl::Value;
use sha2::{Digest, Sha256};

use super::call::{
    Arity::{AtLeast, Exactly},
    Call, Function, Result, dict, flag, make_room, text, texts,
};
use super::value::printed;
use crate::read::application_set::parameters::normalize;

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    ("lower", Exactly(1), |call| text(call.text(0)?.to_lowercase())),
    ("upper", Exactly(1), |call| text(call.text(0)?.to_uppercase())),
    ("title", Exactly(1), title),
    ("trim", Exactly(1), |call| text(call.text(0)?.trim())),
    ("trimAll", Exactly(2), trim_all),
    ("trimPrefix", Exactly(2), trim_prefix),
    ("trimSuffix", Exactly(2), trim_suffix),
    ("nospace", Exactly(1), |call| text(call.text(0)?.replace(char::is_whitespace, ""))),
    ("contains", Exactly(2), |call| flag(call.text(1)?.contains(call.text(0)?))),
    ("hasPrefix", Exactly(2), |call| flag(call.text(1)?.starts_with(call.text(0)?))),
    ("hasSuffix", Exactly(2), |call| flag(call.text(1)?.ends_with(call.text(0)?))),
    ("replace", Exactly(3), |call| replace(call.text(2)?, call.text(0)?, call.text(1)?)),
    ("repeat", Exactly(2), repeat),
    ("trunc", Exactly(2), trunc),
    ("substr", Exactly(3), substr),
    ("indent", Exactly(2), |call| text(indent(call)?)),
    ("nindent", Exactly(2), |call| text(format!("\n{}", indent(call)?))),
    ("cat", AtLeast(0), |call| spaced(call, printed)),
    ("quote", AtLeast(0), |call| spaced(call, quoted)),
    ("squote", AtLeast(0), |call| spaced(call, |value| format!("'{}'", printed(value)))),
    ("toString", Exactly(1), |call| text(printed(&call.0[0]))),
    ("split", Exactly(2), split),
    ("splitList", Exactly(2), |call| texts(parts(call)?)),
    ("join", Exactly(2), join),
    ("base", Exactly(1), |call| text(base(call.text(0)?))),
    ("dir", Exactly(1), dir),
    ("ext", Exactly(1), ext),
    ("clean", Exactly(1), |call| text(clean(call.text(0)?))),
    ("regexMatch", Exactly(2), regex_match),
    ("regexFind", Exactly(2), regex_find),
    ("regexReplaceAll", Exactly(3), |call| regex_replace(call, call.text(2)?)),
    ("regexReplaceAllLiteral", Exactly(3), regex_replace_literal),
    ("b64enc", Exactly(1), |call| text(BASE64_STANDARD.encode(call.text(0)?))),
    ("b64dec", Exactly(1), base64_decode),
    ("sha256sum", Exactly(1), sha256),
    ("normalize", Exactly(1), |call| text(normalize(call.text(0)?))),
    ("slugify", AtLeast(1), slugify),
];

fn title(call: Call) -> Result {
    let mut titled = String::new();
    let mut is_in_word = false;
    for c in call.text(0)?.chars() {
        if is_in_word {
            titled.push(c);
        } else {
            titled.extend(c.to_uppercase());
        }
        is_in_word = c.is_alphanumeric() || c == '_';
    }
    text(titled)
}

fn trim_all(call: Call) -> Result {
    let unwanted: Vec<_> = call.text(0)?.chars().collect();
    text(call.text(1)?.trim_matches(&unwanted[..]))
}

fn trim_prefix(call: Call) -> Result {
    let whole = call.text(1)?;
    text(whole.strip_prefix(call.text(0)?).unwrap_or(whole))
}

fn trim_suffix(call: Call) -> Result {
    let whole = call.text(1)?;
    text(whole.strip_suffix(call.text(0)?).unwrap_or(whole))
}

fn replace(whole: &str, old: &str, new: &str) -> Result {
    make_room(whole.matches(old).count(), new.len())?;
    text(whole.replace(old, new))
}

fn repeat(call: Call) -> Result {
    make_room(call.count(0)?, call.text(1)?.len())?;
    text(call.text(1)?.repeat(call.count(0)?))
}

/// Go counts bytes. A negative length counts from the end.
fn trunc(call: Call) -> Result {
    let bytes = call.text(1)?.as_bytes();
    let length = bytes.len().min(call.int(0)?.unsigned_abs() as usize);
    let start = if call.int(0)? < 0 {
        bytes.len() - length
    } else {
        0
    };
    text(String::from_utf8_lossy(&bytes[start..start + length]))
}

fn substr(call: Call) -> Result {
    let bytes = call.text(2)?.as_bytes();
    let start = call.int(0)?.max(0) as usize;
    let end = usize::try_from(call.int(1)?).map_or(bytes.len(), |end| end.min(bytes.len()));
    text(String::from_utf8_lossy(
        bytes.get(start..end).ok_or("the start is past the end")?,
    ))
}

fn indent(call: Call) -> Result<String> {
    let lines = call.text(1)?.split('\n');
    make_room(lines.clone().count(), call.count(0)?)?;
    let pad = " ".repeat(call.count(0)?);
    Ok(Vec::from_iter(lines.map(|line| format!("{pad}{line}"))).join("\n"))
}

/// Sprig passes over missing values.
fn present(values: &[Value]) -> impl Iterator<Item = &Value> {
    values.iter().filter(|value| !matches!(value, Value::Nil))
}

fn spaced(call: Call, print: fn(&Value) -> String) -> Result {
    text(Vec::from_iter(present(call.0).map(print)).join(" "))
}

/// JSON's escapes differ from Go's only for control characters, and YAML reads both.
fn quoted(value: &Value) -> String {
    serde_json::Value::from(printed(value)).to_string()
}

fn parts<'a>(call: Call<'a>) -> Result<Vec<&'a str>> {
    let whole = call.text(1)?;
    Ok(match call.text(0)? {
        "" => whole.split_inclusive(|_| true).collect(),
        separator => whole.split(separator).collect(),
    })
}

/// A map with the keys `_0`, `_1` and so on.
fn split(call: Call) -> Result {
    let entry =
        |(index, part): (usize, &str)| (format!("_{index}").into(), Value::String(part.into()));
    dict(parts(call)?.into_iter().enumerate().map(entry))
}

fn join(call: Call) -> Result {
    let items = call.list(1).unwrap_or(&call.0[1..]);
    make_room(items.len(), call.text(0)?.len())?;
    text(Vec::from_iter(present(items).map(printed)).join(call.text(0)?))
}

fn base(path: &str) -> &str {
    match path.rsplit('/').find(|name| !name.is_empty()) {
        Some(name) => name,
        None if path.is_empty() => ".",
        None => "/",
    }
}

fn dir(call: Call) -> Result {
    text(clean(call.text(0)?.trim_end_matches(|c| c != '/')))
}

fn ext(call: Call) -> Result {
    let name = call.text(0)?.rsplit('/').next().unwrap_or_default();
    text(name.rfind('.').map_or("", |dot| &name[dot..]))
}

/// Go's `path.Clean`, which knows only `/`, on any system.
fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => _ = names.pop(),
            ".." if !root.is_empty() => {}
            name => names.push(name),
        }
    }
    if root.is_empty() && names.is_empty() {
        return ".".into();
    }
    format!("{root}{}", names.join("/"))
}

fn regex(call: Call) -> Result<Regex> {
    Regex::new(call.text(0)?).map_err(|error| error.to_string())
}

/// Sprig takes a malformed pattern for one that does not match.
fn regex_match(call: Call) -> Result {
    let whole = call.text(1)?;
    flag(regex(call).is_ok_and(|regex| regex.is_match(whole).unwrap_or(false)))
}

fn regex_find(call: Call) -> Result {
    let found = regex(call)?
        .find(call.text(1)?)
        .map_err(|error| error.to_string())?;
    text(found.map_or("", |found| found.as_str()))
}

fn regex_replace(call: Call, new: &str) -> Result {
    let whole = call.text(1)?;
    make_room(whole.len() + 1, new.len())?;
    let replaced = regex(call)?.try_replacen(whole, 0, new);
    text(replaced.map_err(|error| error.to_string())?)
}

fn regex_replace_literal(call: Call) -> Result {
    regex_replace(call, &call.text(2)?.replace('$', "$$"))
}

fn base64_decode(call: Call) -> Result {
    let bytes = BASE64_STANDARD.decode(call.text(0)?.replace(['\r', '\n'], ""));
    text(String::from_utf8_lossy(
        &bytes.map_err(|_| "the text is not base64")?,
    ))
}

fn sha256(call: Call) -> Result {
    let digest = Sha256::digest(call.text(0)?);
    text(String::from_iter(
        digest.iter().map(|byte| format!("{byte:02x}")),
    ))
}

/// `slugify [LENGTH [AT_A_WORD]] NAME`.
fn slugify(call: Call) -> Result {
    let last = call.0.len() - 1;
    let length = if last > 0 { call.count(0)? } else { 50 };
    let cuts_at_a_word = last < 2 || call.flag(1)?;
    let mut name = normalize(call.text(last)?);
    if !cuts_at_a_word {
        name.truncate(length);
    }
    let words = name.split(['-', '.']).filter(|word| !word.is_empty());
    let slug = Vec::from_iter(words).join("-");
    if length == 0 || slug.len() <= length {
        return text(slug);
    }
    text(&slug[..slug[..=length].rfind('-').unwrap_or(length)])
}
