//! What becomes of the Deployment that ran an app's pods until a sync brings its Rollout.

use super::{Earlier, Forecast, RolloutPlan};
use crate::{
    model::{Application, Key, Kind, Object, Rollout, template},
    timeline::DeploymentPods,
};

pub struct Takeover {
    pub deployment: Key,
    /// Its pods before the sync.
    pub running: u64,
    pub fate: Fate,
    /// The sync edits or prunes it before the Rollout is healthy.
    pub is_at_once: bool,
    /// Its pods at rest. An autoscaler or a later sync may take them away from its `fate`.
    pub lasting: u64,
    /// The Services that led to its pods and now lead to the Rollout's still select them.
    is_reached: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Pruned,
    /// The sync leaves it these pods, and the controller then takes them away.
    ScaledDown(u64),
    /// The sync leaves it these pods, which may be none.
    Left(u64),
}

impl Forecast {
    /// For a Rollout that is new beside `before`: the Deployment of its `workloadRef`, or else the
    /// one of its name.
    pub fn takeover(&self, plan: &RolloutPlan, before: &Forecast) -> Option<Takeover> {
        let rollout = &plan.rollout;
        let Earlier::NeverRan = before.earlier(rollout.key()) else {
            return None;
        };
        let namesake = || rollout.key().sibling(Kind::DEPLOYMENT, rollout.name());
        let key = Rollout::lender_of(&rollout.object).unwrap_or_else(namesake);
        let was = before.app.get(&key)?;
        let manifest = self.app.get(&key);
        let is_at_once = match manifest {
            Some(edited) => !Application::is_in_later_wave(edited, &rollout.object),
            None => Application::of(was, &self.app)
                .is_some_and(|application| application.prunes_before(was, &rollout.object)),
        };
        let fate = match manifest.map(|one| self.fewest_pods_once_synced(one, before)) {
            None => Fate::Pruned,
            Some(pods @ 1..) if plan.takes_over_at_once() => Fate::ScaledDown(pods),
            Some(pods) => Fate::Left(pods),
        };
        let selects = |service: &Object, deployment: &Object| {
            template::is_selected_by(&deployment.value["spec"]["template"], service)
        };
        let served = |service: &&Object| {
            let earlier = before.app.get(&service.key);
            rollout.is_selected_by(service) && earlier.is_some_and(|one| selects(one, was))
        };
        let mut services = self.app.all(&Kind::SERVICE).filter(served);
        Some(Takeover {
            running: before.app.fewest_pods(was),
            fate,
            is_at_once,
            lasting: manifest.map_or(0, |one| self.lasting_pods(one, plan, before)),
            is_reached: services.all(|service| selects(service, manifest.unwrap_or(was))),
            deployment: key,
        })
    }
}

impl Takeover {
    /// Its pods while the Rollout's own are starting.
    fn meanwhile(&self) -> u64 {
        match self.fate {
            _ if !self.is_at_once => self.running,
            Fate::Pruned => 0,
            Fate::ScaledDown(pods) | Fate::Left(pods) => pods.min(self.running),
        }
    }

    /// Its pods once the Rollout's own are ready.
    pub fn left(&self) -> u64 {
        match self.fate {
            Fate::Left(pods) => pods,
            Fate::Pruned | Fate::ScaledDown(_) => 0,
        }
    }

    /// Whether its last pod goes before the Rollout has a ready one.
    pub fn leaves_gap(&self) -> bool {
        self.running > 0 && self.meanwhile() == 0
    }

    pub(super) fn pods(&self) -> DeploymentPods {
        DeploymentPods::taken_over(self.meanwhile(), self.lasting, !self.is_reached)
    }
}
