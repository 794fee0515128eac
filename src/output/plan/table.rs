//! The plan for a terminal.

use std::collections::HashMap;

use anstyle::Style;
use textwrap::{WordSplitter, core::display_width};

use super::{
    Plan,
    facts::{FactKind, HARM},
    overview::{self, Summary},
    view::{Row, View, bar},
};
use crate::{
    model::{GateKind, Severity, words},
    output::{
        Paint, listener,
        paint::{
            BOLD, CYAN, DIM, GREEN, MAGENTA, PLAIN, RED, WIDTH, YELLOW, columns, fit, fit_end,
            style_of,
        },
    },
};

/// How much room the bar and each cell of words get.
#[derive(Clone, Copy)]
struct Layout {
    bar: usize,
    words: usize,
}

impl Layout {
    /// The widest first: the bar gives way, and then the words.
    const ALL: [Layout; 7] = [
        Layout { bar: 20, words: 40 },
        Layout { bar: 10, words: 40 },
        Layout { bar: 10, words: 30 },
        Layout { bar: 10, words: 24 },
        Layout { bar: 10, words: 18 },
        Layout { bar: 4, words: 14 },
        Layout { bar: 4, words: 9 },
    ];
}

pub fn table(plan: &Plan, paint: Paint) -> String {
    let rollouts = plan.by_rollout();
    let mut parts = Vec::from_iter(plan.comparison.as_ref().map(|one| one.text(paint)));
    let summaries = overview::of_many(&rollouts);
    if !summaries.is_empty() {
        parts.push(overview(&summaries, paint));
    }
    for scenarios in &rollouts {
        let views = View::all(scenarios);
        parts.extend(views.iter().map(|view| scenario(view, paint)));
    }
    parts.extend(
        plan.lacks()
            .map(|sentence| paint.labelled(DIM, "", &sentence)),
    );
    parts.join("\n")
}

fn overview(summaries: &[Summary], paint: Paint) -> String {
    let header = [
        "STRATEGY",
        "ROUTER",
        "STEPS",
        "GATES",
        "LEAST TIME",
        "PEAK",
        "FINDINGS",
    ];
    let mut rows = vec![Vec::from(header.map(|title| paint.text(DIM, title)))];
    for summary in summaries {
        let findings = summary.findings().into_iter();
        let findings =
            findings.map(|(severity, text)| paint.text(style_of(severity), &fit(&text, 18)));
        rows.push(vec![
            summary.strategy.into(),
            fit(&summary.router, 11),
            summary.steps.map_or("-".into(), |steps| steps.to_string()),
            summary.gates.to_string(),
            summary.least_time.clone().unwrap_or("-".into()),
            summary.peak_pods.to_string(),
            findings.take(1).collect(),
        ]);
    }
    let mut figures = columns(&rows, &[2, 3, 4, 5]);
    if summaries.iter().any(|summary| summary.change.is_some()) {
        let updates = summaries.iter().map(|summary| match &summary.change {
            Some(change) if change.is_risky => paint.text(YELLOW.bold(), &change.update),
            Some(change) => change.update.clone(),
            None => "-".into(),
        });
        figures = before(paint.text(DIM, "UPDATE"), updates, figures);
    }

    // The names get the room that the figures leave.
    let taken = figures.iter().map(|line| display_width(line)).max();
    let room = WIDTH.saturating_sub(taken.unwrap_or(0) + 2);
    let names = names(summaries, room).into_iter();
    before(paint.text(DIM, "ROLLOUT"), names, figures).join("\n") + "\n"
}

/// Each Rollout's title. Where one is too long, an app with one Rollout is known by its own name.
fn names(summaries: &[Summary], room: usize) -> Vec<String> {
    let mut rollouts_of = HashMap::<_, usize>::new();
    for summary in summaries {
        *rollouts_of.entry(&summary.app).or_default() += 1;
    }
    let is_tight = summaries.iter().any(|one| display_width(&one.title) > room);
    let name = |summary: &Summary| match summary.app.given() {
        Some(app) if is_tight && rollouts_of[&summary.app] == 1 => fit_end(app, room),
        _ => fit_end(&summary.title, room),
    };
    summaries.iter().map(name).collect()
}

/// The lines of a table, with one more column in front.
fn before(title: String, cells: impl Iterator<Item = String>, lines: Vec<String>) -> Vec<String> {
    let cells = [title].into_iter().chain(cells);
    let rows: Vec<_> = cells.zip(lines).map(|(a, b)| vec![a, b]).collect();
    columns(&rows, &[])
}

