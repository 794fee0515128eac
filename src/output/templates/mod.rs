//! minijinja, set up alike for rollcast's own templates and the user's.

use std::sync::LazyLock;

use minijinja::{
    AutoEscape, Environment, UndefinedBehavior, Value, syntax::SyntaxConfig, value::Serde,
};
use serde::Serialize;

use crate::model::{duration, words};

static OWN: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = environment();
    // Each is compiled when it is first used.
    environment.set_loader(|name| {
        let source = match name {
            "page.html" => include_str!("page/page.html"),
            "overview.html" => include_str!("page/overview.html"),
            "left-out.html" => include_str!("page/left-out.html"),
            "rollout.html" => include_str!("page/rollout.html"),
            "scenario.html" => include_str!("page/scenario.html"),
            "chart.html" => include_str!("page/chart.html"),
            "frame.html" => include_str!("page/frame.html"),
            "parts.html" => include_str!("page/parts.html"),
            _ => return Ok(None),
        };
        Ok(Some(source))
    });
    let style = concat!(
        include_str!("page/page.css"),
        include_str!("page/chart.css")
    );
    environment.add_global("style", style);
    environment.add_global("script", include_str!("page/page.js"));
    environment.add_filter("prose", |text: &str| Value::from_safe_string(prose(text)));
    environment.add_filter("wrappable", |text: &str| {
        Value::from_safe_string(wrappable(text))
    });
    environment
});

pub fn render(name: &str, context: &impl Serialize) -> String {
    OWN.get_template(name)
        .and_then(|template| template.render(Serde(context)))
        .expect("rollcast's own templates render")
}

/// It has no loader and no functions of ours, so a template can reach neither files nor the
/// environment.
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
        super::plan::bar(share, 0.0, 10).concat()
    });
    environment
}

/// The text as the content of an HTML element.
pub fn html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// A manifest as HTML that may wrap inside a long key, and between the fields of JSON.
fn wrappable(text: &str) -> String {
    html(text)
        .replace(".io/", ".io/<wbr>")
        .replace(",\"", ",<wbr>\"")
        .replace(",{", ",<wbr>{")
}

/// A message as HTML, with what stands between backticks set as code.
fn prose(text: &str) -> String {
    let escaped = html(text);
    let mut rest = escaped.as_str();
    let mut markup = String::new();
    while let Some((before, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        markup.extend([before, "<code>", code, "</code>"]);
        rest = after;
    }
    markup + rest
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
