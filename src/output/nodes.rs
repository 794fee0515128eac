//! What each node selector means and the commands for it, as text or JSON.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use serde::Serialize;
use serde_json::json;

use super::diagnostic::cite;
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
    router::table::nodes::{Census, Runbook},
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
        let place = site.object.annotation_place(site.key);
        let spot = locate(&place);
        let census = census.as_ref();
        let (purposes, commands) = commands.into_iter().unzip();
        RunbookReport {
            app: app.clone(),
            object: site.object.key.to_string(),
            namespace: site.object.key.namespace.to_string(),
            file: spot.file.into(),
            line: spot.line,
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
            out: census.map(left_out),
            reasons: census.map(|census| census.left_out.iter().cloned().collect()),
            drifted: census.map(drifted),
            purposes,
        }
    }

    fn text(&self, paint: Paint) -> String {
        let object = paint.text(BOLD, &self.object);
        let place = paint.text(DIM, &cite(&self.file, self.line, None));
        let mut text = format!("{object}  {place}\n\n");
        text += &fact(paint, DIM, "Selector", &self.selector);
        if self.ignored {
            let why = "its targets are pods (`ip`), so no node selector is read";
            return text + &fact(paint, YELLOW, "Ignored", why);
        }
        text += &self.selection(paint);
        text += &self.steps(paint);
        if self.marker.is_some() {
            let warning = "new nodes lack the marker unless their node template has it, \
                and get no traffic until you label again";
            text += "\n";
            text += &fact(paint, YELLOW, "Mind", warning);
        }
        text
    }

    /// What the selector means, and which nodes it takes.
    fn selection(&self, paint: Paint) -> String {
        let means = match &self.meaning[..] {
            [] => "every node".into(),
            parts => format!("nodes where {}", parts.join(", and ")),
        };
        let mut text = fact(paint, DIM, "Means", &means);
        let is_unchanged = self.lowered == self.selector;
        let deployed = if is_unchanged {
            "as it is"
        } else {
            &self.lowered
        };
        text += &fact(paint, DIM, "Deployed", deployed);
        if let Some(names) = &self.r#in {
            text += &fact(paint, GREEN, "In", &names.join(", "));
        }
        for (name, why) in self.reasons.iter().flatten() {
            text += &fact(paint, DIM, "Out", &format!("{name} {why}"));
        }
        for drift in [LACKS, KEEPS] {
            let drifted = self.drifted.iter().flatten();
            let drifted = drifted.filter(|(_, how)| **how == drift);
            let names = Vec::from_iter(drifted.map(|(name, _)| name));
            if !names.is_empty() {
                let nodes = format!("{drift}: {}", words::list(&names));
                text += &fact(paint, YELLOW, "Drifted", &nodes);
            }
        }
        text
    }

    /// The numbered commands, the commit, and the way back.
    fn steps(&self, paint: Paint) -> String {
        let mut text = String::new();
        for (index, (purpose, command)) in self.purposes.iter().zip(&self.commands).enumerate() {
            text += &step(paint, &format!("{}. {purpose}", index + 1), [command]);
        }
        if !self.edit.is_empty() {
            let number = self.commands.len() + 1;
            let title = format!("{number}. commit these annotations, or a sync undoes the switch");
            text += &step(paint, &title, yaml::write(&json!(self.edit)).lines());
        }
        if !self.undo.is_empty() {
            text += &step(paint, "To undo, revert the commit, and", &self.undo);
        }
        text
    }
}

fn fact(paint: Paint, style: Style, label: &str, text: &str) -> String {
    paint.labelled(style, &format!("  {label:10}"), text)
}

fn step(paint: Paint, title: &str, lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut text = format!("\n  {}\n", paint.text(BOLD, title));
    for line in lines {
        text += &format!("     {}\n", paint.text(PLAIN, line.as_ref()));
    }
    text
}

const LACKS: &str = "matches, and lacks the marker";
const KEEPS: &str = "has the marker, and no longer matches";

fn left_out(census: &Census) -> Vec<String> {
    census
        .left_out
        .iter()
        .map(|(name, _)| name.clone())
        .collect()
}

fn drifted(census: &Census) -> BTreeMap<String, &'static str> {
    let mut drifted = BTreeMap::new();
    for (names, how) in [(&census.unmarked, LACKS), (&census.wrongly_marked, KEEPS)] {
        drifted.extend(names.iter().map(|name| (name.clone(), how)));
    }
    drifted
}

fn meaning(Requirement { key, test }: &Requirement) -> String {
    let either = |values: &BTreeSet<String>| {
        let values = values
            .iter()
            .map(|value| if value.is_empty() { "empty" } else { value });
        Vec::from_iter(values).join(" or ")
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
    if entries.is_empty() {
        return "No object has `target-node-labels`.\n".into();
    }
    Vec::from_iter(entries.iter().map(|entry| entry.text(paint))).join("\n")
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
