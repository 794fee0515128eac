//! How a balancer's rules differ between two states of an object, and how that reads.

use serde::Serialize;
use similar::{Algorithm, ChangeTag};

use super::paint::columns;
use crate::{model::words, router::ListedRule, traffic::TotalWeight};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Added,
    Changed,
    Removed,
    Same,
}

#[derive(Serialize)]
pub struct RuleChange {
    pub status: Status,
    /// Its place among the object's rules, from 1.
    number: usize,
    conditions: String,
    action: String,
    targets: Vec<TargetChange>,
}

#[derive(Serialize)]
struct TargetChange {
    name: String,
    /// Its earlier weight, if that was another. A target that was not there had 0.
    was: Option<i64>,
    weight: i64,
    /// Of the rule's requests.
    share: f64,
}

/// Every rule of both sides. A rule is known by its conditions, and a target by its name.
pub fn compare(old: &[ListedRule], new: &[ListedRule]) -> Vec<RuleChange> {
    let before = conditions(old);
    let after = conditions(new);
    let mut changes = Vec::new();
    for op in similar::capture_diff_slices(Algorithm::Myers, &before, &after) {
        for change in op.iter_changes(&before, &after) {
            let was = change.old_index().unwrap_or_default();
            let is = change.new_index().unwrap_or_default();
            changes.push(match change.tag() {
                ChangeTag::Delete => RuleChange::new(Status::Removed, was, &old[was], &old[was]),
                ChangeTag::Insert => RuleChange::new(Status::Added, is, &new[is], &new[is]),
                ChangeTag::Equal => RuleChange::kept(is, &old[was], &new[is]),
            });
        }
    }
    changes
}

fn conditions(rules: &[ListedRule]) -> Vec<&str> {
    rules.iter().map(|rule| rule.conditions.as_str()).collect()
}

impl RuleChange {
    fn new(status: Status, index: usize, old: &ListedRule, new: &ListedRule) -> RuleChange {
        let total = TotalWeight::of(new.targets.iter().map(|(_, weight)| *weight as f64));
        let mut unpaired = old.targets.clone();
        let mut targets = Vec::new();
        for (name, weight) in &new.targets {
            let known = unpaired.iter().position(|(known, _)| known == name);
            let was = known.map_or(0, |at| unpaired.remove(at).1);
            targets.push(TargetChange::new(name, was, *weight, total));
        }
        for (name, was) in unpaired {
            targets.push(TargetChange::new(&name, was, 0, total));
        }
        RuleChange {
            status,
            number: index + 1,
            conditions: new.conditions.clone(),
            action: new.action.clone(),
            targets,
        }
    }

    fn kept(index: usize, old: &ListedRule, new: &ListedRule) -> RuleChange {
        let mut change = RuleChange::new(Status::Same, index, old, new);
        if change.moves_weight() || old.action != new.action {
            change.status = Status::Changed;
        }
        change
    }

    pub fn moves_weight(&self) -> bool {
        self.targets.iter().any(|target| target.was.is_some())
    }
}

impl TargetChange {
    fn new(name: &str, was: i64, weight: i64, total: Option<TotalWeight>) -> TargetChange {
        TargetChange {
            name: name.into(),
            was: (was != weight).then_some(was),
            weight,
            share: total.map_or(0.0, |total| total.share_of(weight as f64)),
        }
    }
}

/// "1 rule added" and "2 rules removed".
pub fn tally(rules: &[RuleChange]) -> Vec<String> {
    let mut tally = Vec::new();
    for (status, verb) in [(Status::Added, "added"), (Status::Removed, "removed")] {
        let count = rules.iter().filter(|rule| rule.status == status).count();
        if count > 0 {
            tally.push(format!("{} {verb}", words::count(count, "rule")));
        }
    }
    tally
}

/// The rules that differ. Each line begins with `+`, `-` or `!`, as in a diff.
pub fn text(rules: &[RuleChange]) -> String {
    let mut text = String::new();
    for rule in rules {
        let sign = match rule.status {
            Status::Added => '+',
            Status::Changed => '!',
            Status::Removed => '-',
            Status::Same => continue,
        };
        let conditions = words::printable(&rule.conditions);
        let action = words::printable(&rule.action);
        text += &format!("{sign} rule {}: if {conditions}, {action}\n", rule.number);
        let rows: Vec<_> = rule.targets.iter().map(target_row).collect();
        for line in columns(&rows, &[1, 2]) {
            text += &format!("{sign}   {line}\n");
        }
    }
    text
}

fn target_row(target: &TargetChange) -> Vec<String> {
    let was = target.was.map(|was| format!("{was} -> "));
    vec![
        words::printable(&target.name),
        format!("{}{}", was.unwrap_or_default(), target.weight),
        format!("({})", words::percent(target.share)),
    ]
}
