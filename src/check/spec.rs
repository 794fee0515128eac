//! The controller's validation of a Rollout's spec, steps and references aside.

use serde_json::Value;

use super::Reporter;
use crate::{
    lower,
    model::{
        App, CanaryRollout, Object, Place, Problem, Rollout, Rule, annotation, json::Json,
        selector::Selector, words,
    },
    router::{Feature, table},
    timeline::Quirks,
};

pub fn invalid(place: Place, what: impl std::fmt::Display, remedy: impl Into<String>) -> Problem {
    Rule::InvalidSpec.at(
        place,
        format!("{what}, so the controller refuses the Rollout"),
        remedy,
    )
}

/// What holds for either strategy.
pub fn check(object: &Object, app: &App, report: &mut Reporter) {
    let spec = &object.value["spec"];
    let place = |field: &str| object.place("spec").field(field);
    for field in [
        "minReadySeconds",
        "revisionHistoryLimit",
        "progressDeadlineSeconds",
    ] {
        if spec[field].as_i64().is_some_and(|number| number < 0) {
            report.add(invalid(
                place(field),
                format!("`{field}` is negative"),
                "set it to 0 or more",
            ));
        }
    }
    let deadline = spec["progressDeadlineSeconds"].as_i64().unwrap_or(600);
    if (0..=spec["minReadySeconds"].as_i64().unwrap_or(0)).contains(&deadline) {
        let field = if spec["minReadySeconds"].is_null() {
            "progressDeadlineSeconds"
        } else {
            "minReadySeconds"
        };
        report.add(invalid(
            place(field),
            format!("the progress deadline, {deadline}s, is not above `minReadySeconds`"),
            "raise `progressDeadlineSeconds`",
        ));
    }
    if spec["strategy"]["canary"].is_object() && spec["strategy"]["blueGreen"].is_object() {
        report.add(invalid(
            place("strategy.blueGreen"),
            "both strategies are set",
            "remove one",
        ));
    }
    for strategy in ["canary", "blueGreen"] {
        let what = anti_affinity_flaw(&spec["strategy"][strategy]["antiAffinity"]);
        report.extend(what.map(|what| {
            invalid(
                place("strategy").key(strategy).key("antiAffinity"),
                what,
                "set one mode; a weight is 1 to 100",
            )
        }));
    }
    match Rollout::workload_of(object) {
        None => check_template(object, report),
        Some(key)
            if !["Deployment", "ReplicaSet", "PodTemplate"].contains(&&*key.kind.to_string()) =>
        {
            report.add(invalid(
                place("workloadRef.kind"),
                "`workloadRef` names another kind",
                "name a Deployment, ReplicaSet or PodTemplate",
            ));
        }
        Some(_)
            if ["labels", "annotations"].iter().any(|field| {
                spec["template"]["metadata"][field]
                    .entries()
                    .next()
                    .is_some()
            }) =>
        {
            report.add(invalid(
                place("template"),
                "both `template` and `workloadRef` are set",
                "remove one",
            ));
        }
        Some(key) => report.extend(
            app.resolve(&key, object, || place("workloadRef.name"))
                .err(),
        ),
    }
}

fn anti_affinity_flaw(setting: &Value) -> Option<&'static str> {
    let mode = |how| {
        setting
            .get(format!("{how}DuringSchedulingIgnoredDuringExecution"))
            .filter(|mode| !mode.is_null())
    };
    match (
        setting.as_object().map(|_| mode("preferred"))?,
        mode("required"),
    ) {
        (Some(_), Some(_)) | (None, None) => Some("`antiAffinity` does not have exactly one mode"),
        (Some(preferred), None) => preferred["weight"]
            .as_i64()
            .filter(|weight| !(1..=100).contains(weight))
            .map(|_| "the weight of `antiAffinity` is out of range"),
        (None, Some(_)) => None,
    }
}

fn check_template(object: &Object, report: &mut Reporter) {
    let (spec, place) = (&object.value["spec"], |field: &str| {
        object.place("spec").field(field)
    });
    if spec["template"].is_null() {
        return report.add(invalid(
            place("template"),
            "there is no pod template",
            "add `template` and `selector`, or `workloadRef`",
        ));
    }
    match Selector::from_fields(&spec["selector"]) {
        Err(why) => report.add(invalid(
            place("selector"),
            format!("the selector is malformed ({why})"),
            "correct it",
        )),
        Ok(selector) if selector.0.is_empty() => report.add(invalid(
            place("selector"),
            "there is no selector",
            "add `selector.matchLabels`",
        )),
        Ok(selector) => {
            let labels = spec.at("template.metadata.labels");
            // A label that is no string is reported as that.
            let unmet = selector.0.iter().find(|one| {
                !one.holds(labels) && (labels[&one.key].is_null() || labels[&one.key].is_string())
            });
            report.extend(unmet.map(|one| {
                invalid(
                    place("selector"),
                    format!("the pod template does not match `{one}`"),
                    "give the template that label",
                )
                .see(place("template.metadata.labels"), "its labels")
            }));
        }
    }
    let containers = spec.at("template.spec.containers").items();
    if containers.is_empty() {
        report.add(invalid(
            place("template.spec.containers"),
            "the pod template has no container",
            "add one",
        ));
    }
    for (index, container) in containers.iter().enumerate() {
        for field in ["name", "image"]
            .into_iter()
            .filter(|field| container[field].text().is_empty())
        {
            report.add(invalid(
                place("template.spec.containers").index(index),
                format!("this container has no `{field}`"),
                "add it",
            ));
        }
    }
}

