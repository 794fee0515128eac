//! The pull request comment: the verdict, a row for each Rollout that changes, folded timelines.

use super::{Comparison, Plan, Timeline, markdown, overview::Summary, view::View};
use crate::{
    change::Effect,
    model::words,
    output::{
        LONGEST_COMMENT,
        paint::fit,
        templates::{html, markdown as escaped},
    },
};

/// Kept for the lines that say what was left out.
const RESERVE: usize = 300;
const MOST_REMARKS: usize = 8;
const SENTENCES_IN_ROW: usize = 8;
const LONGEST_SENTENCE: usize = 400;

pub fn comment(plan: &Plan, comparison: &Comparison) -> String {
    let mut rollouts = plan.by_rollout();
    rollouts.retain(|scenarios| !comparison.hides(scenarios[0]));
    let footer = footer(comparison);
    let room = LONGEST_COMMENT - RESERVE - footer.len();

    // An underlined heading, so that the first line is the verdict and no more.
    let mut text = format!("{}\n---\n", comparison.verdict);
    text.extend(
        plan.lacks()
            .map(|sentence| format!("\n**{}**\n", short(&sentence))),
    );
    if !rollouts.is_empty() {
        text += "\n| Rollout | This change | Why, and what else |\n|---|---|---|\n";
    }
    let rows = append(&mut text, rollouts.iter().map(|one| row(one)), room);
    let timelines = append(
        &mut text,
        rollouts[..rows].iter().map(|one| folded(one)),
        room,
    );
    if timelines < rollouts.len() {
        let left_out = match rollouts.len() - rows {
            0 => words::count(rollouts.len() - timelines, "timeline"),
            more => words::count(more, "more Rollout"),
        };
        text += &format!("\nThere is no room here for {left_out}. `--format html` shows all.\n");
    }
    text + &footer
}

/// Appends parts while they fit, and returns how many did. Unlike the files of a diff they come
/// riskiest first, so none is passed over for a later one.
fn append(text: &mut String, parts: impl Iterator<Item = String>, room: usize) -> usize {
    let mut count = 0;
    for part in parts {
        if text.len() + part.len() > room {
            break;
        }
        *text += &part;
        count += 1;
    }
    count
}

fn short(text: &str) -> String {
    escaped(&fit(text, LONGEST_SENTENCE))
}

fn row(scenarios: &[&Timeline]) -> String {
    let summary = Summary::of(scenarios);
    let change = scenarios[0].change.as_ref();
    let mut does = vec![
        change
            .map_or("is not compared", |one| one.headline())
            .to_owned(),
    ];
    does.extend(
        summary
            .harm
            .map(|harm| format!("⚠ **{}**", harm.to_lowercase())),
    );

    let effects = change.map_or(&[][..], |change| &change.effects);
    let mut sentences: Vec<_> = effects
        .iter()
        .take(SENTENCES_IN_ROW)
        .map(sentence)
        .collect();
    if effects.len() > SENTENCES_IN_ROW {
        sentences.push(format!(
            "and {} more, below",
            effects.len() - SENTENCES_IN_ROW
        ));
    }
    let title = short(&summary.title);
    format!(
        "| {title} | {} | {} |\n",
        does.join("<br>"),
        sentences.join("<br>")
    )
}

fn sentence(effect: &Effect) -> String {
    let text = short(&effect.text);
    match effect.risk {
        Some(_) => format!("⚠ **{}**", text.trim()),
        None => text,
    }
}

fn folded(scenarios: &[&Timeline]) -> String {
    // Markdown is not read in a summary, and nobody is mentioned from inside code.
    let title = words::printable(&scenarios[0].title());
    let title = html(&title);
    let timelines: Vec<_> = View::all(scenarios)
        .iter()
        .map(markdown::scenario)
        .collect();
    let timelines = timelines.join("\n");
    format!("\n<details><summary><code>{title}</code></summary>\n\n{timelines}\n</details>\n")
}

fn footer(comparison: &Comparison) -> String {
    let mut sentences = comparison.remarks();
    if sentences.len() > MOST_REMARKS {
        let more = sentences.split_off(MOST_REMARKS - 1).len();
        sentences.push(format!(
            "{more} more remarks are on the page of --format html."
        ));
    }
    sentences.extend(comparison.compared_with());
    let paragraph = |text: &String| format!("\n{}\n", escaped(&fit(text, 4 * LONGEST_SENTENCE)));
    sentences.iter().map(paragraph).collect()
}
