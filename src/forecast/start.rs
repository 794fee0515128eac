//! A plan that begins somewhere else than at rest before an update, and the sync of manifests onto
//! it.

use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use super::{Forecast, RolloutPlan, Takeover, dump::name_hashes};
use crate::{
    model::{Failure, FrameName, Key, same_steps, template::keeps_revision},
    router::Cluster,
    timeline::{Edit, KnownRevision, Moment, Revision, State, Update},
};

/// Where a plan begins, and what follows from there.
pub struct Start {
    /// A cluster's state was read. If not, it is a base at rest.
    pub is_live: bool,
    /// Why it waits or is stuck, if a dump tells.
    pub status: Vec<String>,
    pub(super) revisions: Vec<KnownRevision>,
    /// The routing objects at `now`, with a dump's own hashes.
    pub(super) objects: Cluster,
    pub(super) sync: Option<Sync>,
    /// From `now` on.
    pub(super) course: Vec<Moment>,
}

pub(super) struct Sync {
    update: Update,
    /// What the same edit does to a rollout of the base that has not yet ended.
    update_in_flight: Update,
    takeover: Option<Takeover>,
    /// The routing objects once the manifests are applied, before the controller has seen them.
    pub objects: Cluster,
}

/// What an app has had of a Rollout, when that is synced onto it.
pub enum Earlier<'a> {
    Ran(&'a RolloutPlan),
    /// It is absent, or no revision of it was ever stable. So the sync brings the first.
    NeverRan,
    Unplanned,
}

impl Start {
    pub(super) fn objects_now(&self) -> Cluster {
        name_hashes(self.objects.clone(), &self.revisions)
    }
}

impl Forecast {
    /// The forecast of these manifests when they are synced onto `before`, which is at rest or a
    /// dump. A Rollout that `before` cannot plan gets no start.
    pub fn start_from(self, shared: Arc<Forecast>) -> Forecast {
        let before = &*shared;
        let takeover =
            |plan: &RolloutPlan| Some((plan.rollout.key().clone(), self.takeover(plan, before)?));
        let mut takeovers: HashMap<_, _> = self.plans.iter().filter_map(takeover).collect();
        let mut after = self.with_state_of(before).unwrap_or(self);
        for plan in &mut after.plans {
            let key = plan.rollout.key();
            let (start, was) = match before.earlier(key) {
                Earlier::Ran(earlier) => (earlier.start_to_sync_onto(before), earlier),
                Earlier::NeverRan => (plan.start_from_nothing(before), &*plan),
                Earlier::Unplanned => continue,
            };
            let objects = before.objects_after_sync(&start.objects_now(), &after.app, &plan.keys);
            plan.start = Some(plan.synced(start, was, takeovers.remove(key), objects));
        }
        after.before = Some(shared);
        after
    }

    /// What the app is synced onto, as it is deployed.
    pub fn before(&self) -> Option<&Arc<Forecast>> {
        self.before.as_ref()
    }

    /// The plan of one of these Rollouts that a sync deletes. It has one frame, in which it still runs.
    pub fn leaving(&self, plan: &RolloutPlan) -> Result<RolloutPlan, Failure> {
        let mut start = plan.start_to_sync_onto(self);
        start.sync = Some(Sync {
            update: Update::Deletes,
            update_in_flight: Update::Deletes,
            takeover: None,
            objects: Cluster::default(),
        });
        let mut leaving = plan.with_manifest(&plan.rollout.object, self)?;
        leaving.start = Some(start);
        Ok(leaving)
    }

    pub fn earlier(&self, rollout: &Key) -> Earlier<'_> {
        match self.plan(rollout) {
            Some(plan) if self.doubled_sources(plan).next().is_some() => Earlier::Unplanned,
            Some(plan) if plan.course()[0].state.has_never_run() => Earlier::NeverRan,
            Some(plan) => Earlier::Ran(plan),
            None if self.app.get(rollout).is_some() => Earlier::Unplanned,
            None => Earlier::NeverRan,
        }
    }

    /// The app and the Rollout that a frame shows: `now` comes before any sync. A Rollout that is
    /// new has only its own side.
    pub fn side_at<'a>(
        &'a self,
        plan: &'a RolloutPlan,
        frame: FrameName,
    ) -> (&'a Forecast, &'a RolloutPlan) {
        let before = self.before.as_deref().filter(|_| frame == FrameName::Now);
        match before.map(|before| (before, before.earlier(plan.rollout.key()))) {
            Some((before, Earlier::Ran(earlier))) => (before, earlier),
            _ => (self, plan),
        }
    }

    pub fn plan(&self, rollout: &Key) -> Option<&RolloutPlan> {
        let index = self
            .plans
            .binary_search_by_key(&rollout, |plan| plan.rollout.key());
        index.ok().map(|index| &self.plans[index])
    }
}

