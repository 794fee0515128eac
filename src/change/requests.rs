//! Requests that go elsewhere: examples from the rules of both sides, sent through their frames.

use std::collections::{BTreeSet, HashSet};

use super::{Effect, Risk, Side, Sides};
use crate::{
    forecast::{Behind, Frame, Traffic},
    model::{FrameName, Scenario, same_steps, words},
    timeline::without_dust,
    traffic::Request,
};

/// Each costs a match in every frame, so a Rollout with thousands of rules gets a sample.
const MOST_REQUESTS: usize = 500;

/// Where a request ends up, whatever the Services on its way are called.
#[derive(Clone, PartialEq)]
enum Arrival {
    NoRule,
    Status(u16),
    Pods {
        /// The part that reaches the new revision. None if no backend is the Rollout's.
        new: Option<f64>,
        /// The part that reaches the Rollout, if that is divided just as the frame's weight, or else
        /// its pods, ask. A rule that merely moves with the weight may still give another share.
        divided_as_asked: Option<f64>,
        /// The Services of other workloads that get some.
        others: BTreeSet<String>,
        rewrite: Option<String>,
    },
}

/// A frame of each side at which the rollout is as far along.
struct Pair<'a> {
    before: &'a Frame,
    after: &'a Frame,
}

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let frames = |side: &Side| {
        side.forecast
            .frames(side.plan, Scenario::Promote)
            .unwrap_or_default()
    };
    let before = frames(&sides.before);
    let after = frames(&sides.after);
    let pairs = pairs(sides, &before, &after);
    let mut requests = examples(sides, &before, &after);
    let count = requests.len();
    requests.truncate(MOST_REQUESTS);

    // Requests that fare alike share a sentence.
    let mut groups: Vec<(Effect, Vec<&Request>)> = Vec::new();
    for request in &requests {
        let Some(effect) = pairs
            .iter()
            .find_map(|pair| difference(sides, pair, request))
        else {
            continue;
        };
        match groups
            .iter_mut()
            .find(|(known, _)| known.text == effect.text)
        {
            Some((_, alike)) => alike.push(request),
            None => groups.push((effect, vec![request])),
        }
    }
    let mut effects: Vec<_> = groups
        .into_iter()
        .map(|(effect, alike)| about(&alike, effect))
        .collect();

    let is_migration = !sides.is_live && sides.before.plan.keys != sides.after.plan.keys;
    if is_migration && shares(&before) == shares(&after) {
        effects.push(Effect::plain("the weights are the same at every step"));
        if effects.len() == 1 && count > 0 {
            let requests = words::count(requests.len(), "example request");
            effects.push(Effect::plain(format!(
                "no request goes elsewhere, of {requests}"
            )));
        }
    }
    if count > MOST_REQUESTS {
        let text = format!("only {MOST_REQUESTS} of {count} example requests were compared");
        effects.push(Effect::plain(text));
    }
    effects
}

fn shares(frames: &[Frame]) -> Vec<Option<f64>> {
    frames
        .iter()
        .map(|frame| Some(frame.traffic.as_ref()?.share))
        .collect()
}

fn about(requests: &[&Request], effect: Effect) -> Effect {
    let more = match requests.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    let text = format!(
        "the request {}{more} {}",
        requests[0].without_secrets(),
        effect.text
    );
    Effect::new(effect.risk, text)
}

/// Those that only one side has come first.
fn examples(sides: &Sides, before: &[Frame], after: &[Frame]) -> Vec<Request> {
    let of = |side: &Side, frames: &[Frame]| -> Vec<Request> {
        // Only these frames can have a rule that the one before lacks.
        let adds_rules = |(index, frame): &(usize, &Frame)| match frame.moment.name {
            _ if *index <= 1 => true,
            FrameName::Step(step) => side.rollout.steps()[step].changes_rules(),
            _ => false,
        };
        let frames = frames.iter().enumerate().filter(adds_rules);
        frames
            .flat_map(|(_, frame)| side.forecast.examples(side.plan, frame))
            .collect()
    };
    let before = of(&sides.before, before);
    let after = of(&sides.after, after);
    let [in_before, in_after] = [&before, &after].map(HashSet::<&Request>::from_iter);
    let mut seen = HashSet::new();
    let all = before.iter().chain(&after);
    let mut requests: Vec<_> = all
        .filter(|request| seen.insert(*request))
        .cloned()
        .collect();
    requests.sort_by_key(|request| in_before.contains(request) && in_after.contains(request));
    requests
}

fn pairs<'a>(sides: &Sides, before: &'a [Frame], after: &'a [Frame]) -> Vec<Pair<'a>> {
    let [old_steps, steps] = [&sides.before, &sides.after].map(|side| side.rollout.field("steps"));
    let has_same_frames = sides.has_one_strategy() && same_steps(old_steps, steps);
    let mut pairs = Vec::new();
    for (index, frame) in after.iter().enumerate() {
        let name = frame.moment.name;
        let partner = match name {
            // A dump with nothing ahead is at rest.
            FrameName::Initial if before.len() == 1 => before.first(),
            FrameName::Step(_) if !has_same_frames => nearest_step(sides, before, &after[index..]),
            _ => before.iter().find(|one| one.moment.name == name),
        };
        pairs.extend(partner.map(|before| Pair {
            before,
            after: frame,
        }));
    }
    pairs
}

