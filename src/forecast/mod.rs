//! An app's Rollouts run through the timeline and their routers, which gives frames.

mod installed;
mod starved;
mod trace;

pub use starved::{Starved, starved};
pub use trace::{Relevance, Trace, trace};

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use crate::{
    model::{
        App, CanaryRollout, Failure, FrameName, Key, Kind, Object, Problem, Result, Rollout,
        Scenario, Side, StepRef, Version, json::Json,
    },
    router::{Cluster, OpenRouter, table},
    timeline::{Call, Controller, Moment, Op, Quirks, Revision},
};

static AUTOSCALERS: [Kind; 2] = [
    Kind::new("autoscaling", "HorizontalPodAutoscaler"),
    Kind::new("keda.sh", "ScaledObject"),
];

/// What manifests cannot tell.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    pub version: Version,
    /// `[NAMESPACE/]NAME` of the Rollout that is meant; with none, all are. The rest is assumed of it alone.
    pub rollout: Option<String>,
    pub replicas: Option<u32>,
    pub stable: Option<Side>,
}

impl Assumptions {
    pub fn selects(&self, key: &Key) -> bool {
        self.rollout
            .as_deref()
            .is_none_or(|wanted| match wanted.split_once('/') {
                Some(both) => both == (&*key.namespace, &*key.name),
                None => wanted == &*key.name,
            })
    }
}

pub struct Forecast {
    pub app: App,
    pub assumptions: Assumptions,
    /// By namespace and name.
    pub plans: Vec<RolloutPlan>,
    pub unplanned: Vec<Unplanned>,
    /// Every routing object, with every Rollout at rest.
    pub rest: Cluster,
    canaries: Vec<CanaryRollout>,
    /// What scales each Rollout that has an autoscaler.
    autoscalers: HashMap<Key, Key>,
}

/// A Rollout that has no frames: one with problems, or else a blue-green one.
pub struct Unplanned {
    pub object: Object,
    pub rollout: Option<Arc<Rollout>>,
    pub problems: Vec<Problem>,
}

/// A canary Rollout, and its way to promotion.
pub struct RolloutPlan {
    pub rollout: Arc<Rollout>,
    canary: Option<CanaryRollout>,
    pub controller: Controller,
    /// Each with its title.
    pub routers: Vec<(String, OpenRouter)>,
    /// The objects that its routers create or edit.
    pub keys: Vec<Key>,
    /// From `initial` to `promoted` or `stalled`.
    pub promote: Vec<Moment>,
}

/// One state of one Rollout, with its routing objects.
#[derive(Clone)]
pub struct Frame {
    pub moment: Moment,
    pub objects: Cluster,
}

impl Forecast {
    pub fn new(app: App, assumptions: Assumptions) -> Forecast {
        let mut rollouts: Vec<_> = app.all(&Kind::ROLLOUT).collect();
        rollouts.sort_by_key(|object| &object.key);
        let (mut plans, mut unplanned, mut rest) = (Vec::new(), Vec::new(), Cluster::default());
        for object in rollouts {
            match RolloutPlan::read(object, &app, &assumptions) {
                Ok(plan) => {
                    plan.install(&app, &mut rest);
                    plans.push(plan);
                }
                Err(left) => unplanned.push(*left),
            }
        }
        let autoscalers = AUTOSCALERS
            .iter()
            .flat_map(|kind| app.all(kind))
            .filter_map(|autoscaler| {
                let target = autoscaler.value.at("spec.scaleTargetRef");
                let rollout = autoscaler.key.sibling(Kind::ROLLOUT, target["name"].text());
                (target["kind"] == "Rollout").then(|| (rollout, autoscaler.key.clone()))
            });
        let planned = plans.iter().map(|plan| &plan.rollout);
        let readable = planned.chain(unplanned.iter().flat_map(|left| &left.rollout));
        Forecast {
            canaries: readable.filter_map(CanaryRollout::of).collect(),
            autoscalers: autoscalers.collect(),
            app,
            assumptions,
            plans,
            unplanned,
            rest,
        }
    }

