//! Services that the controller cannot make a target group of.

use super::{Member, Target};
use crate::{
    model::{Kind, Object, Place, Problem, Rule, json::Json, words},
    traffic::Deployed,
};

/// `place` is where the target's port is written.
pub fn target_flaw(
    member: &Member,
    target: &Target,
    service: &Object,
    place: impl FnOnce() -> Place,
) -> Option<Problem> {
    port_missing(target, service, place).or_else(|| unreachable(member, service))
}

/// Those of every Service that a member forwards to.
pub(super) fn flaws(member: &Member, deployed: &Deployed) -> Vec<Problem> {
    let ingress = member.owned.ingress;
    let flaws = member.targets().filter_map(|(target, _, path)| {
        let service = deployed.get(&ingress.key.sibling(Kind::SERVICE, &target.service))?;
        target_flaw(member, target, service, || member.backend_place(path))
    });
    flaws.collect()
}

fn port_missing(
    target: &Target,
    service: &Object,
    place: impl FnOnce() -> Place,
) -> Option<Problem> {
    let ports = service.value.at("spec.ports").items();
    (!target.port().is_on(service)).then(|| {
        let message = format!(
            "{} has no port {}, so the whole IngressGroup stops updating",
            service.key,
            target.port()
        );
        let remedy = format!(
            "use the Service's `port`, not its `targetPort`: {}",
            words::list(ports.iter().map(|port| &port["port"]))
        );
        Rule::AlbPortMissing
            .at(place(), message, remedy)
            .see(service.place("spec.ports"), "its ports")
    })
}

fn unreachable(member: &Member, service: &Object) -> Option<Problem> {
    if matches!(
        service.value.at("spec.type").text(),
        "NodePort" | "LoadBalancer"
    ) {
        return None;
    }
    let prefix = member.owned.prefix;
    let remedy = &format!("set `{prefix}/target-type: ip`, or make the Services `NodePort`");
    let place = || member.owned.setting_place("target-type");
    match member.target_type(Some(service)) {
        Some("instance") => {
            let message = format!(
                "instance targets need a node port and {} has none, \
                 so the whole IngressGroup stops updating",
                service.key
            );
            Some(
                Rule::AlbNeedsNodePort
                    .at(service.place("spec.type"), message, remedy)
                    .see(place(), "the target type"),
            )
        }
        // A flag of the controller or an IngressClassParams may change the default.
        None => {
            let message = "no target type is stated, and the default, `instance`, \
                cannot reach this Ingress's ClusterIP Services";
            Some(Rule::AlbTargetTypeUnstated.at(place(), message, remedy))
        }
        Some(_) => None,
    }
}