pub fn check_canary(rollout: &CanaryRollout, quirks: Quirks, report: &mut Reporter) {
    let (canary, is_routed) = (&rollout.canary, rollout.canary.traffic_routing.is_some());
    let is_zero = |limit: &Option<Value>| {
        limit
            .as_ref()
            .is_some_and(|limit| limit == 0 || limit == "0%" || limit == "0")
    };
    let has_delay = canary.scale_down_delay_seconds.is_some();
    let sides = canary.ping_pong.as_ref();
    let flaws = [
        (
            is_zero(&canary.max_surge) && is_zero(&canary.max_unavailable),
            "maxSurge",
            "`maxSurge` and `maxUnavailable` are both 0",
            "raise one",
        ),
        (
            !canary.stable_service.is_empty() && canary.stable_service == canary.canary_service,
            "canaryService",
            "the stable and the canary Service are the same",
            "give each role a Service of its own",
        ),
        (
            sides.is_some_and(|sides| sides.ping_service == sides.pong_service),
            "pingPong",
            "ping and pong are the same Service",
            "name two Services",
        ),
        (
            has_delay && !is_routed,
            "scaleDownDelaySeconds",
            "`scaleDownDelaySeconds` needs `trafficRouting`",
            "remove it, or add a router",
        ),
        (
            canary.dynamic_stable_scale && !is_routed,
            "dynamicStableScale",
            "`dynamicStableScale` needs `trafficRouting`",
            "remove it, or add a router",
        ),
        (
            canary.dynamic_stable_scale && has_delay,
            "scaleDownDelaySeconds",
            "`scaleDownDelaySeconds` and `dynamicStableScale` exclude each other",
            "remove one",
        ),
    ];
    for (_, field, what, remedy) in flaws.into_iter().filter(|(applies, ..)| *applies) {
        report.add(invalid(rollout.place(field), what, remedy));
    }
    if sides.is_some() && is_routed {
        check_feature(
            rollout,
            Feature::PingPong,
            "pingPong",
            rollout.place("pingPong"),
            quirks,
            report,
        );
    }
    if rollout.canary.routing("maxTrafficWeight").is_some() {
        check_feature(
            rollout,
            Feature::MaxWeight,
            "maxTrafficWeight",
            rollout.place("trafficRouting.maxTrafficWeight"),
            quirks,
            report,
        );
    }
    check_hold(rollout, report);
}

/// One router that permits a feature gets it past validation, and the others then pass over it.
pub fn check_feature(
    rollout: &CanaryRollout,
    feature: Feature,
    name: &str,
    place: Place,
    quirks: Quirks,
    report: &mut Reporter,
) {
    let routers = table::chosen(rollout);
    let remedy = || {
        format!(
            "remove it, or use a router that has it: {}",
            words::list(table::supporting(feature))
        )
    };
    if !routers.iter().any(|router| router.permits(feature, quirks)) {
        let with = if routers.is_empty() {
            "no router".into()
        } else {
            words::list(routers.iter().map(|router| router.title()))
        };
        return report.add(Rule::RouterCannot.at(
            place,
            format!("the controller refuses `{name}` with {with}"),
            remedy(),
        ));
    }
    let is_harmless = feature == Feature::MaxWeight && rollout.max_weight() == 100;
    for router in routers
        .iter()
        .filter(|router| !router.supports(feature) && !is_harmless)
    {
        report.add(Rule::RouterIgnores.at(
            place.clone(),
            format!("{} takes no notice of `{name}`", router.title()),
            remedy(),
        ));
    }
}

fn check_hold(rollout: &CanaryRollout, report: &mut Reporter) {
    match lower::committed(rollout) {
        Err(problem) => report.add(problem),
        Ok(standing) => report.extend(standing.and_then(|standing| standing.stale).map(|stale| {
            let message = format!(
                "`{stale}` was written for another release, so `build` holds this one at initial"
            );
            let remedy = format!(
                "to start this release, write its first hold, such as `step-0@{}`",
                rollout.release().unwrap_or_default()
            );
            Rule::StaleHold.at(
                rollout.object.annotation_place(annotation::STEP),
                message,
                remedy,
            )
        })),
    }
}
