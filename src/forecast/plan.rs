//! One Rollout with its controller and its routers, and what they write.

use std::sync::{Arc, OnceLock};

use super::{
    Assumptions, Forecast, Start, Traffic, TrafficMover, Unplanned, by_git, measured::Measured,
};
use crate::{
    model::{
        App, CanaryRollout, Event, Failure, FrameName, Key, Kind, Object, Problem, Result, Rollout,
        Side, json::Json, template::HASH_LABEL, well_known::MANAGED_BY,
    },
    router::{Cluster, OpenRouter, Router, table},
    timeline::{Call, Commits, Controller, Moment, Quirks, Selects, State},
};

/// A Rollout, and its way to promotion.
pub struct RolloutPlan {
    pub rollout: Arc<Rollout>,
    canary: Option<CanaryRollout>,
    pub controller: Controller,
    pub mover: TrafficMover,
    /// Each with its title.
    pub routers: Vec<(String, OpenRouter)>,
    /// The objects of its frames: those that its routers create or edit, or a blue-green
    /// Rollout's Services.
    pub keys: Vec<Key>,
    /// From `initial` to `promoted` or `stalled`.
    pub promote: Vec<Moment>,
    /// Set for a source whose traffic Git is to move. The controller never runs its own steps.
    pub(super) commits: Option<Commits>,
    /// Set by `--base` and `--live`.
    pub start: Option<Start>,
    pub(super) measured: OnceLock<Option<Measured>>,
    /// For each moment of `promote`.
    pub(super) promote_traffic: Vec<OnceLock<Option<Traffic>>>,
}

impl RolloutPlan {
    pub(super) fn read(
        object: &Object,
        app: &App,
        assumptions: &Assumptions,
    ) -> Result<RolloutPlan, Box<Unplanned>> {
        let left = |rollout, problems| {
            Box::new(Unplanned {
                object: object.clone(),
                rollout,
                problems,
            })
        };
        let is_meant = assumptions.selects(&object.key);
        let rollout = Rollout::read(object, app, assumptions.replicas.filter(|_| is_meant))
            .map_err(|problem| left(None, vec![problem]))?;
        RolloutPlan::new(rollout.clone(), app, assumptions)
            .map_err(|failure| left(Some(rollout), failure.0))
    }

    fn new(
        rollout: Arc<Rollout>,
        app: &App,
        assumptions: &Assumptions,
    ) -> Result<RolloutPlan, Failure> {
        let quirks = Quirks::of(assumptions.version);
        let canary = CanaryRollout::of(&rollout);
        let routers = match &canary {
            Some(canary) => Failure::gather(table::chosen(canary).iter().map(|router| {
                let open = router.open(canary, app, quirks);
                open.map(|open| (router.title(), open))
            }))?,
            None => Vec::new(),
        };
        let keys = match canary {
            Some(_) => routers
                .iter()
                .flat_map(|(_, router)| router.keys())
                .collect(),
            None => rollout.service_keys().collect(),
        };
        let wirings = routers
            .iter()
            .map(|(_, router)| router.wiring.clone())
            .collect();
        let controller = Controller::new(rollout.clone(), quirks, wirings);
        let mut plan = RolloutPlan {
            mover: assumptions.mover(&rollout.object),
            rollout,
            canary,
            controller,
            routers,
            keys,
            promote: Vec::new(),
            commits: None,
            start: None,
            measured: OnceLock::new(),
            promote_traffic: Vec::new(),
        };
        let side = assumptions.stable_side(plan.rollout.key());
        // One that was built has no router, and runs as it is. Git deploys what the controller would
        // write, and so a jam leaves it nothing to commit.
        let can_commit = plan.controller.has_router() && plan.controller.jam().is_none();
        if plan.mover == TrafficMover::Git && can_commit {
            let commits = by_git::commits(&plan, app, quirks, side)?;
            let (commits, moments) = Commits::run(&plan.controller, commits, side);
            (plan.commits, plan.promote) = (Some(commits), moments);
        } else {
            plan.controller.check_size()?;
            let initial = plan.controller.install(side);
            plan.promote = plan.controller.promote(&initial.state);
            plan.promote.insert(0, initial);
        }
        plan.promote_traffic = vec![OnceLock::new(); plan.promote.len()];
        Ok(plan)
    }

