//! App Mesh. Its objects are not rendered, so this is only the controller's validation of them.

use super::{Installed, RouterKind};
use crate::model::{App, Kind, Object, Problem, Report, Rollout, Rule, json::Json};

const VIRTUAL_SERVICE: Kind = Kind::new("appmesh.k8s.aws", "VirtualService");
const VIRTUAL_ROUTER: Kind = Kind::new("appmesh.k8s.aws", "VirtualRouter");
const PROTOCOLS: [&str; 4] = ["httpRoute", "tcpRoute", "http2Route", "grpcRoute"];

pub const ROUTER: RouterKind = RouterKind {
    is_mesh: true,
    check,
    ..RouterKind::unrendered(&["appMesh"], "App Mesh", &[])
};

fn check(installed: &Installed, report: &mut Report) {
    for rollout in &installed.canaries {
        let Some(settings) = rollout.canary.routing("appMesh") else {
            continue;
        };
        let mut report = report.on([rollout.key()]);
        if settings["virtualService"].is_null() {
            let place = rollout.place("trafficRouting.appMesh");
            report.add(Rule::InvalidSpec.refusal(
                place,
                "this names no `virtualService`",
                "add it",
            ));
        } else if let Some(router) = virtual_router(rollout, installed.app) {
            report.extend(route_flaw(router));
        }
    }
}

fn virtual_router<'a>(rollout: &Rollout, app: &'a App) -> Option<&'a Object> {
    let name = rollout.field("trafficRouting.appMesh.virtualService.name");
    let service = app.get(&rollout.key().sibling(VIRTUAL_SERVICE, name.text()))?;
    let reference = service
        .value
        .at("spec.provider.virtualRouter.virtualRouterRef");
    app.get(&service.key.referent(VIRTUAL_ROUTER, reference))
}

/// Every route counts, even one that the Rollout does not list.
fn route_flaw(router: &Object) -> Option<Problem> {
    let routes = router.value.at("spec.routes").items();
    let place = router.place("spec.routes");
    let remedy = "give each route one target for the stable node and one for the canary";
    if routes.is_empty() {
        return Some(Rule::InvalidSpec.refusal(place, "this VirtualRouter has no route", remedy));
    }
    let lacks_pair = |route: &serde_json::Value| {
        let rule = PROTOCOLS.iter().find_map(|protocol| route.get(protocol));
        rule.is_none_or(|rule| rule.at("action.weightedTargets").items().len() != 2)
    };
    let index = routes.iter().position(lacks_pair)?;
    let what = "this route does not have exactly two `weightedTargets`";
    Some(Rule::InvalidSpec.refusal(place.index(index), what, remedy))
}
