//! Go's own functions that make text, and those that `go.rs` puts into a template.

use gotmpl::{Template, Value};

use super::{
    call::{
        Arity::{AtLeast, Exactly},
        Call, Function, Result, make_room, text,
    },
    value::printed,
};

// These names have a space, so that no template can spell them.
/// `index` on a map of strings, where a missing key is "".
pub const INDEX_STRINGS: &str = "index strings";
/// Takes a string, and so charges the budget for it.
pub const SPEND: &str = "spend on";
/// What an action prints for its value.
pub const SHOW: &str = "show value";

/// The widest field that `printf` pads to.
const WIDEST_FIELD: usize = u16::MAX as usize;

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    ("printf", AtLeast(1), printf),
    ("print", AtLeast(0), print),
    ("println", AtLeast(0), |call| {
        text(Vec::from_iter(call.0.iter().map(printed)).join(" ") + "\n")
    }),
    ("html", AtLeast(0), |call| of_the_crate("html", &[print(call)?])),
    ("js", AtLeast(0), |call| of_the_crate("js", &[print(call)?])),
    ("urlquery", AtLeast(0), |call| of_the_crate("urlquery", &[print(call)?])),
    (INDEX_STRINGS, Exactly(2), index_strings),
    (SPEND, Exactly(1), |_| text("")),
    (SHOW, Exactly(1), show),
];

/// The crate lends its functions only to a template.
fn of_the_crate(name: &str, arguments: &[Value]) -> Result {
    let indexes = (0..arguments.len()).map(|index| format!(" (index . {index})"));
    let source = format!("{{{{{name}{}}}}}", String::from_iter(indexes));
    let template = Template::new("").parse(&source);
    let data = Value::List(arguments.into());
    let output = template.and_then(|template| template.execute_to_string(&data));
    text(output.map_err(|error| error.to_string())?)
}

/// A space goes between two values if neither is a string.
fn print(call: Call) -> Result {
    let mut output = String::new();
    let mut follows_string = true;
    for value in call.0 {
        let is_string = value.as_str().is_some();
        if !follows_string && !is_string {
            output.push(' ');
        }
        output += &printed(value);
        follows_string = is_string;
    }
    text(output)
}

/// Numbers from JSON are floats, and the crate prints those unlike Go under `%v` and `%d`.
fn printf(call: Call) -> Result {
    let longest = call.0.iter().map(|value| printed(value).len()).max();
    let verbs = call.text(0)?.matches('%').count();
    make_room(verbs, WIDEST_FIELD + longest.unwrap_or(0))?;
    let mut arguments = call.0.to_vec();
    let mut unused = arguments.iter_mut().skip(1);
    let mut format = String::new();
    let mut is_in_verb = false;
    for mut c in call.text(0)?.chars() {
        if c == '%' {
            is_in_verb = !is_in_verb;
        } else if is_in_verb && c.is_alphabetic() {
            is_in_verb = false;
            if let ('v' | 'd', Some(number @ Value::Float(_))) = (c, unused.next()) {
                *number = match c {
                    'v' => text(printed(number))?,
                    _ => text(format!("%!d(float64={})", printed(number)))?,
                };
                c = 's';
            }
        }
        format.push(c);
    }
    arguments[0] = text(format)?;
    of_the_crate("printf", &arguments)
}

fn index_strings(call: Call) -> Result {
    match call.0[0].index(&call.0[1]) {
        Ok(Value::Nil) => text(""),
        other => other.map_err(|error| error.to_string()),
    }
}

fn show(call: Call) -> Result {
    match &call.0[0] {
        Value::Nil => text("<no value>"),
        value => text(printed(value)),
    }
}
