//! The settings of a canary that the controller refuses, or that its router passes over.

use serde_json::Value;

use super::{Reporter, spec::invalid};
use crate::{
    forecast::{Forecast, RolloutPlan},
    model::{CanaryRollout, Place, Problem, Rule, json::Json, words},
    router::{Feature, table},
    timeline::{Quirks, Targets},
};

pub fn check(rollout: &CanaryRollout, forecast: &Forecast, report: &mut Reporter) {
    check_settings(rollout, report);
    let canary = &rollout.canary;
    let validator = forecast.sees_routers_of(rollout).then(|| forecast.quirks());
    let mut check =
        |feature, name, place| check_feature(rollout, feature, name, place, validator, report);
    if canary.ping_pong.is_some() && canary.traffic_routing.is_some() {
        check(Feature::PingPong, "pingPong", rollout.place("pingPong"));
    }
    if canary.routing("maxTrafficWeight").is_some() {
        let name = "maxTrafficWeight";
        check(
            Feature::MaxWeight,
            name,
            rollout.place("trafficRouting").key(name),
        );
    }
}

fn check_settings(rollout: &CanaryRollout, report: &mut Reporter) {
    let canary = &rollout.canary;
    let mut refuse = |field, what: &str, remedy: &str| {
        report.add(invalid(rollout.place(field), what, remedy));
    };
    if is_zero(canary.max_surge.as_ref()) && is_zero(canary.max_unavailable.as_ref()) {
        refuse(
            "maxSurge",
            "`maxSurge` and `maxUnavailable` are both 0",
            "raise one",
        );
    }
    if !canary.stable_service.is_empty() && canary.stable_service == canary.canary_service {
        let what = "the stable and the canary Service are the same";
        refuse("canaryService", what, "give each role a Service of its own");
    }
    if let Some(sides) = &canary.ping_pong {
        // A name that is left out is reported as a missing field.
        let written = rollout.field("pingPong");
        if written["pingService"] == "" || written["pongService"] == "" {
            refuse(
                "pingPong",
                "ping or pong names no Service",
                "name two Services",
            );
        } else if sides.ping_service == sides.pong_service {
            refuse(
                "pingPong",
                "ping and pong are the same Service",
                "name two Services",
            );
        }
    }
    let has_delay = canary.scale_down_delay_seconds.is_some();
    if canary.traffic_routing.is_none() {
        let remedy = "remove it, or add a router";
        if has_delay {
            let what = "`scaleDownDelaySeconds` needs `trafficRouting`";
            refuse("scaleDownDelaySeconds", what, remedy);
        }
        if canary.dynamic_stable_scale {
            let what = "`dynamicStableScale` needs `trafficRouting`";
            refuse("dynamicStableScale", what, remedy);
        }
    } else if canary.dynamic_stable_scale && has_delay {
        let what = "`scaleDownDelaySeconds` and `dynamicStableScale` exclude each other";
        refuse("scaleDownDelaySeconds", what, "remove one");
    }
}

/// Validation reads text that is neither a number nor a percentage as 0. It has its own parser, and
/// the scaling of pods another.
fn is_zero(limit: Option<&Value>) -> bool {
    limit.is_some_and(|limit| {
        let text = limit.text();
        let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
        limit.as_i64().or(number).unwrap_or(0) == 0
    })
}

/// One router that permits a feature gets it past validation, and the others then pass over it.
/// There is no `validator` for a field that the controller never sees.
pub fn check_feature(
    rollout: &CanaryRollout,
    feature: Feature,
    name: &str,
    place: Place,
    validator: Option<Quirks>,
    report: &mut Reporter,
) {
    let routers = table::chosen(rollout);
    let remedy = || {
        let supporting = words::list(table::supporting(feature));
        format!("remove it, or use a router that has it: {supporting}")
    };
    if validator.is_some_and(|quirks| !routers.iter().any(|router| router.permits(feature, quirks)))
    {
        let with = if routers.is_empty() {
            "no router".into()
        } else {
            words::list(routers.iter().map(|router| router.title()))
        };
        let message = format!("the controller refuses `{name}` with {with}");
        return report.add(Rule::RouterCannot.at(place, message, remedy()));
    }
    if feature == Feature::MaxWeight && rollout.max_weight() == 100 {
        return;
    }
    for router in routers.iter().filter(|router| !router.supports(feature)) {
        let message = format!("{} takes no notice of `{name}`", router.title());
        report.add(Rule::RouterIgnores.at(place.clone(), message, remedy()));
    }
}

/// A router that knows pingPong may still weigh something else. That is meant where an ALB beside it
/// takes ping and pong.
pub fn unused_ping_pong(plan: &RolloutPlan) -> Option<Problem> {
    let rollout = plan.canary().filter(|one| one.canary.ping_pong.is_some())?;
    let routers = table::chosen(rollout).into_iter().zip(&plan.routers);
    let mut knowing =
        routers.filter(|(one, _)| one.supports(Feature::PingPong) && !one.is_plugin());
    let (_, (title, router)) = knowing.next()?;
    let (instead, fields) = match router.wiring.targets {
        _ if plan.controller.has_targets(Targets::PingPong) => return None,
        Targets::Subsets if !rollout.canary.names_services() => {
            ("a `destinationRule`", "`destinationRule`")
        }
        _ => (
            "a stable or a canary Service",
            "`stableService` and `canaryService`",
        ),
    };
    let message =
        format!("{title} takes no notice of `pingPong` while the Rollout names {instead}");
    let remedy = format!("remove `pingPong`; or route to its two Services, and remove {fields}");
    Some(Rule::RouterIgnores.at(rollout.place("pingPong"), message, remedy))
}
