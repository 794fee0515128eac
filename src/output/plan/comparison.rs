//! What a plan says about a change: `change` for each Rollout, and the verdict on them all.

use std::collections::{BTreeMap, HashMap};

use serde::{Serialize, Serializer};

use super::{Plan, Timeline, overview::Summary, verdict::verdict};
use crate::{
    change::{self, Effect, Risk},
    model::{AppName, words},
    output::{
        Paint,
        paint::{BOLD, PLAIN},
    },
    timeline::Update,
};

/// What a change does to one Rollout.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    #[serde(serialize_with = "as_text")]
    pub update: Update,
    /// Why a revision is new, and then all else that differs in effect, the riskiest first.
    #[serde(rename = "summary", serialize_with = "as_sentences")]
    pub effects: Vec<Effect>,
    /// The riskiest first.
    pub risks: Vec<Risk>,
    /// What the edit does to a rollout that has not ended. None where a dump tells whether one has.
    #[serde(serialize_with = "as_optional_text")]
    pub in_flight: Option<Update>,
}

fn as_text<S: Serializer>(update: &Update, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(update)
}

fn as_optional_text<S: Serializer>(
    update: &Option<Update>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    update
        .map(|update| update.to_string())
        .serialize(serializer)
}

fn as_sentences<S: Serializer>(effects: &[Effect], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(effects.iter().map(|effect| &effect.text))
}

impl Change {
    pub fn new(update: Update, in_flight: Option<Update>, mut effects: Vec<Effect>) -> Change {
        effects.extend(in_flight.and_then(change::in_flight));
        let mut risks: Vec<_> = effects.iter().filter_map(|effect| effect.risk).collect();
        risks.sort();
        risks.dedup();
        Change {
            update,
            effects,
            risks,
            in_flight,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.update == Update::None && self.effects.is_empty()
    }

    pub(super) fn is_refused(&self) -> bool {
        self.risks.contains(&Risk::Refused)
    }

    /// What the sync does, in a few words.
    pub fn headline(&self) -> &'static str {
        match self.update {
            _ if self.is_refused() => "is refused",
            Update::None if self.is_empty() => "changes nothing",
            Update::None => "starts no rollout",
            Update::Starts => "starts a rollout",
            Update::SkipsSteps => "skips the steps",
            Update::Restarts => "restarts the rollout",
            Update::Creates => "creates the Rollout",
            Update::Deletes => "deletes the Rollout",
        }
    }
}

/// What a change does to all the apps.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// The base as it was named, with its commit. None for a dump.
    pub base: Option<String>,
    pub verdict: String,
    /// They are the same on both sides, and are not listed.
    pub unchanged_apps: usize,
    /// By app, why it cannot be compared. Its plan begins at rest.
    pub not_compared: BTreeMap<AppName, String>,
    /// By app, the `targetRevision` that the working tree stands in for.
    pub pinned: BTreeMap<AppName, String>,
    /// By app, the objects that differ and belong to no Rollout.
    pub other_objects: BTreeMap<AppName, Vec<String>>,
    /// Some revision would overtake one that is in flight. That is said once for all of them.
    #[serde(skip)]
    pub may_overtake: bool,
}

impl Plan {
    /// Puts the riskiest Rollouts first, and gives the verdict.
    pub fn with_comparison(mut self, mut comparison: Comparison) -> Plan {
        let summaries = self.by_rollout().into_iter().map(|one| Summary::of(&one));
        let ranks: HashMap<_, _> = summaries.map(|one| (one.title, one.rank)).collect();
        self.rollouts
            .sort_by_cached_key(|timeline| ranks[&timeline.title()]);
        let rollouts = self.by_rollout();
        let changes: Vec<_> = rollouts
            .iter()
            .filter_map(|one| one[0].change.as_ref())
            .collect();
        comparison.verdict = verdict(&changes, &comparison, self.left_out.len());
        comparison.may_overtake = changes
            .iter()
            .any(|one| one.in_flight == Some(Update::Starts));
        self.comparison = Some(comparison);
        self
    }

    /// Leaves out the Rollouts that `Comparison::hides`, unless there is only one.
    pub fn without_unchanged(mut self) -> Plan {
        let is_lone = self.by_rollout().len() == 1;
        if let Some(comparison) = self.comparison.as_ref().filter(|_| !is_lone) {
            self.rollouts.retain(|timeline| !comparison.hides(timeline));
        }
        self
    }
}

impl Timeline {
    pub(super) fn is_unchanged(&self) -> bool {
        self.change.as_ref().is_some_and(Change::is_empty)
    }
}

impl Comparison {
    /// A Rollout that a change from a base does not touch is at rest. One in a dump may not be.
    pub(super) fn hides(&self, timeline: &Timeline) -> bool {
        self.base.is_some() && timeline.is_unchanged()
    }

    /// The head of a plan in a terminal.
    pub(super) fn text(&self, paint: Paint) -> String {
        let mut text = paint.paragraph(BOLD, &self.verdict);
        for note in self.notes() {
            text += &paint.labelled(PLAIN, "", &note);
        }
        text
    }

    /// The sentence that names the base.
    pub(super) fn compared_with(&self) -> Option<String> {
        let base = self.base.as_ref()?;
        let mut sentence = format!("Compared with {base}, taken to be at rest.");
        if self.may_overtake {
            sentence += " A new revision takes the place of any that is still in flight.";
        }
        Some(sentence)
    }

    /// The base, and then the remarks.
    pub(super) fn notes(&self) -> Vec<String> {
        let base = self.compared_with();
        base.into_iter().chain(self.remarks()).collect()
    }

    /// What stands below the verdict, a sentence each.
    pub(super) fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for (app, why) in &self.not_compared {
            let name = app.given().unwrap_or("the app");
            by_reason.entry(why).or_default().push(name);
        }
        for (why, apps) in by_reason {
            remarks.push(format!("Not compared, as {why}: {}.", words::list(apps)));
        }
        if !self.pinned.is_empty() {
            let apps = self.pinned.iter();
            let apps = words::list(apps.map(|(app, revision)| format!("{app} ({revision})")));
            remarks.push(format!(
                "Argo CD syncs this only once its targetRevision has the change: {apps}."
            ));
        }
        if !self.other_objects.is_empty() {
            let objects = self
                .other_objects
                .iter()
                .map(|(app, objects)| match app.given() {
                    Some(app) => format!("{app} ({})", words::list(objects)),
                    None => words::list(objects),
                });
            remarks.push(format!(
                "Also changed, with no effect on a Rollout that rollcast can tell: {}.",
                words::list(objects)
            ));
        }
        remarks
    }
}
