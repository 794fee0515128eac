//! The routers. Each replays the controller's calls on its own objects; [`table`] says what each supports.

pub mod alb;
mod cluster;
pub mod gateway;
mod istio;
pub mod nginx;
pub mod table;
mod traefik;
mod unrendered;

pub use cluster::Cluster;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    model::{
        App, CanaryRollout, Failure, Key, Object, Place, Problem, Result, Rule, Side,
        ingress::Port,
        json::{Json, without_nulls},
        words,
    },
    timeline::{Op, Quirks, Wiring},
};

pub trait Router: Send + Sync {
    /// The objects that it creates or edits.
    fn keys(&self) -> Vec<Key>;

    fn wiring(&self) -> Wiring;

    /// Does what the controller does on this call. Repeating a call must change nothing.
    fn apply(&self, op: Op, cluster: &mut Cluster);

    /// What will go wrong in these objects, short of a jam.
    fn flaws(&self, _app: &App) -> Vec<Problem> {
        Vec::new()
    }

    /// Takes off what marks an object as the controller's, for Git to deploy it.
    fn disown(&self, _object: &mut Object) {}
}

/// What a router is opened with.
pub struct Setup<'a> {
    pub rollout: &'a CanaryRollout,
    pub app: &'a App,
    pub quirks: Quirks,
    /// The keys that lead from `trafficRouting` to this router's settings.
    path: &'a [&'a str],
    config: &'a Value,
}

type Opened = Result<Box<dyn Router>, Failure>;

impl Setup<'_> {
    /// The place of a field of this router's settings.
    fn place(&self, field: &str) -> Place {
        self.path
            .iter()
            .fold(self.rollout.place("trafficRouting"), |place, key| {
                place.key(key)
            })
            .field(field)
    }

    fn config<T: DeserializeOwned>(&self) -> Result<T> {
        Place::read(|| self.place(""), &without_nulls(self.config))
    }

    fn resolve(&self, key: &Key, place: &Place) -> Result<&Object> {
        self.app
            .resolve(key, &self.rollout.object, || place.clone())
    }

    /// Fails unless the Rollout names its stable and canary Services.
    fn need_services(&self) -> Result<(), Failure> {
        let canary = &self.rollout.canary;
        let fields = [
            ("stableService", &canary.stable_service),
            ("canaryService", &canary.canary_service),
        ];
        Failure::of(
            fields
                .into_iter()
                .filter(|(_, name)| name.is_empty())
                .map(|(field, _)| {
                    let message = format!("this router needs `{field}`, and the Rollout has none");
                    Rule::InvalidSpec.at(
                        self.place(""),
                        message,
                        format!("name the Service in spec.strategy.canary.{field}"),
                    )
                }),
        )
    }

    /// The entries of a setting that has a singular and a plural form, each with its place.
    fn one_or_many<T>(
        &self,
        fields: [&str; 2],
        one: Option<T>,
        many: Vec<T>,
    ) -> Result<Vec<(T, Place)>> {
        let [singular, plural] = fields;
        let invalid = |message| {
            Rule::InvalidSpec.at(self.place(plural), message, "set exactly one of the two")
        };
        match (one, many.is_empty()) {
            (Some(one), true) => Ok(vec![(one, self.place(singular))]),
            (None, false) => Ok(many
                .into_iter()
                .enumerate()
                .map(|(i, one)| (one, self.place(plural).index(i)))
                .collect()),
            (Some(_), false) => Err(invalid(format!("both `{singular}` and `{plural}` are set"))),
            (None, true) => Err(invalid(format!(
                "neither `{singular}` nor `{plural}` is set"
            ))),
        }
    }
}

/// The stable and the canary Service, for a router that prefers pingPong's when there are such.
pub fn services(rollout: &CanaryRollout, side: Option<Side>) -> (&str, &str) {
    match rollout.canary.ping_pong.as_ref().zip(side) {
        Some((sides, side)) => (sides.service(side), sides.service(side.other())),
        None => (
            &rollout.canary.stable_service,
            &rollout.canary.canary_service,
        ),
    }
}

/// The Service and the weight of each destination of a running experiment.
fn experiment_weights(rollout: &CanaryRollout, step: Option<usize>) -> Vec<(String, i32)> {
    let Some(step) = step else { return Vec::new() };
    // With no port there is no Service, and the controller writes an empty name.
    let has_service = rollout.container_ports().next().is_some() || rollout.template().is_null();
    let name = |template| {
        if has_service {
            rollout.experiment_service(step, template)
        } else {
            String::new()
        }
    };
    rollout.steps()[step]
        .weighted_templates()
        .map(|(_, template, weight)| (name(template), weight))
        .collect()
}

/// `object` has no route to `wanted`, only to those `found`.
fn no_backend<'a>(
    rule: Rule,
    place: Place,
    object: &Object,
    wanted: &str,
    found: impl Iterator<Item = &'a str>,
) -> Problem {
    let found: std::collections::BTreeSet<_> = found.filter(|name| !name.is_empty()).collect();
    let message = format!(
        "{} has no route to `{wanted}`, which the controller looks for",
        object.key
    );
    let remedy = format!(
        "add one, or correct the name; it routes to: {}",
        words::list(found)
    );
    rule.at(place, message, remedy)
        .see(object.place("spec"), "the routes are here")
}

/// A route names a port that the Service lacks.
fn no_port(place: Place, port: Port, service: &Object) -> Problem {
    let ports = words::list(
        service
            .value
            .at("spec.ports")
            .items()
            .iter()
            .map(|port| &port["port"]),
    );
    let message = format!(
        "{} has no port {port}, so it serves none of this route's requests",
        service.key
    );
    let remedy =
        format!("give the stable and the canary Service the same ports; this one has: {ports}");
    Rule::PortMissing
        .at(place, message, remedy)
        .see(service.place("spec.ports"), "its ports")
}

/// Advice for routers whose weights stand in an object that Git also holds.
fn weight_committed(object: &Object, field: &str) -> Problem {
    let message = format!(
        "the controller rewrites the weights in {}, and a sync in mid-rollout puts Git's back",
        object.key
    );
    let remedy = "give the Application `ignoreDifferences` for the weights, and `RespectIgnoreDifferences=true`";
    Rule::WeightCommitted.at(object.place(field), message, remedy)
}
