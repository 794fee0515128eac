//! A Rollout that is new, or gone.

use super::{Effect, Risk, Side};
use crate::{
    forecast::Forecast,
    model::{Kind, Object, Rollout, Rule, words},
    timeline::State,
};

pub fn created(before: &Forecast, after: &Side) -> Vec<Effect> {
    let rollout = after.rollout;
    let pods = after.forecast.pods_once_synced(after.plan, before) as usize;
    let size = words::count(pods, "pod");
    let is_paused = after.plan.controller.defers_new_size(&State::default());
    let first = match is_paused {
        true => format!("the Rollout is paused, so it starts its {size} only once it is resumed"),
        false => format!("the Rollout starts with {size}, and its first revision meets no gate"),
    };
    let mut effects = vec![Effect::plain(first)];
    let namesake = rollout.key().sibling(Kind::DEPLOYMENT, rollout.name());
    let workload = Rollout::workload_of(&rollout.object).unwrap_or(namesake);
    if let Some(deployment) = before.app.get(&workload) {
        effects.push(takeover(
            deployment,
            before,
            after,
            (!is_paused).then_some(pods),
        ));
    }
    effects
}

/// What becomes of the Deployment that ran the pods until now. A Rollout that is paused has no
/// `pods`.
fn takeover(deployment: &Object, before: &Forecast, after: &Side, pods: Option<usize>) -> Effect {
    let rollout = &after.rollout.object;
    let key = &deployment.key;
    // A Rollout is planned at its stated size, and says so. No frame shows these pods, so the
    // warning counts all that they are known to be.
    let running = before.app.fewest_pods(deployment) as usize;
    let old_pods = format!("the {} of {key}", words::count(running, "pod"));
    let manifest = after.app().get(key);
    let synced = manifest.map(|one| after.forecast.fewest_pods_once_synced(one, before) as usize);
    let (fate, left) = match synced {
        None => ("go when it is pruned".into(), 0),
        Some(0) => ("are scaled away at once".into(), 0),
        // The controller makes room only for pods that are ready.
        Some(_) if pods.is_some() && after.rollout.scales_deployment_down() => {
            match after.rollout.workload_pods {
                Some(_) => (
                    "are scaled away until a sync restores its `replicas`".into(),
                    0,
                ),
                None => ("are scaled away".into(), 0),
            }
        }
        Some(left) if left < running => (format!("are cut to {left} at once"), left),
        Some(left) => ("keep running beside it".into(), left),
    };
    if pods.unwrap_or(0) + left >= running {
        return Effect::plain(format!("{old_pods} {fate}"));
    }
    let problem = match pods {
        Some(pods) => Rule::TakeoverShrinks.at(
            rollout.place("spec.replicas"),
            format!("{old_pods} {fate}, and the Rollout has only {pods} to take their place"),
            format!("write `replicas: {running}` in this commit; an autoscaler acts too late"),
        ),
        None => Rule::TakeoverShrinks.at(
            rollout.place("spec.paused"),
            format!("{old_pods} {fate}, and a paused Rollout starts none to take their place"),
            "remove `paused`, or leave the Deployment as it is until the Rollout runs",
        ),
    };
    Effect::breach(Risk::LosesPods, problem)
}

pub fn deleted(before: &Side) -> Vec<Effect> {
    let pods = words::count(before.rollout.replicas as usize, "pod");
    let text = format!("the Rollout leaves the app: once it is pruned, it takes {pods} with it");
    vec![Effect::new(Risk::LosesPods, text)]
}
