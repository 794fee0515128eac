//! The arguments of a template function, checked as Go checks them.

use std::{collections::BTreeMap, sync::Arc};

use gotmpl::Value;

use crate::model::limits;

/// An error says what is wrong with the call, and the caller adds the function's name.
pub type Result<T = Value> = std::result::Result<T, String>;
pub type Dict = BTreeMap<Arc<str>, Value>;

/// A function's name, how many arguments it takes, and its body.
pub type Function = (&'static str, Arity, fn(Call) -> Result);

#[derive(Clone, Copy)]
pub enum Arity {
    Exactly(usize),
    AtLeast(usize),
}

/// There are as many as the function's arity says. A piped value is the last.
#[derive(Clone, Copy)]
pub struct Call<'a>(pub &'a [Value]);

impl<'a> Call<'a> {
    pub fn new(arguments: &'a [Value], arity: Arity) -> Result<Call<'a>> {
        match arity {
            Arity::Exactly(count) if arguments.len() != count => {
                Err(format!("it takes {count} arguments"))
            }
            Arity::AtLeast(count) if arguments.len() < count => {
                Err(format!("it takes at least {count} arguments"))
            }
            _ => Ok(Call(arguments)),
        }
    }

    pub fn text(self, index: usize) -> Result<&'a str> {
        self.0[index]
            .as_str()
            .ok_or_else(|| self.wrong(index, "a string"))
    }

    pub fn int(self, index: usize) -> Result<i64> {
        match self.0[index] {
            Value::Int(number) => Ok(number),
            _ => Err(self.wrong(index, "an int")),
        }
    }

    pub fn count(self, index: usize) -> Result<usize> {
        usize::try_from(self.int(index)?).map_err(|_| "a count cannot be negative".into())
    }

    pub fn flag(self, index: usize) -> Result<bool> {
        match self.0[index] {
            Value::Bool(flag) => Ok(flag),
            _ => Err(self.wrong(index, "a bool")),
        }
    }

    pub fn list(self, index: usize) -> Result<&'a [Value]> {
        match &self.0[index] {
            Value::List(items) => Ok(items),
            _ => Err(self.wrong(index, "a list")),
        }
    }

    /// Go takes a missing value for an empty map.
    pub fn dict(self, index: usize) -> Result<&'a Dict> {
        static EMPTY: Dict = Dict::new();
        match &self.0[index] {
            Value::Map(map) => Ok(map),
            Value::Nil => Ok(&EMPTY),
            _ => Err(self.wrong(index, "a map")),
        }
    }

    /// The arguments from `first` on, each as `read` takes it.
    pub fn rest<T>(self, first: usize, read: fn(Self, usize) -> Result<T>) -> Result<Vec<T>> {
        (first..self.0.len())
            .map(|index| read(self, index))
            .collect()
    }

    fn wrong(self, index: usize, wanted: &str) -> String {
        let found = self.0[index].type_name();
        format!("argument {} must be {wanted}, and is {found}", index + 1)
    }
}

pub fn text(text: impl AsRef<str>) -> Result {
    Ok(Value::String(text.as_ref().into()))
}

pub fn flag(flag: bool) -> Result {
    Ok(Value::Bool(flag))
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Result {
    Ok(Value::List(items.into_iter().collect()))
}

pub fn texts(items: impl IntoIterator<Item: AsRef<str>>) -> Result {
    list(
        items
            .into_iter()
            .map(|item| Value::String(item.as_ref().into())),
    )
}

pub fn dict(entries: impl IntoIterator<Item = (Arc<str>, Value)>) -> Result {
    Ok(Value::Map(Arc::new(entries.into_iter().collect())))
}

/// Refuses a result of `count` parts of `size` bytes before it is made.
pub fn make_room(count: usize, size: usize) -> Result<()> {
    let fits = limits::SET_VALUE.check(count.saturating_mul(size));
    fits.map_err(|problem| problem.message.clone())
}
