//! The plan for a terminal.

use textwrap::core::display_width;

use super::{
    Plan,
    view::{Row, View},
};
use crate::{
    model::words,
    output::{
        Paint,
        paint::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, WIDTH, YELLOW, columns, fit},
    },
};

const BAR: usize = 20;

pub fn table(plan: &Plan, paint: Paint) -> String {
    plan.rollouts
        .iter()
        .map(|timeline| one(&View::of(timeline), paint))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The filled and the empty part of a bar. Only none is empty, and only all is full.
pub fn bar(share: Option<f64>, cells: usize) -> (String, String) {
    let filled = match share.unwrap_or(0.0) {
        0.0 => 0,
        1.0 => cells,
        share => ((share * cells as f64).round() as usize).clamp(1, cells - 1),
    };
    (
        "█".repeat(filled),
        if share.is_some() { "░" } else { "·" }.repeat(cells - filled),
    )
}

fn one(view: &View, paint: Paint) -> String {
    let app = view.app.prefix();
    let title = fit(
        &format!("{app}{}/{}", view.namespace, view.name),
        WIDTH - 2 - view.scenario.len(),
    );
    let mut text = format!(
        "{}  {}\n\n",
        paint.text(BOLD, &title),
        paint.text(DIM, view.scenario)
    );
    // The bar gives way first, and then the words.
    let layouts = [(BAR, 40), (10, 40), (10, 30), (10, 24), (10, 18)]
        .into_iter()
        .map(|(cells, words)| lines(view, cells, words, paint));
    let fitting = layouts
        .into_iter()
        .find(|lines| lines.iter().all(|line| display_width(line) <= WIDTH));
    for line in fitting.unwrap_or_else(|| lines(view, 4, 9, paint)) {
        text += &line;
        text.push('\n');
    }
    text.push('\n');
    for (label, fact) in &view.facts {
        let style = match *label {
            "Stalls" | "Error" => RED.bold(),
            "Warning" => YELLOW.bold(),
            _ => DIM,
        };
        text += &paint.labelled(style, &format!("  {label:14}"), fact);
    }
    for (frame, change) in &view.changes {
        let summary = format!("{}  {}", change.object, change.summary.join(", "));
        text += &format!(
            "\n{}{}",
            paint.labelled(BOLD, &format!("  {frame}  "), &summary),
            paint.folded_diff(&change.diff)
        );
    }
    text
}

fn lines(view: &View, cells: usize, most: usize, paint: Paint) -> Vec<String> {
    let traffic = if cells < 10 {
        "TO NEW"
    } else {
        "TRAFFIC TO NEW"
    };
    let header = [
        "  FRAME",
        "STEP",
        traffic,
        "WEIGHT",
        "OLD",
        "NEW",
        "WAITS FOR",
    ]
    .map(|title| paint.text(DIM, title));
    let percent = |row: &Row| row.share.map_or("?".into(), words::percent);
    let width = view
        .rows
        .iter()
        .map(|row| percent(row).len())
        .max()
        .unwrap_or(0);
    let row = |row: &Row| {
        let (filled, empty) = bar(row.share, cells);
        vec![
            if row.is_marked {
                paint.text(YELLOW.bold(), &format!("! {}", row.name))
            } else {
                format!("  {}", row.name)
            },
            fit(row.does, most),
            format!(
                "{}{} {:>width$}",
                paint.text(GREEN, &filled),
                paint.text(DIM, &empty),
                percent(row)
            ),
            row.weight.clone(),
            row.old.clone(),
            row.new.clone(),
            paint.text(
                if row.awaits_person { CYAN } else { PLAIN },
                &fit(row.waits, most),
            ),
        ]
    };
    columns(
        &[header.into()]
            .into_iter()
            .chain(view.rows.iter().map(row))
            .collect::<Vec<_>>(),
        &[3, 4, 5],
    )
}
