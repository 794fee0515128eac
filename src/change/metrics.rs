//! What the analyses measure, and whether they now let more by.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use serde_json::Value;

use super::{Effect, Risk, Side, Sides, fields::differences, threshold::holds_more_often};
use crate::model::{
    GateKind, Strategy,
    analysis::{AnalysisRun, Metric, MetricSpec, Schedule, sites},
    words,
};

/// Whether a run is the background one, and the names of a template and its metric.
type MetricKey<'a> = (bool, &'a str, &'a str);

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let mut effects = templates(sides);
    effects.extend(orphaned(sides));
    effects.extend(arguments(sides));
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
            (Some(gone), None) => {
                // It may only have another name.
                let count = |all: &BTreeMap<MetricKey, _>| {
                    all.keys().filter(|key| key.1 == template).count()
                };
                let is_loss = count(&after) < count(&before) && gone.iter().any(|one| guards(one));
                let risk = is_loss.then_some(Risk::FewerGates);
                let effect = Effect::new(risk, format!("{name} is removed"));
                effects.push(effect.about(&gone[0].template.key));
            }
            (None, new) => {
                let effect = Effect::plain(format!("{name} is added"));
                effects.extend(new.map(|new| effect.about(&new[0].template.key)));
            }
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
    let names = |side: &Side| BTreeSet::from_iter(runs(side).flat_map(|(_, run)| names_in(run)));
    let before = names(&sides.before);
    let after = names(&sides.after);
    let gone = &before - &after;
    let new = &after - &before;
    let mut guards = runs(&sides.before).filter(|(_, run)| run.earliest_abort().is_some());
    let loses_guard = guards.any(|(_, run)| names_in(run).any(|name| gone.contains(&name)));
    let risk = (loses_guard && new.len() < gone.len()).then_some(Risk::FewerGates);
    let effect = match (gone.is_empty(), new.is_empty()) {
        (true, true) => return Vec::new(),
        (true, false) => Effect::plain(format!("now runs the analysis {}", words::list(new))),
        (false, true) => {
            let text = format!("no longer runs the analysis {}", words::list(gone));
            Effect::new(risk, text)
        }
        (false, false) => {
            let [gone, new] = [gone, new].map(words::list);
            Effect::new(risk, format!("runs the analysis {new} in place of {gone}"))
        }
    };
    vec![effect]
}

fn names_in(run: &AnalysisRun) -> impl Iterator<Item = String> {
    let outside = run.outside.iter().map(|one| one.template_name.clone());
    let inside = run.templates.iter();
    outside.chain(inside.map(|one| one.object.key.name.to_string()))
}

/// The templates that leave the app while the Rollout still names them.
fn orphaned(sides: &Sides) -> Vec<Effect> {
    // A cluster also has the templates of other apps.
    if sides.is_live {
        return Vec::new();
    }
    let rollout = sides.after.rollout;
    let mut gone = BTreeMap::<_, bool>::new();
    for site in sites(rollout, sides.after.app()) {
        let outside = site.run.outside.iter();
        let left = outside.filter_map(|template| template.find(rollout.key(), sides.before.app()));
        for template in left.filter(|template| sides.after.app().get(&template.key).is_none()) {
            *gone.entry(&template.key).or_default() |= site.is_validated();
        }
    }
    let effect = |(key, is_validated)| {
        let outcome = match is_validated {
            true => "the controller refuses the Rollout",
            false => "its experiment cannot start",
        };
        let text = format!(
            "{key} leaves the app and is still used: unless another app deploys it, {outcome}"
        );
        Effect::new(Risk::Breaks, text).about(key)
    };
    gone.into_iter().map(effect).collect()
}

/// What the Rollout passes to the analyses that are no steps.
fn arguments(sides: &Sides) -> Vec<Effect> {
    let mut effects = Vec::new();
    for field in Strategy::ANALYSES {
        let before = sides.before.rollout.field(field);
        let after = sides.after.rollout.field(field);
        if before.is_null() || after.is_null() {
            continue;
        }
        for difference in differences(&before["args"], &after["args"]) {
            let name = format!("{field}.args.{}", difference.field());
            effects.push(Effect::plain(difference.named(&name)));
        }
    }
    effects
}

