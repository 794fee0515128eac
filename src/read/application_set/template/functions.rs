//! The functions that a Go template may call, each charged to the set's budget.
//!
//! None reads the environment, a file, the clock or the network, and none is random.

use std::sync::Arc;

use gotmpl::{FuncMap, TemplateError, Value};

use super::{
    builtins,
    call::{
        Arity::{AtLeast, Exactly},
        Call, Function, Result, flag, make_room, text,
    },
    collections, value,
};
use crate::model::json::escaped_as_go;
use crate::{
    model::limits,
    read::application_set::{budget::Budget, parameters},
    yaml,
};

/// Go's own functions that make no larger value than they are given.
const UNCHARGED: [&str; 12] = [
    "and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len", "index", "call",
];

/// What a call costs beside its values, so that a million calls are about the most.
const CALL_BYTES: usize = 256;

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    ("default", AtLeast(1), |call| Ok(first_given(&call.0[1..]).unwrap_or(&call.0[0]).clone())),
    ("coalesce", AtLeast(0), |call| Ok(first_given(call.0).cloned().unwrap_or(Value::Nil))),
    ("empty", Exactly(1), |call| flag(!call.0[0].is_truthy())),
    ("all", AtLeast(0), |call| flag(call.0.iter().all(Value::is_truthy))),
    ("any", AtLeast(0), |call| flag(call.0.iter().any(Value::is_truthy))),
    ("ternary", Exactly(3), |call| Ok(call.0[usize::from(!call.flag(2)?)].clone())),
    ("fail", Exactly(1), |call| Err(call.text(0)?.into())),
    ("kindOf", Exactly(1), |call| text(kind(&call.0[0]))),
    ("kindIs", Exactly(2), |call| flag(call.text(0)? == kind(&call.0[1]))),
    ("int", Exactly(1), |call| Ok(Value::Int(integer(&call.0[0])))),
    ("int64", Exactly(1), |call| Ok(Value::Int(integer(&call.0[0])))),
    ("atoi", Exactly(1), |call| Ok(Value::Int(call.text(0)?.parse().unwrap_or(0)))),
    ("add", AtLeast(1), |call| fold(call, |a, b| Some(a.wrapping_add(b)))),
    ("add1", Exactly(1), |call| Ok(Value::Int(integer(&call.0[0]).wrapping_add(1)))),
    ("sub", Exactly(2), |call| fold(call, |a, b| Some(a.wrapping_sub(b)))),
    ("mul", AtLeast(1), |call| fold(call, |a, b| Some(a.wrapping_mul(b)))),
    ("div", Exactly(2), |call| fold(call, i64::checked_div)),
    ("mod", Exactly(2), |call| fold(call, i64::checked_rem)),
    ("max", AtLeast(1), |call| fold(call, |a, b| Some(a.max(b)))),
    ("min", AtLeast(1), |call| fold(call, |a, b| Some(a.min(b)))),
    ("toJson", Exactly(1), |call| text(escaped_as_go(value::to_json(&call.0[0]).to_string()))),
    ("toRawJson", Exactly(1), |call| text(value::to_json(&call.0[0]).to_string())),
    ("toPrettyJson", Exactly(1), to_pretty_json),
    ("fromJson", Exactly(1), from_json),
    ("toYaml", Exactly(1), to_yaml),
    ("fromYaml", Exactly(1), |call| from_yaml(call, Value::Map(Arc::default()))),
    ("fromYamlArray", Exactly(1), |call| from_yaml(call, Value::List(Arc::default()))),
];

fn all() -> impl Iterator<Item = &'static Function> {
    [
        FUNCTIONS,
        builtins::FUNCTIONS,
        super::text::FUNCTIONS,
        collections::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}

pub fn is_known(name: &str) -> bool {
    UNCHARGED.contains(&name) || all().any(|function| function.0 == name)
}

pub fn charged_to(budget: &Budget) -> FuncMap {
    let mut functions = FuncMap::new();
    for function @ (name, ..) in all() {
        let budget = budget.clone();
        let run = move |arguments: &[Value]| {
            let result = run(function, arguments, &budget);
            result.map_err(|why| TemplateError::Exec(format!("`{name}`: {why}")))
        };
        functions.insert((*name).into(), Arc::new(run));
    }
    functions
}

fn run((_, arity, body): &Function, arguments: &[Value], budget: &Budget) -> Result {
    let spend = |bytes| budget.spend(bytes).map_err(|_| "the work passes its limit");
    spend(CALL_BYTES + size(arguments)?)?;
    let result = body(Call::new(arguments, *arity)?)?;
    spend(size(std::slice::from_ref(&result))?)?;
    Ok(result)
}

fn size(values: &[Value]) -> Result<usize> {
    let mut total = 0;
    for value in values {
        let size = value::size(value, limits::DEPTH.most);
        total += size.ok_or_else(|| limits::DEPTH.passed().message.clone())?;
        make_room(1, total)?;
    }
    Ok(total)
}

fn first_given(values: &[Value]) -> Option<&Value> {
    values.iter().find(|value| value.is_truthy())
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Nil => "invalid",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Uint(_) => "uint",
        Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
        Value::Function(_) => "func",
    }
}

/// Sprig takes anything for an integer, and what is none for 0.
fn integer(value: &Value) -> i64 {
    match value {
        Value::Bool(flag) => i64::from(*flag),
        Value::Float(number) => *number as i64,
        Value::String(text) => {
            let whole = text.strip_suffix(".0").unwrap_or(text);
            let radix = if whole.starts_with('0') { 8 } else { 10 };
            i64::from_str_radix(whole, radix).unwrap_or(0)
        }
        other => other.as_int().unwrap_or(0),
    }
}

fn fold(call: Call, step: fn(i64, i64) -> Option<i64>) -> Result {
    let result = call.0[1..]
        .iter()
        .map(integer)
        .try_fold(integer(&call.0[0]), step);
    Ok(Value::Int(result.ok_or("it divides by zero")?))
}

fn to_pretty_json(call: Call) -> Result {
    text(escaped_as_go(format!("{:#}", value::to_json(&call.0[0]))))
}

/// Sprig takes malformed JSON for null.
fn from_json(call: Call) -> Result {
    Ok(value::from_json(
        &serde_json::from_str(call.text(0)?).unwrap_or_default(),
    ))
}

fn to_yaml(call: Call) -> Result {
    let yaml = yaml::write(&value::to_json(&call.0[0]));
    text(yaml.strip_suffix('\n').unwrap_or(&yaml))
}

/// `empty` is the result for no text, and has the kind that is wanted.
fn from_yaml(call: Call, empty: Value) -> Result {
    let parsed = parameters::parse(call.text(0)?, "").map_err(|_| "the text is not YAML")?;
    match value::from_json(&parsed) {
        Value::Nil => Ok(empty),
        value if kind(&value) == kind(&empty) => Ok(value),
        _ => Err(format!("the text is not a {}", kind(&empty))),
    }
}