fn scenario(view: &View, paint: Paint) -> String {
    let scenario = &view.timeline.scenario;
    let title = fit(&view.timeline.title(), WIDTH - 2 - scenario.len());
    let mut text = format!(
        "{}  {}\n\n",
        paint.text(BOLD, &title),
        paint.text(DIM, scenario)
    );
    text += &frames(view, paint).join("\n");
    text += "\n\n";
    for fact in &view.facts {
        let style = match fact.kind {
            FactKind::Harm => style_of(HARM),
            FactKind::Finding(severity) => style_of(severity),
            FactKind::Risk => style_of(Severity::Warning),
            FactKind::Status | FactKind::Change => BOLD,
            FactKind::Gate => CYAN,
            FactKind::Figure | FactKind::Note => DIM,
        };
        text += &paint.labelled(style, &format!("  {:14}", fact.label), &fact.text);
    }
    for (frame, diff) in &view.diffs {
        let summary = format!("{}  {}", diff.object, diff.reading.summary.join(", "));
        text.push('\n');
        text += &paint.labelled(BOLD, &format!("  {frame}  "), &summary);
        text += &paint.folded_diff(&listener::text(&diff.reading.rules));
        text += &paint.folded_diff(&diff.diff);
    }
    text
}

fn frames(view: &View, paint: Paint) -> Vec<String> {
    let mut lines = Vec::new();
    for layout in Layout::ALL {
        lines = laid_out(view, layout, paint);
        if lines.iter().all(|line| display_width(line) <= WIDTH) {
            break;
        }
    }
    if let Some(earlier) = &view.earlier {
        lines.insert(1, paint.text(DIM, &format!("  … {earlier}")));
    }
    lines
}

fn laid_out(view: &View, layout: Layout, paint: Paint) -> Vec<String> {
    let percent = |row: &Row| row.share.map_or("?".into(), words::percent);
    let percents = view.rows.iter().map(|row| percent(row).len());
    let percent_width = percents.max().unwrap_or(0);

    let mut rows = vec![header(view, layout, paint)];
    for row in &view.rows {
        let name = match row.mark {
            Some(severity) => paint.text(style_of(severity), &format!("! {}", row.name)),
            None => format!("  {}", row.name),
        };
        let [served, failed, rest] = bar(row.share, row.failing, layout.bar);
        let traffic = format!(
            "{}{}{} {:>percent_width$}",
            paint.text(GREEN, &served),
            paint.text(RED, &failed),
            paint.text(DIM, &rest),
            percent(row)
        );
        let style = if row.is_now { BOLD } else { PLAIN };
        let mut step = folded(&row.step(), style, layout, paint).into_iter();
        let mut waits = folded(row.waits, gate_style(row), layout, paint).into_iter();
        let mut cells = vec![name, step.next().unwrap_or_default(), traffic];
        if view.columns.failing {
            let failing = (row.failing > 0.0).then(|| words::percent(row.failing));
            cells.push(paint.text(RED.bold(), &failing.unwrap_or_default()));
        }
        if view.columns.weight {
            cells.push(row.weight.clone());
        }
        cells.extend(row.pods.iter().cloned());
        cells.push(waits.next().unwrap_or_default());
        let count = cells.len();
        rows.push(cells);
        while step.len() + waits.len() > 0 {
            let mut more = vec![String::new(); count];
            more[1] = step.next().unwrap_or_default();
            more[count - 1] = waits.next().unwrap_or_default();
            rows.push(more);
        }
    }
    let numbers: Vec<_> = (3..rows[0].len() - 1).collect();
    columns(&rows, &numbers)
}

/// The lines of a cell of words, of which there are seldom two.
fn folded(text: &str, style: Style, layout: Layout, paint: Paint) -> Vec<String> {
    let text = fit(text, 3 * layout.words);
    let options = textwrap::Options::new(layout.words).word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(&text, options);
    lines.iter().map(|line| paint.text(style, line)).collect()
}

fn header(view: &View, layout: Layout, paint: Paint) -> Vec<String> {
    let traffic = match layout.bar {
        ..10 => format!("to {}", view.columns.newest),
        _ => format!("traffic to {}", view.columns.newest),
    };
    let mut titles = vec!["  frame", "step", &traffic];
    titles.extend(view.columns.failing.then_some("failing"));
    titles.extend(view.columns.weight.then_some("weight"));
    titles.extend(&view.columns.revisions);
    titles.push("waits for");
    let painted = |title: &str| paint.text(DIM, &title.to_uppercase());
    titles.into_iter().map(painted).collect()
}

fn gate_style(row: &Row) -> Style {
    let has = |kind| row.gates.iter().any(|gate| gate.shown_as == kind);
    if has(GateKind::Person) {
        MAGENTA.bold()
    } else if row.gates.is_empty() || has(GateKind::Pause) {
        PLAIN
    } else {
        CYAN
    }
}
