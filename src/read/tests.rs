//! The reader against kubectl's own answers, which no command shows whole.

use base64::prelude::*;
use serde_json::Value;

use super::{Medium, objects, text};

#[test]
fn yaml_means_what_it_means_to_kubectl() {
    let mut refused = Vec::new();
    for line in include_str!("../../fixtures/yaml/read.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let bytes = match case["base64"].as_str() {
            Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap(),
            None => case["text"].as_str().unwrap().into(),
        };
        let read = text::checked(&bytes, "case")
            .and_then(|text| objects::read(&text, &Medium::Stdin, None));
        match read {
            // Their meaning is plain, so they are read although kubectl refuses them.
            Ok(_) if case["name"] == "tab only line" || case["name"] == "tab after dash" => {}
            Ok(read) => {
                let values = Value::from_iter(
                    read.objects
                        .iter()
                        .map(|object| Value::clone(&object.value)),
                );
                // Go prints a float up to 1e21 as digits, which JSON then takes for a whole number.
                let floats = |objects: &Value| {
                    objects[0]["v"]
                        .as_f64()
                        .filter(|number| *number >= 2f64.powi(63))
                };
                let is_same_float =
                    floats(&values).is_some() && floats(&values) == floats(&case["kubectl"]);
                assert!(
                    values == case["kubectl"] || is_same_float,
                    "{values} for {case}"
                );
            }
            Err(_) if case["kubectl"] == "refused" => {}
            Err(_) => refused.push(case["name"].clone()),
        }
    }
    // kubectl reads these three, and here they get an error.
    assert_eq!(refused, ["!!binary aGk=", "... bare", "\"a\"#c"]);
}
