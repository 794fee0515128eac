//! The rule table in words: `check --explain`, and the docs page that is made from it.

use super::{Paint, paint};
use crate::model::{Rule, Severity};

const REFUSED: &str = "`build` refuses it.";

pub fn explain(rule: Rule, paint: Paint) -> String {
    let entry = rule.info();
    let title = paint.text(
        paint::style_of(entry.severity),
        &format!("{}[{}]", entry.severity, entry.id),
    );
    let harm = if entry.effect.stops_build() {
        format!("{} {REFUSED}", entry.harm)
    } else {
        entry.harm.into()
    };
    format!(
        "{title}\n{}{}",
        paint.labelled(paint::BOLD, "  Harm    ", &harm),
        paint.labelled(paint::BOLD, "  Remedy  ", entry.remedy)
    )
}

/// Every rule, as Markdown.
pub fn page() -> String {
    let section = |(severity, title, meaning): (Severity, &str, &str)| {
        let entries = Rule::ALL
            .iter()
            .map(|rule| rule.info())
            .filter(|entry| entry.severity == severity);
        let rows = entries.map(|entry| {
            let refused = if entry.effect.stops_build() {
                format!(" {REFUSED}")
            } else {
                String::new()
            };
            format!(
                "| `{}` | {}{refused} | {} |\n",
                entry.id, entry.harm, entry.remedy
            )
        });
        format!(
            "\n## {title}\n\n{meaning}\n\n| Rule | Harm | Remedy |\n|---|---|---|\n{}",
            rows.collect::<String>()
        )
    };
    let sections = [
        (
            Severity::Error,
            "Errors",
            "The cluster refuses this, or traffic cannot follow the steps. `check` exits 1.",
        ),
        (
            Severity::Warning,
            "Warnings",
            "It can drop or misroute requests. `check --strict` exits 1.",
        ),
        (Severity::Note, "Notes", "Advice, which never fails a run."),
    ];
    format!(
        "# Rules\n\n`rollcast check --explain all` prints this page.\n{}",
        sections.map(section).concat()
    )
}
