//! Steps that the controller refuses, and steps that do less than they seem to.

use super::{Reporter, spec::check_feature};
use crate::{
    model::{
        CanaryRollout, Completion, FrameName, Place, Problem, Rule, Step, duration, json::Json,
        words,
    },
    router::Feature,
    timeline::Quirks,
};

fn invalid(place: Place, what: impl std::fmt::Display, remedy: impl Into<String>) -> Problem {
    Rule::InvalidStep.at(
        place,
        format!("{what}, so the controller refuses the Rollout"),
        remedy,
    )
}

pub fn check(rollout: &CanaryRollout, quirks: Quirks, report: &mut Reporter) {
    let steps = rollout.steps();
    for (index, step) in steps.iter().enumerate() {
        let place = |field: &str| rollout.step_place(index).field(field);
        let mut problems = Vec::new();
        check_kinds(rollout, step, &place, &mut problems);
        check_routes(rollout, step, &place, &mut problems);
        check_experiment(rollout, index, &place, &mut problems);
        problems
            .into_iter()
            .for_each(|problem| report.add_in([FrameName::Step(index)], problem));
        for change in step.routes() {
            let feature = if change.field == "setHeaderRoute" {
                Feature::HeaderRoutes
            } else {
                Feature::MirrorRoutes
            };
            check_feature(
                rollout,
                feature,
                change.field,
                place(change.field),
                quirks,
                report,
            );
        }
        if let Some((template, ..)) = step.weighted_templates().next() {
            check_feature(
                rollout,
                Feature::ExperimentWeights,
                "weight",
                place("experiment.templates").index(template).key("weight"),
                quirks,
                report,
            );
        }
    }
    let moves_traffic = |step: &Step| {
        step.set_weight > Some(0) || step.routes().next().is_some() || step.experiment.is_some()
    };
    let scales = steps.iter().position(|step| {
        step.set_canary_scale
            .is_some_and(|scale| scale.weight.is_some())
    });
    let has_router = rollout
        .canary
        .traffic_routing
        .as_ref()
        .is_some_and(|routing| !routing.is_empty());
    if let Some(index) = scales.filter(|_| has_router && !steps.iter().any(moves_traffic)) {
        let message = "`setCanaryScale` moves pods only, and no step sets a weight, so all traffic switches at once at the end";
        report.add(Rule::NoStepMovesTraffic.at(
            rollout.step_place(index).key("setCanaryScale"),
            message,
            "write `setWeight`, which moves both",
        ));
    }
}

fn check_kinds(
    rollout: &CanaryRollout,
    step: &Step,
    place: &dyn Fn(&str) -> Place,
    problems: &mut Vec<Problem>,
) {
    let kinds = [
        ("setWeight", step.set_weight.is_some()),
        ("pause", step.pause.is_some()),
        ("analysis", step.analysis.is_some()),
        ("experiment", step.experiment.is_some()),
    ];
    let mut kinds = kinds
        .into_iter()
        .filter(|(_, is_set)| *is_set)
        .map(|(kind, _)| kind);
    if let (Some(first), Some(second)) = (kinds.next(), kinds.next()) {
        problems.push(invalid(
            place(second),
            format!("this step has both `{first}` and `{second}`"),
            "put a `-` before the second, to make it a step of its own",
        ));
    }
    if step.completion() == Completion::Never {
        problems.push(invalid(
            place(""),
            "this step has no kind",
            "give it one; a pause with no end is written `pause: {}`",
        ));
    }
    if let Some(weight) = step
        .set_weight
        .filter(|weight| !(0..=rollout.max_weight()).contains(weight))
    {
        problems.push(invalid(
            place("setWeight"),
            format!("the weight {weight} is out of range"),
            format!("use 0 to {}", rollout.max_weight()),
        ));
    }
    if step
        .pause
        .as_ref()
        .and_then(|pause| pause.duration.as_ref())
        .is_some_and(|value| duration::seconds(value).is_none())
    {
        problems.push(invalid(
            place("pause.duration"),
            "this is no duration",
            "write seconds, or units such as `30s`, `10m` or `24h`; there is no `d`",
        ));
    }
    match step.set_canary_scale {
        Some(_) if rollout.canary.traffic_routing.is_none() => {
            problems.push(invalid(
                place("setCanaryScale"),
                "`setCanaryScale` needs `trafficRouting`",
                "use `setWeight`, or add a router",
            ));
        }
        Some(scale) if !scale.pins_size() && !scale.match_traffic_weight => {
            let message =
                "this `setCanaryScale` names no size, so the canary goes on following the weight";
            problems.push(Rule::ScaleSetsNothing.at(
                place("setCanaryScale"),
                message,
                "give it `replicas`, `weight` or `matchTrafficWeight: true`",
            ));
        }
        _ => {}
    }
}

