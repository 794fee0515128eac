//! A plan: the data of `plan --format json`, from which every other view of it is made.

mod assumptions;
mod autoscaler;
mod comment;
mod comparison;
mod diff;
mod facts;
mod gates;
mod left_out;
mod markdown;
mod overview;
mod page;
mod prose;
mod table;
mod template;
mod verdict;
mod view;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

pub use comparison::{Change, Comparison};
use gates::Gates;
pub use left_out::LeftOutApp;
pub use markdown::markdown;
pub use page::page;
pub use prose::does;
use serde::Serialize;
use serde_json::Value;
pub use table::table;
pub use template::template;
pub use view::bar;

use super::JSON_VERSION;
use crate::{
    change::HoldInForce,
    check::{CheckedApp, Finding},
    forecast::{Frame, RolloutPlan, Schedule},
    lower,
    model::{AppName, FrameName, Kind, Scenario},
    timeline::{Revision, State, Update},
};

#[derive(Serialize)]
pub struct Plan {
    version: u32,
    /// Where manifests are compared with a start.
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
    rollouts: Vec<Timeline>,
    #[serde(rename = "leftOut", skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<LeftOutApp>,
}

/// One Rollout in one scenario.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    app: AppName,
    namespace: Arc<str>,
    name: Arc<str>,
    scenario: String,
    /// `canary` or `blueGreen`.
    strategy: &'static str,
    /// Why the Rollout waits or is stuck, as a dump tells it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    status: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    pub hold: Option<HoldInForce>,
    /// The frame of this timeline at which Git holds the Rollout.
    #[serde(skip)]
    rests_at: Option<FrameName>,
    max_weight: i32,
    /// What the router makes of `max_weight`.
    #[serde(skip)]
    total_weight: i32,
    release: Option<String>,
    routers: Vec<String>,
    /// The routers whose objects the frames lack.
    not_rendered: Vec<String>,
    /// How many. None for blue-green.
    #[serde(skip)]
    steps: Option<usize>,
    #[serde(flatten)]
    gates: Gates,
    #[serde(skip_serializing_if = "Option::is_none")]
    way_back: Option<WayBack>,
    peak_pods: i64,
    autoscaler: Option<autoscaler::Autoscaled>,
    assumptions: Vec<String>,
    /// The request that the shares are measured with, as `route` takes it.
    request: Option<String>,
    findings: Vec<Remark>,
    frames: Vec<Moment>,
}

/// How long after a blue-green promotion a revert moves the traffic back at once.
#[derive(Serialize)]
struct WayBack {
    seconds: Option<u64>,
    summary: String,
}

#[derive(Serialize)]
struct Remark {
    rule: &'static str,
    severity: String,
    message: String,
    frames: Vec<String>,
    /// With its place and remedy, which the page shows.
    #[serde(skip)]
    finding: Finding,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Moment {
    #[serde(skip)]
    frame: FrameName,
    name: String,
    step: Value,
    does: String,
    waits_for: Option<String>,
    weight: Option<i32>,
    /// Of the requests, those that reach the new revision. None where the balancer refuses its
    /// objects.
    share: Option<f64>,
    /// Those that get an error, because their backend has no ready pod.
    failing: Option<f64>,
    /// Some fail, and that is a harm.
    #[serde(skip)]
    loses_requests: bool,
    pods: Pods,
    /// The revision whose share that is.
    #[serde(skip)]
    newest: Revision,
    services: BTreeMap<String, String>,
    stalled: Option<String>,
    objects: Vec<Arc<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Vec<diff::ObjectDiff>>,
}

#[derive(Default, Serialize)]
struct Pods {
    old: Count,
    new: Count,
    /// These two only while they have pods.
    #[serde(skip_serializing_if = "Count::is_none")]
    next: Count,
    #[serde(skip_serializing_if = "Count::is_none")]
    other: Count,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Count {
    desired: i32,
    available: i32,
}

impl Pods {
    fn of(state: &State) -> Pods {
        let mut all = Pods::default();
        for pods in state.replica_sets() {
            let count = match pods.revision {
                Revision::Old => &mut all.old,
                Revision::New => &mut all.new,
                Revision::Next => &mut all.next,
                Revision::Other(_) => &mut all.other,
            };
            count.desired = count.desired.saturating_add(pods.desired);
            count.available = count.available.saturating_add(pods.available);
        }
        all
    }