/// One that can abort nothing is no gate to lose.
fn guards(metric: &Metric) -> bool {
    metric.abort().earliest().is_some()
}

fn edits(name: &str, before: &Metric, after: &Metric) -> Vec<Effect> {
    let mut effects = Vec::new();
    let mut add = |is_weaker: bool, text: String| {
        let verb = if is_weaker { "is weaker" } else { "changes" };
        let risk = (is_weaker && guards(before)).then_some(Risk::FewerGates);
        let effect = Effect::new(risk, format!("{name} {verb}: {text}"));
        effects.push(effect.about(&after.template.key));
    };
    for setting in settings(before, after) {
        let Setting {
            field,
            read,
            is_weaker,
        } = setting;
        let differ = |specs: [&MetricSpec; 2]| {
            let [was, is] = specs.map(|spec| words::one_line(&read(spec)));
            (was != is).then(|| format!("{field} {} → {}", or_none(&was), or_none(&is)))
        };
        if differ([&before.spec, &after.spec]).is_some() {
            // An argument that may be secret can be all that differs.
            let text = differ([&before.shown, &after.shown]);
            add(is_weaker, text.unwrap_or(field.into()));
        }
    }
    if before.is_dry_run != after.is_dry_run {
        let text = match after.is_dry_run {
            true => "it is now a dry run, which never aborts",
            false => "it is no longer a dry run",
        };
        add(after.is_dry_run, text.into());
    }
    // Only named, in one sentence, as `model/secret.rs` shows none of their values.
    let providers = [before, after].map(|metric| Value::Object(metric.spec.provider.clone()));
    let edited = differences(&providers[0], &providers[1]);
    if !edited.is_empty() {
        add(false, words::list(edited.iter().map(|one| one.field())));
    }
    effects
}

/// A field of a metric, on both sides.
struct Setting {
    field: &'static str,
    read: fn(&MetricSpec) -> String,
    /// The second lets more by.
    is_weaker: bool,
}

fn settings(before: &Metric, after: &Metric) -> Vec<Setting> {
    let setting = |field, read, is_weaker| Setting {
        field,
        read,
        is_weaker,
    };
    let condition = |field, read: fn(&MetricSpec) -> String, weaker_if_holds_more| {
        let [was, is] = [before, after].map(|metric| words::one_line(&read(&metric.spec)));
        let is_looser = holds_more_often(&was, &is) == Some(weaker_if_holds_more);
        setting(field, read, is_looser || !after.spec.can_fail())
    };
    // No limit is the highest.
    let trend = |limit: fn(Schedule) -> Option<u32>| match before.schedule.zip(after.schedule) {
        Some((was, is)) => limit(is)
            .unwrap_or(u32::MAX)
            .cmp(&limit(was).unwrap_or(u32::MAX)),
        None => Ordering::Equal,
    };
    let bears_more_failures = trend(|schedule| schedule.failure_limit).is_gt();
    let bears_more_errors = trend(|schedule| Some(schedule.error_limit)).is_gt();
    let measures_less = trend(|schedule| schedule.needed()).is_lt();
    let counts_less = measures_less && trend(|schedule| schedule.count).is_lt();
    let ends_sooner = measures_less && trend(|schedule| schedule.success_limit).is_lt();
    vec![
        condition(
            "successCondition",
            |spec| spec.success_condition.clone(),
            true,
        ),
        condition(
            "failureCondition",
            |spec| spec.failure_condition.clone(),
            false,
        ),
        setting(
            "failureLimit",
            |spec| text(&spec.failure_limit),
            bears_more_failures,
        ),
        setting(
            "consecutiveErrorLimit",
            |spec| text(&spec.consecutive_error_limit),
            bears_more_errors,
        ),
        setting("count", |spec| text(&spec.count), counts_less),
        setting(
            "inconclusiveLimit",
            |spec| text(&spec.inconclusive_limit),
            false,
        ),
        setting(
            "consecutiveSuccessLimit",
            |spec| text(&spec.consecutive_success_limit),
            ends_sooner,
        ),
        // What these two do to the time of an abort is told by `gates.rs`, which has the steps.
        setting("interval", |spec| spec.interval.clone(), false),
        setting("initialDelay", |spec| spec.initial_delay.clone(), false),
    ]
}

fn text(number: &Value) -> String {
    match number {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}
