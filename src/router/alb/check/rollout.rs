//! Whether the load balancer follows a Rollout's weights and header routes.

use std::collections::{HashMap, HashSet};

use super::{header_routes, limits::MOST_TARGETS, member::backend_place};
use crate::{
    model::{
        CanaryRollout, FrameName, Key, Kind, Problem, Reporter, Rule, annotation,
        ingress::{Backend, Path, USE_ANNOTATION},
        words,
    },
    router::{
        Installed, Planned,
        alb::{
            balancer::{Action, Member, Settings},
            config::{AlbConfig, INGRESS_CONTROLLER},
        },
        services,
    },
    traffic::OwnedIngress,
};

type Bypass<'m, 'a> = (&'m Member<'a>, Backend<'a>, Option<Path<'a>>);

pub fn check(
    installed: &Installed,
    plan: &Planned,
    config: &AlbConfig,
    members: &HashMap<&Key, &Member>,
    bypasses: &HashMap<Key, Vec<Bypass>>,
    report: &mut Reporter,
) {
    let rollout = plan.rollout;
    let actions = config.actions(rollout);
    let mut ignored = HashSet::new();
    for member in config
        .ingresses(rollout)
        .filter_map(|key| members.get(&key))
    {
        let Some(written) = installed.app.get(&member.owned.ingress.key) else {
            continue;
        };
        report.extend(
            installed
                .deployed
                .owners
                .wrong_class(written, &INGRESS_CONTROLLER),
        );
        for action in &actions {
            report.extend(committed(
                OwnedIngress {
                    ingress: written,
                    prefix: config.prefix(),
                },
                action,
                rollout,
            ));
            if let Some(problem) = action_ignored(member, action, rollout) {
                ignored.insert((&written.key, *action));
                report.add(problem);
            }
        }
        header_routes::check_order(rollout, written, &actions, report);
    }
    let (stable, canary) = services(rollout, Some(Default::default()));
    // A path of its own to the canary Service is a preview. Ping and pong are each stable in turn.
    for service in [stable]
        .into_iter()
        .chain(rollout.canary.ping_pong.as_ref().map(|_| canary))
    {
        let found = bypasses
            .get(&rollout.key().sibling(Kind::SERVICE, service))
            .into_iter()
            .flatten();
        let found = found.filter(|(member, backend, _)| {
            !ignored.contains(&(&member.owned.ingress.key, backend.service))
        });
        report.extend(found.map(|bypass| unmanaged(bypass, service, rollout, config)));
    }
    check_experiments(rollout, config, report);
    header_routes::check_limits(installed, rollout, config, report);
    report.extend(stickiness(plan, config));
    if rollout.canary.ping_pong.is_none() {
        let message = "on promotion the stable Service changes pods under a live target group, \
            which can drop requests";
        report.add(Rule::AlbSelectorSwitch.at(
            rollout.place("stableService"),
            message,
            "use `pingPong`, which only moves weights",
        ));
    }
}

fn action_ignored(member: &Member, action: &str, rollout: &CanaryRollout) -> Option<Problem> {
    let uses = || {
        member
            .backends()
            .filter(|(backend, ..)| backend.service == action)
    };
    let (backend, _, path) = uses()
        .next()
        .filter(|_| uses().all(|(backend, ..)| backend.port != USE_ANNOTATION))?;
    let message = format!(
        "with the real port {} the load balancer ignores the action `{action}`, \
         so no step moves any traffic",
        backend.port
    );
    let problem = Rule::AlbActionIgnored.at(
        backend_place(member, path),
        message,
        "write the port as `name: use-annotation`",
    );
    Some(problem.see(
        rollout.place("trafficRouting.alb"),
        "the controller writes its weights to that action",
    ))
}

