//! Whether the load balancer follows a Rollout's weights and header routes.

use std::collections::{HashMap, HashSet};

use super::{Writers, header_routes};
use crate::{
    model::{
        CanaryRollout, Key, Kind, Place, Problem, Reporter, Rule, annotation,
        ingress::{Backend, Path},
        words,
    },
    router::{
        Installed, Planned,
        alb::{
            balancer::{Group, Member, Settings},
            config::{AlbConfig, INGRESS_CONTROLLER, USE_ANNOTATION},
        },
        named_services,
    },
    timeline::OldPodsLimit,
    traffic::OwnedIngress,
};

/// The Ingresses of every group.
pub struct Members<'a> {
    by_key: HashMap<&'a Key, (&'a Group<'a>, &'a Member<'a>)>,
    /// By the Service that they reach.
    bypasses: HashMap<Key, Vec<Bypass<'a>>>,
}

/// A backend that forwards to a Service by some way that no Rollout writes.
struct Bypass<'a> {
    member: &'a Member<'a>,
    backend: Backend<'a>,
    path: Option<Path<'a>>,
}

impl<'a> Members<'a> {
    pub(super) fn new(groups: &'a [Group<'a>], writers: &Writers) -> Members<'a> {
        let mut by_key = HashMap::new();
        let mut bypasses = HashMap::<_, Vec<_>>::new();
        let members = |group: &'a Group| group.members.iter().map(move |member| (group, member));
        for (group, member) in groups.iter().flat_map(members) {
            let key = &member.owned.ingress.key;
            by_key.insert(key, (group, member));
            for (target, backend, path) in member.targets() {
                let is_managed = writers.get(key, backend).is_some();
                if !is_managed && target.weight() != 0 {
                    let service = key.sibling(Kind::SERVICE, &target.service);
                    let found = bypasses.entry(service).or_default();
                    found.push(Bypass {
                        member,
                        backend,
                        path,
                    });
                }
            }
        }
        Members { by_key, bypasses }
    }
}

pub fn check(
    installed: &Installed,
    plan: &Planned,
    config: &AlbConfig,
    members: &Members,
    report: &mut Reporter,
) {
    let rollout = plan.rollout;
    let owners = &installed.deployed.owners;
    let mut ignored = HashSet::new();
    for key in config.ingresses(rollout.key()) {
        let Some((&(group, member), written)) =
            members.by_key.get(&key).zip(installed.app.get(&key))
        else {
            continue;
        };
        report.extend(owners.wrong_class(written, &INGRESS_CONTROLLER));
        let owned = OwnedIngress {
            ingress: written,
            prefix: config.prefix(),
        };
        for action in config.actions_on(rollout, written) {
            report.extend(committed(owned, action, rollout));
            if let Some(problem) = action_ignored(member, action, rollout) {
                ignored.insert((&written.key, action));
                report.add(problem);
            }
        }
        if let Some(at_rest) = installed.deployed.get(&key) {
            header_routes::check_order(rollout, at_rest, group, config, report);
        }
    }
    let is_excused = plan.mesh_may_weigh(Some(&INGRESS_CONTROLLER));
    for service in plan.stable_services().filter(|_| !is_excused) {
        let key = rollout.key().sibling(Kind::SERVICE, service);
        for bypass in members.bypasses.get(&key).into_iter().flatten() {
            if !ignored.contains(&(&bypass.member.owned.ingress.key, bypass.backend.service)) {
                report.add(unmanaged(bypass, service, rollout, config));
            }
        }
    }
    check_experiments(rollout, config, report);
    header_routes::check_limits(installed, rollout, config, report);
    report.extend(stickiness(plan, config));
    report.extend(selector_switch(plan));
}

