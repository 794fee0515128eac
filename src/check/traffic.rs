//! Frames in which requests fail or miss their weight, and objects that the API server would
//! refuse.

use super::{Depth, Reporter, aborts, ongoing::Ongoing, remedies};
use crate::{
    forecast::{Forecast, Frame, RolloutPlan, Takeover, Traffic},
    model::{Event, FrameName, Place, Problem, Rule, json::Json, words},
    router::{Cluster, RefusedWrite, Refuser},
    timeline::Selects,
};

pub fn check(forecast: &Forecast, plan: &RolloutPlan, depth: Depth, report: &mut Reporter) {
    if depth == Depth::Scenarios && plan.controller.has_router() {
        aborts::check(forecast, plan, report);
    }
    // Measuring every frame is the dearest part of a check.
    let may_miss_weight = depth != Depth::Errors && !plan.controller.has_router();
    let may_be_refused = plan
        .rendered_routers()
        .any(|one| one.may_be_refused(plan.course()));
    if !may_miss_weight && !may_be_refused && !plan.may_fail_in(plan.course()) {
        debug_assert!(
            forecast.course(plan)[1..].iter().all(|frame| {
                failing(plan, frame).or(drained(plan, frame)).is_none()
                    && refused_write(plan, &frame.objects).is_none()
            }),
            "a frame that was not worth measuring has a fault"
        );
        return;
    }
    let frames = forecast.course(plan);
    let frames = &frames[1..];
    if plan.has_requests_to_lose() {
        report_runs(frames, report, |frame| {
            failing(plan, frame).or_else(|| drained(plan, frame))
        });
        report_runs(frames, report, |frame| {
            unreachable_weight(forecast, plan, frame)
        });
    }
    // The controller writes nothing for a maximum that it refuses.
    let maximum = plan.rollout.place("trafficRouting.maxTrafficWeight");
    if !may_be_refused || report.has(Rule::RouterCannot, &maximum) {
        return;
    }
    report_runs(frames, report, |frame| {
        let name = frame.moment.name;
        let refused = refused_write(plan, &frame.objects)?;
        Some(jam(
            refused,
            &format!("at {name}"),
            plan.rollout.frame_place(name),
        ))
    });
    if plan.controller.has_router() && plan.rollout.replicas > 0 {
        let refused = |frame| refused_promotion(forecast, plan, frame);
        report.extend(frames.iter().find_map(refused));
    }
}

fn report_runs(frames: &[Frame], report: &mut Reporter, fault: impl Fn(&Frame) -> Option<Problem>) {
    let mut ongoing = Ongoing::default();
    for frame in frames {
        ongoing.report(frame.moment.name, fault(frame), report);
    }
}

fn failing(plan: &RolloutPlan, frame: &Frame) -> Option<Problem> {
    let traffic = frame.traffic.as_ref()?;
    let backend = traffic.empty_backend.as_ref()?;
    // The change itself tells of this, as `takeover-shrinks`.
    if frame.moment.state.ready(Selects::Any) == 0
        && plan.takeover().is_some_and(Takeover::leaves_gap)
    {
        return None;
    }
    let rollout = &plan.rollout;
    let name = frame.moment.name;
    let message = format!(
        "at {name} `{backend}` has no ready pod, so {} of the requests fail",
        words::percent(traffic.failing)
    );
    let pinned = plan.pinned_as(backend);
    // With `trafficRouting: {}` there is no router's destination, and stable is drained all the same.
    let is_drained = is_drained(plan, frame) || (pinned.is_some() && rollout.is_dynamic());
    let (cause, remedy) = match pinned {
        _ if is_drained => ("dynamicStableScale", Rule::StableDrained.remedy()),
        Some(role) => (role.field(), remedies::unpin(role)),
        None => {
            let remedy =
                "give that backend pods or no weight; `rollcast route` shows it in each frame";
            return Some(Rule::RequestsFail.at(plan.rollout.frame_place(name), message, remedy));
        }
    };
    let problem = Rule::StableEmpty.at(plan.rollout.frame_place(name), message, remedy);
    Some(problem.see(rollout.place(cause), "this leaves it with no pods"))
}

fn is_drained(plan: &RolloutPlan, frame: &Frame) -> bool {
    plan.rollout.is_dynamic() && plan.lacks_stable_pods(&frame.moment.state)
}

