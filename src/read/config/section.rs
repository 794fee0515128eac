//! A map of settings in `rollcast.yaml`, whose errors name the line and the likely key.

use std::str::FromStr;

use serde_json::Value;

use crate::model::{Failure, Place, Problem, Result, Version, json::Json, words};

pub struct Section<'a> {
    pub value: &'a Value,
    pub place: Place,
}

impl Section<'_> {
    pub fn place_of(&self, key: &str) -> Place {
        self.place.clone().key(key)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.value.field(key).is_null()
    }

    pub fn has_only(&self, known: &[&str]) -> Result<(), Failure> {
        if !self.value.is_object() {
            let remedy = format!("use the keys {}", words::list(known));
            let problem = Problem::new("this is not a map of settings", remedy);
            return Err(problem.at(self.place.clone()).into());
        }
        let keys = self.value.entries().map(|(key, _)| key.as_str());
        Failure::of(keys.filter(|key| !known.contains(key)).map(|key| {
            let message = format!("there is no setting `{key}` here");
            let remedy = words::choices(key, known.iter().copied());
            Problem::new(message, remedy).at(self.place_of(key))
        }))
    }

    pub fn is_on(&self, key: &str) -> Result<bool> {
        match *self.value.field(key) {
            Value::Bool(is_on) => Ok(is_on),
            _ => Ok(self.get(key)?.unwrap_or(false)),
        }
    }

    pub fn get<T: FromStr<Err: ToString>>(&self, key: &str) -> Result<Option<T>> {
        let read =
            || scalar(key, self.value.field(key)).map_err(|problem| problem.at(self.place_of(key)));
        self.has(key).then(read).transpose()
    }

    /// One value stands for a list of one.
    pub fn list<T: FromStr<Err: ToString>>(&self, key: &str) -> Result<Vec<T>> {
        let Some(items) = self.value.field(key).as_array() else {
            return Ok(self.get(key)?.into_iter().collect());
        };
        let read = |(index, item)| {
            scalar(key, item).map_err(|problem| problem.at(self.place_of(key).index(index)))
        };
        items.iter().enumerate().map(read).collect()
    }
}

fn scalar<T: FromStr<Err: ToString>>(key: &str, value: &Value) -> Result<T> {
    let text = match value {
        Value::String(text) => text.clone(),
        // YAML reads 1.10 as 1.1, and 1.30 as 1.3.
        Value::Number(number)
            if number.is_f64() && number.to_string().parse::<Version>().is_err() =>
        {
            let message = format!("YAML reads this as the number {number}");
            return Err(Problem::new(message, "put it in quotes"));
        }
        Value::Number(number) => number.to_string(),
        Value::Bool(value) => {
            let message = format!("`{key}` wants a string, and YAML reads this as {value}");
            return Err(Problem::new(message, "put it in quotes"));
        }
        _ => {
            let message = format!("`{key}` takes a word or a list of words");
            return Err(Problem::new(
                message,
                "correct the indent; `set` is written [a=b]",
            ));
        }
    };
    let wrong =
        |why: T::Err| Problem::new(format!("`{text}` is no value for `{key}`"), why.to_string());
    text.parse().map_err(wrong)
}
