//! A ConfigMap or Secret that Kustomize renamed, and a pod that still reads the old name.

use std::collections::HashMap;

use super::Reporter;
use crate::model::{App, ConfigRef, Key, Kind, Object, Rollout, Rule, names};

/// What may have been renamed: the ConfigMaps and Secrets that end in a generator's hash, by their
/// names without it, and the others that a tool has built. A `nameReference` is known to mend
/// only these kinds.
pub struct Candidates<'a>(HashMap<Key, &'a Object>);

impl<'a> Candidates<'a> {
    pub fn of(app: &'a App) -> Candidates<'a> {
        let mut candidates = HashMap::new();
        for object in app.all(&Kind::CONFIG_MAP).chain(app.all(&Kind::SECRET)) {
            let key = &object.key;
            if let Some(name) = without_hash(&key.name) {
                candidates.insert(key.sibling(key.kind.clone(), name), object);
            } else if object.origin.document.is_built() {
                candidates.insert(key.clone(), object);
            }
        }
        Candidates(candidates)
    }

    /// What the app lacks may live outside it, so only a renamed twin makes a finding.
    pub fn check(&self, rollout: &Rollout, app: &App, report: &mut Reporter) {
        if self.0.is_empty() {
            return;
        }
        let owner = rollout.template_owner();
        for reference in ConfigRef::all(rollout.template()) {
            if reference.source(rollout.key(), app).is_some() {
                continue;
            }
            let key = rollout.key().sibling(reference.kind, reference.name);
            let mut renamings = names::with_affixes(reference.name, &owner.key.name);
            let twin = renamings.find_map(|name| self.0.get(&key.sibling(key.kind.clone(), &name)));
            let Some(renamed) = twin else {
                continue;
            };
            let outcome = if reference.is_optional {
                "the pods start without it"
            } else {
                "no new pod can start"
            };
            let message = format!(
                "{key} is named `{}` in the app, so {outcome}",
                renamed.key.name
            );
            let remedy = "Kustomize does not rename inside a Rollout unless told to: \
                          add a `nameReference` for this field under `configurations`";
            let mut place = owner.place(Rollout::template_path(owner)).key("spec");
            place.path.extend(reference.path);
            let problem = Rule::ConfigRenamed.at(place, message, remedy);
            report.add(problem.see(renamed.place("metadata.name"), "the new name"));
        }
    }
}

/// A generator ends a name with a dash and ten characters of this alphabet.
fn without_hash(name: &str) -> Option<&str> {
    let (base, hash) = name.rsplit_once('-')?;
    let is_hash = hash.len() == 10 && hash.chars().all(|c| "2456789bcdfghkmt".contains(c));
    is_hash.then_some(base)
}