    /// Each after its name in the JSON, the oldest first.
    fn by_revision(&self) -> [(&'static str, Count); 4] {
        [
            (Revision::Other(0).name(), self.other),
            (Revision::Old.name(), self.old),
            (Revision::New.name(), self.new),
            (Revision::Next.name(), self.next),
        ]
    }
}

impl Count {
    fn is_none(&self) -> bool {
        self.desired == 0 && self.available == 0
    }
}

impl Plan {
    pub fn new(rollouts: Vec<Timeline>) -> Plan {
        Plan {
            version: JSON_VERSION,
            comparison: None,
            rollouts,
            left_out: Vec::new(),
        }
    }
}

impl Timeline {
    pub fn new(
        checked: &CheckedApp,
        plan: &RolloutPlan,
        scenario: Scenario,
        frames: &[Frame],
    ) -> Timeline {
        let rollout = &plan.rollout;
        let key = rollout.key();
        let findings = checked.about(plan).filter(|one| one.is_told_in_plan());
        let states: HashMap<_, _> = (frames.iter())
            .map(|frame| (frame.moment.name, &frame.moment.state))
            .collect();
        let mut gates = rollout.gates(&checked.forecast.app);
        gates.retain(|gate| {
            let state = states.get(&gate.frame);
            state.is_none_or(|state| !plan.controller.skips(gate, state))
        });
        let mut moments: Vec<_> = (frames.iter().take(1).chain(frames).zip(frames))
            .map(|(before, frame)| Moment::new(checked, plan, before, frame))
            .collect();
        let mut shares = Vec::new();
        for (moment, frame) in moments.iter_mut().zip(frames) {
            let name = frame.moment.name;
            moment.waits_for = gates::waits_for(&gates, name).or(moment.waits_for.take());
            shares.push((name, moment.share));
        }
        Timeline {
            app: checked.forecast.app.name.clone(),
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            scenario: scenario.to_string(),
            strategy: rollout.strategy.name(),
            status: plan
                .start
                .iter()
                .flat_map(|start| start.status.clone())
                .collect(),
            max_weight: rollout.max_weight(),
            total_weight: plan.controller.total(),
            change: None,
            hold: None,
            rests_at: lower::rests_at(plan, &checked.forecast),
            release: None,
            routers: plan
                .routers
                .iter()
                .map(|(title, _)| title.clone())
                .collect(),
            not_rendered: plan.unrendered().map(Into::into).collect(),
            steps: rollout.canary().map(|canary| canary.steps.len()),
            gates: Gates::new(&Schedule::new(&gates, &shares), plan.is_promoted_in(frames)),
            way_back: plan
                .way_back()
                .filter(|_| plan.update() != Some(Update::Creates))
                .map(|way_back| WayBack {
                    seconds: way_back.seconds(),
                    summary: way_back.to_string(),
                }),
            peak_pods: frames
                .iter()
                .map(|frame| frame.moment.peak_pods)
                .max()
                .unwrap_or(0),
            autoscaler: autoscaler::Autoscaled::of(&checked.forecast, plan, scenario),
            assumptions: assumptions::of(&checked.forecast, plan, scenario, &gates),
            request: checked
                .forecast
                .measured(plan)
                .map(|measured| measured.request.to_string()),
            findings: findings.map(Remark::of).collect(),
            frames: moments,
        }
    }

    pub fn with_release(self, plan: &RolloutPlan) -> Timeline {
        Timeline {
            release: plan.rollout.release(),
            ..self
        }
    }
}

impl Remark {
    fn of(finding: &Finding) -> Remark {
        Remark {
            rule: finding.rule.info().id,
            severity: finding.severity().to_string(),
            message: finding.problem.message.clone(),
            frames: finding.frames.iter().map(ToString::to_string).collect(),
            finding: finding.clone(),
        }
    }
}

impl Moment {
    fn new(checked: &CheckedApp, plan: &RolloutPlan, before: &Frame, frame: &Frame) -> Moment {
        let name = frame.moment.name;
        let state = &frame.moment.state;
        let (forecast, shown) = checked.forecast.side_at(plan, name);
        let rollout = &shown.rollout;
        let index = if let FrameName::Step(index) = name {
            Some(index)
        } else {
            None
        };
        let in_app = |name: &str| {
            forecast
                .app
                .get(&rollout.key().sibling(Kind::SERVICE, name))
                .is_some()
        };
        let services = state.services(rollout).filter(|(name, _)| in_app(name));
        let failing = frame.traffic.as_ref().map(|traffic| traffic.failing);
        Moment {
            frame: name,
            name: name.to_string(),
            step: index.map_or(Value::Null, |index| rollout.field("steps")[index].clone()),
            does: prose::does(shown, &before.moment.state, &frame.moment),
            waits_for: prose::waits_for(shown, &frame.moment, &forecast.app),
            weight: state.weight(),
            share: frame.traffic.as_ref().map(|traffic| traffic.share),
            failing,
            loses_requests: failing > Some(0.0) && plan.has_requests_to_lose(),
            pods: Pods::of(state),
            newest: state.newest(),
            services: services
                .map(|(name, selects)| (name.into(), selects.to_string()))
                .collect(),
            stalled: frame
                .moment
                .stall
                .as_ref()
                .map(|stall| stall.reason.clone()),
            objects: frame
                .objects
                .objects()
                .map(|object| object.value.clone())
                .collect(),
            changes: None,
        }
    }
}