impl RolloutPlan {
    /// Whether, as a new Rollout, it starts no pod until it is resumed.
    pub fn starts_paused(&self) -> bool {
        self.controller.defers_new_size(&State::default())
    }

    /// Whether, as a new Rollout, it scales the Deployment of its `workloadRef` down. The
    /// controller makes room only for pods that are ready.
    pub(super) fn takes_over_at_once(&self) -> bool {
        self.rollout.scales_deployment_down() && !self.starts_paused()
    }

    /// The pod template before a sync. Where a dump lacks the object that lends it, the current
    /// ReplicaSet has it.
    pub fn running_template(&self) -> &Value {
        let own = self.rollout.template();
        let Some(start) = self.start.as_ref().filter(|_| own.is_null()) else {
            return own;
        };
        let current = start.course[0].state.template();
        let known = start.revisions.iter().find(|known| known.name == current);
        known.map_or(own, |known| &known.template)
    }

    /// What the sync does, if manifests are synced onto a start.
    pub fn update(&self) -> Option<Update> {
        Some(self.start.as_ref()?.sync.as_ref()?.update)
    }

    pub fn takeover(&self) -> Option<&Takeover> {
        self.start.as_ref()?.sync.as_ref()?.takeover.as_ref()
    }

    /// A new Rollout gets no request before its sync.
    pub(super) fn is_deployed_at(&self, frame: FrameName) -> bool {
        frame != FrameName::Now || self.update() != Some(Update::Creates)
    }

    /// What the same edit does if the base is not at rest, but still on its way through the steps.
    pub fn update_in_flight(&self) -> Option<Update> {
        Some(self.start.as_ref()?.sync.as_ref()?.update_in_flight)
    }

    fn start_to_sync_onto(&self, forecast: &Forecast) -> Start {
        match &self.start {
            Some(live) => Start {
                is_live: live.is_live,
                status: live.status.clone(),
                revisions: live.revisions.clone(),
                objects: live.objects.clone(),
                sync: None,
                course: live.course[..1].to_vec(),
            },
            None => self.start_at(
                self.promote[0].state.clone(),
                forecast.rest.only(&self.keys),
                forecast.is_dump,
            ),
        }
    }

    fn start_from_nothing(&self, before: &Forecast) -> Start {
        let mut objects = Cluster::default();
        objects.deploy(&before.app, &self.keys);
        self.start_at(State::default(), objects, before.is_dump)
    }

    pub(super) fn start_at(&self, state: State, objects: Cluster, is_live: bool) -> Start {
        Start {
            is_live,
            status: Vec::new(),
            revisions: Vec::new(),
            objects,
            sync: None,
            course: vec![self.controller.now(state)],
        }
    }

    fn synced(
        &self,
        mut start: Start,
        was: &RolloutPlan,
        takeover: Option<Takeover>,
        objects: Cluster,
    ) -> Start {
        let edit = Edit {
            template: self.revision_in(&mut start, was),
            steps_changed: !same_steps(was.rollout.field("steps"), self.rollout.field("steps")),
        };
        let mut state = start.course[0].state.clone();
        let update_in_flight = self.controller.update(&state, edit, false);
        state.recast_services(&was.rollout, &self.rollout);
        if let Some(takeover) = &takeover {
            state.deployment_pods = takeover.pods();
        }
        let (update, rounds) = self.controller.sync(&state, edit);
        let ahead = rounds.last().map(|rest| self.controller.ahead(&rest.state));
        start
            .course
            .extend(rounds.into_iter().chain(ahead.into_iter().flatten()));
        start.sync = Some(Sync {
            update,
            update_in_flight,
            takeover,
            objects,
        });
        start
    }

    /// The revision of this Rollout's template.
    fn revision_in(&self, start: &mut Start, was: &RolloutPlan) -> Revision {
        let state = &mut start.course[0].state;
        let template = self.rollout.template();
        if keeps_revision(was.running_template(), template) && !state.replica_sets().is_empty() {
            return state.template();
        }
        state.revision_of(template, &mut start.revisions)
    }
}