/// No request fails in the frame itself, but some may on the way to it.
fn drained(plan: &RolloutPlan, frame: &Frame) -> Option<Problem> {
    let name = frame.moment.name;
    if !matches!(name, FrameName::Step(_)) || !is_drained(plan, frame) {
        return None;
    }
    let message = format!(
        "at {name} the last stable pods go together with their weight, \
         and the balancer hears of the weight later"
    );
    let remedy = Rule::StableDrained.remedy();
    let problem = Rule::StableDrained.at(plan.rollout.frame_place(name), message, remedy);
    Some(problem.see(
        plan.rollout.place("dynamicStableScale"),
        "this scales stable to 0",
    ))
}

/// With no router a weight is a ratio of pods, and few pods have few ratios.
fn unreachable_weight(forecast: &Forecast, plan: &RolloutPlan, frame: &Frame) -> Option<Problem> {
    let FrameName::Step(index) = frame.moment.name else {
        return None;
    };
    let rollout = plan.canary()?;
    if !plan.traffic_follows_pods() || rollout.resizer(&forecast.app).is_some() {
        return None;
    }
    let weight = rollout.steps()[index]
        .set_weight
        .filter(|weight| (1..100).contains(weight))?;
    let share = frame.traffic.as_ref()?.share;
    if share != Traffic::assumed(plan, &frame.moment.state).share
        || !is_far(share * 100.0, weight.into())
    {
        return None;
    }
    let message = format!(
        "with {} and no router, weight {weight} sends {} of the traffic to the new revision",
        words::count(rollout.replicas as usize, "replica"),
        words::percent(share),
    );
    let remedy = "use weights that these pods can give, run more replicas, or add `trafficRouting`";
    let mut problem =
        Rule::WeightUnreachable.at(rollout.step_place(index).key("setWeight"), message, remedy);
    if !rollout.object.value.at("spec.replicas").is_null() {
        problem = problem.see(
            rollout.object.place("spec.replicas"),
            "the pods that share the traffic",
        );
    }
    Some(problem)
}

/// Rounding to whole pods always costs a few points. More than ten, or more than as much again, is
/// another rollout.
fn is_far(percent: f64, wanted: f64) -> bool {
    let off = (percent - wanted).abs().round();
    off > 10.0 || (off > wanted && off >= 5.0)
}

fn refused_write(plan: &RolloutPlan, objects: &Cluster) -> Option<RefusedWrite> {
    let mut routers = plan.rendered_routers();
    routers.find_map(|router| {
        router
            .keys()
            .iter()
            .filter_map(|key| objects.get(key))
            .find_map(|object| router.refused_write(object))
    })
}

fn jam(refused: RefusedWrite, when: &str, step: Place) -> Problem {
    let (rule, outcome) = match refused.by {
        Refuser::ApiServer => (
            Rule::RouterJams,
            "the write is refused and the rollout jams",
        ),
        Refuser::Aws => (Rule::AlbLimit, "the load balancer stays as it was"),
    };
    let message = format!(
        "{when} the controller writes {}, so {outcome}",
        refused.fault
    );
    rule.at(step, message, refused.remedy)
        .see(refused.place, "it writes here")
}

/// A full promotion takes its weight from the canary's pods, which a step can make more than
/// `replicas`.
fn refused_promotion(forecast: &Forecast, plan: &RolloutPlan, frame: &Frame) -> Option<Problem> {
    let FrameName::Step(step) = frame.moment.name else {
        return None;
    };
    let state = &frame.moment.state;
    if !state.is_oversized(&plan.rollout) || refused_write(plan, &frame.objects).is_some() {
        return None;
    }
    let mut objects = frame.objects.clone();
    let refused = plan
        .after(&frame.moment, &[Event::PromoteFull], |_| false)
        .iter()
        .find_map(|round| {
            plan.advance(round, &forecast.rest, &mut objects);
            refused_write(plan, &objects)
        })?;
    let remedy = "give the canary no more pods than `replicas`";
    let when = format!("in promote-full@{step}");
    Some(jam(
        RefusedWrite { remedy, ..refused },
        &when,
        plan.rollout.step_place(step),
    ))
}
