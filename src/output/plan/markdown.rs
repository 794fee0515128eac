//! The plan as Markdown. Every Rollout of a rendered tree gets one, so it is written directly.

use super::{
    Plan,
    diff::ObjectDiff,
    overview::{self, Summary},
    view::{Columns, Row, View, bar},
};
use crate::{
    model::words,
    output::{
        listener,
        templates::{fenced, markdown as escaped},
    },
};

pub fn markdown(plan: &Plan) -> String {
    if let Some(comparison) = &plan.comparison {
        return super::comment::comment(plan, comparison);
    }
    let rollouts = plan.by_rollout();
    let mut parts = Vec::new();
    let summaries = overview::of_many(&rollouts);
    if !summaries.is_empty() {
        parts.push(overview(&summaries));
    }
    for scenarios in &rollouts {
        parts.extend(View::all(scenarios).iter().map(scenario));
    }
    parts.extend(plan.lacks().map(|sentence| escaped(&sentence) + "\n"));
    parts.join("\n")
}

fn line(cells: &[String]) -> String {
    let mut line = String::from("|");
    for cell in cells {
        line.extend([" ", cell, if cell.is_empty() { "|" } else { " |" }]);
    }
    line + "\n"
}

fn overview(summaries: &[Summary]) -> String {
    let mut text = String::from(
        "| Rollout | Strategy | Router | Steps | Gates | Least time | Peak pods | Findings |\n\
         |---|---|---|--:|--:|--:|--:|---|\n",
    );
    for summary in summaries {
        let findings: Vec<_> = summary.findings().into_iter().map(|one| one.1).collect();
        text += &line(&[
            escaped(&summary.title),
            summary.strategy.into(),
            escaped(&summary.router),
            summary.steps.map_or("-".into(), |steps| steps.to_string()),
            summary.gates.to_string(),
            summary.least_time.clone().unwrap_or("-".into()),
            summary.peak_pods.to_string(),
            findings.join(", "),
        ]);
    }
    text
}

pub(super) fn scenario(view: &View) -> String {
    let title = escaped(&view.timeline.title());
    let mut text = format!("## {title}, {}\n\n", view.timeline.scenario);
    text += &header(&view.columns);
    if let Some(earlier) = &view.earlier {
        text += &line(&["…".into(), earlier.clone()]);
    }
    for row in &view.rows {
        text += &line(&cells(row, &view.columns));
    }
    text.push('\n');
    for fact in &view.facts {
        text += &format!("- **{}:** {}\n", fact.label, escaped(&fact.text));
    }
    for (frame, diff) in &view.diffs {
        text += &object_diff(frame, diff);
    }
    text
}

fn header(columns: &Columns) -> String {
    let mut numbers = Vec::new();
    if columns.failing {
        numbers.push("Failing".into());
    }
    if columns.weight {
        numbers.push("Weight".into());
    }
    for revision in &columns.revisions {
        let (first, rest) = revision.split_at(1);
        numbers.push(format!("{}{rest} pods", first.to_uppercase()));
    }
    format!(
        "| Frame | Step | Traffic to {} | {} | Waits for |\n|---|---|---|{}---|\n",
        columns.newest,
        numbers.join(" | "),
        "--:|".repeat(numbers.len())
    )
}

fn cells(row: &Row, columns: &Columns) -> Vec<String> {
    let mark = if row.mark.is_some() { " ⚠" } else { "" };
    let share = row.share.map_or("?".into(), words::percent);
    let bar = bar(row.share, row.failing, 10).concat();
    let mut cells = vec![
        format!("{}{mark}", row.name),
        escaped(&row.step()),
        format!("{bar} {}", escaped(&share)),
    ];
    if columns.failing {
        let percent = escaped(&words::percent(row.failing));
        let failing = (row.failing > 0.0).then(|| format!("🔴 **{percent}**"));
        cells.push(failing.unwrap_or_default());
    }
    if columns.weight {
        cells.push(row.weight.clone());
    }
    cells.extend(row.pods.iter().cloned());
    cells.push(escaped(row.waits));
    cells
}

fn object_diff(frame: &str, diff: &ObjectDiff) -> String {
    format!(
        "\n**{frame}** {}: {}\n\n{}\n",
        escaped(&diff.object),
        escaped(&diff.reading.summary.join(", ")),
        fenced(&(listener::text(&diff.reading.rules) + &diff.diff))
    )
}
