//! A value as YAML that kubectl reads back unchanged.

use serde::{Serialize, Serializer};
use serde_json::Value;

pub fn write(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Legible(value), options)
        .expect("every JSON value has a YAML form")
}

/// JSON inside a string, as in an ALB action, gets single quotes and so needs no backslashes.
struct Legible<'a>(&'a Value);

impl Serialize for Legible<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Legible)),
            Value::Object(map) => {
                serializer.collect_map(map.iter().map(|(key, value)| (key, Legible(value))))
            }
            Value::String(text)
                if text.contains('"') && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) =>
            {
                serde_saphyr::SingleQuoted(text).serialize(serializer)
            }
            scalar => scalar.serialize(serializer),
        }
    }
}
