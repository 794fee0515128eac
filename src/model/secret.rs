//! Values that may be a secret. A chart can put one from CI anywhere, and many read a comment.

use serde_json::Value;

use super::well_known::GATEWAY_PLUGIN;

const WORDS: [&str; 9] = [
    "PASS",
    "PWD",
    "SECRET",
    "TOKEN",
    "KEY",
    "CREDENTIAL",
    "AUTH",
    "BEARER",
    "DSN",
];

/// Whether the field at `path` should be named without its value. `header` is the one whose value
/// it holds, if a field beside it names that.
pub fn may_be_secret(path: &[String], header: Option<&str>, value: &Value) -> bool {
    let by_name = match header.or(name_in(path)) {
        Some(name) => is_secret_by_name(name, value),
        None => path.last().is_some_and(|field| mentions(field, &WORDS)),
    };
    by_name || is_third_party_setting(path) || holds_secret(value)
}

/// The same for an argument, a header or a parameter of a query.
pub fn may_be_secret_pair(name: &str, value: &str) -> bool {
    may_be_secret(&[], Some(name), &value.into())
}

/// The address of a database or a webhook often has its password in it. A small number, such as a
/// `pass-rate`, is a threshold.
fn is_secret_by_name(name: &str, value: &Value) -> bool {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let is_threshold = number.is_some_and(|number| (0.0..=100.0).contains(&number));
    !is_threshold && (mentions(name, &WORDS) || mentions(name, &["URL", "URI"]))
}

/// The variable, argument, header or parameter whose value stands at `path`.
fn name_in(path: &[String]) -> Option<&str> {
    const BY_NAME: [&str; 3] = ["headers", "withoutHeaders", "queryParams"];
    match path {
        [.., name, field] if field == "value" => Some(name),
        [.., map, name, _] | [.., map, name] if BY_NAME.contains(&map.as_str()) => Some(name),
        _ => None,
    }
}

/// The header whose value a field holds, where another field of its map names it.
pub fn header_of<'a>(map: &'a Value, field: &str) -> Option<&'a str> {
    let nginx = field
        .strip_suffix("-value")
        .or(field.strip_suffix("-pattern"));
    let name = nginx.or((field == "headerValue").then_some("headerName"))?;
    map.get(name)?.as_str()
}

/// Those of a metric's provider or of a plugin may hold a token under any name.
fn is_third_party_setting(path: &[String]) -> bool {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    match path[..] {
        ["provider", ..] | ["plugin", "config", ..] => true,
        ["trafficRouting", "plugins", plugin, ..] => plugin != GATEWAY_PLUGIN,
        _ => false,
    }
}

/// As in a command line, a header or a URL. A bare word such as `auth-canary` is only a name.
fn holds_secret(value: &Value) -> bool {
    match value {
        Value::Array(words) => {
            let line = Vec::from_iter(words.iter().map(Value::to_string)).join(" ");
            holds_secret(&line.into())
        }
        Value::String(text) => {
            // Wider than `login::has_credentials`, as a value may be typed with no escapes.
            let has_login = text.contains("://") && text.contains('@');
            has_login || text.contains(['=', ' ', ':']) && mentions(text, &WORDS)
        }
        _ => false,
    }
}

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_uppercase();
    words.iter().any(|word| text.contains(word))
}
