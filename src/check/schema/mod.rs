//! Fields that are unknown, misplaced, missing or of the wrong type, by the YAML files beside this one.

use std::{
    cell::OnceCell,
    collections::{HashMap, VecDeque},
    sync::LazyLock,
};

use serde_json::Value;

use super::Reporter;
use crate::{
    model::{
        Document, Kind, Object, Place, Rule, Version,
        analysis::Template,
        json::{Json, type_of},
        words,
    },
    yaml,
};

/// Reading a schema is much of a short run, so the one that few apps need is apart.
static APP: LazyLock<Value> = LazyLock::new(|| read(include_str!("app.yaml")));
static ANALYSIS: LazyLock<Value> = LazyLock::new(|| read(include_str!("analysis.yaml")));

fn read(kinds: &str) -> Value {
    let text = [include_str!("object.yaml"), kinds].concat();
    let mut documents =
        yaml::read(&text, |_| Document::default()).expect("the schema is valid YAML");
    documents.remove(0).value
}

/// The schema that describes `kind` whole. Other kinds have only labels and annotations checked.
fn schema_with(kind: &Kind) -> Option<&'static Value> {
    if [Kind::ROLLOUT, Kind::SERVICE, Kind::INGRESS].contains(kind) {
        Some(&APP)
    } else if [Template::KIND, Kind::CLUSTER_TEMPLATE].contains(kind) {
        Some(&ANALYSIS)
    } else {
        None
    }
}

pub fn check(object: &Object, version: Version, report: &mut Reporter) {
    let kind = &object.key.kind;
    let value = &*object.origin.value;
    let name = kind.to_string();
    let schema = schema_with(kind);
    let root = schema.unwrap_or(&Value::Null).field(&name);
    let mut walk = Walk {
        root,
        homes: OnceCell::new(),
        version,
        report,
    };
    if schema.is_some() {
        walk.run(root, value, &name, &|| object.place(""));
    } else {
        for field in ["labels", "annotations"] {
            walk.run(
                &APP["metadata"][field],
                &value["metadata"][field],
                field,
                &|| object.place("metadata").key(field),
            );
        }
    }
}

/// One key of a map in the schema.
struct Field<'a> {
    name: &'a str,
    since: Option<Version>,
    schema: &'a Value,
}

fn fields(schema: &Value) -> impl Iterator<Item = Field<'_>> + Clone {
    let entries = schema.as_object().into_iter().flatten();
    entries.map(|(key, schema)| {
        let (name, since) = key.split_once(['@']).unzip();
        Field {
            name: name.unwrap_or(key).trim_end_matches('!'),
            since: since.and_then(|since| since.parse().ok()),
            schema,
        }
    })
}

/// Most keys stand in the schema with no mark, and are found without a scan.
fn field_named<'a>(schema: &'a Value, name: &'a str) -> Option<Field<'a>> {
    let plain = schema.field(name);
    let may_have_mark = !name.ends_with(|last: char| last.is_ascii_alphabetic());
    if plain.is_null() || may_have_mark {
        return fields(schema).find(|field| field.name == name);
    }
    Some(Field {
        name,
        since: None,
        schema: plain,
    })
}

struct Walk<'a, 'r> {
    root: &'static Value,
    /// Filled for the first unknown field.
    homes: OnceCell<HashMap<&'static str, String>>,
    version: Version,
    report: &'a mut Reporter<'r>,
}

