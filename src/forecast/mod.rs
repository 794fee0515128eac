//! An app's Rollouts run through the timeline and their routers, which gives frames.

mod apply;
mod assumptions;
mod by_git;
mod carried_over;
mod dump;
mod installed;
mod measured;
mod network;
mod objects;
mod peak;
mod plan;
mod reply;
mod scenario;
mod schedule;
mod share;
mod start;
mod status;
mod takeover;
mod trace;
mod way_back;

pub use assumptions::{Assumptions, TrafficMover, TrafficSettings};
pub use by_git::GitWeights;
pub use dump::{is_dumped, part_of_dump};
pub use plan::RolloutPlan;
pub use reply::{Behind, Delivery, Reply};
pub use schedule::{FirstStop, Outrun, Schedule, Stage};
pub use share::Traffic;
pub use start::{Earlier, Start};
pub use takeover::{Fate, Takeover};
pub use trace::{Relevance, Trace, trace};
pub use way_back::Revert;

use std::{
    collections::HashSet,
    rc::Rc,
    sync::{Arc, OnceLock},
};

use crate::{
    model::{App, CanaryRollout, FrameName, Key, Kind, Object, Problem, Result, Rollout, Scenario},
    router::Cluster,
    timeline::{Moment, Op, Quirks},
    traffic::Deployed,
};

pub struct Forecast {
    pub app: App,
    pub assumptions: Assumptions,
    /// By namespace and name.
    pub plans: Vec<RolloutPlan>,
    pub unplanned: Vec<Unplanned>,
    /// Every routing object, with every Rollout at rest.
    pub rest: Cluster,
    /// The app is what a cluster holds, and not what Git does.
    pub is_dump: bool,
    /// What the app is synced onto.
    before: Option<Arc<Forecast>>,
    canaries: Vec<CanaryRollout>,
    deployed: OnceLock<Arc<Deployed>>,
    network: OnceLock<network::Network>,
    of_build: OnceLock<Option<Box<Forecast>>>,
}

/// A Rollout that has no frames, and why.
pub struct Unplanned {
    pub object: Object,
    pub rollout: Option<Arc<Rollout>>,
    pub problems: Vec<Problem>,
}

impl Unplanned {
    /// What is no finding, such as a limit, fails the whole app.
    pub fn fatal(&self) -> impl Iterator<Item = &Problem> {
        self.problems
            .iter()
            .filter(|problem| problem.rule.is_none())
    }
}

/// One state of one Rollout, with its routing objects.
#[derive(Clone)]
pub struct Frame {
    pub moment: Moment,
    pub objects: Cluster,
    /// None if the balancer refuses the objects.
    pub traffic: Option<Traffic>,
}

impl Forecast {
    pub fn new(app: App, assumptions: Assumptions) -> Forecast {
        let mut rollouts: Vec<_> = app.all(&Kind::ROLLOUT).collect();
        rollouts.sort_by_key(|object| &object.key);
        let mut plans = Vec::new();
        let mut unplanned = Vec::new();
        let mut rest = Cluster::default();
        for object in rollouts {
            match RolloutPlan::read(object, &app, &assumptions) {
                Ok(plan) => {
                    plan.install(&app, &mut rest);
                    plans.push(plan);
                }
                Err(left) if left.fatal().next().is_some() => {
                    unplanned.push(*left);
                    break;
                }
                Err(left) => unplanned.push(*left),
            }
        }
        let planned = plans.iter().map(|plan| &plan.rollout);
        let readable = planned.chain(unplanned.iter().flat_map(|left| &left.rollout));
        Forecast {
            canaries: readable.filter_map(CanaryRollout::of).collect(),
            app,
            assumptions,
            plans,
            unplanned,
            rest,
            is_dump: false,
            before: None,
            deployed: OnceLock::new(),
            network: OnceLock::new(),
            of_build: OnceLock::new(),
        }
    }

    /// What the routers have written at rest. A blue-green Rollout's Services are in `rest` only to
    /// be shown in its frames.
    fn routes_at_rest(&self) -> impl Iterator<Item = &Object> {
        self.rest
            .objects()
            .filter(|object| object.key.kind != Kind::SERVICE)
    }

    /// The same app as `build` sees it, which may assume less than a plan does.
    pub fn of_build(&self) -> &Forecast {
        let other = self.of_build.get_or_init(|| {
            let assumptions = self.assumptions.of_build();
            let differs = assumptions != self.assumptions;
            differs.then(|| Forecast::new(self.app.clone(), assumptions).into())
        });
        other.as_deref().unwrap_or(self)
    }

    pub fn quirks(&self) -> Quirks {
        Quirks::of(self.assumptions.version)
    }

    pub fn selected(&self) -> impl Iterator<Item = &RolloutPlan> {
        self.plans
            .iter()
            .filter(|plan| self.assumptions.selects(plan.rollout.key()))
    }

