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

/// Whether the field at `path` should be named without its value.
pub fn may_be_secret(path: &[String], value: &Value) -> bool {
    is_named_as_secret(path) || is_third_party_setting(path) || holds_secret(value)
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

/// The same for an argument, a header or a parameter of a query. A number is taken for a setting.
pub fn may_be_secret_pair(name: &str, value: &str) -> bool {
    let path = [name.into(), "value".into()];
    value.parse::<f64>().is_err() && may_be_secret(&path, &value.into())
}

/// Whether a field holds the value of a header that another field of its map names as a secret.
pub fn is_secret_header(map: &Value, field: &str) -> bool {
    let nginx = field
        .strip_suffix("-value")
        .or(field.strip_suffix("-pattern"));
    let name = nginx.or((field == "headerValue").then_some("headerName"));
    let header = name.and_then(|name| map.get(name)?.as_str());
    header.is_some_and(|header| mentions(header, &WORDS))
}

fn is_named_as_secret(path: &[String]) -> bool {
    match path {
        // The address of a database or a webhook often has its password in it.
        [.., name, field] if field == "value" => {
            mentions(name, &WORDS) || mentions(name, &["URL", "URI"])
        }
        [.., name] => mentions(name, &WORDS),
        [] => false,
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
