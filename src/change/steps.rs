//! The steps that a change adds, removes or edits.

use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{
    Effect, Sides,
    fields::{Difference, differences},
};
use crate::{
    model::{Rollout, Step, StepKind, duration, json::Json, steps_as_hashed, words},
    timeline::Update,
};

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let steps =
        [&sides.before, &sides.after].map(|side| steps_as_hashed(side.rollout.field("steps")));
    let [before, after] = [&sides.before, &sides.after].map(|side| described(side.rollout));
    let mut effects = Vec::new();
    for edit in capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, old, new) = edit.as_tag_tuple();
        let was = words::list(&before[old.clone()]);
        let is = words::list(&after[new.clone()]);
        let text = match tag {
            DiffTag::Equal => {
                effects.extend(
                    old.zip(new)
                        .flat_map(|(old, new)| details(&steps[0][old], &steps[1][new], new)),
                );
                continue;
            }
            DiffTag::Delete => format!("removes {}: {was}", numbers(old)),
            DiffTag::Insert => format!("adds {}: {is}", numbers(new)),
            DiffTag::Replace => format!("{}: {was} → {is}", numbers(new)),
        };
        effects.push(Effect::plain(text));
    }
    effects
}

/// What an edit does to a rollout that has not ended, where that needs saying.
pub fn in_flight(update: Update) -> Option<Effect> {
    let text = "if a canary is in flight, this restarts it at step 0, and relaunches it if aborted";
    (update == Update::Restarts).then(|| Effect::plain(text))
}

/// What differs in two steps that read alike: an argument, a header, an experiment's templates.
fn details(before: &Value, after: &Value, index: usize) -> Vec<Effect> {
    let sentence = |difference: &Difference| {
        let name = format!("step {index}: {}", difference.field());
        Effect::plain(difference.named(&name))
    };
    differences(before, after).iter().map(sentence).collect()
}

fn numbers(steps: std::ops::Range<usize>) -> String {
    match steps.len() {
        1 => format!("step {}", steps.start),
        _ => format!("steps {} to {}", steps.start, steps.end - 1),
    }
}

/// With more detail than a frame's row, where another column tells the wait.
fn described(rollout: &Rollout) -> Vec<String> {
    let describe = |step: &Step| {
        step.words(rollout.max_weight(), "weight", wait)
            .join(" and ")
    };
    rollout.steps().iter().map(describe).collect()
}

fn wait(kind: &StepKind) -> Option<String> {
    Some(match kind {
        StepKind::Pause(pause) => match &pause.duration {
            None => "pause for a person".into(),
            Some(written) => match duration::seconds(written) {
                Some(seconds) => format!("pause {}", duration::spell(seconds)),
                None => format!("pause {written}"),
            },
        },
        StepKind::Analysis(analysis) => {
            let names = analysis.templates.iter().map(|one| &*one.template_name);
            format!("analysis {}", Vec::from_iter(names).join(" + "))
        }
        StepKind::Experiment(experiment) => match experiment.written_time() {
            Some(time) => format!("experiment of {time}"),
            None => "experiment".into(),
        },
        StepKind::Plugin(plugin) => format!("plugin {}", plugin["name"].text()),
        StepKind::Resize | StepKind::Route => return None,
    })
}
