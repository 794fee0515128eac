//! minijinja, set up alike for rollcast's own templates and the user's.

use std::sync::LazyLock;

use minijinja::{AutoEscape, Environment, UndefinedBehavior, syntax::SyntaxConfig, value::Serde};
use serde::Serialize;

use crate::model::{duration, words};

static OWN: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = environment();
    // Each is compiled when it is first used.
    environment.set_loader(|name| {
        let source = match name {
            "plan.md" => include_str!("plan.md"),
            "page.html" => include_str!("page.html"),
            "chart.html" => include_str!("chart.html"),
            "page.css" => include_str!("page.css"),
            "page.js" => include_str!("page.js"),
            _ => return Ok(None),
        };
        Ok(Some(source))
    });
    environment
});

pub fn render(name: &str, context: &impl Serialize) -> String {
    OWN.get_template(name)
        .and_then(|template| template.render(Serde(context)))
        .expect("rollcast's own templates render")
}

/// It has no loader and no functions of ours, so a template can reach neither files nor the environment.
pub fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_auto_escape_callback(|name| {
        match name
            .trim_end_matches(".j2")
            .trim_end_matches(".jinja")
            .ends_with(".html")
        {
            true => AutoEscape::Html,
            false => AutoEscape::None,
        }
    });
    environment.add_filter("markdown", |text: String| markdown(&text));
    environment.add_filter("fenced", |text: String| fenced(&text));
    environment.add_filter("percent", |share: Option<f64>| {
        share.map_or("?".into(), words::percent)
    });
    environment.add_filter("duration", duration::spell);
    environment.add_filter("bar", |share: Option<f64>| {
        let (filled, rest) = super::plan::bar(share, 10);
        filled + &rest
    });
    environment
}

/// The text as Markdown that shows just that text, also in a table's cell.
pub fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in words::printable(text).chars() {
        match c {
            '<' => escaped += "&lt;",
            // Only at the start of a line does it begin a quote.
            '>' if escaped.trim().is_empty() => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            // A zero-width space keeps it from mentioning someone.
            '@' if !escaped.ends_with(|c: char| c.is_ascii_alphanumeric()) => escaped += "@&#8203;",
            c => escaped.push(c),
        }
    }
    escaped
}

/// A diff in a code fence that nothing in it can close.
pub fn fenced(diff: &str) -> String {
    let longest = diff.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}diff\n{diff}{fence}")
}
