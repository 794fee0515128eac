//! A Rollout that is new, or gone.

use super::{Effect, Risk, Side};
use crate::{
    forecast::{Fate, Forecast, Takeover},
    model::{Rule, words},
};

pub fn created(before: &Forecast, after: &Side) -> Vec<Effect> {
    let pods = after.forecast.pods_once_synced(after.plan, before) as usize;
    let size = words::count(pods, "pod");
    let first = match after.plan.starts_paused() {
        true => format!("the Rollout is paused, so it starts its {size} only once it is resumed"),
        false => format!("the Rollout starts with {size}, and its first revision meets no gate"),
    };
    let mut effects = vec![Effect::plain(first)];
    if let Some(taken) = after.forecast.takeover(after.plan, before) {
        effects.push(takeover(&taken, after, pods).about(&taken.deployment));
    }
    effects
}

fn takeover(taken: &Takeover, after: &Side, pods: usize) -> Effect {
    let rollout = &after.rollout.object;
    let [running, left] = [taken.running, taken.left()].map(|pods| pods as usize);
    let [are, go, keep, them] = match running {
        1 => ["is", "goes", "keeps", "its"],
        _ => ["are", "go", "keep", "their"],
    };
    let when = match taken.is_at_once {
        true => "at once",
        false => "once the Rollout is healthy",
    };
    let fate = match taken.fate {
        Fate::Pruned if taken.is_at_once => format!("{are} pruned at once"),
        Fate::Pruned => format!("{go} when it is pruned"),
        Fate::ScaledDown(_) if taken.lasting > 0 => {
            format!("{are} scaled away until a sync restores its `replicas`")
        }
        Fate::ScaledDown(first) if first < taken.running => {
            format!("{are} cut to {first} {when}, and then scaled away")
        }
        Fate::ScaledDown(_) => format!("{are} scaled away"),
        Fate::Left(0) => format!("{are} scaled away {when}"),
        Fate::Left(_) if left < running => format!("{are} cut to {left} {when}"),
        Fate::Left(_) => format!("{keep} running beside it"),
    };
    let fate = format!(
        "the {} of {} {fate}",
        words::count(running, "pod"),
        taken.deployment
    );
    let problem = if left >= running {
        return Effect::plain(fate);
    } else if after.plan.starts_paused() {
        Rule::TakeoverShrinks.at(
            rollout.place("spec.paused"),
            format!("{fate}, and a paused Rollout starts none to take {them} place"),
            "remove `paused`, or leave the Deployment as it is until the Rollout runs",
        )
    } else if pods + left < running {
        Rule::TakeoverShrinks.at(
            rollout.place("spec.replicas"),
            format!("{fate}, and the Rollout has only {pods} to take {them} place"),
            format!("write `replicas: {running}` in this commit; an autoscaler acts too late"),
        )
    } else if taken.leaves_gap() {
        Rule::TakeoverShrinks.at(
            rollout.place("metadata.name"),
            format!("{fate}, so no pod serves until the Rollout's are ready"),
            "leave the Deployment as it is in this commit, and take its pods away in a later one",
        )
    } else {
        return Effect::plain(fate);
    };
    Effect::breach(Risk::LosesPods, problem)
}

pub fn deleted(before: &Side) -> Vec<Effect> {
    let pods = words::count(before.running_pods() as usize, "pod");
    let text = format!("the Rollout leaves the app: once it is pruned, it takes {pods} with it");
    vec![Effect::new(Risk::LosesPods, text)]
}
