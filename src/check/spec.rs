//! The controller's validation of the fields that both strategies have.

use std::fmt::Display;

use serde_json::Value;

use super::{Reporter, pod};
use crate::model::{
    App, Key, Kind, Object, Place, Problem, Rollout, Rule, json::Json, selector::Selector,
};

const DEFAULT_DEADLINE: i64 = 600;
const WORKLOAD_KINDS: [Kind; 3] = [
    Kind::DEPLOYMENT,
    Kind::REPLICA_SET,
    Kind::new("", "PodTemplate"),
];

pub fn invalid(place: Place, what: impl Display, remedy: impl Into<String>) -> Problem {
    Rule::InvalidSpec.refusal(place, what, remedy)
}

/// It takes the manifest, so that a Rollout that cannot be read is still checked.
pub fn check(rollout: &Object, app: &App, report: &mut Reporter) {
    check_numbers(rollout, report);
    check_strategy(rollout, report);
    match Rollout::workload_of(rollout) {
        None => check_template(rollout, rollout, report),
        Some(key) => match workload(rollout, &key, app) {
            Ok(workload) => check_template(rollout, workload, report),
            Err(problem) => report.add(problem),
        },
    }
}

fn check_numbers(rollout: &Object, report: &mut Reporter) {
    let spec = rollout.value.field("spec");
    let place = |field| rollout.place("spec").key(field);
    for field in [
        "minReadySeconds",
        "revisionHistoryLimit",
        "progressDeadlineSeconds",
    ] {
        if spec.field(field).as_i64().is_some_and(|number| number < 0) {
            let what = format!("`{field}` is negative");
            report.add(invalid(place(field), what, "set it to 0 or more"));
        }
    }
    let deadline = spec
        .field("progressDeadlineSeconds")
        .as_i64()
        .unwrap_or(DEFAULT_DEADLINE);
    let min_ready = spec.field("minReadySeconds").as_i64();
    if (0..=min_ready.unwrap_or(0)).contains(&deadline) {
        let field = match min_ready {
            Some(_) => "minReadySeconds",
            None => "progressDeadlineSeconds",
        };
        let what = format!("the progress deadline, {deadline}s, is not above `minReadySeconds`");
        report.add(invalid(
            place(field),
            what,
            "raise `progressDeadlineSeconds`",
        ));
    }
}

fn check_strategy(rollout: &Object, report: &mut Reporter) {
    let strategy = rollout.value.at("spec.strategy");
    let place = |name| rollout.place("spec.strategy").key(name);
    if strategy.field("canary").is_object() && strategy.field("blueGreen").is_object() {
        report.add(invalid(
            place("blueGreen"),
            "both strategies are set",
            "remove one",
        ));
    }
    for name in ["canary", "blueGreen"] {
        if let Some(what) = anti_affinity_flaw(strategy.field(name).field("antiAffinity")) {
            let remedy = "set one mode; a weight is 1 to 100";
            report.add(invalid(place(name).key("antiAffinity"), what, remedy));
        }
    }
}

fn anti_affinity_flaw(setting: &Value) -> Option<&'static str> {
    let preferred = &setting["preferredDuringSchedulingIgnoredDuringExecution"];
    let required = &setting["requiredDuringSchedulingIgnoredDuringExecution"];
    if setting.is_object() && preferred.is_null() == required.is_null() {
        return Some("`antiAffinity` does not have exactly one mode");
    }
    let weight = preferred["weight"].as_i64()?;
    (!(1..=100).contains(&weight)).then_some("the weight of `antiAffinity` is out of range")
}

/// The object that `workloadRef` names, or why the controller cannot take the template from it.
fn workload<'a>(rollout: &Object, key: &Key, app: &'a App) -> Result<&'a Object, Problem> {
    if !WORKLOAD_KINDS.contains(&key.kind) {
        let what = "`workloadRef` names another kind or API group";
        let remedy = "name a Deployment or ReplicaSet of `apps/v1`, or a PodTemplate of `v1`";
        return Err(invalid(
            rollout.place("spec.workloadRef.kind"),
            what,
            remedy,
        ));
    }
    let metadata = rollout.value.at("spec.template.metadata");
    let mut marks = metadata["labels"]
        .entries()
        .chain(metadata["annotations"].entries());
    if marks.next().is_some() {
        let what = "both `template` and `workloadRef` are set";
        return Err(invalid(rollout.place("spec.template"), what, "remove one"));
    }
    app.resolve(key, rollout, || rollout.place("spec.workloadRef.name"))
}

/// `owner` holds the pod template: the Rollout itself, or its workload.
fn check_template(rollout: &Object, owner: &Object, report: &mut Reporter) {
    let path = Rollout::template_path(owner);
    let template = owner.value.at(path);
    if template.is_null() {
        let remedy = "add `template` and `selector`, or `workloadRef`";
        return report.add(invalid(
            owner.place(path),
            "there is no pod template",
            remedy,
        ));
    }
    let selects = Rollout::selector_owner(rollout, owner);
    report.extend(selector_flaw(selects, template, owner.place(path)));
    pod::check(template, owner.place(path), report);
}

fn selector_flaw(selects: &Object, template: &Value, template_place: Place) -> Option<Problem> {
    let place = selects.place("spec.selector");
    let selector = match Selector::from_fields(selects.value.at("spec.selector")) {
        Ok(selector) => selector,
        Err(why) => {
            let what = format!("the selector is malformed ({why})");
            return Some(invalid(place, what, "correct it"));
        }
    };
    if selector.0.is_empty() {
        return Some(invalid(
            place,
            "there is no selector",
            "add `selector.matchLabels`",
        ));
    }
    let labels = template.at("metadata.labels");
    // A label that is no string is reported as that.
    let is_readable = |key: &str| labels[key].is_null() || labels[key].is_string();
    let mut requirements = selector.0.iter();
    let unmet = requirements.find(|one| !one.holds(labels) && is_readable(&one.key))?;
    let what = format!("the pod template does not match `{unmet}`");
    let problem = invalid(place, what, "give the template that label");
    Some(problem.see(template_place.field("metadata.labels"), "its labels"))
}
