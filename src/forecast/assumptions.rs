//! What manifests cannot tell.

use std::{collections::BTreeMap, str::FromStr};

use crate::model::{Key, Object, Side, Version, annotation};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assumptions {
    pub version: Version,
    /// `[NAMESPACE/]NAME` of the Rollout that is meant; with none, all are. `replicas` and `stable`
    /// are assumed of it alone.
    pub rollout: Option<String>,
    pub replicas: Option<u32>,
    pub stable: Option<Side>,
    /// A flag's, which `build` follows too.
    pub given_stable: Option<Side>,
    /// What a sync finds, by Rollout.
    pub running_stable: BTreeMap<Key, Side>,
    pub traffic: TrafficSettings,
    /// Set if its Application names rollcast's plugin: the controller that the plugin assumes.
    pub plugin_controller: Option<Version>,
}

/// What the flags of `build`, or the plugin's parameters, say of the traffic.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrafficSettings {
    /// The Rollout that they are for. With none, all are.
    pub rollout: Option<String>,
    /// None if nobody said.
    pub mover: Option<TrafficMover>,
    pub stable: Option<Side>,
}

/// Who moves traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TrafficMover {
    #[default]
    Controller,
    Git,
}

impl Assumptions {
    pub fn selects(&self, rollout: &Key) -> bool {
        rollout.is_picked_by(self.rollout.as_deref())
    }

    /// Those that the app is built under. The plugin has its parameters, and no `rollcast.yaml`.
    /// A flag may override a parameter, but none gives a size, so `--replicas` is dropped too.
    pub fn of_build(&self) -> Assumptions {
        match self.plugin_controller {
            Some(version) => Assumptions {
                version,
                replicas: None,
                stable: None,
                ..self.clone()
            },
            None => self.clone(),
        }
    }

    /// Who moves a Rollout's traffic once it is deployed. One that was built says so itself.
    pub fn mover(&self, rollout: &Object) -> TrafficMover {
        match annotation::held(rollout) {
            Some((_, true)) => TrafficMover::Git,
            Some((_, false)) => TrafficMover::Controller,
            None => self.traffic.stated_mover(&rollout.key).unwrap_or_default(),
        }
    }

    /// Which of pingPong's Services is stable before the update. What a sync finds wins, then a flag, and
    /// then what the plugin is told, as it deploys that.
    pub(super) fn stable_side(&self, rollout: &Key) -> Side {
        let [given, assumed] =
            [self.given_stable, self.stable].map(|side| side.filter(|_| self.selects(rollout)));
        let deployed = self.traffic.stable.filter(|_| self.traffic.is_for(rollout));
        let running = self.running_stable.get(rollout).copied();
        running
            .or(given)
            .or(deployed)
            .or(assumed)
            .unwrap_or_default()
    }
}

impl TrafficSettings {
    pub fn is_for(&self, rollout: &Key) -> bool {
        rollout.is_picked_by(self.rollout.as_deref())
    }

    pub fn is_by_git(&self) -> bool {
        self.mover == Some(TrafficMover::Git)
    }

    pub fn stated_mover(&self, rollout: &Key) -> Option<TrafficMover> {
        self.mover.filter(|_| self.is_for(rollout))
    }
}

impl FromStr for TrafficMover {
    type Err = String;

    fn from_str(text: &str) -> Result<TrafficMover, String> {
        match text {
            "controller" => Ok(TrafficMover::Controller),
            "git" => Ok(TrafficMover::Git),
            _ => Err("traffic is moved by `controller` or by `git`".into()),
        }
    }
}
