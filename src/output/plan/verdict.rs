//! All that a change does, in one line: "Starts 8 rollouts, 1 with fewer gates; 16 unchanged apps".

use std::collections::BTreeMap;

use super::{Change, Comparison};
use crate::{change::Risk, model::words, timeline::Update};

/// The updates, as a verdict lists them and as rows of the same risk are sorted.
pub const UPDATES: [Update; 6] = [
    Update::Starts,
    Update::SkipsSteps,
    Update::Restarts,
    Update::Deletes,
    Update::Creates,
    Update::None,
];

/// `left_out` counts the apps that differ, and are skipped or broken.
pub fn verdict(changes: &[&Change], comparison: &Comparison, left_out: usize) -> String {
    let mut parts = Vec::new();
    let refused = changes.iter().filter(|one| one.is_refused()).count();
    if refused > 0 {
        parts.push(format!(
            "fails to sync {}",
            words::count(refused, "Rollout")
        ));
    }
    for update in UPDATES {
        let mut group = changes.to_vec();
        group.retain(|one| one.update == update && !one.is_empty() && !one.is_refused());
        if !group.is_empty() {
            parts.push(does(update, group.len()) + &risks(update, &group));
        }
    }
    match comparison.not_compared.len() + left_out {
        0 if parts.is_empty() => parts.push("changes no Rollout".into()),
        0 => {}
        apps => parts.push(format!("cannot compare {}", words::count(apps, "app"))),
    }
    let unchanged = changes.iter().filter(|one| one.is_empty()).count();
    if unchanged > 0 {
        parts.push(words::count(unchanged, "unchanged Rollout"));
    }
    if comparison.unchanged_apps > 0 {
        parts.push(words::count(comparison.unchanged_apps, "unchanged app"));
    }
    let mut verdict = parts.join("; ");
    verdict[..1].make_ascii_uppercase();
    verdict
}

/// Each Rollout counts once, under its worst risk. A deletion speaks for itself.
fn risks(update: Update, group: &[&Change]) -> String {
    let mut counts = BTreeMap::<Risk, usize>::new();
    for risk in group.iter().filter_map(|change| change.risks.first()) {
        *counts.entry(*risk).or_default() += 1;
    }
    let phrase = |(risk, count)| match group.len() {
        _ if update == Update::Deletes => String::new(),
        1 => format!(" {}", with(risk)),
        _ => format!(", {count} {}", with(risk)),
    };
    counts.into_iter().map(phrase).collect()
}

fn does(update: Update, count: usize) -> String {
    let rollouts = words::count(count, "rollout");
    let objects = words::count(count, "Rollout");
    match update {
        Update::Starts => format!("starts {rollouts}"),
        Update::SkipsSteps => format!("skips the steps of {rollouts}"),
        Update::Restarts => format!("restarts {rollouts}"),
        Update::Deletes => format!("deletes {objects}"),
        Update::Creates => format!("creates {objects}"),
        Update::None => format!("changes {objects} in place"),
    }
}

fn with(risk: Risk) -> &'static str {
    match risk {
        Risk::Refused => "with a new selector",
        Risk::Breaks => "with a new error",
        Risk::LosesPods => "with fewer pods",
        Risk::FewerGates => "with fewer gates",
        Risk::Reroutes => "with requests that go elsewhere",
        Risk::Bypasses => "with an edit that no step guards",
    }
}
