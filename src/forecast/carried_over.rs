//! What a sync carries over from the cluster: the sizes of workloads, and the stable side.

use std::collections::{BTreeMap, HashMap};

use super::{Assumptions, Earlier, Forecast, RolloutPlan, TrafficMover, apply::stated_size};
use crate::model::{Object, Rollout, Side, WorkloadPods, json::Json};

impl Forecast {
    /// The app from rest, with what a sync onto `before` carries over: the size of each workload, and
    /// the stable one of ping and pong. None if Git and the assumptions say the same.
    pub fn with_state_of(&self, before: &Forecast) -> Option<Forecast> {
        let sizes = self.plans.iter().flat_map(|plan| {
            let own = self.size_of_rollout(plan, before);
            let own = own.map(|size| (&plan.rollout.object, size));
            own.into_iter().chain(self.size_of_deployment(plan, before))
        });
        let resize =
            |(object, size): (&Object, i64)| (object.key.clone(), vec![resized(object, size)]);
        let resized: HashMap<_, _> = sizes.map(resize).collect();
        let other_side = |plan: &RolloutPlan| {
            let key = plan.rollout.key();
            let side = before.plan(key)?.running_side();
            let is_carried = plan.rollout.has_sides() && plan.mover == TrafficMover::Controller;
            (is_carried && side != plan.stable_side()).then(|| (key.clone(), side))
        };
        let running_stable: BTreeMap<_, _> = self.plans.iter().filter_map(other_side).collect();
        if resized.is_empty() && running_stable.is_empty() {
            return None;
        }
        let assumptions = Assumptions {
            running_stable,
            ..self.assumptions.clone()
        };
        Some(Forecast::new(
            self.app.clone().replace(resized),
            assumptions,
        ))
    }

    /// The pods that the sync onto `before` gives one of these Rollouts, whatever size is assumed.
    pub fn pods_once_synced(&self, plan: &RolloutPlan, before: &Forecast) -> i64 {
        let size = before.size_after_sync(&plan.rollout.object, &self.app);
        size.unwrap_or(plan.rollout.replicas.into()).max(0)
    }

    fn size_of_rollout(&self, plan: &RolloutPlan, before: &Forecast) -> Option<i64> {
        let object = &plan.rollout.object;
        let is_stated = !object.value.at("spec.replicas").is_null();
        if is_stated && before.replicas_after_sync(object, &self.app).is_some() {
            return None;
        }
        let size = before.size_after_sync(object, &self.app);
        match before.plan(&object.key) {
            Some(_) if self.is_left_to_autoscaler(object, before) => None,
            Some(_) if is_stated || before.is_dump => size,
            Some(_) => size.filter(|&size| size != i64::from(plan.rollout.replicas)),
            None => size.filter(|_| before.app.get(&object.key).is_none()),
        }
    }

    /// From rest, a plan has the size to which an autoscaler brings a workload back, and not the one
    /// that the sync leaves.
    fn is_left_to_autoscaler(&self, workload: &Object, before: &Forecast) -> bool {
        let is_stated = !workload.value.at("spec.replicas").is_null();
        !is_stated && !before.is_dump && self.app.autoscaler(&workload.key).is_some()
    }

    /// The Deployment of a `workloadRef`, unless the controller is about to scale it down, which it
    /// does in revision 1 only.
    fn size_of_deployment<'a>(
        &self,
        plan: &'a RolloutPlan,
        before: &Forecast,
    ) -> Option<(&'a Object, i64)> {
        Rollout::lender_of(&plan.rollout.object)?;
        let deployment = plan.rollout.template_owner();
        let is_scaled_down = plan.rollout.scales_deployment_down();
        let is_new = match before.earlier(plan.rollout.key()) {
            Earlier::Ran(_) => false,
            Earlier::NeverRan => true,
            Earlier::Unplanned => return None,
        };
        if is_new && plan.takes_over_at_once() {
            return None;
        }
        let size = if is_new && is_scaled_down {
            let pods = self.fewest_pods_once_synced(deployment, before);
            pods.try_into().ok()?
        } else if before.app.get(&deployment.key).is_none() {
            return None;
        } else if is_scaled_down && plan.rollout.workload_pods.is_none() {
            // Where the controller has scaled it down, what it once stated says nothing.
            before.replicas_after_sync(deployment, &self.app)?
        } else {
            self.lasting_size(deployment, before)?
        };
        (stated_size(&deployment.value) != Some(size)).then_some((deployment, size))
    }

    /// The size at which a Deployment rests after the sync onto `before`, if the sync decides it.
    fn lasting_size(&self, deployment: &Object, before: &Forecast) -> Option<i64> {
        let size = before.size_after_sync(deployment, &self.app);
        size.filter(|_| !self.is_left_to_autoscaler(deployment, before))
    }

    /// The pods at which one of this app's Deployments rests beside a Rollout, after that sync.
    pub(super) fn lasting_pods(
        &self,
        deployment: &Object,
        plan: &RolloutPlan,
        before: &Forecast,
    ) -> u64 {
        if Rollout::lender_of(&plan.rollout.object).is_none() {
            return self.fewest_pods_at(deployment, self.lasting_size(deployment, before));
        }
        let pods = self.workload_pods_once_synced(plan, before);
        pods.map_or(0, |pods| pods.count.unsigned_abs().into())
    }

    /// The pods that the frames give the Deployment of a `workloadRef`, after a sync onto `before`.
    pub fn workload_pods_once_synced(
        &self,
        plan: &RolloutPlan,
        before: &Forecast,
    ) -> Option<WorkloadPods> {
        let Rollout {
            object,
            strategy,
            workload_pods,
            ..
        } = &*plan.rollout;
        let Some((deployment, size)) = self.size_of_deployment(plan, before) else {
            return *workload_pods;
        };
        WorkloadPods::of(object, strategy, &resized(deployment, size), &self.app)
    }

    /// The fewest pods that the sync onto `before` itself leaves to one of this app's Deployments,
    /// before the controller of a new Rollout takes it over.
    pub(super) fn fewest_pods_once_synced(&self, deployment: &Object, before: &Forecast) -> u64 {
        self.fewest_pods_at(deployment, before.size_after_sync(deployment, &self.app))
    }

    fn fewest_pods_at(&self, deployment: &Object, size: Option<i64>) -> u64 {
        match size {
            Some(size) => self.app.fewest_pods(&resized(deployment, size)),
            None => self.app.fewest_pods(deployment),
        }
    }
}

fn resized(workload: &Object, size: i64) -> Object {
    let mut workload = workload.clone();
    let spec = workload.edit().map_at("spec");
    spec.insert("replicas".into(), size.into());
    workload
}

impl RolloutPlan {
    /// The side that a sync finds stable. If a dump's frames still have the end of an update, it is
    /// the one that was stable before that.
    fn running_side(&self) -> Side {
        let course = self.course();
        let now = &course[0].state;
        match self.start.is_some() && now.is_promoted() && course.len() > 1 {
            true => now.side.other(),
            false => now.side,
        }
    }
}
