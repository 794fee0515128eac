//! A router's settings in a Rollout, and the objects that they name.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Feature;
use crate::{
    model::{App, CanaryRollout, Failure, Key, Object, Place, Result, Rule, json::without_nulls},
    timeline::{Quirks, Targets, Wiring, Writable},
};

/// A router's settings for those who need no reason why they cannot be read.
pub fn settings<T: DeserializeOwned>(written: &Value) -> Option<T> {
    T::deserialize(&*without_nulls(written)).ok()
}

/// What a router is opened with.
pub struct Setup<'a> {
    pub rollout: &'a CanaryRollout,
    pub app: &'a App,
    pub quirks: Quirks,
    /// The keys that lead from `trafficRouting` to this router's settings.
    pub path: &'a [&'a str],
    pub features: &'a [Feature],
    pub config: &'a Value,
}

impl Setup<'_> {
    pub const TARGETS: Targets = Targets::Services;

    /// The place of a field of this router's settings.
    pub fn place(&self, field: &str) -> Place {
        self.path
            .iter()
            .fold(self.rollout.place("trafficRouting"), |place, key| {
                place.key(key)
            })
            .field(field)
    }

    /// The wiring that the router's features imply. Its settings may say otherwise.
    pub fn wiring(&self) -> Wiring {
        let has = |feature| self.features.contains(&feature);
        Wiring {
            targets: Self::TARGETS,
            // The others each count from 100 when they write, as they do in the controller.
            total: if has(Feature::MaxWeight) {
                self.rollout.max_weight()
            } else {
                100
            },
            weighs_experiments: has(Feature::ExperimentWeights),
            writable: Writable::Always,
        }
    }

    pub fn config<T: DeserializeOwned>(&self) -> Result<T> {
        Place::read(|| self.place(""), &without_nulls(self.config))
    }

    pub fn resolve(&self, key: &Key, place: &Place) -> Result<&Object> {
        self.app
            .resolve(key, &self.rollout.object, || place.clone())
    }

    /// Fails unless the Rollout names its stable and canary Services.
    pub fn need_services(&self) -> Result<(), Failure> {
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
    pub fn one_or_many<T>(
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
