//! The canary strategy: `spec.strategy.canary`.

use std::{collections::HashSet, fmt, ops::Deref, str::FromStr, sync::Arc};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    FrameName, Object, Place, Result, Rollout, Rule, Step, Strategy,
    analysis::Analysis,
    json::{Json, without_nulls},
    limits,
};

/// Which of pingPong's two Services is the stable one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Side {
    #[default]
    Ping,
    Pong,
}

impl Side {
    /// What the controller takes a status to mean that names no side, as a new Rollout's does.
    pub const UNSTATED: Side = Side::Pong;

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
    pub analysis: Option<Analysis>,
    /// The weight that stands for all traffic.
    #[serde(skip)]
    pub max_weight: i32,
    #[serde(skip)]
    pub managed_routes: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PingPong {
    pub ping_service: String,
    pub pong_service: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Threshold {
    #[serde(rename = "type")]
    pub unit: String,
    pub value: i32,
}

impl Canary {
    pub const PATH: &str = "spec.strategy.canary";

    pub(super) fn read(rollout: &Object) -> Result<Canary> {
        let written = rollout.value.at(Canary::PATH);
        let place = || rollout.place(Canary::PATH);
        limits::STEPS
            .check(written["steps"].items().len())
            .map_err(|limit| limit.at(place().field("steps")))?;
        let canary: Canary = Place::read(place, &without_nulls(written))?;
        let changes = canary.steps.iter().flat_map(Step::routes);
        let routes: HashSet<_> = changes.map(|change| change.name).collect();
        limits::ROUTES
            .check(routes.len())
            .map_err(|limit| limit.at(place().field("steps")))?;

        let routing = &written["trafficRouting"];
        let max_place = || place().field("trafficRouting.maxTrafficWeight");
        let max_weight: Option<i32> = Place::read(max_place, &routing["maxTrafficWeight"])?;
        let max_weight = max_weight.unwrap_or(100);
        if max_weight <= 0 {
            let message = "maxTrafficWeight is not positive, and the controller divides by it";
            let remedy = "remove it, or set it to 100 or more";
            return Err(Rule::InvalidSpec.at(max_place(), message, remedy));
        }
        let routes = routing["managedRoutes"].items().iter();
        Ok(Canary {
            max_weight,
            managed_routes: routes.map(|route| route["name"].text().into()).collect(),
            ..canary
        })
    }

    /// The background analysis. The controller starts none that names no template.
    pub fn background(&self) -> Option<&Analysis> {
        self.analysis.as_ref().filter(|one| one.has_templates())
    }

    /// The frame at which the background analysis starts. None if it never does.
    pub fn background_start(&self) -> Option<FrameName> {
        let starting_step = self.analysis.as_ref()?.starting_step.unwrap_or(0);
        match usize::try_from(starting_step).unwrap_or(0) {
            _ if self.steps.is_empty() => Some(FrameName::Full),
            index if index < self.steps.len() => Some(FrameName::Step(index)),
            index => (index == self.steps.len()).then_some(FrameName::Full),
        }
    }

    /// The delay before an aborted canary is scaled down, if one is stated.
    pub fn stated_abort_delay(&self) -> Option<i32> {
        self.abort_scale_down_delay_seconds
            .filter(|_| !self.outlives_abort())
    }

    /// Whether it has a stable or a canary Service, beside any of pingPong.
    pub fn names_services(&self) -> bool {
        !(self.stable_service.is_empty() && self.canary_service.is_empty())
    }

    /// A delay of 0 means that an aborted canary keeps its size.
    pub fn outlives_abort(&self) -> bool {
        self.abort_scale_down_delay_seconds == Some(0)
    }

    /// An entry of `trafficRouting`.
    pub fn routing(&self, key: &str) -> Option<&Value> {
        self.traffic_routing.as_ref()?.get(key)
    }
}

/// A Rollout that is known to be a canary, for routers, holds and all else that needs steps.
#[derive(Clone, Debug)]
pub struct CanaryRollout {
    pub rollout: Arc<Rollout>,
    pub canary: Arc<Canary>,
}

impl CanaryRollout {
    pub fn of(rollout: &Arc<Rollout>) -> Option<CanaryRollout> {
        match &rollout.strategy {
            Strategy::Canary(canary) => Some(CanaryRollout {
                rollout: rollout.clone(),
                canary: canary.clone(),
            }),
            Strategy::BlueGreen(_) => None,
        }
    }
}

impl Deref for CanaryRollout {
    type Target = Rollout;

    fn deref(&self) -> &Rollout {
        &self.rollout
    }
}
