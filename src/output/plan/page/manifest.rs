//! An object in a frame's panel: what changed first, and the whole text folded away.

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::{
    output::{
        change::{Edit, Reading},
        listener::{self, RuleChange, Status},
    },
    router::table,
    yaml,
};

/// How many unchanged lines stand around a change.
const CONTEXT: usize = 1;

#[derive(Serialize)]
pub struct Manifest {
    object: String,
    headline: String,
    rules: Vec<RuleChange>,
    /// Each line after its element: `ins`, `del` or `span`.
    hunks: Vec<Vec<(&'static str, String)>>,
    text: String,
}

impl Manifest {
    /// An object of the first frame, which has nothing to differ from.
    pub fn at_start(object: &serde_json::Value) -> Manifest {
        let rules = table::rules(object);
        Manifest {
            object: Edit::Added(object).title(),
            headline: String::new(),
            rules: listener::compare(&rules, &rules),
            hunks: Vec::new(),
            text: yaml::write(object),
        }
    }

    pub fn of(edit: Edit) -> Manifest {
        let [old, new] = edit.texts();
        let Reading { summary, mut rules } = edit.reading();
        rules.retain(|rule| rule.status != Status::Same);
        Manifest {
            object: edit.title(),
            headline: summary.join(", "),
            rules,
            hunks: hunks(&old, &new),
            text: new,
        }
    }
}

fn hunks(old: &str, new: &str) -> Vec<Vec<(&'static str, String)>> {
    let diff = TextDiff::from_lines(old, new);
    let mut hunks = Vec::new();
    for group in diff.grouped_ops(CONTEXT) {
        let mut lines = Vec::new();
        for line in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let element = match line.tag() {
                ChangeTag::Insert => "ins",
                ChangeTag::Delete => "del",
                ChangeTag::Equal => "span",
            };
            lines.push((element, line.value().into()));
        }
        hunks.push(lines);
    }
    hunks
}
