//! Discovered apps that are skipped or fail, which hide no other.

use std::collections::BTreeMap;

use super::Job;
use crate::{
    model::{Failure, words},
    output::Terminal,
    read::config::AppConfig,
};

pub struct LeftOut<'a> {
    pub app: &'a AppConfig,
    pub failure: Failure,
}

impl LeftOut<'_> {
    /// What went wrong, with the app's name before each message.
    pub fn named(&self) -> Failure {
        self.failure.clone().about(&self.app.description.name)
    }
}

/// What a command made of a job's apps.
pub struct Outcomes<'a, T> {
    pub done: Vec<T>,
    pub left_out: Vec<LeftOut<'a>>,
    /// The problems of the apps that the user named. Any fails the run.
    pub failure: Failure,
}

impl<'a, T> Outcomes<'a, T> {
    pub(super) fn of(results: impl Iterator<Item = (&'a AppConfig, Result<T, Failure>)>) -> Self {
        let mut outcomes = Outcomes {
            done: Vec::new(),
            left_out: Vec::new(),
            failure: Failure::default(),
        };
        for (app, result) in results {
            match result {
                Ok(done) => outcomes.done.push(done),
                Err(failure) if app.discovered.is_some() => {
                    outcomes.left_out.push(LeftOut { app, failure })
                }
                Err(failure) => outcomes
                    .failure
                    .0
                    .extend(failure.about(&app.description.name).0),
            }
        }
        outcomes
    }

    /// The discovered apps that should have been built, and were not.
    pub fn broken(&self) -> impl Iterator<Item = &LeftOut<'a>> {
        self.left_out.iter().filter(|left| !left.failure.is_skip())
    }

    pub(super) fn tell_skipped(&self, terminal: &Terminal) {
        let skipped = self.left_out.iter().filter(|left| left.failure.is_skip());
        let notes = skipped.map(|left| (left.app, left.failure.summary()));
        for (apps, reason) in grouped(notes) {
            terminal.note(&format!("skipped {apps}: {reason}"));
        }
    }

    /// Tells of the broken apps. Fails if the user named one, or if no other has anything to show.
    pub(super) fn settle(self, terminal: &Terminal) -> Result<Self, Failure> {
        let broken: Vec<_> = self.broken().flat_map(|left| left.named().0).collect();
        if !self.failure.0.is_empty() || self.done.is_empty() && !broken.is_empty() {
            return Err(Failure([broken, self.failure.0].concat()));
        }
        if !broken.is_empty() {
            terminal.fail(&Failure(broken));
        }
        Ok(self)
    }
}

impl Job {
    /// What was assumed in the search for the apps.
    pub fn tell_notes(&self, terminal: &Terminal) {
        let built = self.apps.iter().filter(|app| app.obstacle().is_none());
        let notes = built.flat_map(|app| {
            let notes = app.discovered.iter().flat_map(|found| &found.notes);
            notes.map(move |note| (app, note.clone()))
        });
        let of_apps = grouped(notes).map(|(apps, note)| format!("{apps}: {note}"));
        for note in self.notes.iter().cloned().chain(of_apps) {
            terminal.note(&note);
        }
    }
}

/// Each text once, after the names of the apps that it is about.
fn grouped<'a>(
    notes: impl Iterator<Item = (&'a AppConfig, String)>,
) -> impl Iterator<Item = (String, String)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (app, note) in notes {
        groups.entry(note).or_default().push(&app.description.name);
    }
    groups
        .into_iter()
        .map(|(note, apps)| (words::list(apps), note))
}
