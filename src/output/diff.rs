//! What a render changes in the tree, as text, Markdown or JSON.

use rayon::prelude::*;
use serde::Serialize;

use super::{
    JSON_VERSION, Paint, change,
    paint::{BOLD, PLAIN, columns},
    templates::{fenced, markdown as escaped},
    tree::{Change, TreeDiff},
};
use crate::{
    model::{Document, FrameName, words},
    yaml,
};

/// The most characters that a pull request's comment may have.
const COMMENT: usize = 65_536;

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
        let (path, status) = (&change.path, status(change));
        let (old, new) = (
            change.old.as_deref().unwrap_or_default(),
            change.new.unwrap_or_default(),
        );
        let below = path
            .get(change.folder.len() + 1..)
            .unwrap_or(path)
            .trim_end_matches(".yaml");
        // With a folder for each frame, the last part names an object.
        let frame = below
            .rsplit_once('/')
            .filter(|(_, last)| last.parse::<FrameName>().is_err())
            .map_or(below, |(frame, _)| frame);
        let [before, after] = [old, new].map(|text| {
            if path.ends_with(".md") {
                Vec::new()
            } else {
                yaml::read(text, |_| Document::default()).unwrap_or_default()
            }
        });
        let [before, after] = [&before, &after].map(|parsed| {
            parsed
                .iter()
                .map(|parsed| &parsed.value)
                .collect::<Vec<_>>()
        });
        let mut summary = Vec::new();
        for edit in change::edits(&before, &after) {
            summary.extend(edit.summary().into_iter().map(|change| Meaning {
                object: edit.title(),
                change,
            }));
        }
        if summary.is_empty() {
            summary.push(Meaning {
                object: if path.ends_with(".md") {
                    "timeline"
                } else {
                    "text"
                }
                .into(),
                change: status.into(),
            });
        }
        let side = |letter, absent| {
            if status == absent {
                "/dev/null".into()
            } else {
                format!("{letter}/{path}")
            }
        };
        let diff = format!(
            "--- {}\n+++ {}\n{}",
            side('a', "added"),
            side('b', "removed"),
            change::hunks(old, new, 3)
        );
        File {
            path,
            status,
            rollout: &change.folder,
            frame,
            summary,
            diff,
        }
    }

    /// In the order of the rollout, not of the names.
    fn rank(&self) -> impl Ord + use<'a> {
        let (scenario, frame) = self.frame.rsplit_once('/').unwrap_or(("", self.frame));
        (
            self.rollout,
            frame.parse::<FrameName>().is_err(),
            scenario,
            frame.parse::<FrameName>().ok(),
        )
    }
}

/// "2 files added, 1 changed".
pub fn tally(tree: &TreeDiff) -> String {
    if tree.changes.is_empty() && tree.unchanged == 0 {
        return "no files".into();
    }
    let count = |wanted| {
        tree.changes
            .iter()
            .filter(|change| status(change) == wanted)
            .count()
    };
    let counts = ["added", "changed", "removed"].map(|status| (count(status), status));
    let counts = counts
        .into_iter()
        .chain([(tree.unchanged, "unchanged")])
        .filter(|(count, _)| *count > 0)
        .enumerate();
    words::list(counts.map(|(index, (count, status))| {
        if index == 0 {
            format!("{} {status}", words::count(count, "file"))
        } else {
            format!("{count} {status}")
        }
    }))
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

    fn rollouts(&self) -> impl Iterator<Item = &[File<'a>]> {
        self.changes.chunk_by(|a, b| a.rollout == b.rollout)
    }

    pub fn text(&self, paint: Paint) -> String {
        let summaries = self.rollouts().map(|files| {
            let rows = files.iter().flat_map(|file| {
                file.summary.iter().map(|one| {
                    [file.frame, &one.object, &one.change]
                        .map(|cell| paint.text(PLAIN, cell))
                        .into()
                })
            });
            let lines = columns(&rows.collect::<Vec<_>>(), &[]);
            format!(
                "{}\n  {}\n\n",
                paint.text(BOLD, files[0].rollout),
                lines.join("\n  ")
            )
        });
        summaries
            .chain(self.changes.iter().map(|file| paint.diff(&file.diff)))
            .collect()
    }

    /// The summary takes what room it needs, and the folded diffs get the rest.
    pub fn markdown(&self, tally: &str) -> String {
        if self.changes.is_empty() {
            return format!("### rollcast: no changes\n\nThe rendered tree is fresh: {tally}.\n");
        }
        let mut text = format!(
            "### rollcast: {tally}\n\n| Rollout | Frame | Object | Change |\n|---|---|---|---|\n"
        );
        let rows = self.changes.iter().flat_map(|file| {
            file.summary.iter().map(|one| {
                format!(
                    "| {} |\n",
                    [file.rollout, file.frame, &one.object, &one.change]
                        .map(escaped)
                        .join(" | ")
                )
            })
        });
        let rows = append_fitting(&mut text, rows);
        let details = self.changes.iter().map(|file| {
            // No Markdown is read inside the summary element.
            let path = file.path.replace('&', "&amp;").replace('<', "&lt;");
            format!(
                "\n<details><summary>{path}</summary>\n\n{}\n\n</details>\n",
                fenced(&file.diff)
            )
        });
        match (rows, append_fitting(&mut text, details)) {
            (0, 0) => text,
            (rows, diffs) => {
                let (rows, diffs) = (words::count(rows, "row"), words::count(diffs, "diff"));
                format!(
                    "{text}\nLeft out to fit a comment: {rows} and {diffs}. `rollcast diff` prints them all.\n"
                )
            }
        }
    }
}

/// Appends each part that fits in a comment, with room for a last line. Returns how many did not.
fn append_fitting(text: &mut String, parts: impl Iterator<Item = String>) -> usize {
    let mut left_out = 0;
    for part in parts {
        if text.len() + part.len() <= COMMENT - 200 {
            *text += &part
        } else {
            left_out += 1
        }
    }
    left_out
}