/// The earlier step whose share is nearest to that of the first frame of `after`. Of the steps at
/// one weight only the last is paired, as it has every route that they set.
fn nearest_step<'a>(sides: &Sides, before: &'a [Frame], after: &[Frame]) -> Option<&'a Frame> {
    let is_step = |frame: &&Frame| matches!(frame.moment.name, FrameName::Step(_));
    let weight = served_share(&sides.after, after.first()?);
    let next = after.get(1).filter(is_step);
    if next.is_some_and(|next| served_share(&sides.after, next) == weight) {
        return None;
    }
    let earlier = |frame: &Frame| served_share(&sides.before, frame);
    let distance = |frame: &Frame| (earlier(frame) - weight).abs();
    // A canary at no weight may have no pods, and then takes no request at all.
    let is_alike = |frame: &&Frame| (earlier(frame) > 0.0) == (weight > 0.0);
    let steps = before.iter().rev().filter(is_step).filter(is_alike);
    steps.min_by(|one, other| distance(one).total_cmp(&distance(other)))
}

/// By the weights or, with no router, by the pods.
fn served_share(side: &Side, frame: &Frame) -> f64 {
    Traffic::assumed(side.plan, &frame.moment.state).share
}

/// None if the balancer refuses the frame's objects, which is a finding of its own.
fn arrival(side: &Side, frame: &Frame, request: &Request) -> Option<Arrival> {
    let Some(reply) = side.forecast.reply(side.plan, frame, request).ok()? else {
        return (!side.forecast.lacks_routes(side.plan)).then_some(Arrival::NoRule);
    };
    if reply.answer.is_unmatched() {
        return Some(Arrival::NoRule);
    }
    if let Some(status) = reply.answer.outcome.status() {
        return Some(Arrival::Status(status));
    }
    let share = Traffic::of(&reply, &frame.moment.state).share;
    // Who answers is what counts, so a mirror's copies do not.
    let served = reply.deliveries.iter().filter(|one| one.to.share > 0.0);
    let (others, own): (Vec<_>, Vec<_>) = served.partition(|one| one.behind == Behind::Others);
    let to_rollout = without_dust(own.iter().map(|one| one.to.share).sum());
    let is_as_asked = (share - to_rollout * served_share(side, frame)).abs() < 1e-6;
    Some(Arrival::Pods {
        new: (!own.is_empty()).then_some(share),
        divided_as_asked: is_as_asked.then_some(to_rollout),
        others: others
            .iter()
            .map(|one| one.to.service.name.to_string())
            .collect(),
        rewrite: reply.answer.rewrite.clone(),
    })
}

/// What is said of a request that goes elsewhere in this pair of frames.
fn difference(sides: &Sides, pair: &Pair, request: &Request) -> Option<Effect> {
    let before = arrival(&sides.before, pair.before, request)?;
    let after = arrival(&sides.after, pair.after, request)?;
    if sides.is_live && after == Arrival::NoRule && !is_synced(sides, pair.before, request) {
        return None;
    }
    // A rule of a shared Ingress that never leads here is not this Rollout's to report.
    before.share().or(after.share())?;
    let frame = pair.after.moment.name;
    let at = match frame {
        FrameName::Initial => String::new(),
        frame => format!(" at {frame}"),
    };
    if before.target() != after.target() {
        let [was, is] = [&before, &after].map(Arrival::target);
        return Some(match before {
            Arrival::NoRule => Effect::plain(format!("is new, and goes to {is}{at}")),
            _ => Effect::new(
                Risk::Reroutes,
                format!("now goes to {is}{at}, and went to {was}"),
            ),
        });
    }
    let (was, divided_before) = before.share()?;
    let (is, divided) = after.share()?;
    if was == is || (divided.is_some() && divided == divided_before) {
        return None;
    }
    let percent = words::percent(is);
    let text = match (was, is) {
        (_, 0.0) => format!("no longer reaches the new revision{at}"),
        (1.0, _) => format!("no longer reaches the new revision every time: {percent} do{at}"),
        (0.0, _) => format!("is no longer kept from the new revision: {percent} reach it{at}"),
        _ => format!(
            "reaches the new revision {percent} of the time{at}, not {}",
            words::percent(was)
        ),
    };
    Some(Effect::new(Risk::Reroutes, text))
}

/// Whether the rule that a request matches in a dump is the app's own, and not another app's.
fn is_synced(sides: &Sides, frame: &Frame, request: &Request) -> bool {
    let before = &sides.before;
    let reply = before
        .forecast
        .reply(before.plan, frame, request)
        .ok()
        .flatten();
    let holder = reply.and_then(|reply| reply.answer.place?.object);
    holder.is_some_and(|holder| sides.after.app().get(&holder).is_some())
}

impl Arrival {
    /// Who answers, whichever revision it is.
    fn target(&self) -> String {
        match self {
            Arrival::NoRule => "no rule".into(),
            Arrival::Status(status) => format!("the balancer's own {status}"),
            Arrival::Pods {
                new,
                others,
                rewrite,
                ..
            } => {
                let own = new.map(|_| "this Rollout".to_owned());
                let others = others.iter().map(|name| format!("Service/{name}"));
                let backends: Vec<_> = own.into_iter().chain(others).collect();
                let rewrite = rewrite.as_ref().map(|url| format!(" as {url}"));
                backends.join(" and ") + &rewrite.unwrap_or_default()
            }
        }
    }

    fn share(&self) -> Option<(f64, Option<f64>)> {
        match self {
            Arrival::NoRule | Arrival::Status(_) => None,
            Arrival::Pods {
                new,
                divided_as_asked,
                ..
            } => Some(((*new)?, *divided_as_asked)),
        }
    }
}
