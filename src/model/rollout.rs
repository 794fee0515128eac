//! The fields of a Rollout that decide what the controller does.

use std::sync::Arc;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    App, Autoscaler, BlueGreen, Canary, FrameName, HeaderRoute, Key, Kind, Object, Place, Result,
    Rule, ServiceRole, Step, WorkloadPods, annotation, json::Json, limits,
    step::ExperimentTemplate, template,
};

#[derive(Clone, Debug)]
pub struct Rollout {
    pub object: Object,
    pub strategy: Strategy,
    /// Where the manifest has none: its autoscaler's minimum, or else 1.
    pub replicas: i32,
    pub sized_by: SizedBy,
    pub paused: bool,
    /// The object that `workloadRef` names, if the app has it.
    workload: Option<Object>,
    pub workload_pods: Option<WorkloadPods>,
}

/// Where a Rollout's number of replicas comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizedBy {
    User,
    Manifest,
    /// Its autoscaler's minimum, or else Kubernetes' default.
    Default,
}

#[derive(Clone, Debug)]
pub enum Strategy {
    Canary(Arc<Canary>),
    BlueGreen(Arc<BlueGreen>),
}

impl Strategy {
    /// The fields of either strategy that hold an analysis.
    pub const ANALYSES: [&str; 3] = ["analysis", BlueGreen::ANALYSES[0], BlueGreen::ANALYSES[1]];

    fn read(rollout: &Object) -> Result<Strategy> {
        if !rollout.value.at(Canary::PATH).is_null() {
            Ok(Strategy::Canary(Canary::read(rollout)?.into()))
        } else if !rollout.value.at(BlueGreen::PATH).is_null() {
            Ok(Strategy::BlueGreen(BlueGreen::read(rollout)?.into()))
        } else {
            let message = "the Rollout has no strategy";
            let remedy = "add `canary` or `blueGreen` under spec.strategy";
            Err(Rule::InvalidSpec.at(rollout.place("spec.strategy"), message, remedy))
        }
    }

    /// The key under `spec.strategy`.
    pub fn name(&self) -> &'static str {
        match self {
            Strategy::Canary(_) => "canary",
            Strategy::BlueGreen(_) => "blueGreen",
        }
    }

    fn path(&self) -> &'static str {
        match self {
            Strategy::Canary(_) => Canary::PATH,
            Strategy::BlueGreen(_) => BlueGreen::PATH,
        }
    }
}

impl Rollout {
    /// `replicas` stands in for the manifest's, where an autoscaler decides.
    pub fn read(object: &Object, app: &App, replicas: Option<u32>) -> Result<Arc<Rollout>> {
        let workload = Rollout::workload_of(object).and_then(|key| app.get(&key));
        let strategy = Strategy::read(object)?;
        let (replicas, sized_by) = read_replicas(object, app, replicas)?;
        let workload_pods = workload.and_then(|own| WorkloadPods::of(object, &strategy, own, app));
        Ok(Arc::new(Rollout {
            strategy,
            replicas,
            sized_by,
            paused: object.value["spec"]["paused"] == true,
            workload: workload.cloned(),
            workload_pods,
            object: object.clone(),
        }))
    }

    pub fn key(&self) -> &Key {
        &self.object.key
    }

    pub fn name(&self) -> &str {
        &self.object.key.name
    }

    pub fn canary(&self) -> Option<&Canary> {
        match &self.strategy {
            Strategy::Canary(canary) => Some(canary),
            Strategy::BlueGreen(_) => None,
        }
    }

    pub fn blue_green(&self) -> Option<&BlueGreen> {
        match &self.strategy {
            Strategy::Canary(_) => None,
            Strategy::BlueGreen(blue_green) => Some(blue_green),
        }
    }

    /// A blue-green Rollout has none.
    pub fn steps(&self) -> &[Step] {
        self.canary().map_or(&[], |canary| &canary.steps)
    }