fn committed(owned: OwnedIngress, action: &str, rollout: &CanaryRollout) -> Option<Problem> {
    let name = format!("actions.{action}");
    owned.setting(&name)?;
    let settings = Settings::read(
        owned,
        Backend {
            service: action,
            port: USE_ANNOTATION,
        },
        &mut Vec::new(),
    );
    let targets = if let Action::Forward { targets, .. } = &settings.action {
        &targets[..]
    } else {
        &[]
    };
    let weighted: Vec<_> = targets
        .iter()
        .filter(|target| target.weight != Some(0))
        .collect();
    let splits = weighted.len() > 1
        || weighted.iter().any(|target| {
            !target.service.is_empty() && target.service == rollout.canary.canary_service
        });
    let problem = if splits {
        let message = "Git gives the canary a weight here and the controller writes another, \
            so each sync undoes a step or an abort";
        Rule::AlbWeightCommitted.at(
            owned.setting_place(&name),
            message,
            "remove the annotation, or let Git move traffic with `build --traffic git`",
        )
    } else {
        let message =
            "Git and the controller both write this action, so each sync resets the weights";
        Rule::AlbActionCommitted.breach(owned.setting_place(&name), message)
    };
    Some(problem.see(rollout.place("trafficRouting.alb"), "the other writer"))
}

fn unmanaged(
    &(member, backend, path): &Bypass,
    service: &str,
    rollout: &CanaryRollout,
    config: &AlbConfig,
) -> Problem {
    let ingress = &member.owned.ingress.key;
    let remedy = match (
        config.ingresses(rollout).any(|key| key == *ingress),
        backend.port == USE_ANNOTATION,
    ) {
        (true, true) => {
            format!(
                "list `{}` in `actionNames`, and see `{}`",
                backend.service,
                annotation::SPLIT_INGRESS
            )
        }
        (true, false) => {
            format!(
                "name the backend `{}`, with the port `use-annotation`",
                config.actions(rollout)[0]
            )
        }
        (false, _) => {
            format!(
                "list `{}` in `ingresses`, and give this backend the port `use-annotation`",
                ingress.name
            )
        }
    };
    let what = path.map_or("the default backend".into(), |path| path.to_string());
    let message =
        format!("{what} reaches Service/{service} past the weights, so no step moves its traffic");
    Rule::UnmanagedBackend
        .at(backend_place(member, path), message, remedy)
        .see(
            rollout.place("trafficRouting.alb"),
            "what the controller manages",
        )
}

/// An experiment adds targets to the weighted action.
fn check_experiments(rollout: &CanaryRollout, config: &AlbConfig, report: &mut Reporter) {
    for (index, step) in rollout
        .steps()
        .iter()
        .enumerate()
        .filter(|(_, step)| step.weighted_templates().next().is_some())
    {
        let place = rollout.step_place(index).key("experiment");
        let frame = [FrameName::Step(index)];
        let ports: Vec<_> = rollout
            .container_ports()
            .map(|port| &port["containerPort"])
            .collect();
        if !ports.is_empty() && ports.iter().all(|port| **port != config.service_port) {
            let has = words::list(ports);
            let wanted = config.service_port;
            let message = format!(
                "the experiment's Service has only the container's port {has} and the action names \
                 {wanted}, so the IngressGroup stops updating"
            );
            let problem = Rule::AlbPortMissing.at(
                place.clone(),
                message,
                "make the Services' port and `servicePort` the container's",
            );
            report.add_in(
                frame,
                problem.see(
                    rollout.place("trafficRouting.alb.servicePort"),
                    "every target gets this port",
                ),
            );
        }
        if step.weighted_templates().count() + 2 > MOST_TARGETS {
            report.add_in(
                frame,
                Rule::AlbLimit.at(
                    place,
                    "with stable and canary this is over the 5 target groups that AWS \
                     allows an action",
                    "weight at most 3 templates",
                ),
            );
        }
    }
}

fn stickiness(plan: &Planned, config: &AlbConfig) -> Option<Problem> {
    let rollout = plan.rollout;
    let is_dynamic = rollout.is_dynamic();
    let delay = if is_dynamic {
        0
    } else {
        i64::from(plan.controller.scale_down_delay())
    };
    // A delay of 0 keeps the old pods for good.
    let seconds = config
        .stickiness()
        .filter(|seconds| *seconds > delay && (is_dynamic || delay > 0))?;
    let message = format!(
        "clients stick to the old target group for {seconds}s, and its pods go after {delay}s"
    );
    let remedy = format!(
        "{}set `scaleDownDelaySeconds` above {seconds}",
        if is_dynamic {
            "turn `dynamicStableScale` off, and "
        } else {
            ""
        }
    );
    Some(Rule::AlbStickinessOutlastsPods.at(
        rollout.place("trafficRouting.alb.stickinessConfig.durationSeconds"),
        message,
        remedy,
    ))
}
