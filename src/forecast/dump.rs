//! What `kubectl get` printed, as the start of a plan.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde_json::Value;

use super::{Assumptions, Forecast, RolloutPlan, Start, status};
use crate::{
    model::{
        App, CanaryRollout, Failure, Key, Kind, Object, Problem, Result, Rollout, Rule,
        SteeredServices, experiment_infix, json::Json, template::HASH_LABEL,
    },
    router::{Cluster, table},
    timeline::KnownRevision,
};

const POD: Kind = Kind::new("", "Pod");

impl Forecast {
    /// The plan of each Rollout in a dump, from where it stands.
    pub fn of_dump(dump: App, assumptions: Assumptions) -> Result<Forecast, Failure> {
        let mut forecast = Forecast::new(as_manifests(&dump), assumptions).with_routes_at_rest();
        forecast.is_dump = true;
        for left in &mut forecast.unplanned {
            for problem in &mut left.problems {
                if let (Some(Rule::MissingObject), Some(rollout)) = (problem.rule, &left.rollout) {
                    let remedy = format!("if the cluster has it, {}", dump_again(rollout));
                    *problem = problem.clone().with_remedy(remedy);
                }
            }
        }
        let owned = Owned::of(&dump);
        let selected = forecast
            .plans
            .iter_mut()
            .filter(|plan| forecast.assumptions.selects(plan.rollout.key()));
        Failure::gather(selected.map(|plan| {
            plan.start = Some(plan.start_in(&dump, &owned)?);
            Ok::<_, Problem>(())
        }))?;
        Ok(forecast)
    }

    /// Takes the weights, header routes and experiments of the moment out of the app's own objects.
    fn with_routes_at_rest(self) -> Forecast {
        let routes = self
            .routes_at_rest()
            .map(|object| (object.key.clone(), vec![object.clone()]))
            .collect();
        Forecast::new(self.app.replace(routes), self.assumptions)
    }
}

/// The namespaces of a dump that an app is deployed to or that its running Rollouts route in,
/// without the Rollouts of other apps.
pub fn part_of_dump(dump: &App, app: &App, assumptions: &Assumptions) -> App {
    let running = app
        .all(&Kind::ROLLOUT)
        .filter_map(|rollout| dump.get(&rollout.key));
    let plans = running.filter_map(|rollout| RolloutPlan::read(rollout, dump, assumptions).ok());
    let routed: Vec<_> = plans.flat_map(|plan| plan.keys).collect();
    let keys = app.objects.iter().map(|object| &object.key).chain(&routed);
    let namespaces: HashSet<_> = keys.map(|key| &key.namespace).collect();
    let is_own = |object: &&Object| {
        (object.key.kind.is_cluster_scoped() || namespaces.contains(&object.key.namespace))
            && (object.key.kind != Kind::ROLLOUT || app.get(&object.key).is_some())
    };
    let own = dump.objects.iter().filter(is_own).cloned();
    App::new(app.name.clone(), own.collect(), Vec::new())
}

/// Whether a Rollout was read from a cluster, and not written for one.
pub fn is_dumped(rollout: &Object) -> bool {
    rollout.value["status"].get("observedGeneration").is_some()
        || rollout.value["status"].get("currentPodHash").is_some()
}

/// The owner of an object, unless an earlier one of that name left the object behind.
fn owner_in(dump: &App, object: &Object) -> Option<Key> {
    let owner = object.owner()?;
    let is_left_behind = dump
        .get(&owner)
        .is_some_and(|now| object.outlived_namesake_of(now));
    (!is_left_behind).then_some(owner)
}

/// The objects that people deployed, without what the controller has made.
fn as_manifests(dump: &App) -> App {
    let is_made = |object: &Object| {
        let Some(owner) = object.owner() else {
            return object.key.kind == POD;
        };
        if object.key.kind == Kind::INGRESS {
            // Any other stays, for its router to judge.
            let owner = owner_in(dump, object).filter(|owner| owner.kind == Kind::ROLLOUT);
            return owner.is_some_and(|rollout| dump.get(&rollout).is_some());
        }
        let makers = ["Rollout", "Experiment", "Deployment"];
        object.key.kind == POD || makers.contains(&&*owner.kind.to_string())
    };
    let mut objects: Vec<_> = dump
        .objects
        .iter()
        .filter(|object| !is_made(object))
        .cloned()
        .collect();
    let read = |object| Rollout::read(object, dump, None).ok();
    let rollouts: Vec<_> = dump.all(&Kind::ROLLOUT).filter_map(read).collect();
    let steered = SteeredServices::of(rollouts.iter().map(Arc::as_ref));
    // On any other Service the hash is a person's own pin.
    let is_steered = |object: &&mut Object| object.key.kind == Kind::SERVICE && steered.has(object);
    for service in objects.iter_mut().filter(is_steered) {
        service.edit().remove_entry("spec.selector", HASH_LABEL);
    }
    let mut app = App::new(dump.name.clone(), objects, dump.flaws.clone());
    app.has_live_sizes = true;
    app
}

