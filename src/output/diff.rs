//! What a render changes in the tree, as text, Markdown or JSON.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::{
    JSON_VERSION, Paint,
    change::{self, Reading},
    listener,
    paint::{BOLD, PLAIN, columns},
    templates::{fenced, html, markdown as escaped},
    tree::{Change, TreeDiff, scenario_and_frame},
};
use crate::{
    model::{Document, words},
    yaml,
};

#[derive(Serialize)]
pub struct Diff<'a> {
    version: u32,
    unchanged: usize,
    changes: Vec<File<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    status: &'static str,
    rollout: &'a str,
    frame: &'a str,
    summary: Vec<Meaning>,
    diff: String,
    /// The summary for people, each after its object.
    #[serde(skip)]
    readings: Vec<(String, Reading)>,
}

#[derive(Serialize)]
struct Meaning {
    object: String,
    change: String,
}

fn status(change: &Change) -> &'static str {
    match (&change.old, change.new) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    }
}

impl<'a> File<'a> {
    fn of(change: &'a Change) -> File<'a> {
        let mut file = File {
            path: &change.path,
            status: status(change),
            rollout: &change.folder,
            frame: change.frame(),
            summary: Vec::new(),
            diff: unified(change),
            readings: Vec::new(),
        };
        let is_timeline = change.is_timeline();
        if !is_timeline {
            file.explain(&objects(change.old.as_deref()), &objects(change.new));
        }
        if file.summary.is_empty() {
            file.explain_as(if is_timeline { "timeline" } else { "text" });
        }
        file
    }

    fn explain(&mut self, old: &[Value], new: &[Value]) {
        for edit in change::edits(&Vec::from_iter(old), &Vec::from_iter(new)) {
            let summary = edit.summary();
            if !summary.is_empty() {
                self.readings.push((edit.title(), edit.reading()));
            }
            for change in summary {
                let object = edit.title();
                self.summary.push(Meaning { object, change });
            }
        }
    }

    /// For a file in which no object differs.
    fn explain_as(&mut self, what: &str) {
        self.summary.push(Meaning {
            object: what.into(),
            change: self.status.into(),
        });
        let reading = Reading {
            summary: vec![self.status.into()],
            rules: Vec::new(),
        };
        self.readings.push((what.into(), reading));
    }

    /// In the order of the rollout, not of the names.
    fn rank(&self) -> impl Ord + use<'a> {
        let (scenario, frame) = scenario_and_frame(self.frame);
        (self.rollout, frame.is_none(), scenario, frame)
    }

    fn details(&self) -> String {
        let readings = self.readings.iter();
        let rules: String = readings
            .map(|(_, one)| listener::text(&one.rules))
            .collect();
        // No Markdown is read inside the summary element.
        format!(
            "\n<details><summary>{}</summary>\n\n{}\n\n</details>\n",
            html(self.path),
            fenced(&(rules + &self.diff))
        )
    }
}

/// A file that someone has broken has none, and shows as changed text.
fn objects(text: Option<&str>) -> Vec<Value> {
    let parsed = yaml::read(text.unwrap_or_default(), |_| Document::default());
    let parsed = parsed.unwrap_or_default().into_iter();
    parsed.map(|parsed| parsed.value).collect()
}

fn unified(change: &Change) -> String {
    let old = change.old.as_deref();
    let name = |side, text: Option<&str>| match text {
        Some(_) => format!("{side}/{}", change.path),
        None => "/dev/null".into(),
    };
    format!(
        "--- {}\n+++ {}\n{}",
        name('a', old),
        name('b', change.new),
        change::hunks(old.unwrap_or_default(), change.new.unwrap_or_default(), 3)
    )
}

/// "2 files added, 1 changed".
pub fn tally(tree: &TreeDiff) -> String {
    let count = |wanted| {
        let changes = tree.changes.iter();
        changes.filter(|change| status(change) == wanted).count()
    };
    let counts = ["added", "changed", "removed"].map(|status| (count(status), status));
    let mut parts = Vec::new();
    for (count, status) in counts.into_iter().chain([(tree.unchanged, "unchanged")]) {
        match count {
            0 => {}
            _ if parts.is_empty() => {
                parts.push(format!("{} {status}", words::count(count, "file")))
            }
            _ => parts.push(format!("{count} {status}")),
        }
    }
    if parts.is_empty() {
        "no files".into()
    } else {
        parts.join(", ")
    }
}

impl<'a> Diff<'a> {
    pub fn new(tree: &'a TreeDiff) -> Diff<'a> {
        let mut changes: Vec<_> = tree.changes.par_iter().map(File::of).collect();
        changes.sort_by_cached_key(File::rank);
        Diff {
            version: JSON_VERSION,
            unchanged: tree.unchanged,
            changes,
        }
    }

    pub fn text(&self, paint: Paint) -> String {
        let rollouts = self.changes.chunk_by(|a, b| a.rollout == b.rollout);
        let summaries = rollouts.map(|files| summary(files, paint));
        let diffs = self.changes.iter().map(|file| paint.diff(&file.diff));
        summaries.chain(diffs).collect()
    }

    /// The summary takes what room it needs, and the folded diffs get the rest.
    pub fn markdown(&self, tally: &str) -> String {
        if self.changes.is_empty() {
            return format!("### rollcast: no changes\n\nThe rendered tree is fresh: {tally}.\n");
        }
        let mut text = format!("### rollcast: {tally}\n\n");
        text += "| Rollout | Frame | Object | Change |\n|---|---|---|---|\n";
        let rows = self.changes.iter().flat_map(|file| {
            file.readings.iter().map(|(object, reading)| {
                let summary = reading.summary.join(", ");
                let cells = [file.rollout, file.frame, object, &summary];
                format!("| {} |\n", cells.map(escaped).join(" | "))
            })
        });
        let lost_rows = append_fitting(&mut text, rows);
        let lost_diffs = append_fitting(&mut text, self.changes.iter().map(File::details));
        if lost_rows + lost_diffs > 0 {
            text += &format!(
                "\nLeft out to fit a comment: {} and {}. `rollcast diff` prints them all.\n",
                words::count(lost_rows, "row"),
                words::count(lost_diffs, "diff")
            );
        }
        text
    }
}

/// A line for each change in one Rollout's files, and below an object's lines its rules that
/// differ.
fn summary(files: &[File], paint: Paint) -> String {
    let mut rows = Vec::new();
    let mut rules_after = HashMap::new();
    for file in files {
        for (object, reading) in &file.readings {
            for change in &reading.summary {
                let cells = [file.frame, object, change];
                rows.push(cells.map(|cell| paint.text(PLAIN, cell)).into());
            }
            rules_after.insert(rows.len(), listener::text(&reading.rules));
        }
    }
    let mut text = paint.text(BOLD, files[0].rollout) + "\n";
    for (line, number) in columns(&rows, &[]).into_iter().zip(1..) {
        text += &format!("  {line}\n");
        text += &paint.folded_diff(&rules_after.remove(&number).unwrap_or_default());
    }
    text + "\n"
}

/// Appends each part that fits in a comment, with room for a last line. Returns how many did not.
fn append_fitting(text: &mut String, parts: impl Iterator<Item = String>) -> usize {
    let mut left_out = 0;
    for part in parts {
        if text.len() + part.len() <= super::LONGEST_COMMENT - 200 {
            *text += &part
        } else {
            left_out += 1
        }
    }
    left_out
}