    /// Which of pingPong's Services is stable at `initial`.
    pub fn stable_side(&self) -> Side {
        self.promote[0].state.side
    }

    pub fn canary(&self) -> Option<&CanaryRollout> {
        self.canary.as_ref()
    }

    /// The routers whose objects rollcast renders.
    pub fn rendered_routers(&self) -> impl Iterator<Item = &dyn Router> {
        self.routers
            .iter()
            .filter_map(|(_, router)| router.rendered())
    }

    /// Brings this Rollout's objects in `cluster` to `initial`.
    pub fn install(&self, app: &App, cluster: &mut Cluster) {
        cluster.deploy(app, &self.keys);
        self.replay(&self.promote[0].calls, cluster);
        self.point_services(&self.promote[0].state, cluster);
    }

    /// Brings the objects from the moment before to this one, and returns whether it may have
    /// changed them. For `initial` they are already there, as in the forecast's `rest`.
    pub fn advance(&self, moment: &Moment, rest: &Cluster, objects: &mut Cluster) -> bool {
        let sync = self.start.as_ref().and_then(|start| start.sync.as_ref());
        let sync = sync.filter(|_| moment.name == FrameName::Round(Event::Sync, 0));
        match (moment.name, &self.start) {
            (FrameName::Initial, _) => return false,
            (FrameName::Now, Some(start)) => {
                *objects = start.objects_now();
                return true;
            }
            _ => {}
        }
        if let Some(sync) = sync {
            objects.clone_from(&sync.objects);
        } else if self.commits.is_some() {
            // `build` makes each commit afresh, and knows nothing of the one before.
            *objects = rest.only(&self.keys);
        }
        self.replay(&moment.calls, objects);
        self.point_services(&moment.state, objects);
        sync.is_some() || !moment.calls.is_empty() || self.canary.is_none()
    }

    fn replay(&self, calls: &[Call], cluster: &mut Cluster) {
        for call in calls {
            self.routers[call.router].1.apply(call.op, cluster);
        }
        if self.commits.is_some() {
            self.disown(cluster);
        }
    }

    pub(super) fn disown(&self, cluster: &mut Cluster) {
        for router in self.rendered_routers() {
            for key in router.keys() {
                if let Some(object) = cluster.get_mut(&key) {
                    router.disown(object);
                }
            }
        }
    }

    /// Writes the selectors of a blue-green Rollout's Services, which stand in for a router.
    fn point_services(&self, state: &State, cluster: &mut Cluster) {
        for (name, selects) in state
            .services(&self.rollout)
            .filter(|_| self.canary.is_none())
        {
            let key = self.rollout.key().sibling(Kind::SERVICE, name);
            if let (Selects::Only(revision), Some(service)) = (selects, cluster.get_mut(&key)) {
                service.annotate(MANAGED_BY, self.rollout.name());
                service
                    .edit()
                    .map_at("spec.selector")
                    .insert(HASH_LABEL.into(), revision.hash().into());
            }
        }
    }

    /// The same Rollout under the same assumptions, with its manifest edited.
    pub fn with_manifest(
        &self,
        object: &Object,
        forecast: &Forecast,
    ) -> Result<RolloutPlan, Failure> {
        RolloutPlan::read(object, &forecast.app, &forecast.assumptions)
            .map_err(|left| Failure(left.problems))
    }

    /// The first step that sets a weight.
    pub fn step_at(&self, weight: i32) -> Option<FrameName> {
        self.rollout
            .steps()
            .iter()
            .position(|step| step.set_weight == Some(weight))
            .map(FrameName::Step)
    }

    pub fn check_weight(&self, weight: i32) -> Result<()> {
        let key = self.rollout.key();
        let most = self.rollout.max_weight();
        match self.rollout.allows_weight(weight) {
            true => Ok(()),
            false => Err(Problem::new(
                format!("{key} cannot have weight {weight}"),
                format!("use 0 to {most}"),
            )),
        }
    }

    pub fn write_weight(&self, weight: i32, cluster: &mut Cluster) {
        let calls = self.controller.weight_calls(weight, self.stable_side());
        self.replay(&calls, cluster);
    }

    /// The titles of the routers whose objects are not modelled.
    pub fn unrendered(&self) -> impl Iterator<Item = &str> {
        self.routers
            .iter()
            .filter(|(_, router)| router.rendered().is_none())
            .map(|(title, _)| title.as_str())
    }
}
