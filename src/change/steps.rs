//! The steps that a change adds, removes or edits.

use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{
    Effect, Sides,
    fields::{Difference, differences},
};
use crate::model::{duration, json::Json, steps_as_hashed, words};

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let steps =
        [&sides.before, &sides.after].map(|side| steps_as_hashed(side.rollout.field("steps")));
    let [before, after] = steps.each_ref().map(described);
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

/// What differs in two steps that read alike: an argument, a header, an experiment's templates.
fn details(before: &Value, after: &Value, index: usize) -> Vec<Effect> {
    let sentence = |difference: &Difference| {
        let name = format!("step {index}: {}", difference.field());
        // A plugin's settings may hold a token.
        Effect::plain(match after["plugin"].is_null() {
            true => difference.named(&name),
            false => difference.without_values(&name),
        })
    };
    differences(before, after).iter().map(sentence).collect()
}

fn numbers(steps: std::ops::Range<usize>) -> String {
    match steps.len() {
        1 => format!("step {}", steps.start),
        _ => format!("steps {} to {}", steps.start, steps.end - 1),
    }
}

fn described(steps: &Value) -> Vec<String> {
    let describe = |step: &Value| {
        let mut kinds: Vec<_> = step
            .entries()
            .map(|(kind, value)| part(kind, value))
            .collect();
        kinds.sort();
        kinds.join(" and ")
    };
    steps.items().iter().map(describe).collect()
}

fn part(kind: &str, settings: &Value) -> String {
    match kind {
        "setWeight" => format!("weight {settings}"),
        "pause" => match (
            settings.get("duration"),
            duration::seconds(&settings["duration"]),
        ) {
            (None, _) => "pause for a person".into(),
            (_, Some(seconds)) => format!("pause {}", duration::spell(seconds)),
            (Some(invalid), None) => format!("pause {invalid}"),
        },
        "analysis" => {
            let templates = settings["templates"].items().iter();
            let names: Vec<_> = templates.map(|one| one["templateName"].text()).collect();
            format!("analysis {}", names.join(" + "))
        }
        "experiment" => match settings["duration"].as_str() {
            Some(time) => format!("experiment of {time}"),
            None => "experiment".into(),
        },
        "setCanaryScale" => {
            let sizes = settings
                .entries()
                .map(|(key, value)| format!("{key} {value}"));
            format!("scale to {}", words::list(sizes))
        }
        _ => format!("{kind} {}", settings["name"].text()),
    }
}
