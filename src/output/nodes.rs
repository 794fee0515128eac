//! What each node selector means and the commands for it, as text or JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    JSON_VERSION, Paint,
    paint::{BOLD, DIM, GREEN, PLAIN, YELLOW},
};
use crate::{
    model::{
        AppName,
        selector::{Requirement, Test},
        words,
    },
    router::table::nodes::Runbook,
    yaml::{self, locate},
};

#[derive(Serialize)]
pub struct RunbookReport {
    app: AppName,
    object: String,
    namespace: String,
    file: String,
    line: Option<usize>,
    annotation: &'static str,
    selector: String,
    meaning: Vec<String>,
    /// The targets are pods, so no selector is read.
    pub ignored: bool,
    lowered: String,
    marker: Option<String>,
    commands: Vec<String>,
    undo: Vec<String>,
    edit: BTreeMap<&'static str, String>,
    /// These are null without a list of nodes.
    r#in: Option<Vec<String>>,
    out: Option<Vec<String>>,
    reasons: Option<BTreeMap<String, String>>,
    drifted: Option<BTreeMap<String, &'static str>>,
    #[serde(skip)]
    purposes: Vec<&'static str>,
}

impl RunbookReport {
    pub fn new(app: &AppName, runbook: Runbook) -> RunbookReport {
        let Runbook {
            site,
            text,
            lowered,
            is_ignored,
            census,
            commands,
            undo,
            edit,
        } = runbook;
        let (place, census) = (site.object.annotation_place(site.key), census.as_ref());
        let (purposes, commands) = commands.into_iter().unzip();
        RunbookReport {
            app: app.clone(),
            object: site.object.key.to_string(),
            namespace: site.object.key.namespace.to_string(),
            file: locate(&place).file.into(),
            line: locate(&place).line,
            annotation: site.key,
            selector: text,
            meaning: lowered.selector.0.iter().map(meaning).collect(),
            ignored: is_ignored,
            lowered: lowered.value,
            marker: lowered.marker.map(|marker| marker.key),
            commands,
            undo,
            edit: edit.into_iter().collect(),
            r#in: census.map(|census| census.registered.clone()),
            out: census.map(|census| {
                census
                    .left_out
                    .iter()
                    .map(|(name, _)| name.clone())
                    .collect()
            }),
            reasons: census.map(|census| census.left_out.iter().cloned().collect()),
            drifted: census.map(|census| {
                let lacking = census.unmarked.iter().map(|name| (name.clone(), LACKS));
                lacking
                    .chain(
                        census
                            .wrongly_marked
                            .iter()
                            .map(|name| (name.clone(), KEEPS)),
                    )
                    .collect()
            }),
            purposes,
        }
    }

    fn text(&self, paint: Paint) -> String {
        let fact =
            |style, label: &str, text: &str| paint.labelled(style, &format!("  {label:10}"), text);
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let mut text = format!(
            "{}  {}\n\n",
            paint.text(BOLD, &self.object),
            paint.text(DIM, &format!("{}{line}", self.file))
        );
        text += &fact(DIM, "Selector", &self.selector);
        if self.ignored {
            return text
                + &fact(
                    YELLOW,
                    "Ignored",
                    "its targets are pods (`ip`), so no node selector is read",
                );
        }
        text += &fact(
            DIM,
            "Means",
            &if self.meaning.is_empty() {
                "every node".into()
            } else {
                format!("nodes where {}", self.meaning.join(", and "))
            },
        );
        text += &fact(
            DIM,
            "Deployed",
            if self.lowered == self.selector {
                "as it is"
            } else {
                &self.lowered
            },
        );
        text.extend(
            self.r#in
                .iter()
                .map(|names| fact(GREEN, "In", &names.join(", "))),
        );
        text.extend(
            self.reasons
                .iter()
                .flatten()
                .map(|(name, why)| fact(DIM, "Out", &format!("{name} {why}"))),
        );
        for drift in [LACKS, KEEPS] {
            let names: Vec<_> = self
                .drifted
                .iter()
                .flatten()
                .filter(|(_, how)| **how == drift)
                .map(|(name, _)| name)
                .collect();
            text.extend(names.first().map(|_| {
                fact(
                    YELLOW,
                    "Drifted",
                    &format!("{drift}: {}", words::list(&names)),
                )
            }));
        }
        let edit = yaml::write(
            &self
                .edit
                .iter()
                .map(|(key, value)| (*key, value.as_str()))
                .collect(),
        );
        let commit = (!self.edit.is_empty()).then(|| {
            (
                "commit these annotations, or a sync undoes the switch",
                edit.lines().collect(),
            )
        });
        let steps = self
            .purposes
            .iter()
            .zip(&self.commands)
            .map(|(purpose, command)| (*purpose, vec![command.as_str()]))
            .chain(commit);
        let numbered = steps
            .enumerate()
            .map(|(index, (purpose, lines))| (format!("{}. {purpose}", index + 1), lines));
        let undo = self.undo.first().map(|_| {
            (
                "To undo, revert the commit, and".into(),
                self.undo.iter().map(String::as_str).collect(),
            )
        });
        for (title, lines) in numbered.chain(undo) {
            text += &format!("\n  {}\n", paint.text(BOLD, &title));
            text.extend(
                lines
                    .iter()
                    .map(|line| format!("     {}\n", paint.text(PLAIN, line))),
            );
        }
        let warning = "new nodes lack the marker unless their node template has it, and get no traffic until you label again";
        text + &self
            .marker
            .as_ref()
            .map(|_| format!("\n{}", fact(YELLOW, "Mind", warning)))
            .unwrap_or_default()
    }
}

const LACKS: &str = "matches, and lacks the marker";
const KEEPS: &str = "has the marker, and no longer matches";

fn meaning(Requirement { key, test }: &Requirement) -> String {
    let either = |values: &std::collections::BTreeSet<String>| {
        values
            .iter()
            .map(|value| if value.is_empty() { "empty" } else { value })
            .collect::<Vec<_>>()
            .join(" or ")
    };
    match test {
        Test::In(values) => format!("{key} is {}", either(values)),
        Test::NotIn(values) => format!("{key} is absent or not {}", either(values)),
        Test::Exists => format!("{key} is present"),
        Test::Absent => format!("{key} is absent"),
        Test::Above(bound) => format!("{key} is a number above {bound}"),
        Test::Below(bound) => format!("{key} is a number below {bound}"),
    }
}

pub fn text(entries: &[RunbookReport], paint: Paint) -> String {
    match entries {
        [] => "No object has `target-node-labels`.\n".into(),
        entries => entries
            .iter()
            .map(|entry| entry.text(paint))
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

pub fn json(selectors: &[RunbookReport]) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        version: u32,
        selectors: &'a [RunbookReport],
    }
    super::json(&Report {
        version: JSON_VERSION,
        selectors,
    })
}