fn selector_switch(plan: &Planned) -> Option<Problem> {
    let has_ping_pong = plan.rollout.canary.ping_pong.is_some();
    let remedy = match plan.stable_in_git {
        None if has_ping_pong => return None,
        None => "use `pingPong`, which only moves weights",
        Some(_) => "let the controller move the traffic, with `pingPong`",
    };
    let message = "on promotion the stable Service changes pods under a live target group, \
        which can drop requests";
    let field = if has_ping_pong {
        "pingPong"
    } else {
        "stableService"
    };
    Some(Rule::AlbSelectorSwitch.at(plan.rollout.place(field), message, remedy))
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
        member.backend_place(path),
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
    let backend = Backend {
        service: action,
        port: USE_ANNOTATION,
    };
    let settings = Settings::read(owned, backend, &mut Vec::new());
    let targets = settings.action.targets();
    let weighted: Vec<_> = targets
        .iter()
        .filter(|target| target.weight() != 0)
        .collect();
    // Git cannot know which of ping and pong is the canary, so all to one of them is no split.
    let (_, canary) = named_services(rollout);
    let is_canary = |service: &str| !service.is_empty() && service == canary;
    let splits = weighted.len() > 1 || weighted.iter().any(|target| is_canary(&target.service));
    let problem = if splits {
        let message = "Git gives the canary a weight here and the controller writes another, \
            so each sync undoes a step or an abort";
        Rule::AlbWeightCommitted.breach(owned.setting_place(&name), message)
    } else {
        let message =
            "Git and the controller both write this action, so each sync resets the weights";
        Rule::AlbActionCommitted.breach(owned.setting_place(&name), message)
    };
    Some(problem.see(rollout.place("trafficRouting.alb"), "the other writer"))
}

fn unmanaged(
    bypass: &Bypass,
    service: &str,
    rollout: &CanaryRollout,
    config: &AlbConfig,
) -> Problem {
    let &Bypass {
        member,
        backend,
        path,
    } = bypass;
    let ingress = &member.owned.ingress.key;
    let remedy = if config.ingresses(rollout.key()).all(|key| key != *ingress) {
        let name = &ingress.name;
        format!("list `{name}` in `ingresses`, and give this backend the port `use-annotation`")
    } else if backend.port == USE_ANNOTATION {
        let name = backend.service;
        format!(
            "list `{name}` in `actionNames`, and see `{}`",
            annotation::SPLIT_INGRESS
        )
    } else {
        let action = config.actions(rollout)[0];
        format!("name the backend `{action}`, with the port `use-annotation`")
    };
    let what = path.map_or("the default backend".into(), |path| path.to_string());
    let message =
        format!("{what} reaches Service/{service} past the weights, so no step moves its traffic");
    Rule::UnmanagedBackend
        .at(member.backend_place(path), message, remedy)
        .see(
            rollout.place("trafficRouting.alb"),
            "what the controller manages",
        )
}

fn check_experiments(rollout: &CanaryRollout, config: &AlbConfig, report: &mut Reporter) {
    for (index, step) in rollout.steps().iter().enumerate() {
        if step.weighted_templates().next().is_none() {
            continue;
        }
        let place = rollout.step_place(index).key("experiment");
        report.extend(experiment_port_missing(rollout, config, &place));
    }
}

/// The balancer judges only the Services of the app, and this one is in no manifest. So the frames
/// show the share that the experiment gets once this is mended.
fn experiment_port_missing(
    rollout: &CanaryRollout,
    config: &AlbConfig,
    place: &Place,
) -> Option<Problem> {
    let wanted = config.service_port;
    let ports = rollout.container_ports().map(|port| &port["containerPort"]);
    let ports: Vec<_> = ports.collect();
    if ports.is_empty() || ports.iter().any(|port| **port == wanted) {
        return None;
    }
    let message = format!(
        "the experiment's Service has only the container's port {} and the action names \
         {wanted}, so the IngressGroup stops updating",
        words::list(ports)
    );
    let remedy = "make the Services' port and `servicePort` the container's";
    let problem = Rule::AlbPortMissing.at(place.clone(), message, remedy);
    let setting = rollout.place("trafficRouting.alb.servicePort");
    Some(problem.see(setting, "every target gets this port"))
}

fn stickiness(plan: &Planned, config: &AlbConfig) -> Option<Problem> {
    let rollout = plan.rollout;
    let seconds = u64::try_from(config.stickiness()?).ok()?;
    let delay = (plan.old_pods_last)().filter(|delay| *delay < seconds)?;
    let message = format!(
        "clients stick to the old target group for {seconds}s, and its pods go after {delay}s"
    );
    let first = match plan.controller.limit_on_old_pods() {
        OldPodsLimit::DynamicScale => "turn `dynamicStableScale` off, and ",
        OldPodsLimit::Revisions => "raise `scaleDownDelayRevisionLimit`, and ",
        OldPodsLimit::Delay => "",
    };
    let remedy = format!("{first}set `scaleDownDelaySeconds` above {seconds}");
    let place = rollout.place("trafficRouting.alb.stickinessConfig.durationSeconds");
    Some(Rule::AlbStickinessOutlastsPods.at(place, message, remedy))
}
