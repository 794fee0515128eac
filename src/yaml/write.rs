//! A value as YAML that kubectl reads back unchanged.
//!
//! serde-saphyr decides how a scalar is spelt, and spends most of its time on words that need no
//! quotes. So the common layout is written here, byte for byte as the crate writes it.

use std::fmt::Write;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

/// The longest key of a label or annotation. YAML lays out a far longer key in another way.
const LONGEST_KEY: usize = 317;

/// Words that YAML 1.1 or 1.2 reads as a null, a boolean or a number, in any case.
const RESERVED: [&str; 11] = [
    "null", "true", "false", "yes", "no", "on", "off", "y", "n", "nan", "inf",
];

/// For each byte, whether a word may have it and need no quotes.
const IS_PLAIN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'/' | b'_');
        byte += 1;
    }
    table
};

pub fn write(value: &Value) -> String {
    let mut text = String::new();
    append(&mut text, value);
    text
}

pub fn append(text: &mut String, value: &Value) {
    let start = text.len();
    text.reserve(1024);
    let written = match value {
        Value::Object(map) if !map.is_empty() => write_map(text, map, 0),
        _ => None,
    };
    if written.is_none() {
        text.replace_range(start.., &by_the_crate(value));
    }
}

/// The first key continues the current line. None if the map holds a text of several lines, a key
/// that is no plain word, or a list of lists: their layout is the crate's to know.
fn write_map(text: &mut String, map: &Map<String, Value>, indent: usize) -> Option<()> {
    for (index, (key, value)) in map.iter().enumerate() {
        if key.len() > LONGEST_KEY || !is_plain_word(key) {
            return None;
        }
        if index > 0 {
            pad(text, indent);
        }
        text.push_str(key);
        match value {
            Value::Object(inner) if !inner.is_empty() => {
                text.push_str(":\n");
                pad(text, indent + 2);
                write_map(text, inner, indent + 2)?;
            }
            Value::Array(items) if !items.is_empty() => {
                text.push_str(":\n");
                write_list(text, items, indent)?;
            }
            _ => {
                text.push_str(": ");
                write_scalar(text, value)?;
            }
        }
    }
    Some(())
}

fn write_list(text: &mut String, items: &[Value], indent: usize) -> Option<()> {
    for item in items {
        pad(text, indent);
        text.push_str("- ");
        match item {
            Value::Object(map) if !map.is_empty() => write_map(text, map, indent + 2)?,
            Value::Array(_) => return None,
            _ => write_scalar(text, item)?,
        }
    }
    Some(())
}

/// Writes a scalar, or an empty map or list, and ends the line.
fn write_scalar(text: &mut String, value: &Value) -> Option<()> {
    match value {
        Value::String(word) if is_plain_word(word) => text.extend([word, "\n"]),
        Value::String(word) if is_setting(word) => text.extend(["\"", word, "\"\n"]),
        Value::String(lines) if lines.contains('\n') => return None,
        Value::String(json) if needs_single_quotes(json) && !json.contains('\'') => {
            text.extend(["'", json, "'\n"]);
        }
        Value::Number(whole) if whole.is_i64() => writeln!(text, "{whole}").ok()?,
        _ => text.push_str(&by_the_crate(value)),
    }
    Some(())
}

fn pad(text: &mut String, indent: usize) {
    text.extend(std::iter::repeat_n("  ", indent / 2));
}

/// A weight or a switch as an annotation holds it, which needs quotes to stay a string.
fn is_setting(word: &str) -> bool {
    word == "true" || word.parse::<u16>().is_ok()
}

/// A name, a host or a path, which needs no quotes as a key or as a value.
fn is_plain_word(word: &str) -> bool {
    let is_reserved = |reserved: &&str| word.eq_ignore_ascii_case(reserved);
    let is_short = word.len() <= "false".len();
    // With no early exit, the compiler tests several bytes a round.
    let is_plain = |all, byte| all & IS_PLAIN[usize::from(byte)];
    matches!(word.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z' | b'/', ..])
        && word.bytes().fold(true, is_plain)
        && !(is_short && RESERVED.iter().any(is_reserved))
}

/// JSON inside a string, as in an ALB action, gets single quotes and so needs no backslashes.
fn needs_single_quotes(text: &str) -> bool {
    // With no early exit, the compiler tests many bytes at once.
    let is_printable = |all, byte| all & matches!(byte, b' '..=b'~');
    text.contains('"') && text.bytes().fold(true, is_printable)
}

fn by_the_crate(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Legible(value), options)
        .expect("every JSON value has a YAML form")
}

struct Legible<'a>(&'a Value);

impl Serialize for Legible<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Legible)),
            Value::Object(map) => {
                serializer.collect_map(map.iter().map(|(key, value)| (key, Legible(value))))
            }
            Value::String(text) if needs_single_quotes(text) => {
                serde_saphyr::SingleQuoted(text).serialize(serializer)
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
    use serde_json::{Value, json};

    use super::{by_the_crate, write};

    fn value() -> impl Strategy<Value = Value> {
        let scalar = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            "[a-zA-Z/][-a-z0-9./_]{0,9}".prop_map(Value::from),
            "[ -~é\t]{0,6}".prop_map(Value::from),
        ];
        scalar.prop_recursive(5, 40, 4, |inner| {
            let entry = ("[a-zA-Z/][-a-z0-9./_]{0,5}", inner.clone());
            prop_oneof![
                1 => vec(inner, 0..4).prop_map(Value::from),
                2 => vec(entry, 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_layout_is_the_crates(first in value(), second in value()) {
            let object = json!({"first": first, "second": second});
            prop_assert_eq!(write(&object), by_the_crate(&object));
        }
    }

    #[test]
    fn so_is_the_spelling_of_hard_strings() {
        let strings = std::fs::read_to_string("fixtures/yaml/strings.json").unwrap();
        let mut strings: Vec<String> = serde_json::from_str(&strings).unwrap();
        strings.extend([317, 318, 2000].map(|length| "a".repeat(length)));
        strings.extend(["Inf", "NAN", "infinity", "oFF", "Y"].map(String::from));
        strings.extend(["true", "0", "08", "+5", "65535", "{\"it's\":1}"].map(String::from));
        for text in strings {
            for object in [json!({"a": {"b": text, "c": [text]}}), json!({&text: 1})] {
                assert_eq!(write(&object), by_the_crate(&object));
            }
        }
    }
}