    pub fn autoscaler(&self, rollout: &Key) -> Option<&Key> {
        self.autoscalers.get(rollout)
    }

    pub fn quirks(&self) -> Quirks {
        Quirks::of(self.assumptions.version)
    }

    pub fn selected(&self) -> impl Iterator<Item = &RolloutPlan> {
        self.plans
            .iter()
            .filter(|plan| self.assumptions.selects(plan.rollout.key()))
    }

    /// Why the frames of a selected Rollout cannot be told: its own problems, and a second copy of an object that
    /// they are made from.
    pub fn obstacles(&self) -> Vec<Problem> {
        let unplanned = self
            .unplanned
            .iter()
            .filter(|left| self.assumptions.selects(&left.object.key));
        let mut obstacles: Vec<_> = unplanned
            .flat_map(|left| left.problems.iter().cloned())
            .collect();
        if self.app.duplicates().next().is_some() {
            let rendered = self
                .selected()
                .flat_map(|plan| &plan.keys)
                .filter_map(|key| self.rest.get(key));
            let sources = rendered
                .map(|object| &object.origin)
                .chain(self.selected().map(|plan| &plan.rollout.object.origin));
            let sources: HashSet<_> = sources.map(Arc::as_ptr).collect();
            let is_source = |key| {
                self.app
                    .get(key)
                    .is_some_and(|first| sources.contains(&Arc::as_ptr(&first.origin)))
            };
            obstacles.extend(
                self.app
                    .duplicates()
                    .filter(|(key, _)| is_source(key))
                    .map(|(_, problem)| problem),
            );
        }
        obstacles
    }

    /// Every canary Rollout that could be read, with frames or not.
    pub fn canaries(&self) -> impl Iterator<Item = &CanaryRollout> {
        self.canaries.iter()
    }

    pub fn canary_plans(&self) -> impl Iterator<Item = (&RolloutPlan, &CanaryRollout)> {
        self.plans
            .iter()
            .filter_map(|plan| Some((plan, plan.canary()?)))
    }

    /// The frames of a scenario, from `initial`.
    pub fn frames(&self, plan: &RolloutPlan, scenario: Scenario) -> Result<Vec<Frame>> {
        let mut objects = self.rest.only(&plan.keys);
        let frames = plan.moments(scenario)?.into_iter().map(|moment| {
            if moment.name != FrameName::Initial {
                plan.replay(&moment.calls, &mut objects);
            }
            Frame {
                moment,
                objects: objects.clone(),
            }
        });
        Ok(frames.collect())
    }

    /// The objects at `weight`, as if a first step had set it.
    pub fn at_weight(&self, plan: &RolloutPlan, weight: i32) -> Result<Cluster> {
        let mut objects = self.rest.only(&plan.keys);
        plan.check_weight(weight)?;
        plan.write_weight(weight, &mut objects);
        Ok(objects)
    }
}

impl Unplanned {
    pub fn is_blue_green(&self) -> bool {
        self.problems.is_empty()
    }
}

impl RolloutPlan {
    fn read(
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
        let canary = CanaryRollout::of(&rollout).ok_or_else(|| left(None, Vec::new()))?;
        let side = assumptions.stable.filter(|_| is_meant).unwrap_or_default();
        RolloutPlan::new(canary, app, Quirks::of(assumptions.version), side)
            .map_err(|failure| left(Some(rollout), failure.0))
    }

