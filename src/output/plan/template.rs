//! A plan through the user's own template.

use std::{io::Cursor, sync::Arc};

use minijinja::{ErrorKind, value::Serde};
use serde_json::Value;

use crate::{
    model::{Document, Place, Problem, Result, Span, limits},
    output::templates,
};

pub fn template(plan: &Value, file: &str, source: &str) -> Result<String> {
    let mut environment = templates::environment();
    environment.set_fuel(Some(limits::TEMPLATE_FUEL.most as u64));
    // Pages of it that are never written cost nothing, and a write past its end fails.
    let mut output = Cursor::new(vec![0; limits::TEMPLATE_BYTES.most].into_boxed_slice());
    let rendered = environment
        .template_from_named_str(file, source)
        .and_then(|template| {
            template
                .render_captured_to(Serde(plan), &mut output)
                .map(drop)
        });
    rendered.map_err(|error| {
        let problem = match error.kind() {
            ErrorKind::OutOfFuel => limits::TEMPLATE_FUEL.passed(),
            ErrorKind::WriteFailure => limits::TEMPLATE_BYTES.passed(),
            ErrorKind::TemplateNotFound => {
                Problem::new("a template can read no other file", "write it as one file")
            }
            kind => {
                let message = format!(
                    "the template fails: {kind}{}",
                    error
                        .detail()
                        .map_or(String::new(), |detail| format!(": {detail}"))
                );
                Problem::new(
                    message,
                    "correct it; `plan --format json` shows the data that it gets",
                )
            }
        };
        let line = error.line().unwrap_or(1).saturating_sub(1);
        let start = source.split_inclusive('\n').take(line).map(str::len).sum();
        let span = error
            .range()
            .filter(|range| range.start >= start)
            .unwrap_or(start..start);
        let document = Arc::new(Document {
            text: source.into(),
            first_line: 1,
            ..Document::of(file)
        });
        problem.at(Place::text(
            &document,
            Span {
                line,
                start: span.start,
                end: span.end,
            },
        ))
    })?;
    Ok(String::from_utf8_lossy(&output.get_ref()[..output.position() as usize]).into())
}