    /// The index of the last step, if it is a pause. That is where a built hold rests.
    pub fn final_pause(&self) -> Option<usize> {
        let (last, before) = self.steps().split_last()?;
        last.pause.is_some().then_some(before.len())
    }

    /// Each header route that a step sets, after the index of that step.
    pub fn header_routes(&self) -> impl Iterator<Item = (usize, &HeaderRoute)> {
        let steps = self.steps().iter().enumerate();
        let routes =
            steps.filter_map(|(index, step)| Some((index, step.set_header_route.as_deref()?)));
        routes.filter(|(_, route)| route.sets())
    }

    /// The weight that stands for all traffic.
    pub fn max_weight(&self) -> i32 {
        self.canary().map_or(100, |canary| canary.max_weight)
    }

    /// Whether `build` made it, so that its steps are those of a hold and no longer its own.
    pub fn is_built(&self) -> bool {
        self.object.annotation(annotation::HELD).is_some()
    }

    pub fn allows_weight(&self, weight: i32) -> bool {
        (0..=self.max_weight()).contains(&weight)
    }

    /// Whether stable shrinks as the canary grows: `dynamicStableScale`.
    pub fn is_dynamic(&self) -> bool {
        self.canary()
            .is_some_and(|canary| canary.dynamic_stable_scale)
    }

    /// The place of a field of the strategy.
    pub fn place(&self, path: &str) -> Place {
        self.object.place(self.strategy.path()).field(path)
    }

    pub fn step_place(&self, index: usize) -> Place {
        self.place("steps").index(index)
    }

    /// A frame's step, or the list of steps for a frame that is no step.
    pub fn frame_place(&self, frame: FrameName) -> Place {
        match frame {
            FrameName::Step(index) => self.step_place(index),
            _ => self.place("steps"),
        }
    }

    /// A field of the strategy, as written.
    pub fn field(&self, path: &str) -> &Value {
        self.object.value.at(self.strategy.path()).at(path)
    }

    /// The Service in a role, if the Rollout names one.
    pub fn service(&self, role: ServiceRole) -> Option<&str> {
        let name = match role {
            ServiceRole::Stable => &self.canary()?.stable_service,
            ServiceRole::Canary => &self.canary()?.canary_service,
            ServiceRole::Ping => &self.canary()?.ping_pong.as_ref()?.ping_service,
            ServiceRole::Pong => &self.canary()?.ping_pong.as_ref()?.pong_service,
            ServiceRole::Active => &self.blue_green()?.active_service,
            ServiceRole::Preview => &self.blue_green()?.preview_service,
        };
        Some(name.as_str()).filter(|name| !name.is_empty())
    }

    /// Whether ping and pong take turns as the stable side, with a router or without.
    pub fn has_sides(&self) -> bool {
        self.canary()
            .is_some_and(|canary| canary.ping_pong.is_some())
    }

    /// Each Service whose selector the controller sets, after the field that names it.
    pub fn services(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let roles = ServiceRole::ALL.into_iter();
        roles.filter_map(|role| Some((role.field(), self.service(role)?)))
    }

    pub fn service_keys(&self) -> impl Iterator<Item = Key> {
        let names = self.services().map(|(_, name)| name);
        names.map(|name| self.key().sibling(Kind::SERVICE, name))
    }

    /// Whether a Service selects its pods, the controller's hash aside.
    pub fn is_selected_by(&self, service: &Object) -> bool {
        service.key.namespace == self.key().namespace
            && template::is_selected_by(self.template(), service)
    }

