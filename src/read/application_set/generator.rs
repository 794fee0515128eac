//! What all generators share, the list generator, and the two that combine others.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    Expansion, Result, Skip, budget, invalid,
    parameters::{self, Parameters},
    template::{self, Filler},
};
use crate::model::{json::Json, limits, selector::Selector};

#[derive(Clone, Copy)]
enum Kind {
    List,
    Clusters,
    Git,
    Matrix,
    Merge,
}

pub struct Generator {
    kind: Kind,
    /// What is written under the kind's name.
    fields: Value,
    selector: Selector,
    /// How many matrix and merge generators it is inside.
    depth: usize,
}

/// An entry of `generators` may hold several kinds, beside its selector.
pub fn all_in(entry: &Value) -> Result<Vec<Generator>> {
    let selector = selector(&entry["selector"])?;
    let mut generators = Vec::new();
    for (name, fields) in entry.entries().filter(|(_, fields)| !fields.is_null()) {
        let kind = match name.as_str() {
            "selector" => continue,
            "list" => Kind::List,
            "clusters" => Kind::Clusters,
            "git" => Kind::Git,
            "matrix" => Kind::Matrix,
            "merge" => Kind::Merge,
            "scmProvider" | "pullRequest" | "plugin" | "clusterDecisionResource" => {
                let reason = format!("the generator `{name}` needs the network or a cluster");
                return Err(Skip::Unsupported(reason));
            }
            _ => {
                return Err(Skip::Unsupported(format!(
                    "rollcast knows no generator `{name}`"
                )));
            }
        };
        generators.push(Generator {
            kind,
            fields: fields.clone(),
            selector: selector.clone(),
            depth: 0,
        });
    }
    Ok(generators)
}

pub fn selector(fields: &Value) -> Result<Selector> {
    Selector::of_any_values(fields).or_else(|why| invalid(format!("a selector is invalid: {why}")))
}

impl Generator {
    pub fn template(&self) -> &Value {
        &self.fields["template"]
    }

    /// The generators of a matrix or merge.
    fn children(&self) -> Result<Vec<Generator>> {
        if self.depth > 1 {
            return invalid("matrix and merge generators can be nested only once");
        }
        let mut children = Vec::new();
        for entry in self.fields["generators"].items() {
            let Ok([child]) = <[Generator; 1]>::try_from(all_in(entry)?) else {
                return invalid("each entry in a matrix or merge must be exactly one generator");
            };
            children.push(Generator {
                depth: self.depth + 1,
                ..child
            });
        }
        Ok(children)
    }

    /// The second generator of a matrix, filled with parameters of the first. Its selector is not.
    fn filled(&self, filler: &Filler) -> Result<Generator> {
        Ok(Generator {
            fields: fill_fields(&self.fields, filler)?,
            selector: self.selector.clone(),
            ..*self
        })
    }
}

/// An entry of `values` that needs the generator's own parameters waits for them.
fn fill_fields(fields: &Value, filler: &Filler) -> Result<Value> {
    let mut filled = Parameters::new();
    for (name, field) in fields.entries() {
        let field = match name.as_str() {
            "values" => {
                let mut values = Parameters::new();
                for (key, value) in field.entries() {
                    values.insert(key.clone(), filler.text_if_known(value.text())?.into());
                }
                values.into()
            }
            "generators" => {
                let entries = field.items().iter().map(|entry| fill_entry(entry, filler));
                entries.collect::<Result<_>>()?
            }
            _ => filler.value(field)?,
        };
        filled.insert(name.clone(), field);
    }
    Ok(filled.into())
}

fn fill_entry(entry: &Value, filler: &Filler) -> Result<Value> {
    let fill = |(name, fields)| Ok((String::clone(name), fill_fields(fields, filler)?));
    entry.entries().map(fill).collect()
}

