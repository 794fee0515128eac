//! What passes the controller's validation, and then fails when it writes to an ALB Ingress.

use super::{AlbConfig, MANAGED, NamedBy};
use crate::{
    model::{CanaryRollout, Object, Place, Problem, Rule, ingress, json::Json, names},
    router::{Setup, alb::config::read_record},
};

const LONGEST_STICKINESS: i64 = 604_800;

/// The reason why no weight can be written.
pub fn find(setup: &Setup, config: &AlbConfig, ingresses: &[&Object]) -> Option<Problem> {
    let rollout = setup.rollout;
    if config
        .stickiness()
        .is_some_and(|seconds| !(1..=LONGEST_STICKINESS).contains(&seconds))
    {
        let place = setup.place("stickinessConfig.durationSeconds");
        let message =
            "the controller refuses this duration at every write, so the rollout never moves";
        return Some(Rule::RouterJams.at(
            place,
            message,
            format!("use 1 to {LONGEST_STICKINESS} seconds"),
        ));
    }
    let place = |setting| match setting {
        NamedBy::List(index) => setup.place("actionNames").index(index),
        NamedBy::RootService => setup.place("rootService"),
        NamedBy::StableService => rollout.place("stableService"),
    };
    let mut named = config.named_actions(rollout).into_iter();
    let refused = named
        .find_map(|(action, setting)| refused_key(config, "actions", action, || place(setting)));
    let actions = config.actions(rollout);
    refused.or_else(|| {
        ingresses
            .iter()
            .find_map(|ingress| fails_on(ingress, rollout, &actions))
    })
}

fn refused_key(
    config: &AlbConfig,
    kind: &str,
    name: &str,
    place: impl FnOnce() -> Place,
) -> Option<Problem> {
    let key = config.annotation(kind, name);
    (!names::is_annotation_key(&key)).then(|| {
        let message = format!(
            "the API server refuses the annotation `{key}`, \
             so the controller's write fails for good"
        );
        let remedy = format!(
            "use at most {} letters, digits and dashes for the name",
            62 - kind.len()
        );
        Rule::RouterJams.at(place(), message, remedy)
    })
}

fn fails_on(ingress: &Object, rollout: &CanaryRollout, actions: &[&str]) -> Option<Problem> {
    if read_record(&ingress.value).is_err() {
        let message = "the controller cannot parse its own record here, so every write fails";
        return Some(Rule::RouterJams.at(
            ingress.annotation_place(MANAGED),
            message,
            "remove the annotation",
        ));
    }
    let panic = |place, what: &str| {
        let message = format!("the controller panics on {what}, so the rollout never moves");
        Rule::RouterJams.at(
            place,
            message,
            "move it to an Ingress that the Rollout does not name",
        )
    };
    // Without managed routes, the controller looks no further than the path that it needs.
    let has_routes = !rollout.canary.managed_routes.is_empty();
    let mut visited = ingress::paths(ingress)
        .take_while(|path| has_routes || !actions.contains(&path.backend.service));
    let resource = visited.find(|path| path.has_resource());
    let bare = ingress::rules(&ingress.value)
        .iter()
        .position(|rule| has_routes && rule["http"].is_null());
    (resource.map(|path| {
        panic(
            path.place().field("backend.resource"),
            "a `resource` backend",
        )
    }))
    .or(bare.map(|rule| {
        panic(
            ingress.place("spec.rules").index(rule),
            "a rule without `http`",
        )
    }))
}

/// What fails only at a route step, or only in some clusters.
pub fn risks(rollout: &CanaryRollout, config: &AlbConfig, ingress: &Object) -> Vec<Problem> {
    let place = |index| rollout.step_place(index).field("setHeaderRoute.name");
    let mut risks: Vec<_> = rollout
        .header_routes()
        .filter_map(|(index, route)| {
            refused_key(config, "conditions", &route.name, || place(index))
        })
        .collect();
    if !rollout.canary.managed_routes.is_empty() && ingress.annotations().entries().next().is_none()
    {
        let message =
            "with managedRoutes, the controller panics on an Ingress that has no annotation at all";
        let remedy = "give the Ingress any annotation; server-side apply adds none by itself";
        risks.push(Rule::RolloutStalls.at(ingress.place("metadata"), message, remedy));
    }
    risks
}
