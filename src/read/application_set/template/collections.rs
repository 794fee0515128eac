//! Sprig's common functions on lists and maps.

use std::{collections::HashSet, sync::Arc};

use gotmpl::Value;

use super::{
    call::{
        Arity::{AtLeast, Exactly},
        Call, Dict, Function, Result, dict, flag, list, make_room, text, texts,
    },
    value::{printed, to_json},
};
use crate::read::application_set::budget::VALUE_BYTES;

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    ("list", AtLeast(0), |call| list(call.0.to_vec())),
    ("first", Exactly(1), |call| Ok(call.list(0)?.first().cloned().unwrap_or(Value::Nil))),
    ("last", Exactly(1), |call| Ok(call.list(0)?.last().cloned().unwrap_or(Value::Nil))),
    ("rest", Exactly(1), |call| list(call.list(0)?.iter().skip(1).cloned())),
    ("initial", Exactly(1), |call| list(call.list(0)?.iter().rev().skip(1).rev().cloned())),
    ("append", Exactly(2), |call| list([call.list(0)?, &call.0[1..]].concat())),
    ("prepend", Exactly(2), |call| list([&call.0[1..], call.list(0)?].concat())),
    ("concat", AtLeast(0), |call| list(call.rest(0, Call::list)?.concat())),
    ("reverse", Exactly(1), |call| list(call.list(0)?.iter().rev().cloned())),
    ("compact", Exactly(1), |call| filtered(call, Value::is_truthy)),
    ("without", AtLeast(1), |call| filtered(call, |item| !call.0[1..].contains(item))),
    ("slice", AtLeast(1), slice),
    ("uniq", Exactly(1), uniq),
    ("has", Exactly(2), has),
    ("sortAlpha", Exactly(1), sort_alpha),
    ("until", Exactly(1), until),
    ("dict", AtLeast(0), |call| dict(call.0.chunks(2).map(entry))),
    ("get", Exactly(2), |call| call.dict(0)?.get(call.text(1)?).cloned().map_or(text(""), Ok)),
    ("hasKey", Exactly(2), |call| flag(call.dict(0)?.contains_key(call.text(1)?))),
    ("keys", AtLeast(0), |call| texts(call.rest(0, Call::dict)?.into_iter().flat_map(Dict::keys))),
    ("pluck", AtLeast(1), pluck),
    ("pick", AtLeast(1), |call| with_keys(call, true)),
    ("omit", AtLeast(1), |call| with_keys(call, false)),
    ("dig", AtLeast(3), dig),
    ("deepCopy", Exactly(1), |call| Ok(call.0[0].clone())),
    ("merge", AtLeast(1), |call| merged(call, Winner::First)),
    ("mergeOverwrite", AtLeast(1), |call| merged(call, Winner::Last)),
];

fn filtered(call: Call, mut keep: impl FnMut(&Value) -> bool) -> Result {
    list(call.list(0)?.iter().filter(|item| keep(item)).cloned())
}

/// Sprig's `slice` hides Go's, and takes no string.
fn slice(call: Call) -> Result {
    let items = call.list(0)?;
    if items.is_empty() {
        return Ok(Value::Nil);
    }
    let bounds = call.rest(1, Call::count)?;
    let start = bounds.first().copied().unwrap_or(0);
    let end = bounds.get(1).copied().unwrap_or(items.len());
    list(
        items
            .get(start..end)
            .ok_or("the bounds are outside the list")?
            .to_vec(),
    )
}

fn uniq(call: Call) -> Result {
    let mut seen = HashSet::new();
    filtered(call, |item| seen.insert((item.type_name(), to_json(item))))
}

fn has(call: Call) -> Result {
    flag(!matches!(call.0[1], Value::Nil) && call.list(1)?.contains(&call.0[0]))
}

fn sort_alpha(call: Call) -> Result {
    let items = call.list(0).unwrap_or(call.0);
    let mut sorted = Vec::from_iter(items.iter().map(printed));
    sorted.sort();
    texts(sorted)
}

fn until(call: Call) -> Result {
    let end = call.int(0)?;
    make_room(end.unsigned_abs() as usize, VALUE_BYTES)?;
    list((0..end.abs()).map(|index| Value::Int(index * end.signum())))
}

fn entry(pair: &[Value]) -> (Arc<str>, Value) {
    let value = pair.get(1).cloned().unwrap_or(Value::String("".into()));
    (printed(&pair[0]).into(), value)
}

fn pluck(call: Call) -> Result {
    let key = call.text(0)?;
    let maps = call.rest(1, Call::dict)?;
    list(maps.into_iter().filter_map(|map| map.get(key).cloned()))
}

fn with_keys(call: Call, are_kept: bool) -> Result {
    let keys = call.rest(1, Call::text)?;
    let entries = call.dict(0)?.clone().into_iter();
    dict(entries.filter(|(key, _)| keys.contains(&&**key) == are_kept))
}

/// `dig KEY… DEFAULT MAP`.
fn dig(call: Call) -> Result {
    let default = call.0.len() - 2;
    let mut value = &call.0[default + 1];
    for index in 0..default {
        let Value::Map(map) = value else {
            return Err("a value on the way is not a map".into());
        };
        match map.get(call.text(index)?) {
            Some(inner) => value = inner,
            None => return Ok(call.0[default].clone()),
        }
    }
    Ok(value.clone())
}

#[derive(Clone, Copy, PartialEq)]
enum Winner {
    /// The first value that is not empty.
    First,
    Last,
}

fn merged(call: Call, winner: Winner) -> Result {
    let mut merged = call.dict(0)?.clone();
    for other in call.rest(1, Call::dict)? {
        merge(&mut merged, other, winner);
    }
    dict(merged)
}

fn merge(base: &mut Dict, other: &Dict, winner: Winner) {
    for (key, value) in other {
        match (base.get_mut(key), value) {
            (Some(Value::Map(base)), Value::Map(other)) => {
                merge(Arc::make_mut(base), other, winner)
            }
            (_, Value::Nil) if winner == Winner::First => {}
            (Some(own), _) if winner == Winner::First && own.is_truthy() => {}
            _ => _ = base.insert(key.clone(), value.clone()),
        }
    }
}
