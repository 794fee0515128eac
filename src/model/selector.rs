//! Kubernetes label selectors, as `kubectl -l` and `matchExpressions` write them.

use std::{collections::BTreeSet, fmt, str::FromStr};

use serde_json::Value;

use super::{json::Json, names};

/// Requirements that must all hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(pub Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    pub key: String,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test {
    In(BTreeSet<String>),
    NotIn(BTreeSet<String>),
    Exists,
    Absent,
    Above(i64),
    Below(i64),
}

impl Test {
    pub fn passes(&self, value: Option<&str>) -> bool {
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Test::In(values) => value.is_some_and(|value| values.contains(value)),
            Test::NotIn(values) => value.is_none_or(|value| !values.contains(value)),
            Test::Exists => value.is_some(),
            Test::Absent => value.is_none(),
            Test::Above(bound) => number().is_some_and(|number| number > *bound),
            Test::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

impl Requirement {
    pub fn holds(&self, labels: &Value) -> bool {
        self.test.passes(labels[&self.key].as_str())
    }

    /// The one value that the key must have, if this is an equality.
    pub fn equals(&self) -> Option<&str> {
        match &self.test {
            Test::In(values) if values.len() == 1 => values.first().map(String::as_str),
            _ => None,
        }
    }
}

impl Selector {
    pub fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(|requirement| requirement.holds(labels))
    }

    /// Reads `matchLabels` and `matchExpressions`.
    pub fn from_fields(fields: &Value) -> Result<Selector, String> {
        let requirements = Selector::of_any_values(fields)?.0.into_iter();
        let checked = requirements.map(|one| requirement(&one.key, one.test));
        checked.collect::<Result<_, _>>().map(Selector)
    }

    /// The same for what need not be labels, such as an ApplicationSet's parameters.
    pub fn of_any_values(fields: &Value) -> Result<Selector, String> {
        let mut requirements = Vec::new();
        for (key, value) in fields["matchLabels"].entries() {
            let test = Test::In([value.text().into()].into());
            requirements.push(Requirement {
                key: key.clone(),
                test,
            });
        }
        for expression in fields["matchExpressions"].items() {
            let values = expression["values"].items().iter();
            let values: BTreeSet<_> = values.map(|value| value.text().to_owned()).collect();
            let test = match (expression["operator"].text(), values.is_empty()) {
                ("In", false) => Test::In(values),
                ("NotIn", false) => Test::NotIn(values),
                ("Exists", true) => Test::Exists,
                ("DoesNotExist", true) => Test::Absent,
                _ => {
                    return Err(
                        "In and NotIn take values; Exists and DoesNotExist take none".into(),
                    );
                }
            };
            let key = expression["key"].text().into();
            requirements.push(Requirement { key, test });
        }
        Ok(Selector(requirements))
    }

    /// A key for which no value, and no absence, meets every requirement.
    pub fn contradiction(&self) -> Option<&str> {
        self.0
            .iter()
            .map(|requirement| requirement.key.as_str())
            .find(|key| {
                let tests = self
                    .0
                    .iter()
                    .filter(|other| other.key == *key)
                    .map(|other| &other.test);
                // If any value passes then one of these does. Leading zeros get a number past every
                // `notin`.
                let zeros = "0".repeat(64);
                let candidates = tests.clone().flat_map(|test| match test {
                    Test::In(values) => values.iter().cloned().collect(),
                    Test::Above(bound) => vec![format!("{zeros}{}", bound.saturating_add(1))],
                    _ => vec![zeros.clone()],
                });
                let mut candidates = candidates.map(Some).chain([None]);
                !candidates.any(|value| tests.clone().all(|test| test.passes(value.as_deref())))
            })
    }
}

fn requirement(key: &str, test: Test) -> Result<Requirement, String> {
    if !names::is_label_key(key) {
        return Err(format!("`{key}` is not a label key"));
    }
    if let Test::In(values) | Test::NotIn(values) = &test
        && let Some(value) = values.iter().find(|value| !names::is_label_value(value))
    {
        return Err(format!("`{value}` is not a label value"));
    }
    Ok(Requirement {
        key: key.into(),
        test,
    })
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Requirement, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err("a comma has no requirement beside it".into());
        }
        if let Some(key) = text.strip_prefix('!') {
            return requirement(key.trim_start(), Test::Absent);
        }
        let end = text
            .find(|c: char| c.is_whitespace() || "=!<>()".contains(c))
            .unwrap_or(text.len());
        let key = &text[..end];
        let rest = text[end..].trim_start();
        let after = |operator: &str| rest.strip_prefix(operator).map(str::trim_start);
        let set = |text: &str| match text
            .strip_prefix('(')
            .and_then(|text| text.strip_suffix(')'))
        {
            Some(values) => Ok(values
                .split(',')
                .map(|value| value.trim().to_owned())
                .collect()),
            None => Err(format!("the values of `{key}` need parentheses: `(a,b)`")),
        };
        let number = |text: &str| {
            let number = text.parse().ok().filter(|_| names::is_label_value(text));
            number.ok_or_else(|| {
                format!("`{key}` is compared with `{text}`, which is not a whole number")
            })
        };
        let test = if rest.is_empty() {
            Test::Exists
        } else if let Some(value) = after("==").or(after("=")) {
            Test::In([value.into()].into())
        } else if let Some(value) = after("!=") {
            Test::NotIn([value.into()].into())
        } else if let Some(values) = after("in") {
            Test::In(set(values)?)
        } else if let Some(values) = after("notin") {
            Test::NotIn(set(values)?)
        } else if let Some(bound) = after(">") {
            Test::Above(number(bound)?)
        } else if let Some(bound) = after("<") {
            Test::Below(number(bound)?)
        } else {
            return Err(format!(
                "`{key}` is followed by `{rest}`, not by one of = == != in notin > <"
            ));
        };
        requirement(key, test)
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Selector, String> {
        if text.trim().is_empty() {
            return Ok(Selector::default());
        }
        let mut in_set = false;
        let parts = text.split(|c| {
            in_set = c == '(' || (in_set && c != ')');
            c == ',' && !in_set
        });
        parts
            .map(str::parse)
            .collect::<Result<_, _>>()
            .map(Selector)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let key = &self.key;
        let joined =
            |values: &BTreeSet<String>| values.iter().cloned().collect::<Vec<_>>().join(",");
        match &self.test {
            Test::In(values) if values.len() == 1 => write!(f, "{key}={}", joined(values)),
            Test::NotIn(values) if values.len() == 1 => write!(f, "{key}!={}", joined(values)),
            Test::In(values) => write!(f, "{key} in ({})", joined(values)),
            Test::NotIn(values) => write!(f, "{key} notin ({})", joined(values)),
            Test::Exists => write!(f, "{key}"),
            Test::Absent => write!(f, "!{key}"),
            Test::Above(bound) => write!(f, "{key}>{bound}"),
            Test::Below(bound) => write!(f, "{key}<{bound}"),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            &self
                .0
                .iter()
                .map(Requirement::to_string)
                .collect::<Vec<_>>()
                .join(","),
        )
    }
}