    /// Why the frames of a selected Rollout cannot be told: its own problems, those of one that has
    /// left the others unread, and a second copy of an object that they are made from.
    pub fn obstacles(&self) -> Vec<Problem> {
        let in_the_way = self.unplanned.iter().filter(|left| {
            self.assumptions.selects(&left.object.key) || left.fatal().next().is_some()
        });
        let own = in_the_way.flat_map(|left| left.problems.iter().cloned());
        let doubled: HashSet<_> = self
            .selected()
            .flat_map(|plan| self.doubled_sources(plan))
            .collect();
        let copies = self
            .app
            .duplicates()
            .filter(|(key, _)| doubled.contains(key));
        own.chain(copies.map(|(_, problem)| problem)).collect()
    }

    /// The objects that a plan's frames are made from, and that the app has twice.
    fn doubled_sources<'a>(&'a self, plan: &'a RolloutPlan) -> impl Iterator<Item = &'a Key> {
        let rendered = plan.keys.iter().filter_map(|key| self.rest.get(key));
        let sources = rendered.chain(self.sources_of_pods(plan));
        sources.filter_map(|object| self.app.doubled_source_of(object))
    }

    /// Every Rollout that could be read, with frames or not.
    pub fn rollouts(&self) -> impl Iterator<Item = &Arc<Rollout>> {
        let planned = self.plans.iter().map(|plan| &plan.rollout);
        planned.chain(self.unplanned.iter().flat_map(|left| &left.rollout))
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

    /// The frames of a scenario, from `now` if the plan has a start, and else from `initial`.
    pub fn frames(&self, plan: &RolloutPlan, scenario: Scenario) -> Result<Vec<Frame>> {
        Ok(self.frames_of(plan, plan.moments(scenario)?))
    }

    /// What `view` makes of the objects in each frame of a scenario, for a command that shows no
    /// traffic. The objects are edited in place, which spares a copy for each frame.
    pub fn view_objects<T>(
        &self,
        plan: &RolloutPlan,
        scenario: Scenario,
        view: impl Fn(&Cluster) -> T,
    ) -> Result<Vec<(FrameName, Rc<T>)>> {
        let mut objects = self.rest.only(&plan.keys);
        let mut views = Vec::<(_, Rc<T>)>::new();
        for moment in plan.moments(scenario)? {
            let is_written = plan.advance(&moment, &self.rest, &mut objects);
            let seen = match views.last() {
                Some((_, last)) if !is_written => last.clone(),
                _ => view(&objects).into(),
            };
            views.push((moment.name, seen));
        }
        Ok(views)
    }

    /// A Rollout's objects at rest, once these steps have set their routes. The controller's records
    /// are left out.
    pub fn with_routes_of(&self, plan: &RolloutPlan, steps: &[usize]) -> Cluster {
        let mut objects = self.rest.only(&plan.keys);
        let side = plan.stable_side();
        for router in plan.rendered_routers() {
            for &step in steps {
                router.apply(Op::SetRoutes { step, side }, &mut objects);
            }
        }
        plan.disown(&mut objects);
        objects
    }

    /// The frames of the Rollout's own course, where nothing intervenes.
    pub fn course(&self, plan: &RolloutPlan) -> Vec<Frame> {
        self.frames_of(plan, plan.course().to_vec())
    }

    /// The frames from `initial` to the promotion, whatever the start is.
    pub fn frames_from_rest(&self, plan: &RolloutPlan) -> Vec<Frame> {
        self.frames_of(plan, plan.promote.clone())
    }

    fn frames_of(&self, plan: &RolloutPlan, moments: Vec<Moment>) -> Vec<Frame> {
        let mut objects = self.rest.only(&plan.keys);
        let mut frames = Vec::new();
        // The checks and every scenario begin with the promotion, whose traffic is measured once.
        let pairs = moments.iter().zip(&plan.promote);
        let shared = pairs
            .take_while(|(own, promoted)| own.name == promoted.name && own.state == promoted.state)
            .count();
        for (index, moment) in moments.into_iter().enumerate() {
            plan.advance(&moment, &self.rest, &mut objects);
            // A pause leaves all as the step before it did.
            let is_alike = |last: &&Frame| {
                last.moment.name != FrameName::Now
                    && last.moment.state.serves_like(&moment.state)
                    && last.objects.same_as(&objects)
            };
            let measure = || match frames.last().filter(is_alike) {
                Some(last) => last.traffic.clone(),
                None => {
                    let (forecast, plan) = self.routes_at(plan, moment.name);
                    forecast.traffic(plan, &moment.state, &objects)
                }
            };
            let traffic = match moment.name {
                name if !plan.is_deployed_at(name) => Some(Traffic::default()),
                _ if index < shared => plan.promote_traffic[index].get_or_init(measure).clone(),
                _ => measure(),
            };
            frames.push(Frame {
                traffic,
                moment,
                objects: objects.clone(),
            });
        }
        frames
    }

    /// The objects at `weight`, written straight to the routers: no step sets it, so the
    /// controller is not run, and nothing that would stop it counts.
    pub fn at_weight(&self, plan: &RolloutPlan, weight: i32) -> Result<Cluster> {
        let mut objects = self.rest.only(&plan.keys);
        plan.check_weight(weight)?;
        plan.write_weight(weight, &mut objects);
        Ok(objects)
    }
}
