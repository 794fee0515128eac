//! The controller's state, read from what it wrote into a cluster.

use serde_json::Value;

use super::{
    Controller, Revision, RunningExperiment, Selects, State, Targets,
    state::{AnalysisRun, Deadline, Progress, ReplicaSet, Written},
};
use crate::model::{
    App, Kind, Object, ServiceRole, Side,
    json::Json,
    template::{self, HASH_LABEL},
};

/// A revision that the cluster has a ReplicaSet for.
#[derive(Clone)]
pub struct KnownRevision {
    pub name: Revision,
    pub hash: String,
    pub number: u64,
    pub template: Value,
}

impl Controller {
    /// `replica_sets` are those that the Rollout owns, and `cluster` has its Services.
    pub fn observe(
        &self,
        mut replica_sets: Vec<&Object>,
        cluster: &App,
        is_crashing: impl Fn(&Object) -> bool,
    ) -> (State, Vec<KnownRevision>) {
        let status = &self.rollout.object.value["status"];
        replica_sets.sort_by_key(|object| (object.age(), number(object)));
        let mut known = name_revisions(status, &replica_sets);
        let by_hash = |hash: &Value| {
            known
                .iter()
                .find(|known| *hash == known.hash)
                .map(|known| known.name)
        };
        let current = by_hash(&status["currentPodHash"]).unwrap_or(Revision::New);
        let side = status.at("canary.stablePingPong").text().parse();
        let side = side.unwrap_or(Side::UNSTATED);
        let sets = replica_sets.iter().zip(&known);
        let mut state = State {
            replica_sets: sets
                .map(|(object, known)| ReplicaSet {
                    is_crashing: is_crashing(object),
                    ..self.replica_set(object, known.name)
                })
                .collect(),
            template: current,
            current,
            stable: by_hash(&status["stableRS"]),
            paused: self.rollout.paused,
            progress: self.progress(status),
            side,
            ..State::default()
        };

        for role in ServiceRole::ALL {
            let key = self
                .rollout
                .service(role)
                .map(|name| self.rollout.key().sibling(Kind::SERVICE, name));
            let hash = key
                .and_then(|key| cluster.get(&key))
                .and_then(|service| service.value.at("spec.selector").get(HASH_LABEL));
            if let Some(hash) = hash {
                state.selectors[role] = by_hash(hash).map_or(Selects::None, Selects::Only);
            }
        }

        let weights = status.at("canary.weights");
        if weights.is_object() {
            let has_experiment = self
                .rollout
                .steps()
                .get(state.step())
                .is_some_and(|step| step.experiment.is_some());
            let written = Written {
                weight: count(weights.at("canary.weight")),
                stable_weight: count(weights.at("stable.weight")),
                canary: by_hash(weights.at("canary.podTemplateHash")).unwrap_or(current),
                stable: by_hash(weights.at("stable.podTemplateHash")).unwrap_or(Revision::Old),
                side,
                experiment: (has_experiment && !weights["additional"].items().is_empty())
                    .then_some(RunningExperiment {
                        step: state.step(),
                        canary: current,
                        stable: Revision::Old,
                    }),
            };
            state.written = Some(written);
            if self
                .routers
                .iter()
                .any(|wiring| wiring.targets == Targets::Subsets)
            {
                state.selectors.subsets = Some((written.stable, written.canary));
            }
        }
        let template = match self.is_unseen() && !known.is_empty() {
            true => state.revision_of(self.rollout.template(), &mut known),
            false => current,
        };
        state.set_template(template);
        (state, known)
    }

    /// Whether the Rollout has a template that the controller has not yet acted on.
    fn is_unseen(&self) -> bool {
        let manifest = &self.rollout.object.value;
        let generation = manifest.at("metadata.generation").to_string();
        let is_seen = *manifest.at("status.observedGeneration") == generation;
        !is_seen && !self.rollout.template().is_null()
    }

    fn replica_set(&self, object: &Object, revision: Revision) -> ReplicaSet {
        let desired = count(object.value.at("spec.replicas"));
        let sized_for = object.annotation("rollout.argoproj.io/desired-replicas");
        ReplicaSet {
            revision,
            desired,
            available: count(object.value.at("status.availableReplicas")),
            is_crashing: false,
            // The clock is not read, so that the same dump gives the same plan.
            deadline: match object.annotation("scale-down-deadline") {
                None | Some("") => Deadline::Unset,
                Some(_) if desired == 0 => Deadline::Passed,
                Some(_) => Deadline::Pending,
            },
            sized_for: sized_for
                .and_then(|text| text.parse().ok())
                .unwrap_or(self.rollout.replicas),
            number: number(object),
        }
    }

    fn progress(&self, status: &Value) -> Progress {
        let is_paused_for = |reason: &str| {
            status["pauseConditions"]
                .items()
                .iter()
                .any(|pause| pause["reason"] == reason)
        };
        let analysis = |field: &str| match status["blueGreen"][field]["status"].as_str() {
            None => AnalysisRun::NotStarted,
            Some("Successful") => AnalysisRun::Passed,
            Some(_) => AnalysisRun::Running,
        };
        Progress {
            aborted: status["abort"] == true,
            promote_full: status["promoteFull"] == true,
            inconclusive: is_paused_for("InconclusiveAnalysisRun")
                || is_paused_for("InconclusiveExperiment"),
            step: (count(&status["currentStepIndex"]) as usize).min(self.rollout.steps().len()),
            holding: false,
            awaits_promotion: is_paused_for("BlueGreenPause"),
            outgrows_preview: status.at("blueGreen.scaleUpPreviewCheckPoint") == true,
            analysis_before: analysis("prePromotionAnalysisRunStatus"),
            analysis_after: analysis("postPromotionAnalysisRunStatus"),
        }
    }
}

fn name_revisions(status: &Value, replica_sets: &[&Object]) -> Vec<KnownRevision> {
    let mut known = Vec::<KnownRevision>::new();
    for (age, object) in replica_sets.iter().enumerate() {
        let hash = object.value.at("metadata.labels")[HASH_LABEL].text();
        let name = if known.iter().any(|earlier| earlier.hash == hash) {
            Revision::Other(age)
        } else if status["stableRS"] == hash {
            Revision::Old
        } else if status["currentPodHash"] == hash {
            Revision::New
        } else {
            Revision::Other(age)
        };
        known.push(KnownRevision {
            name,
            hash: hash.into(),
            number: number(object),
            template: template::of_replica_set(object),
        });
    }
    known
}

fn number(replica_set: &Object) -> u64 {
    let number = replica_set.annotation("rollout.argoproj.io/revision");
    number.and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// Go leaves out a count of 0. No real count is near the bound, which keeps sums from overflowing.
fn count(value: &Value) -> i32 {
    value.as_i64().unwrap_or(0).clamp(0, 1 << 24) as i32
}
