//! Argo CD's syncs beside the controller's writes: the Application's `ignoreDifferences` and sync
//! options, held against the fields that the frames change.
//!
//! A key of a map is safe when it is ignored with `RespectIgnoreDifferences`. Anything in a list is
//! safe when it is ignored with `ApplyOutOfSyncOnly`, and never with the first option, which copies
//! the whole live list over Git's. Only these setups were seen to work, so the check asks for them,
//! even where `Application::landing` would let another pass. `docs/argocd.md` has what was observed.

mod by_git;
mod drift;
mod remedy;

use std::{collections::BTreeSet, sync::Arc};

pub use by_git::withdraw as withdraw_for_git;
use drift::Drift;

use crate::{
    forecast::{Forecast, RolloutPlan, TrafficMover},
    model::{Application, BuildEffect, Object, Place, Problem, Report, Rule, words},
};

pub fn check(forecast: &Forecast, report: &mut Report) {
    let app = &forecast.app;
    let mut judged = Vec::new();
    for (plan, _) in forecast.canary_plans() {
        let Some(application) = Application::of(&plan.rollout.object, app) else {
            continue;
        };
        if plan.mover == TrafficMover::Git {
            let ignored = by_git::ignored_weights(forecast, plan, application);
            report.on([plan.rollout.key()]).extend(ignored);
            continue;
        }
        let conflicts = conflicts(forecast, plan, application);
        if conflicts.iter().all(Conflict::is_understood) {
            judged.push((plan.rollout.key(), conflicts));
        }
    }
    let keys: BTreeSet<_> = judged.iter().map(|(key, _)| *key).collect();
    report.withdraw(|finding| {
        finding.rule.info().effect == BuildEffect::YieldsToApplication
            && finding.rollouts.iter().all(|key| keys.contains(key))
    });
    for (key, conflicts) in &judged {
        report
            .on([*key])
            .extend(conflicts.iter().filter_map(Conflict::finding));
    }
}

/// An object that both Git and the controller write.
struct Conflict<'a> {
    application: Application<'a>,
    object: &'a Object,
    /// Every difference that some frame has from Git.
    all: BTreeSet<Drift>,
    /// Those that `ignoreDifferences` leaves.
    unignored: BTreeSet<Drift>,
    /// The entry of `ignoreDifferences` that is about the object.
    entry: Option<usize>,
    is_partly_unknown: bool,
}

fn conflicts<'a>(
    forecast: &'a Forecast,
    plan: &RolloutPlan,
    application: Application<'a>,
) -> Vec<Conflict<'a>> {
    let in_git: Vec<_> = plan
        .keys
        .iter()
        .filter_map(|key| forecast.app.get(key))
        .collect();
    if in_git.is_empty() {
        return Vec::new();
    }
    let frames = forecast.frames_from_rest(plan);
    let mut conflicts = Vec::new();
    for object in in_git {
        let mut versions: Vec<_> = frames
            .iter()
            .filter_map(|frame| frame.objects.get(&object.key))
            .collect();
        versions.dedup_by_key(|version| Arc::as_ptr(&version.value));
        let mut all = BTreeSet::new();
        for version in &versions {
            drift::collect(&object.value, &version.value, &mut all);
        }
        if all.is_empty() {
            continue;
        }
        let ignored = application.ignored(object);
        let compared = ignored.strip(&object.value);
        let mut unignored = BTreeSet::new();
        for version in &versions {
            drift::collect(&compared, &ignored.strip(&version.value), &mut unignored);
        }
        conflicts.push(Conflict {
            application,
            object,
            all,
            unignored,
            entry: ignored.entry,
            is_partly_unknown: ignored.is_partly_unknown(),
        });
    }
    conflicts
}

impl Conflict<'_> {
    /// Whether the verdict holds whatever the entries that cannot be read do.
    fn is_understood(&self) -> bool {
        self.unignored.is_empty() || !self.is_partly_unknown
    }

    /// A key needs one sync option and a list the other, and the first spoils the second.
    fn has_key_and_list(&self) -> bool {
        self.has_list() && self.all.iter().any(Drift::is_key)
    }

    fn has_list(&self) -> bool {
        !self.all.iter().all(Drift::is_key)
    }

    /// The sync option that keeps the controller's writes.
    fn needed_option(&self) -> &'static str {
        match self.has_list() {
            true => Application::ONLY_OUT_OF_SYNC,
            false => Application::KEEPS_KEYS,
        }
    }

    fn place(&self, path: &str) -> Place {
        self.application.object.place("spec").field(path)
    }

    fn finding(&self) -> Option<Problem> {
        let key = &self.object.key;
        let respect = self.application.option(Application::RESPECT);
        let needed = self.application.option(self.needed_option());
        let options = self.place("syncPolicy.syncOptions");
        let problem = if !self.unignored.is_empty() {
            self.not_ignored()
        } else if let Some(index) = respect.filter(|_| self.has_list()) {
            let message = format!(
                "with this option a sync copies the whole live list into {key}, \
                 so no edit of that route in Git ever lands"
            );
            let remedy = if self.has_key_and_list() {
                "take the ignored key out of Git, and use `ApplyOutOfSyncOnly=true` instead"
            } else {
                "use `ApplyOutOfSyncOnly=true` instead, and edit the route only at rest"
            };
            Rule::SyncNeverLands.at(options.index(index), message, remedy)
        } else if needed.is_none() || self.has_key_and_list() {
            let undoer = match self.application.shield() {
                Some(_) => "an edit of it",
                None => "any sync",
            };
            let message = format!(
                "`ignoreDifferences` only hides what the controller writes in {key}, \
                 and {undoer} in mid-rollout still undoes it"
            );
            Rule::SyncUndoesRollout.at(options, message, "give the Application this option")
        } else {
            return None;
        };
        let block = remedy::block(self);
        Some(
            problem
                .pasting(block)
                .see(self.object.place("spec"), "Git's version"),
        )
    }

    fn not_ignored(&self) -> Problem {
        let fields = words::list(
            self.unignored
                .iter()
                .map(|drift| format!("`{}`", remedy::path(drift))),
        );
        let when = if self.application.self_heals() {
            "`selfHeal` undoes that at once"
        } else {
            "any sync in mid-rollout undoes that"
        };
        let message = format!(
            "the controller writes {fields} in {}, and {when}",
            self.object.key
        );
        let place = match self.entry {
            Some(index) => self.place("ignoreDifferences").index(index),
            None => self.place("ignoreDifferences"),
        };
        let has_respect = self.application.option(Application::RESPECT).is_some();
        let remedy = match self.has_list() {
            true if has_respect => {
                "put this in the Application, in place of `RespectIgnoreDifferences=true`, \
                 and edit the route only at rest"
            }
            true => "put this in the Application, and edit the route only at rest",
            false => "put this in the Application",
        };
        let rule = if self.unignored.iter().any(remedy::was_tried) {
            Rule::SyncUndoesRollout
        } else {
            Rule::WeightCommitted
        };
        rule.at(place, message, remedy)
    }
}
