//! The fields of a Rollout that decide what the controller does.

use std::{fmt, str::FromStr};

use serde::Deserialize;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{
    App, Key, Kind, Object, Place, Result, Rule, Step,
    json::{Json, without_nulls},
    limits,
    step::ExperimentTemplate,
};

/// Which of pingPong's two Services is the stable one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Side {
    #[default]
    Ping,
    Pong,
}

impl Side {
    pub fn other(self) -> Side {
        if self == Side::Ping {
            Side::Pong
        } else {
            Side::Ping
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Side::Ping { "ping" } else { "pong" })
    }
}

impl FromStr for Side {
    type Err = String;

    fn from_str(text: &str) -> Result<Side, String> {
        let side = [Side::Ping, Side::Pong]
            .into_iter()
            .find(|side| side.to_string() == text);
        side.ok_or_else(|| "the stable side is ping or pong".into())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Canary {
    pub stable_service: String,
    pub canary_service: String,
    pub ping_pong: Option<PingPong>,
    pub steps: Vec<Step>,
    /// Each router reads its own entry.
    pub traffic_routing: Option<Map<String, Value>>,
    pub dynamic_stable_scale: bool,
    pub min_pods_per_replica_set: Option<i32>,
    pub max_surge: Option<Value>,
    pub max_unavailable: Option<Value>,
    pub scale_down_delay_seconds: Option<i32>,
    pub scale_down_delay_revision_limit: Option<i32>,
    pub abort_scale_down_delay_seconds: Option<i32>,
    pub replica_progress_threshold: Option<Threshold>,
    pub analysis: Option<Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PingPong {
    pub ping_service: String,
    pub pong_service: String,
}

impl PingPong {
    pub fn service(&self, side: Side) -> &str {
        if side == Side::Ping {
            &self.ping_service
        } else {
            &self.pong_service
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Threshold {
    #[serde(rename = "type")]
    pub unit: String,
    pub value: i32,
}

/// A canary Rollout.
#[derive(Clone, Debug)]
pub struct Rollout {
    pub object: Object,
    pub canary: Canary,
    /// The controller writes 1 where the manifest has none.
    pub replicas: i32,
    /// The weight that stands for all traffic.
    pub max_weight: i32,
    pub managed_routes: Vec<String>,
    pub paused: bool,
    /// The object that `workloadRef` names, if the app has it.
    workload: Option<Object>,
}

pub enum Strategy {
    Canary(Box<Rollout>),
    BlueGreen,
}

const CANARY: &str = "spec.strategy.canary";

impl Rollout {
    /// `replicas` stands in for the manifest's, where an autoscaler decides.
    pub fn read(object: &Object, app: &App, replicas: Option<u32>) -> Result<Strategy> {
        let spec = &object.value["spec"];
        let strategy = &spec["strategy"];
        if strategy["canary"].is_null() {
            if !strategy["blueGreen"].is_null() {
                return Ok(Strategy::BlueGreen);
            }
            let message = "the Rollout has no strategy";
            let remedy = "add `canary` or `blueGreen` under spec.strategy";
            return Err(Rule::InvalidSpec.at(object.place("spec.strategy"), message, remedy));
        }
        let steps = strategy["canary"]["steps"].items().len();
        limits::STEPS
            .check(steps)
            .map_err(|limit| limit.at(object.place(CANARY).field("steps")))?;
        let canary: Canary =
            Place::read(|| object.place(CANARY), &without_nulls(&strategy["canary"]))?;
        let routing = &strategy["canary"]["trafficRouting"];
        let total_place = || {
            object
                .place(CANARY)
                .field("trafficRouting.maxTrafficWeight")
        };
        let max_weight =
            Place::read::<Option<i32>>(total_place, &routing["maxTrafficWeight"])?.unwrap_or(100);
        if max_weight <= 0 {
            let message = "maxTrafficWeight is not positive, and the controller divides by it";
            return Err(Rule::InvalidSpec.at(
                total_place(),
                message,
                "remove it, or set it to 100 or more",
            ));
        }
        Ok(Strategy::Canary(Box::new(Rollout {
            canary,
            replicas: read_replicas(object, replicas)?,
            max_weight,
            managed_routes: routing["managedRoutes"]
                .items()
                .iter()
                .map(|r| r["name"].text().into())
                .collect(),
            paused: spec["paused"] == true,
            workload: Rollout::workload_of(object)
                .and_then(|key| app.get(&key))
                .cloned(),
            object: object.clone(),
        })))
    }

    pub fn key(&self) -> &Key {
        &self.object.key
    }

    pub fn name(&self) -> &str {
        &self.object.key.name
    }

    /// The place of a field of `spec.strategy.canary`.
    pub fn place(&self, path: &str) -> Place {
        self.object.place(CANARY).field(path)
    }

    pub fn step_place(&self, index: usize) -> Place {
        self.place("steps").index(index)
    }

    /// A field of `spec.strategy.canary`, as written.
    pub fn field(&self, path: &str) -> &Value {
        self.object.value.at(CANARY).at(path)
    }

    /// An entry of `trafficRouting`.
    pub fn routing(&self, key: &str) -> Option<&Value> {
        self.canary.traffic_routing.as_ref()?.get(key)
    }

    /// Each Service whose selector the controller sets, after the field that names it.
    pub fn services(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let Canary {
            stable_service,
            canary_service,
            ping_pong,
            ..
        } = &self.canary;
        let sides = ping_pong.iter().flat_map(|sides| {
            [
                ("pingPong.pingService", &sides.ping_service),
                ("pingPong.pongService", &sides.pong_service),
            ]
        });
        let all = [
            ("stableService", stable_service),
            ("canaryService", canary_service),
        ]
        .into_iter()
        .chain(sides);
        all.filter(|(_, name)| !name.is_empty())
            .map(|(field, name)| (field, name.as_str()))
    }

    /// The object that a Rollout's `workloadRef` names.
    pub fn workload_of(rollout: &Object) -> Option<Key> {
        let reference = rollout.value["spec"]
            .get("workloadRef")
            .filter(|reference| !reference.is_null())?;
        let kind = Kind::of(reference["apiVersion"].text(), reference["kind"].text());
        Some(rollout.key.sibling(kind, reference["name"].text()))
    }

    /// The pod template, through `workloadRef`; null if there is none.
    pub fn template(&self) -> &Value {
        match &self.workload {
            Some(workload) => workload
                .value
                .get("template")
                .unwrap_or(workload.value.at("spec.template")),
            None => self.object.value.at("spec.template"),
        }
    }

    pub fn container_ports(&self) -> impl Iterator<Item = &Value> {
        self.template()
            .at("spec.containers")
            .items()
            .iter()
            .flat_map(|container| container["ports"].items())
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
    pub fn experiment_service(&self, step: usize, template: &ExperimentTemplate) -> String {
        match template
            .service
            .as_ref()
            .map_or("", |service| service["name"].text())
        {
            "" => format!("{}-HASH-new-REVISION-{step}-{}", self.name(), template.name),
            name => name.into(),
        }
    }
}

/// The first 8 hex digits of the text's SHA-256.
pub fn short_hash(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .take(4)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn read_replicas(object: &Object, given: Option<u32>) -> Result<i32> {
    let place = || object.place("spec.replicas");
    let stated = Place::read::<Option<i64>>(place, object.value.at("spec.replicas"))?;
    let Ok(replicas) = usize::try_from(given.map(i64::from).or(stated).unwrap_or(1)) else {
        return Err(Rule::InvalidSpec.at(place(), "replicas is negative", "set it to 0 or more"));
    };
    limits::REPLICAS.check(replicas).map_err(|limit| {
        if given.is_some() {
            limit
        } else {
            limit.at(place())
        }
    })?;
    Ok(replicas as i32)
}
