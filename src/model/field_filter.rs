//! The fields that an entry of `ignoreDifferences` picks: by a JSON pointer, or by a jq path made
//! of keys, indices, `[]` and `select(.a.b == "text")`.

use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::Value;

use super::json::Json;

static JQ_PART: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"\.?\[(?<each>)\]",
        r"\.?\[(?<index>\d+)\]",
        r#"\.?\["(?<bracketed>[^"\\]*)"\]"#,
        r#"\."(?<quoted>[^"\\]*)""#,
        r"\.(?<key>[A-Za-z_]\w*)",
        r#"select\(\s*\.(?<field>\w+(\.\w+)*)\s*(?<test>[=!]=)\s*"(?<text>[^"\\]*)"\s*\)"#,
    ];
    let pattern = format!(r"^\s*(\|\s*)?({})(?<optional>\?)?\s*", parts.join("|"));
    Regex::new(&pattern).expect("the pattern is valid")
});

pub struct FieldFilter(Vec<Part>);

enum Part {
    Key(String),
    Index(usize),
    /// Without `?`, jq fails where there is no list.
    Each {
        is_optional: bool,
    },
    Select {
        field: String,
        text: String,
        equals: bool,
    },
}

impl FieldFilter {
    /// A pointer has no wildcards: `*` is a key like any other.
    pub fn pointer(pointer: &str) -> Option<FieldFilter> {
        let part = |token: &str| match token.parse() {
            Ok(index) => Part::Index(index),
            Err(_) => Part::Key(token.replace("~1", "/").replace("~0", "~")),
        };
        let tokens = pointer.strip_prefix('/')?.split('/');
        Some(FieldFilter(tokens.map(part).collect()))
    }

    /// None for any other jq.
    pub fn jq(expression: &str) -> Option<FieldFilter> {
        let mut parts = Vec::new();
        let mut rest = expression;
        while !rest.is_empty() {
            let found = JQ_PART.captures(rest).ok()??;
            let group = |name| found.name(name).map(|group| group.as_str());
            parts.push(if group("each").is_some() {
                let is_optional = group("optional").is_some();
                Part::Each { is_optional }
            } else if let Some(index) = group("index") {
                Part::Index(index.parse().ok()?)
            } else if let Some(field) = group("field") {
                Part::Select {
                    field: field.into(),
                    text: group("text")?.into(),
                    equals: group("test")? == "==",
                }
            } else {
                let key = group("key").or(group("quoted")).or(group("bracketed"));
                Part::Key(key?.into())
            });
            rest = &rest[found.get(0)?.end()..];
        }
        (parts.len() <= super::limits::DEPTH.most).then_some(FieldFilter(parts))
    }

    /// The manifest without the fields. None where jq fails, and Argo CD then ignores nothing.
    pub fn remove_from(&self, manifest: &Value) -> Option<Value> {
        let mut stripped = manifest.clone();
        prune(&self.0, &mut stripped)?;
        Some(stripped)
    }
}

/// Removes what the parts pick below a value, and says whether they pick the value itself.
fn prune(parts: &[Part], value: &mut Value) -> Option<bool> {
    let Some((part, rest)) = parts.split_first() else {
        return Some(true);
    };
    match (part, value) {
        (
            Part::Select {
                field,
                text,
                equals,
            },
            value,
        ) => {
            if (value.at(field) == text) == *equals {
                return prune(rest, value);
            }
        }
        (Part::Key(key), Value::Object(map)) if map.contains_key(key) => {
            if prune(rest, &mut map[key])? {
                map.shift_remove(key);
            }
        }
        (Part::Index(index), Value::Array(items)) if *index < items.len() => {
            if prune(rest, &mut items[*index])? {
                items.remove(*index);
            }
        }
        // A field that is missing is null, over which a later `[]` fails.
        (Part::Key(_) | Part::Index(_), _) => {
            let each = rest
                .iter()
                .find(|part| !matches!(part, Part::Key(_) | Part::Index(_)));
            if let Some(Part::Each { is_optional: false }) = each {
                return None;
            }
        }
        (Part::Each { .. }, Value::Array(items)) => {
            let mut kept = Vec::new();
            for mut item in items.drain(..) {
                if !prune(rest, &mut item)? {
                    kept.push(item);
                }
            }
            *items = kept;
        }
        (Part::Each { .. }, Value::Object(map)) => {
            for (key, mut entry) in std::mem::take(map) {
                if !prune(rest, &mut entry)? {
                    map.insert(key, entry);
                }
            }
        }
        (Part::Each { is_optional }, _) => return is_optional.then_some(false),
    }
    Some(false)
}
