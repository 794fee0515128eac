//! One Ingress by itself: its targets, and AWS's fixed limits.

use super::{
    Writers,
    limits::{MOST_TARGETS, over_limit},
};
use crate::{
    model::{
        App, Kind, Object, Place, Problem, Reporter, Rule,
        ingress::{self, Backend, Path, USE_ANNOTATION},
        json::Json,
        words,
    },
    router::alb::balancer::{Action, ListenerRule, Member, Target},
    traffic::OwnedIngress,
};

pub fn check(member: &Member, app: &App, writers: &Writers, report: &mut Reporter) {
    report.extend(member.flaws.iter().cloned());
    for rule in &member.rules {
        report.extend(over_limit(rule, || condition_place(member, rule)));
    }
    report.extend(misspelt_conditions(member));
    let ingress = member.owned.ingress;
    for (backend, settings, path) in member.backends() {
        let writer = writers
            .get(&ingress.key, backend.service)
            .filter(|_| backend.port == USE_ANNOTATION);
        // Where the action's settings are written: in the Rollout, the annotation or the backend.
        let place = |field: &str| match writer {
            Some(rollout) => rollout.place("trafficRouting.alb").field(field),
            None if backend.port == USE_ANNOTATION => member
                .owned
                .setting_place(&format!("actions.{}", backend.service)),
            None => backend_place(member, path),
        };
        match &settings.action {
            Action::Missing if writer.is_none() => report.extend(missing(member, backend, path)),
            Action::Forward { targets, is_sticky } => {
                let service =
                    |target: &Target| app.get(&ingress.key.sibling(Kind::SERVICE, &target.service));
                for (target, service) in targets
                    .iter()
                    .filter_map(|target| Some((target, service(target)?)))
                {
                    report.extend(
                        port_missing(target, service, || place("servicePort"))
                            .or_else(|| unreachable(member, service)),
                    );
                }
                let has_sticky_group = || {
                    targets
                        .iter()
                        .any(|target| is_sticky_group(member, service(target)))
                };
                if targets.len() > 1 && !is_sticky && has_sticky_group() {
                    let message = "the target groups are sticky and this weighted action is not, \
                        so AWS refuses it";
                    let remedy = if writer.is_some() {
                        "add `stickinessConfig: {enabled: true, durationSeconds: …}`"
                    } else {
                        "enable `targetGroupStickinessConfig`"
                    };
                    let problem =
                        Rule::AlbStickinessMissing.at(place("stickinessConfig"), message, remedy);
                    report.add(problem.see(
                        member.owned.setting_place("target-group-attributes"),
                        "stickiness is set here or on a Service",
                    ));
                }
                if targets.len() > MOST_TARGETS
                    || targets.iter().any(|target| {
                        target
                            .weight
                            .is_some_and(|weight| !(0..=999).contains(&weight))
                    })
                {
                    let message = "AWS takes at most 5 target groups in an action, \
                        with weights from 0 to 999";
                    report.add(Rule::AlbLimit.at(
                        place(""),
                        message,
                        "use fewer groups, or smaller weights",
                    ));
                }
            }
            _ => {}
        }
    }
}

/// Conditions for no backend do nothing, which matters when they were meant for one that has none.
fn misspelt_conditions(member: &Member) -> Vec<Problem> {
    // As written, since the split leaves such conditions out.
    let ingress = &Object {
        value: member.owned.ingress.origin.value.clone(),
        ..member.owned.ingress.clone()
    };
    let owned = OwnedIngress {
        ingress,
        ..member.owned
    };
    let keys = owned.ingress.annotations().entries().map(|(key, _)| key);
    let named = keys.filter_map(|key| key.strip_prefix(owned.prefix)?.strip_prefix("/conditions."));
    let backends = || ingress::paths(ingress).map(|path| path.backend.service);
    let problems = named
        .filter(|name| backends().all(|backend| backend != *name))
        .filter_map(|name| {
            let meant = words::nearest(
                name,
                backends()
                    .filter(|backend| owned.setting(&format!("conditions.{backend}")).is_none()),
            )?;
            let message =
                format!("no path has the backend `{name}`, so these conditions narrow nothing");
            Some(Rule::AlbConditionDropped.at(
                owned.setting_place(&format!("conditions.{name}")),
                message,
                format!("did you mean `conditions.{meant}`?"),
            ))
        });
    problems.collect()
}

pub fn backend_place(member: &Member, path: Option<Path>) -> Place {
    path.map_or_else(
        || ingress::default_place(member.owned.ingress),
        |path| path.port_place(),
    )
}

fn condition_place(member: &Member, rule: &ListenerRule) -> Place {
    let name = format!("conditions.{}", rule.path.backend.service);
    if member.owned.setting(&name).is_some() {
        member.owned.setting_place(&name)
    } else {
        rule.path.place()
    }
}

fn missing(member: &Member, backend: Backend, path: Option<Path>) -> Option<Problem> {
    let name = format!("actions.{}", backend.service);
    member.owned.setting(&name).is_none().then(|| {
        let message = format!(
            "nothing in this app writes `{name}`, so the load balancer answers here with 503"
        );
        Rule::AlbActionMissing.at(
            backend_place(member, path),
            message,
            "add the annotation, name it in a Rollout's `rootService` or `actionNames`, \
             or give the backend a real port",
        )
    })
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
    let remedy = "set `alb.ingress.kubernetes.io/target-type: ip`, or make the Services `NodePort`";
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

fn is_sticky_group(member: &Member, service: Option<&Object>) -> bool {
    let stickiness = |service| {
        let attributes = member
            .target_setting(service, "target-group-attributes")?
            .split(',');
        attributes
            .filter_map(|pair| pair.split_once('='))
            .find(|(key, _)| key.trim() == "stickiness.enabled")
            .map(|(_, value)| value.trim())
    };
    stickiness(service).or_else(|| stickiness(None)) == Some("true")
}