/// The objects of a dump, by the one that controls them.
pub(super) struct Owned<'a>(HashMap<Key, Vec<&'a Object>>);

impl<'a> Owned<'a> {
    fn of(dump: &'a App) -> Owned<'a> {
        let mut owned = HashMap::<_, Vec<_>>::new();
        for object in &dump.objects {
            if let Some(owner) = owner_in(dump, object) {
                owned.entry(owner).or_default().push(object);
            }
        }
        Owned(owned)
    }

    pub fn by(&self, owner: &Key, kind: Kind) -> Vec<&'a Object> {
        let all = self.0.get(owner).into_iter().flatten();
        all.copied()
            .filter(|object| object.key.kind == kind)
            .collect()
    }

    pub fn pods_of(&self, replica_set: &Object) -> Vec<&'a Object> {
        self.by(&replica_set.key, POD)
    }
}

impl RolloutPlan {
    fn start_in(&self, dump: &App, owned: &Owned) -> Result<Start> {
        let rollout = &self.rollout.object;
        let replica_sets = owned.by(&rollout.key, Kind::REPLICA_SET);
        check_complete(&self.rollout, &replica_sets, dump)?;
        let is_crashing = |replica_set: &Object| status::is_crashing(replica_set, owned);
        let (state, revisions) = self
            .controller
            .observe(replica_sets.clone(), dump, is_crashing);
        let mut objects = Cluster::default();
        objects.deploy(dump, &self.keys);

        let mut start = self.start_at(state, objects, true);
        start.status = status::sentences(rollout, &replica_sets, &revisions, owned);
        start.revisions = revisions;
        start
            .course
            .extend(self.controller.ahead(&start.course[0].state));
        Ok(start)
    }
}

/// One object of a kind may really be missing from the cluster, which is a finding. If all are, the
/// command left the kind out.
fn check_complete(rollout: &Arc<Rollout>, replica_sets: &[&Object], dump: &App) -> Result<()> {
    let object = &rollout.object;
    let lacks = |what: &str, field: &str| {
        let message = format!("the dump lacks {what} of {}", object.key);
        Err(Problem::new(message, dump_again(rollout)).at(object.place(field)))
    };
    if !is_dumped(object) {
        return lacks("the status", "kind");
    }
    for field in ["status.currentPodHash", "status.stableRS"] {
        let hash = object.value.at(field);
        let has_hash =
            |replica_set: &&Object| replica_set.value.at("metadata.labels")[HASH_LABEL] == *hash;
        if !hash.text().is_empty() && !replica_sets.iter().any(has_hash) {
            return lacks(&format!("the ReplicaSet with hash {}", hash.text()), field);
        }
    }
    let is_left_out = |kind: &Kind| {
        dump.all(kind)
            .all(|other| other.key.namespace != object.key.namespace)
    };
    if rollout.services().next().is_some() && is_left_out(&Kind::SERVICE) {
        return lacks("the Services", "spec.strategy");
    }
    match Rollout::workload_of(object) {
        Some(workload) if is_left_out(&workload.kind) => {
            lacks(&format!("the {}", workload.kind), "spec.workloadRef")
        }
        _ => Ok(()),
    }
}

/// The remedy for a dump that lacks something.
fn dump_again(rollout: &Arc<Rollout>) -> String {
    let mut resources = vec!["rollouts", "replicasets", "services", "ingresses"];
    if let Some(canary) = CanaryRollout::of(rollout) {
        resources.extend(
            table::chosen(&canary)
                .iter()
                .flat_map(|router| router.resources()),
        );
    }
    let workload =
        Rollout::workload_of(&rollout.object).map(|key| format!("{}s", key.kind).to_lowercase());
    resources.extend(workload.as_deref().filter(|kind| *kind != "replicasets"));
    resources.extend(["pods", "analysistemplates", "analysisruns"]);
    format!(
        "dump with `kubectl get {} -n {} -o yaml`",
        resources.join(","),
        rollout.key().namespace
    )
}

/// Writes each hash that the cluster holds as its revision's name, as frames from rest have it.
pub(super) fn name_hashes(mut objects: Cluster, revisions: &[KnownRevision]) -> Cluster {
    fn rename(value: &mut Value, known: &KnownRevision) {
        match value {
            Value::String(text) if text.contains(&known.hash) => {
                let name = known.name.hash();
                let experiment = experiment_infix(&known.hash, Some(&known.number.to_string()));
                *text = text
                    .replace(&experiment, &experiment_infix(&name, None))
                    .replace(&known.hash, &name);
            }
            Value::Array(items) => items.iter_mut().for_each(|item| rename(item, known)),
            Value::Object(fields) => fields.values_mut().for_each(|field| rename(field, known)),
            _ => {}
        }
    }
    for known in revisions.iter().filter(|known| !known.hash.is_empty()) {
        objects
            .objects_mut()
            .for_each(|object| rename(object.edit(), known));
    }
    objects
}
