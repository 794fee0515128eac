//! A Rollout's size, selector and other settings.

use serde_json::Value;

use super::{Effect, Risk, Side, Sides, fields::differences};
use crate::{
    forecast::{RolloutPlan, TrafficMover},
    lower,
    model::{
        Rollout, Rule, Strategy,
        json::{Json, without_nulls},
        words,
    },
};

/// The fields of `spec` that have sentences of their own.
const TOLD_ELSEWHERE: [&str; 5] = ["template", "replicas", "selector", "strategy", "restartAt"];

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let mut effects = Vec::new();
    effects.extend(selector(sides));
    effects.extend(size(sides));
    effects.extend(workload_size(sides));
    effects.extend(restart(sides));
    effects.extend(settings(sides));
    effects
}

fn selector(sides: &Sides) -> Option<Effect> {
    let rollout = sides.after.rollout;
    let both = [sides.before.rollout, rollout];
    let [before, after] =
        both.map(|one| Rollout::selector_owner(&one.object, one.template_owner()));
    let [was, is] = [before, after].map(|one| one.value.at("spec.selector"));
    if before.key != after.key
        || was.is_null()
        || is.is_null()
        || without_nulls(was) == without_nulls(is)
    {
        return None;
    }
    // That of a workload never could change.
    let is_refused =
        after.key != *rollout.key() || sides.after.forecast.quirks().selector_is_immutable;
    let risk = if is_refused {
        Risk::Refused
    } else {
        Risk::FewerGates
    };
    let message = if is_refused {
        "spec.selector changes, which the API server refuses, so the sync fails"
    } else {
        "spec.selector changes, so the controller may lose its stable pods and skip every step"
    };
    let remedy = "keep the selector, or add a Rollout with another name and then remove this one";
    let problem = Rule::SelectorChanged.at(after.place("spec.selector"), message, remedy);
    Some(Effect::breach(risk, problem))
}

/// What the sync itself does to the size. The frames may go on from there to what `--replicas` or an
/// autoscaler asks for, and list that as an assumption.
fn size(sides: &Sides) -> Option<Effect> {
    let [before, after] = [&sides.before, &sides.after].map(|side| &side.rollout.object);
    let [was, is] = [before, after].map(|one| one.value.at("spec.replicas").as_i64());
    let Some(synced) = sides
        .before
        .forecast
        .replicas_after_sync(after, sides.after.app())
    else {
        let is_ignored = is.is_some() && was != is && !sides.is_live;
        let text = "replicas changes in Git only, as the Application ignores that field";
        return is_ignored.then(|| Effect::plain(text));
    };
    let from = sides.before.running_pods() as i64;
    let now = &sides.before.plan.course()[0].state;
    let (who, when) = match sides.after.plan.controller.defers_new_size(now) {
        true => ("resuming the Rollout", "once the Rollout is resumed"),
        false => ("a sync", "at once"),
    };
    let text = match (was, is) {
        (Some(was), Some(is)) if was == is => return None,
        (Some(was), Some(is)) => {
            format!("replicas: {was} → {is}, which resizes the stable pods {when}")
        }
        _ if from == synced => return None,
        (_, None) => {
            let verb = if from > synced { "cuts" } else { "raises" };
            format!("replicas is removed, so {who} {verb} the stable pods from {from} to {synced}")
        }
        (None, _) => format!("replicas is set to {synced}, which resizes the stable pods {when}"),
    };
    Some(Effect::new(Risk::Bypasses, text))
}

/// The pods of the Deployment that lends its template, which run beside the Rollout's own.
fn workload_size(sides: &Sides) -> Option<Effect> {
    let (before, after) = (&sides.before, &sides.after);
    let key = &after.rollout.template_owner().key;
    if *key != before.rollout.template_owner().key {
        return None;
    }
    let synced = after
        .forecast
        .workload_pods_once_synced(after.plan, before.forecast);
    let [was, is] =
        [before.rollout.workload_pods, synced].map(|pods| pods.map_or(0, |pods| pods.count));
    let text = format!("{key} changes its own pods at once: {was} → {is}");
    (was != is).then(|| Effect::plain(text).about(key))
}

fn restart(sides: &Sides) -> Option<Effect> {
    let time = |side: &Side| {
        side.rollout
            .object
            .value
            .at("spec.restartAt")
            .text()
            .to_owned()
    };
    let is = time(&sides.after);
    let text = format!("restartAt restarts every pod that is older than {is}");
    (!is.is_empty() && is != time(&sides.before)).then(|| Effect::new(Risk::Bypasses, text))
}

fn settings(sides: &Sides) -> Vec<Effect> {
    let mut texts = Vec::new();
    let built = built_alike(sides);
    let plans = [
        sides.before.plan,
        built.as_ref().unwrap_or(sides.after.plan),
    ];
    let [mut before, mut after] = plans.map(|plan| other_fields(&plan.rollout));
    let [was, is] = plans.map(strategy);
    if was != is {
        texts.push(format!("strategy: {was} → {is}"));
        // The settings of the two have nothing in common.
        for fields in [&mut before, &mut after] {
            fields.map_at("").shift_remove("trafficRouting");
        }
    }
    if sides.has_one_strategy() {
        texts.extend(differences(&before, &after).iter().map(ToString::to_string));
    }
    texts.into_iter().map(Effect::plain).collect()
}

/// Where Git moves the traffic, a dump has the Rollout with no router, and so will the sync.
fn built_alike(sides: &Sides) -> Option<RolloutPlan> {
    let [before, after] = [&sides.before, &sides.after];
    let is_by_git = |side: &Side| side.plan.mover == TrafficMover::Git;
    if !before.rollout.is_built() || !is_by_git(before) || !is_by_git(after) {
        return None;
    }
    let built = lower::try_hold(after.plan, None, after.forecast).ok()??;
    after.plan.with_manifest(&built, after.forecast).ok()
}

fn strategy(plan: &RolloutPlan) -> String {
    let routers: Vec<_> = plan.routers.iter().map(|(title, _)| title).collect();
    match plan.rollout.canary() {
        None => "blue-green".into(),
        Some(_) if routers.is_empty() => "canary with no router".into(),
        Some(_) => format!("canary on {}", words::list(routers)),
    }
}

/// The fields of the spec and of its strategy, side by side.
fn other_fields(rollout: &Rollout) -> Value {
    let spec = &rollout.object.value["spec"];
    let own = spec
        .entries()
        .filter(|(field, _)| !TOLD_ELSEWHERE.contains(&field.as_str()));
    let strategy = spec["strategy"]
        .entries()
        .flat_map(|(_, settings)| settings.entries());
    let is_gate = |field: &str| field == "steps" || Strategy::ANALYSES.contains(&field);
    let strategy = strategy.filter(|(field, _)| !is_gate(field));
    let fields = own
        .chain(strategy)
        .map(|(field, value)| (field.clone(), without_nulls(value).into_owned()));
    Value::Object(fields.collect())
}