    /// The autoscaler that may take it away from the size that it is planned at.
    pub fn resizer<'a>(&self, app: &'a App) -> Option<&'a Autoscaler> {
        app.resizer(self.key(), self.replicas.try_into().ok()?)
    }

    /// How many revisions back a rollback still skips the steps.
    pub fn rollback_window(&self) -> usize {
        let revisions = self.object.value.at("spec.rollbackWindow.revisions");
        revisions.as_u64().unwrap_or(0) as usize
    }

    /// The object that a Rollout's `workloadRef` names.
    pub fn workload_of(rollout: &Object) -> Option<Key> {
        let reference = Some(rollout.value.at("spec.workloadRef")).filter(|one| !one.is_null())?;
        let kind = Kind::of(reference["apiVersion"].text(), reference["kind"].text());
        Some(rollout.key.sibling(kind, reference["name"].text()))
    }

    /// The object that holds the pod template: the workload, or else the Rollout itself.
    pub fn template_owner(&self) -> &Object {
        self.workload.as_ref().unwrap_or(&self.object)
    }

    /// The object whose selector counts: the Rollout, or with none the owner of its template.
    pub fn selector_owner<'a>(rollout: &'a Object, template_owner: &'a Object) -> &'a Object {
        match rollout.value.at("spec.selector") {
            Value::Null => template_owner,
            _ => rollout,
        }
    }

    /// Where an object keeps its pod template. Only a PodTemplate has it at the top.
    pub fn template_path(owner: &Object) -> &'static str {
        match owner.value.get("template") {
            Some(_) if owner.key.kind != Kind::ROLLOUT => "template",
            _ => "spec.template",
        }
    }

    /// The pod template, through `workloadRef`; null if there is none.
    pub fn template(&self) -> &Value {
        let owner = self.template_owner();
        owner.value.at(Rollout::template_path(owner))
    }

    pub fn container_ports(&self) -> impl Iterator<Item = &Value> {
        let containers = self.template().at("spec.containers").items();
        containers
            .iter()
            .flat_map(|container| container["ports"].items())
    }

    /// The controller makes no Service for pods that list no port. Pods that the app does not
    /// describe are taken to have one.
    pub fn experiments_get_services(&self) -> bool {
        self.template().at("spec.containers").is_null() || self.container_ports().next().is_some()
    }

    /// What a hold in Git is tied to. Users store it, so this recipe never changes.
    pub fn release(&self) -> Option<String> {
        let mut template = Some(self.template())
            .filter(|template| !template.is_null())?
            .clone();
        template.sort_all_objects();
        Some(short_hash(&template.to_string()))
    }

    /// The Service that the controller makes for a template of the experiment at `step`.
    /// `infix` comes from [`experiment_infix`].
    pub fn experiment_service(
        &self,
        step: usize,
        template: &ExperimentTemplate,
        infix: &str,
    ) -> String {
        match template
            .service
            .as_ref()
            .map_or("", |service| service["name"].text())
        {
            "" => format!("{}{infix}{step}-{}", self.name(), template.name),
            name => name.into(),
        }
    }
}

/// What stands for the canary in the name of an experiment's Service. Only a cluster knows the
/// `number` of its revision.
pub fn experiment_infix(hash: &str, number: Option<&str>) -> String {
    format!("-{hash}-{}-", number.unwrap_or("REVISION"))
}

/// The first 8 hex digits of the text's SHA-256.
pub fn short_hash(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .take(4)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn read_replicas(object: &Object, app: &App, given: Option<u32>) -> Result<(i32, SizedBy)> {
    let place = || object.place("spec.replicas");
    let stated = Place::read::<Option<i64>>(place, object.value.at("spec.replicas"))?;
    let (replicas, sized_by) = match (given, stated) {
        (Some(given), _) => (given.into(), SizedBy::User),
        (None, Some(stated)) => (stated, SizedBy::Manifest),
        (None, None) => (app.default_size(&object.key).into(), SizedBy::Default),
    };
    let Ok(replicas) = usize::try_from(replicas) else {
        return Err(Rule::InvalidSpec.at(place(), "replicas is negative", "set it to 0 or more"));
    };
    limits::REPLICAS.check(replicas).map_err(|limit| {
        if given.is_some() {
            limit
        } else {
            limit.at(place())
        }
    })?;
    Ok((replicas as i32, sized_by))
}
