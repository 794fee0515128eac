//! What the analyses measure, and whether they now let more by.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Effect, Risk, Side, Sides, fields::differences};
use crate::model::{
    GateKind,
    analysis::{AnalysisRun, Metric},
    words,
};

/// Whether a run is the background one, and the names of a template and its metric.
type MetricKey<'a> = (bool, &'a str, &'a str);

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let mut effects = templates(sides);
    let before = metrics(&sides.before);
    let after = metrics(&sides.after);
    let templates_of = |metrics: &BTreeMap<MetricKey, _>| -> BTreeSet<(bool, String)> {
        let keys = metrics.keys();
        keys.map(|&(is_background, template, _)| (is_background, template.into()))
            .collect()
    };
    let shared = &templates_of(&before) & &templates_of(&after);
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    for key @ &(is_background, template, metric) in keys {
        if !shared.contains(&(is_background, template.into())) {
            continue;
        }
        let name = format!("metric {metric} of {template}");
        match (before.get(key), after.get(key)) {
            (Some(before), Some(after)) => {
                // A template that several steps run may get other arguments in each.
                for (before, after) in before.iter().zip(after) {
                    effects.extend(edits(&name, before, after));
                }
            }
            (Some(_), None) => {
                effects.push(Effect::new(Risk::FewerGates, format!("{name} is removed")))
            }
            (None, _) => effects.push(Effect::plain(format!("{name} is added"))),
        }
    }
    effects
}

fn runs<'a>(side: &'a Side) -> impl Iterator<Item = (bool, &'a AnalysisRun)> {
    side.gates.iter().flat_map(|gate| {
        let is_background = gate.kind == GateKind::Background;
        gate.runs.iter().map(move |run| (is_background, run))
    })
}

fn metrics<'a>(side: &'a Side) -> BTreeMap<MetricKey<'a>, Vec<&'a Metric>> {
    let mut metrics = BTreeMap::<_, Vec<_>>::new();
    for (is_background, run) in runs(side) {
        for metric in &run.metrics {
            let key = (
                is_background,
                &*metric.template.key.name,
                &*metric.spec.name,
            );
            metrics.entry(key).or_default().push(metric);
        }
    }
    metrics
}

/// The templates that no longer run, and those that now do.
fn templates(sides: &Sides) -> Vec<Effect> {
    let names = |side: &Side| {
        let mut names = BTreeSet::new();
        for (_, run) in runs(side) {
            names.extend(run.outside.iter().map(|one| one.template_name.clone()));
            names.extend(
                run.templates
                    .iter()
                    .map(|one| one.object.key.name.to_string()),
            );
        }
        names
    };
    let before = names(&sides.before);
    let after = names(&sides.after);
    let gone = &before - &after;
    let new = &after - &before;
    let effect = match (gone.is_empty(), new.is_empty()) {
        (true, true) => return Vec::new(),
        (true, false) => Effect::plain(format!("now runs the analysis {}", words::list(new))),
        (false, true) => {
            let text = format!("no longer runs the analysis {}", words::list(gone));
            Effect::new(Risk::FewerGates, text)
        }
        (false, false) => {
            let risk = (new.len() < gone.len()).then_some(Risk::FewerGates);
            let [gone, new] = [gone, new].map(words::list);
            Effect::new(risk, format!("runs the analysis {new} in place of {gone}"))
        }
    };
    vec![effect]
}

fn edits(name: &str, before: &Metric, after: &Metric) -> Vec<Effect> {
    let mut effects = Vec::new();
    let mut add = |is_weaker: bool, text: String| {
        let verb = if is_weaker { "is weaker" } else { "changes" };
        let risk = is_weaker.then_some(Risk::FewerGates);
        effects.push(Effect::new(risk, format!("{name} {verb}: {text}")));
    };
    let old = &before.spec;
    let new = &after.spec;
    let conditions = [
        (
            "successCondition",
            &old.success_condition,
            &new.success_condition,
            true,
        ),
        (
            "failureCondition",
            &old.failure_condition,
            &new.failure_condition,
            false,
        ),
    ];
    for (field, was, is, is_success) in conditions {
        let [was, is] = [was, is].map(|condition| words::one_line(condition));
        if was != is {
            let is_weaker = !new.has_condition() || holds_more_often(&was, &is) == Some(is_success);
            add(
                is_weaker,
                format!("{field} {} → {}", or_none(&was), or_none(&is)),
            );
        }
    }
    for (field, was, is, is_weaker) in limits(before, after) {
        if was != is {
            add(
                is_weaker,
                format!("{field} {} → {}", or_none(&was), or_none(&is)),
            );
        }
    }
    if before.is_dry_run != after.is_dry_run {
        let text = match after.is_dry_run {
            true => "it is now a dry run, which never aborts",
            false => "it is no longer a dry run",
        };
        add(after.is_dry_run, text.into());
    }
    // A provider's settings may hold a token, so they are only named.
    let providers = [old, new].map(|spec| Value::Object(spec.provider.clone()));
    let settings = differences(&providers[0], &providers[1]);
    if !settings.is_empty() {
        add(false, words::list(settings.iter().map(|one| one.field())));
    }
    effects
}