    pub fn new(
        rollout: CanaryRollout,
        app: &App,
        quirks: Quirks,
        stable: Side,
    ) -> Result<RolloutPlan, Failure> {
        let chosen = table::chosen(&rollout);
        let routers = chosen.iter().map(|router| {
            router
                .open(&rollout, app, quirks)
                .map(|open| (router.title(), open))
        });
        let routers = Failure::gather(routers)?;
        let controller = Controller::new(
            rollout.clone(),
            quirks,
            routers.iter().map(|(_, router)| router.wiring()).collect(),
        );
        let initial = controller.install(stable);
        let mut promote = controller.promote(&initial.state);
        promote.insert(0, initial);
        let keys = routers
            .iter()
            .flat_map(|(_, router)| router.keys())
            .collect();
        Ok(RolloutPlan {
            rollout: rollout.rollout.clone(),
            canary: Some(rollout),
            controller,
            routers,
            keys,
            promote,
        })
    }

    pub fn canary(&self) -> Option<&CanaryRollout> {
        self.canary.as_ref()
    }

    /// Brings this Rollout's objects in `cluster` to `initial`.
    pub fn install(&self, app: &App, cluster: &mut Cluster) {
        cluster.deploy(app, &self.keys);
        self.replay(&self.promote[0].calls, cluster);
    }

    pub fn replay(&self, calls: &[Call], cluster: &mut Cluster) {
        for call in calls {
            self.routers[call.router].1.apply(call.op, cluster);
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
        let (key, most) = (self.rollout.key(), self.rollout.max_weight());
        match (0..=most).contains(&weight) {
            true => Ok(()),
            false => Err(Problem::new(
                format!("{key} cannot have weight {weight}"),
                format!("use 0 to {most}"),
            )),
        }
    }

    pub fn write_weight(&self, weight: i32, cluster: &mut Cluster) {
        let side = self.promote[0].state.side;
        for (_, router) in &self.routers {
            router.apply(
                Op::UpdateHash {
                    canary: Revision::New,
                    stable: Revision::Old,
                    experiment: None,
                },
                cluster,
            );
            router.apply(
                Op::SetWeight {
                    weight,
                    side,
                    experiment: None,
                },
                cluster,
            );
        }
    }

    /// The titles of the routers whose objects are not modelled.
    pub fn unrendered(&self) -> impl Iterator<Item = &str> {
        self.routers
            .iter()
            .filter(|(_, router)| matches!(router, OpenRouter::Unrendered(_)))
            .map(|(title, _)| title.as_str())
    }

    /// The scenario with `last` as a number. None if the Rollout has no such step.
    pub fn resolve(&self, scenario: Scenario) -> Option<Scenario> {
        let Scenario::From(step, events) = scenario else {
            return Some(scenario);
        };
        let last = self.rollout.steps().len().checked_sub(1)?;
        match step {
            StepRef::Last => Some(Scenario::From(StepRef::Index(last), events)),
            StepRef::Index(index) => (index <= last).then_some(scenario),
        }
    }

    fn moments(&self, scenario: Scenario) -> Result<Vec<Moment>> {
        let (step, events) = match self.resolve(scenario) {
            Some(Scenario::Promote) => return Ok(self.promote.clone()),
            Some(Scenario::From(StepRef::Index(step), events)) => (step, events),
            _ => return Err(self.no_such_step(scenario)),
        };
        // A rollout that stalls before the step never meets the events.
        let Some(at) = self
            .promote
            .iter()
            .position(|moment| moment.name == FrameName::Step(step))
        else {
            return Ok(self.promote.clone());
        };
        let mut moments = self.promote[..=at].to_vec();
        for &event in events {
            moments.extend(
                self.controller
                    .after(&moments[moments.len() - 1].state, event, |_| false),
            );
        }
        Ok(moments)
    }

    fn no_such_step(&self, scenario: Scenario) -> Problem {
        let remedy = match self.rollout.steps().len() {
            0 => "it has no steps, so its one scenario is promote".into(),
            count => format!("use a step from 0 to {}, or `last`", count - 1),
        };
        Problem::new(
            format!("{} has no step for {scenario}", self.rollout.key()),
            remedy,
        )
        .at(self.rollout.place("steps"))
    }
}
