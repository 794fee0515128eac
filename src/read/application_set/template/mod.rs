//! The two template languages of an ApplicationSet. Both fill each string of a value apart.

mod builtins;
mod call;
mod collections;
mod functions;
mod go;
mod text;
mod value;

use serde_json::{Map, Value};

use super::{Result, budget::Budget, invalid, parameters::Parameters};

/// A value as Go prints it, so that the number 1000000 is `1e+06`.
pub fn printed(value: &Value) -> String {
    value::printed(&value::from_json(value))
}

/// The language of one set.
pub struct Templates {
    /// None for the older syntax, which only replaces `{{name}}`.
    go: Option<go::Engine>,
    pub budget: Budget,
}

/// Fills templates with one set of parameters.
pub struct Filler<'a> {
    templates: &'a Templates,
    data: gotmpl::Value,
}

impl Templates {
    pub fn of(spec: &Value) -> Result<Templates> {
        let budget = Budget::default();
        let go = (spec["goTemplate"] == true)
            .then(|| go::Engine::new(&spec["goTemplateOptions"], &budget));
        Ok(Templates {
            go: go.transpose()?,
            budget,
        })
    }

    pub fn is_go(&self) -> bool {
        self.go.is_some()
    }

    pub fn with(&self, parameters: &Parameters) -> Filler<'_> {
        Filler {
            templates: self,
            data: value::from_map(parameters),
        }
    }
}

impl Filler<'_> {
    pub fn text(&self, template: &str) -> Result<String> {
        match &self.templates.go {
            _ if !template.contains("{{") => Ok(template.into()),
            Some(go) => go.fill(template, &self.data),
            None => self.replace_tags(template),
        }
    }

    /// The template itself, if it uses a parameter that is not among these.
    pub fn text_if_known(&self, template: &str) -> Result<String> {
        match &self.templates.go {
            Some(go) => go.fill_if_known(template, &self.data),
            None => self.replace_tags(template),
        }
    }

    /// Keys are filled too, and Argo CD drops an entry whose value is null.
    pub fn value(&self, template: &Value) -> Result<Value> {
        match template {
            Value::String(text) => Ok(self.text(text)?.into()),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(map) => {
                let mut filled = Map::new();
                for (key, value) in map.iter().filter(|(_, value)| !value.is_null()) {
                    filled.insert(self.text(key)?, self.value(value)?);
                }
                Ok(filled.into())
            }
            scalar => Ok(scalar.clone()),
        }
    }

    /// The older syntax. A tag that names no parameter stays as it is.
    fn replace_tags(&self, template: &str) -> Result<String> {
        let has_tag = |line: &str| {
            line.split_once("{{")
                .is_some_and(|(_, rest)| rest.contains("}}"))
        };
        if !template.lines().any(has_tag) {
            return Ok(template.into());
        }
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, opened)) = rest.split_once("{{") {
            let Some((tag, after)) = opened.split_once("}}") else {
                return invalid("a template has `{{` with no `}}` after it");
            };
            let as_written = &rest[before.len()..rest.len() - after.len()];
            let name = Some(tag.trim()).filter(|name| !name.is_empty());
            let parameter = name.and_then(|name| self.data.field(name)?.as_str());
            let text = parameter.unwrap_or(as_written);
            self.templates.budget.spend(text.len())?;
            filled.extend([before, text]);
            rest = after;
        }
        Ok(filled + rest)
    }
}