/// Each limit of a metric: its field, both values, and whether the second lets more by.
fn limits(before: &Metric, after: &Metric) -> [(&'static str, String, String, bool); 7] {
    let old = &before.spec;
    let new = &after.spec;
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let row = |field, was: &Value, is: &Value, is_weaker| (field, text(was), text(is), is_weaker);
    let schedules = before.schedule.zip(after.schedule);
    let rises = |limit: fn(crate::model::analysis::Schedule) -> u32| {
        schedules
            .map(|(was, is)| limit(is).cmp(&limit(was)))
            .unwrap_or(std::cmp::Ordering::Equal)
    };
    let failures = rises(|schedule| schedule.failure_limit.unwrap_or(u32::MAX));
    let errors = rises(|schedule| schedule.error_limit);
    let count = rises(|schedule| schedule.count.unwrap_or(u32::MAX));
    [
        row(
            "failureLimit",
            &old.failure_limit,
            &new.failure_limit,
            failures.is_gt(),
        ),
        row(
            "consecutiveErrorLimit",
            &old.consecutive_error_limit,
            &new.consecutive_error_limit,
            errors.is_gt(),
        ),
        row("count", &old.count, &new.count, count.is_lt()),
        row(
            "inconclusiveLimit",
            &old.inconclusive_limit,
            &new.inconclusive_limit,
            false,
        ),
        row(
            "consecutiveSuccessLimit",
            &old.consecutive_success_limit,
            &new.consecutive_success_limit,
            false,
        ),
        (
            "interval",
            old.interval.clone(),
            new.interval.clone(),
            false,
        ),
        (
            "initialDelay",
            old.initial_delay.clone(),
            new.initial_delay.clone(),
            false,
        ),
    ]
}

fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}

/// Whether the second condition is true of more results than the first. That can be told where
/// they differ only in numbers that follow `<` or `>`, and all those move the same way.
fn holds_more_often(before: &str, after: &str) -> Option<bool> {
    let before: Vec<_> = before.split_inclusive(['<', '>']).collect();
    let after: Vec<_> = after.split_inclusive(['<', '>']).collect();
    let is_negated =
        |part: &&str| part.contains("!(") || part.contains("not") || part.contains('?');
    if before.len() != after.len()
        || before.first() != after.first()
        || after.iter().any(is_negated)
    {
        return None;
    }
    let mut ways = BTreeSet::new();
    for index in (1..after.len()).filter(|&index| before[index] != after[index]) {
        let (was, old_rest) = threshold(before[index])?;
        let (is, rest) = threshold(after[index])?;
        if old_rest != rest || was == is {
            return None;
        }
        let is_upper_bound = after[index - 1].ends_with('<');
        ways.insert((is > was) == is_upper_bound);
    }
    ways.first().copied().filter(|_| ways.len() == 1)
}

/// The number that a text starts with, and the rest.
fn threshold(text: &str) -> Option<(f64, &str)> {
    let text = text.trim_start_matches(['=', ' ']);
    let end = text.find([' ', ')', '}', '&', '|']).unwrap_or(text.len());
    Some((text[..end].parse().ok()?, &text[end..]))
}

#[cfg(test)]
mod tests {
    use super::holds_more_often;

    #[test]
    fn a_threshold_is_judged_only_where_its_direction_is_certain() {
        for (before, after, expected) in [
            ("result[0] < 0.01", "result[0] < 0.05", Some(true)),
            ("result[0] <= 0.05", "result[0] <= 0.01", Some(false)),
            ("result[0] >= 0.99", "result[0] >= 0.9", Some(true)),
            (
                "isNaN(result) || result > 5",
                "isNaN(result) || result > 7",
                Some(false),
            ),
            ("all(result, {# < 1})", "all(result, {# < 2})", Some(true)),
            ("result > 1 && result < 5", "result > 2 && result < 6", None),
            ("!(result < 1)", "!(result < 2)", None),
            ("result < 1", "result > 1", None),
            ("", "result < 1", None),
            ("result < 1", "", None),
        ] {
            assert_eq!(
                holds_more_often(before, after),
                expected,
                "{before} → {after}"
            );
        }
    }
}
