//! The Services and analysis templates that a Rollout names.

use std::collections::HashMap;

use serde_json::Value;

use super::Reporter;
use crate::model::{App, Key, Kind, Object, Place, Rollout, Rule, json::Json};

const HASH_LABEL: &str = "rollouts-pod-template-hash";
const MANAGED_BY: &str = "argo-rollouts.argoproj.io/managed-by-rollouts";
const TEMPLATE: Kind = Kind::new("argoproj.io", "AnalysisTemplate");

/// `claimed` has each Service that an earlier Rollout names, and the field that names it.
pub fn check<'a>(
    rollout: &'a Rollout,
    app: &App,
    claimed: &mut HashMap<Key, (&'a Rollout, &'static str)>,
    report: &mut Reporter,
) {
    for (field, name) in rollout.services() {
        let key = rollout.key().sibling(Kind::SERVICE, name);
        match app.resolve(&key, &rollout.object, || rollout.place(field)) {
            Ok(service) => check_service(service, rollout, field, report),
            Err(problem) => report.add(problem),
        }
        let (first, first_field) = *claimed.entry(key.clone()).or_insert((rollout, field));
        if first.key() != rollout.key() {
            let message = format!(
                "{key} also belongs to {}, and the controller refuses whichever starts second",
                first.key()
            );
            let problem = Rule::ServiceShared.at(
                rollout.place(field),
                message,
                "give each Rollout its own Services",
            );
            report.add(problem.see(first.place(first_field), "named here too"));
        }
    }
    if rollout.canary().is_some() {
        check_analysis(
            rollout.field("analysis"),
            &|| rollout.place("analysis"),
            false,
            rollout,
            app,
            report,
        );
    }
    for (index, step) in rollout.steps().iter().enumerate() {
        if step.analysis.is_some() {
            check_analysis(
                &rollout.field("steps")[index]["analysis"],
                &|| rollout.step_place(index).key("analysis"),
                true,
                rollout,
                app,
                report,
            );
        }
    }
}

fn check_service(service: &Object, rollout: &Rollout, field: &str, report: &mut Reporter) {
    let (template, key) = (rollout.template(), &service.key);
    for (label, value) in service.value.at("spec.selector").entries() {
        let place = || service.place("spec.selector").key(label);
        if label == HASH_LABEL {
            let message =
                "the controller sets this hash, and each sync points the Service back at Git's";
            report.add(Rule::ServiceHashCommitted.at(
                place(),
                message,
                "remove it from the manifest",
            ));
        } else if !template.is_null() && template["metadata"]["labels"][label] != *value {
            let message = format!(
                "{key} selects `{label}={}`, which the pod template lacks, so the controller refuses the Rollout",
                value.text()
            );
            let problem = Rule::ServiceSelector.at(
                place(),
                message,
                "select only labels that the pod template has",
            );
            report.add(problem.see(rollout.place(field), "the Rollout names it here"));
        } else if changes_with_release(label, value.text(), template) {
            let message = format!(
                "`{label}` changes with each release, and the moment it does {key} selects none of the old pods"
            );
            report.add(Rule::ServiceSelectsVersion.at(
                place(),
                message,
                "select only labels that stay the same; the controller adds the hash",
            ));
        }
    }
    // A template that lists no port may get its ports from an injected sidecar.
    let has_ports = rollout.container_ports().next().is_some();
    for (index, port) in service
        .value
        .at("spec.ports")
        .items()
        .iter()
        .enumerate()
        .filter(|_| has_ports)
    {
        let target = &port["targetPort"];
        if target.is_string()
            && rollout
                .container_ports()
                .all(|port| port["name"] != *target)
        {
            let message = format!(
                "no container has a port named {target}, so this port of {key} reaches no pod"
            );
            let place = service.place("spec.ports").index(index).key("targetPort");
            report.add(Rule::TargetPortMissing.at(
                place,
                message,
                "use a name from the pod template's `ports`, or the number",
            ));
        }
    }
    if let Some(owner) = service
        .annotation(MANAGED_BY)
        .filter(|owner| *owner != rollout.name())
    {
        let message = format!(
            "{key} says that it belongs to `{owner}`, so the controller refuses {}",
            rollout.key()
        );
        report.add(Rule::ServiceShared.at(
            service.annotation_place(MANAGED_BY),
            message,
            "remove the annotation",
        ));
    }
}

fn changes_with_release(label: &str, value: &str, template: &Value) -> bool {
    let mut tags = template
        .at("spec.containers")
        .items()
        .iter()
        .filter_map(|container| container["image"].text().rsplit_once(':'));
    ["app.kubernetes.io/version", "helm.sh/chart"].contains(&label)
        || (label.ends_with("version") && tags.any(|(_, tag)| tag == value))
}

/// A template may live outside the input, so only those that are in it are judged.
fn check_analysis(
    analysis: &Value,
    place: &dyn Fn() -> Place,
    is_step: bool,
    rollout: &Rollout,
    app: &App,
    report: &mut Reporter,
) {
    let find = |named: &Value| {
        app.get(
            &rollout
                .key()
                .sibling(TEMPLATE, named["templateName"].text()),
        )
        .filter(|_| named["clusterScope"] != true)
    };
    let templates: Vec<_> = analysis["templates"].items().iter().map(find).collect();
    let declared = templates
        .iter()
        .flatten()
        .flat_map(|template| template.value.at("spec.args").items());
    let has_value =
        |argument: &&Value| !(argument["value"].is_null() && argument["valueFrom"].is_null());
    let given: Vec<_> = analysis["args"]
        .items()
        .iter()
        .chain(declared.filter(has_value))
        .map(|argument| &argument["name"])
        .collect();
    let is_whole = templates.iter().all(|template| {
        template.is_some_and(|template| template.value.at("spec.templates").is_null())
    });
    for (at, template) in templates
        .iter()
        .enumerate()
        .filter_map(|(at, template)| Some((at, (*template)?)))
    {
        let mut refuse = |field: &str, index, what: String, remedy| {
            let problem = Rule::AnalysisTemplate.at(
                place().key("templates").index(at),
                format!("{what}, so the controller refuses the Rollout"),
                remedy,
            );
            report.add(problem.see(template.place(field).index(index), "declared here"));
        };
        for (index, argument) in template.value.at("spec.args").items().iter().enumerate() {
            if is_whole && !given.contains(&&argument["name"]) {
                refuse(
                    "spec.args",
                    index,
                    format!("the argument `{}` has no value", argument["name"].text()),
                    "pass it in `args`",
                );
            }
        }
        for (index, metric) in template.value.at("spec.metrics").items().iter().enumerate() {
            if is_step
                && !metric["interval"].is_null()
                && (metric["count"].is_null() || metric["count"] == 0)
            {
                refuse(
                    "spec.metrics",
                    index,
                    format!(
                        "this step waits for the metric `{}`, which never ends",
                        metric["name"].text()
                    ),
                    "give the metric a `count`",
                );
            }
        }
    }
    for (index, argument) in analysis["args"]
        .items()
        .iter()
        .enumerate()
        .filter(|_| is_step)
    {
        let path = argument.at("valueFrom.fieldRef.fieldPath").text();
        let entry = path
            .strip_prefix("metadata.")
            .and_then(|path| path.strip_suffix("']")?.split_once("['"));
        if entry.is_some_and(|(map, _)| !["labels", "annotations"].contains(&map)) {
            let message =
                format!("`{path}` cannot be resolved, so the controller refuses the Rollout");
            report.add(Rule::AnalysisTemplate.at(
                place().key("args").index(index),
                message,
                "only `labels` and `annotations` take a key",
            ));
        }
    }
}