impl Walk<'_, '_> {
    fn run(&mut self, schema: &Value, value: &Value, name: &str, place: &dyn Fn() -> Place) {
        let (fits, wanted) = match schema {
            Value::Array(_) => (value.is_array(), "a list"),
            _ => match schema.text() {
                "int" => (value.is_i64(), "a whole number"),
                "str" => (value.is_string(), "a string"),
                "bool" => (value.is_boolean(), "true or false"),
                "int-or-str" => (
                    value.is_i64() || value.is_string(),
                    "a whole number or a string",
                ),
                "any" => return,
                _ => (value.is_object(), "a map"),
            },
        };
        match value {
            Value::Null => {}
            _ if !fits => self.wrong_type(value, name, wanted, place()),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.run(&schema[0], item, name, &|| place().index(index));
                }
            }
            Value::Object(entries) if schema == "strings" => {
                for (key, entry) in entries
                    .iter()
                    .filter(|(_, entry)| !entry.is_string() && !entry.is_null())
                {
                    self.wrong_type(entry, key, "a string", place().key(key));
                }
            }
            Value::Object(_) if schema.is_object() => self.visit_fields(schema, value, name, place),
            _ => {}
        }
    }

    fn visit_fields(
        &mut self,
        schema: &Value,
        value: &Value,
        name: &str,
        place: &dyn Fn() -> Place,
    ) {
        for (key, entry) in value.entries() {
            let Some(field) = field_named(schema, key) else {
                let message =
                    format!("there is no field `{key}` here, so it is refused or dropped");
                let remedy = self.suggestion(schema, key);
                self.report
                    .add(Rule::UnknownField.at(place().key(key), message, remedy));
                continue;
            };
            if let Some(since) = field.since.filter(|since| *since > self.version) {
                let message = format!(
                    "controller {} has no field `{key}`, so it is refused or dropped",
                    self.version
                );
                let remedy = format!("remove it, or run controller {since} or later");
                self.report
                    .add(Rule::UnknownField.at(place().key(key), message, remedy));
            } else {
                self.run(field.schema, entry, key, &|| place().key(key));
            }
        }
        let required = schema
            .entries()
            .filter_map(|(key, _)| key.strip_suffix('!'));
        for missing in required.filter(|field| value.field(field).is_null()) {
            let message =
                format!("`{name}` needs `{missing}`, and the API server refuses it without");
            self.report
                .add(Rule::MissingField.at(place(), message, format!("add `{missing}`")));
        }
    }

    fn wrong_type(&mut self, value: &Value, name: &str, wanted: &str, place: Place) {
        let remedy = match value {
            Value::Bool(_) | Value::Number(_) if wanted == "a string" => "put it in quotes",
            Value::String(text) if text.parse::<i64>().is_ok() || text.parse::<bool>().is_ok() => {
                "remove the quotes"
            }
            _ => "correct the value, or its indent and dashes",
        };
        let message = format!(
            "`{name}` takes {wanted}, and this is {}, so the API server refuses it",
            type_of(value)
        );
        self.report.add(Rule::WrongType.at(place, message, remedy));
    }

    fn suggestion(&self, schema: &Value, key: &str) -> String {
        let names = fields(schema).map(|field| field.name);
        let home = self.homes.get_or_init(|| homes(self.root)).get(key);
        match (words::nearest(key, names.clone()), home) {
            (None, Some(path)) => format!("move it to {path}"),
            _ => words::choices(key, names),
        }
    }
}

/// Each field's name, with the shortest path at which the schema has it.
fn homes(root: &Value) -> HashMap<&str, String> {
    let mut homes = HashMap::new();
    let mut queue = VecDeque::from([(root, String::new())]);
    while let Some((schema, parent)) = queue.pop_front() {
        for field in fields(schema) {
            let path = format!("{parent}{}", field.name);
            queue.push_back(match field.schema {
                Value::Array(items) => (&items[0], format!("{path}[].")),
                inner => (inner, format!("{path}.")),
            });
            homes.entry(field.name).or_insert(path);
        }
    }
    homes
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::{Map, json};

    use super::{ANALYSIS, APP, field_named, fields};
    use crate::{
        model::{Version, analysis::MetricSpec, json::Json},
        router::table,
        timeline::Quirks,
    };

    #[test]
    fn every_provider_of_the_schema_is_one_that_metrics_know() {
        let part = |schema, key| field_named(schema, key).expect("a known field").schema;
        let metrics = part(part(ANALYSIS.field("AnalysisTemplate"), "spec"), "metrics");
        let providers: Vec<_> = fields(part(&metrics[0], "provider")).collect();
        assert!(!providers.is_empty());
        for provider in providers {
            let metric = MetricSpec {
                provider: Map::from_iter([(provider.name.into(), json!({"one": {}}))]),
                ..MetricSpec::default()
            };
            assert_eq!(metric.providers().len(), 1, "{}", provider.name);
        }
    }

    #[test]
    fn the_schema_has_the_routers_that_the_table_has() {
        let path = "spec.strategy.canary.trafficRouting".split('.');
        let routing = path.fold(APP.field("Rollout"), |schema, key| {
            field_named(schema, key).expect("a known field").schema
        });
        let shared = ["managedRoutes", "maxTrafficWeight"];
        let names = fields(routing).map(|field| field.name);
        let routers: BTreeSet<_> = names.filter(|name| !shared.contains(name)).collect();
        assert_eq!(routers, table::fields().collect());
    }

    #[test]
    fn the_controller_heeds_a_field_from_the_release_that_has_it() {
        for version in Version::ALL {
            let has = |path: &str| {
                let (parent, name) = path.rsplit_once('.').expect("a nested field");
                let parent = parent.split('.').fold(APP.field("Rollout"), |schema, key| {
                    field_named(schema, key).expect("a known field").schema
                });
                field_named(parent, name).expect("a known field").since <= Some(version)
            };
            let quirks = Quirks::of(version);
            let threshold = "spec.strategy.canary.replicaProgressThreshold";
            let subsets =
                "spec.strategy.canary.trafficRouting.istio.destinationRule.additionalSubsetNames";
            assert_eq!(has(threshold), quirks.has_progress_threshold, "{version}");
            assert_eq!(has(subsets), quirks.has_additional_subsets, "{version}");
        }
    }
}
