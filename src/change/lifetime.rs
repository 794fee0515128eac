//! A Rollout that is new, or gone.

use super::{Effect, Risk, Side};
use crate::{
    forecast::Forecast,
    model::{Kind, Object, Rollout, Rule, words},
};

pub fn created(before: &Forecast, after: &Side) -> Vec<Effect> {
    let rollout = after.rollout;
    let pods = after.forecast.pods_once_synced(after.plan, before) as usize;
    let size = words::count(pods, "pod");
    let first = match after.plan.starts_paused() {
        true => format!("the Rollout is paused, so it starts its {size} only once it is resumed"),
        false => format!("the Rollout starts with {size}, and its first revision meets no gate"),
    };
    let mut effects = vec![Effect::plain(first)];
    let namesake = rollout.key().sibling(Kind::DEPLOYMENT, rollout.name());
    let workload = Rollout::workload_of(&rollout.object).unwrap_or(namesake);
    if let Some(deployment) = before.app.get(&workload) {
        effects.push(takeover(deployment, before, after, pods).about(&workload));
    }
    effects
}

/// What becomes of the Deployment that ran the pods until now.
fn takeover(deployment: &Object, before: &Forecast, after: &Side, pods: usize) -> Effect {
    let rollout = &after.rollout.object;
    let key = &deployment.key;
    let running = before.app.fewest_pods(deployment) as usize;
    let old_pods = format!("the {} of {key}", words::count(running, "pod"));
    let [are, go, keep, them] = match running {
        1 => ["is", "goes", "keeps", "its"],
        _ => ["are", "go", "keep", "their"],
    };
    let manifest = after.app().get(key);
    let synced = manifest.map(|one| after.forecast.fewest_pods_once_synced(one, before) as usize);
    let (fate, left) = match synced {
        None => (format!("{go} when it is pruned"), 0),
        Some(0) => (format!("{are} scaled away at once"), 0),
        Some(_) if after.plan.takes_over_at_once() => {
            let until = after.rollout.workload_pods;
            let until = until.map_or("", |_| " until a sync restores its `replicas`");
            (format!("{are} scaled away{until}"), 0)
        }
        Some(left) if left < running => (format!("{are} cut to {left} at once"), left),
        Some(left) => (format!("{keep} running beside it"), left),
    };
    let is_paused = after.plan.starts_paused();
    if left >= running || !is_paused && pods + left >= running {
        return Effect::plain(format!("{old_pods} {fate}"));
    }
    let problem = match is_paused {
        true => Rule::TakeoverShrinks.at(
            rollout.place("spec.paused"),
            format!("{old_pods} {fate}, and a paused Rollout starts none to take {them} place"),
            "remove `paused`, or leave the Deployment as it is until the Rollout runs",
        ),
        false => Rule::TakeoverShrinks.at(
            rollout.place("spec.replicas"),
            format!("{old_pods} {fate}, and the Rollout has only {pods} to take {them} place"),
            format!("write `replicas: {running}` in this commit; an autoscaler acts too late"),
        ),
    };
    Effect::breach(Risk::LosesPods, problem)
}

pub fn deleted(before: &Side) -> Vec<Effect> {
    let pods = words::count(before.running_pods() as usize, "pod");
    let text = format!("the Rollout leaves the app: once it is pruned, it takes {pods} with it");
    vec![Effect::new(Risk::LosesPods, text)]
}