fn check_routes(
    rollout: &CanaryRollout,
    step: &Step,
    place: &dyn Fn(&str) -> Place,
    problems: &mut Vec<Problem>,
) {
    let unlisted = step.routes().filter(|change| {
        rollout.canary.traffic_routing.is_some()
            && !rollout.canary.managed_routes.contains(change.name)
    });
    for change in unlisted {
        let listed = words::list(&rollout.canary.managed_routes);
        let remedy = format!(
            "add `- name: {}` to trafficRouting.managedRoutes, which has: {listed}",
            change.name
        );
        problems.push(invalid(
            place(change.field).key("name"),
            format!("the route `{}` is not in `managedRoutes`", change.name),
            remedy,
        ));
    }
    let one_way = "set exactly one of `exact`, `prefix` and `regex`";
    for (index, test) in step
        .set_header_route
        .iter()
        .flat_map(|route| route.matches.iter().enumerate())
    {
        let (ways, place) = (
            test.header_value.ways(),
            place("setHeaderRoute.match")
                .index(index)
                .key("headerValue"),
        );
        if ways.len() != 1 {
            problems.push(invalid(
                place,
                "this header has no one way to match",
                one_way,
            ));
        }
    }
    for (index, test) in step
        .set_mirror_route
        .iter()
        .flat_map(|route| route.matches.iter().enumerate())
    {
        for (field, value) in [("method", &test.method), ("path", &test.path)] {
            if value.as_ref().is_some_and(|value| value.ways().len() != 1) {
                problems.push(invalid(
                    place("setMirrorRoute.match").index(index).key(field),
                    format!("this {field} has no one way to match"),
                    one_way,
                ));
            }
        }
    }
}

/// Nearly every pod template hash has nine or ten characters.
const SHORTEST_HASH_AND_REVISION: &str = "123456789-2";

fn check_experiment(
    rollout: &CanaryRollout,
    step: usize,
    place: &dyn Fn(&str) -> Place,
    problems: &mut Vec<Problem>,
) {
    let templates = rollout.steps()[step]
        .experiment
        .iter()
        .flat_map(|experiment| experiment.templates.iter().enumerate());
    for (index, template) in
        templates.filter(|(_, template)| template.weight.is_some() || template.service.is_some())
    {
        let place = place("experiment.templates").index(index);
        let length = rollout
            .experiment_service(step, template)
            .replace("HASH-new-REVISION", SHORTEST_HASH_AND_REVISION)
            .len();
        if length > 63 {
            let message = format!(
                "this template's Service gets a name of {length} characters or more, and at over 63 the rollout aborts here"
            );
            problems.push(Rule::ExperimentService.at(
                place.key("name"),
                message,
                "shorten the template's name, or set a short `service.name`",
            ));
        } else if template.weight.is_some()
            && !rollout.template().at("spec.containers").is_null()
            && rollout.container_ports().next().is_none()
        {
            let message = "the pod template lists no port, so this template gets no Service and its weight reaches nothing";
            problems.push(Rule::ExperimentService.at(
                place.key("weight"),
                message,
                "add `ports` to the container",
            ));
        }
    }
}