impl Expansion<'_> {
    pub(super) fn generate(&self, generator: &Generator) -> Result<Vec<Parameters>> {
        self.templates.budget.spend_on(&generator.fields)?;
        let mut generated = match generator.kind {
            Kind::List => self.list(&generator.fields)?,
            Kind::Clusters => self.clusters(&generator.fields)?,
            Kind::Git => self.git(&generator.fields)?,
            Kind::Matrix => self.matrix(generator)?,
            Kind::Merge => self.merge(generator)?,
        };
        limits::APPLICATIONS.check(generated.len())?;
        if !generator.selector.0.is_empty() {
            generated.retain(|one| generator.selector.matches(&parameters::flatten(one).into()));
        }
        Ok(generated)
    }

    /// Adds a generator's `values`, which may use its other parameters and not each other.
    pub(super) fn with_values(
        &self,
        mut parameters: Parameters,
        fields: &Value,
    ) -> Result<Parameters> {
        let filler = self.templates.with(&parameters);
        let mut values = Parameters::new();
        for (key, value) in fields["values"].entries() {
            values.insert(key.clone(), filler.text(value.text())?.into());
        }
        if !values.is_empty() {
            let nested = Parameters::from_iter([("values".into(), values.into())]);
            parameters.extend(self.shaped(nested));
        }
        self.spend_on(&parameters)?;
        Ok(parameters)
    }

    /// Nested parameters, in the shape that the set's template language takes.
    pub(super) fn shaped(&self, nested: Parameters) -> Parameters {
        if self.templates.is_go() {
            nested
        } else {
            parameters::flatten(&nested)
        }
    }

    fn spend_on(&self, parameters: &Parameters) -> Result<()> {
        self.templates
            .budget
            .spend(parameters.values().map(budget::size).sum())
    }

    fn list(&self, fields: &Value) -> Result<Vec<Parameters>> {
        let mut generated = Vec::new();
        for element in parameters::list(fields["elements"].clone(), "`elements`")? {
            let is_text = |(key, value): (&String, &Value)| match (key.as_str(), value) {
                ("values", Value::Object(values)) => values.values().all(Value::is_string),
                ("values", _) => false,
                _ => value.is_string(),
            };
            if !self.templates.is_go() && !element.iter().all(is_text) {
                return invalid("without `goTemplate: true` a list's elements hold only strings");
            }
            generated.push(self.shaped(element));
        }
        let more = parameters::parse(fields["elementsYaml"].text(), "`elementsYaml`")?;
        generated.extend(parameters::list(more, "`elementsYaml`")?);
        Ok(generated)
    }

    fn matrix(&self, matrix: &Generator) -> Result<Vec<Parameters>> {
        let [first, second] = &matrix.children()?[..] else {
            return invalid("a matrix takes exactly two generators");
        };
        let mut generated = Vec::new();
        for left in self.generate(first)? {
            let rights = if left.is_empty() {
                self.generate(second)?
            } else {
                self.generate(&second.filled(&self.templates.with(&left))?)?
            };
            limits::APPLICATIONS.check(generated.len() + rights.len())?;
            for right in rights {
                self.spend_on(&left)?;
                generated.push(self.combined(&left, right)?);
            }
        }
        Ok(generated)
    }

    /// With Go templates the first generator wins. Without them the two must agree.
    fn combined(&self, left: &Parameters, mut right: Parameters) -> Result<Parameters> {
        if self.templates.is_go() {
            parameters::overlay(&mut right, left);
            return Ok(right);
        }
        let mut both = Parameters::new();
        for (key, value) in left.iter().chain(&right) {
            let text = Value::from(template::printed(value));
            if *both.entry(key).or_insert(text.clone()) != text {
                return invalid(format!(
                    "the generators of a matrix give `{key}` two values"
                ));
            }
        }
        Ok(both)
    }

    fn merge(&self, merge: &Generator) -> Result<Vec<Parameters>> {
        let children = merge.children()?;
        let keys = merge.fields["mergeKeys"].items();
        if children.len() < 2 || keys.is_empty() {
            return invalid("a merge takes `mergeKeys` and at least two generators");
        }
        let mut merged = by_keys(self.generate(&children[0])?, keys)?;
        for child in &children[1..] {
            let overrides: HashMap<_, _> =
                by_keys(self.generate(child)?, keys)?.into_iter().collect();
            for (identity, base) in &mut merged {
                if let Some(other) = overrides.get(identity) {
                    parameters::overlay(base, other);
                }
            }
        }
        Ok(merged
            .into_iter()
            .map(|(_, parameters)| parameters)
            .collect())
    }
}

/// Each set of parameters after its values for the merge keys. A dotted key is not a path.
fn by_keys(generated: Vec<Parameters>, keys: &[Value]) -> Result<Vec<(Vec<Value>, Parameters)>> {
    let mut seen = HashSet::new();
    let mut keyed = Vec::new();
    for parameters in generated {
        let value_of = |key: &Value| parameters.get(key.text()).cloned().unwrap_or_default();
        let identity: Vec<_> = keys.iter().map(value_of).collect();
        if !seen.insert(identity.clone()) {
            return invalid("a generator of a merge gives the same values for `mergeKeys` twice");
        }
        keyed.push((identity, parameters));
    }
    Ok(keyed)
}
