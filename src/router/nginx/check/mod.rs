//! What ingress-nginx makes of the canary Ingresses.

use std::collections::{HashMap, HashSet};

use super::{
    balancer::{self, NginxConf, Policy, Upstream, is_accepted},
    config::{INGRESS_CONTROLLER, NginxConfig},
};
use crate::{
    model::{
        CanaryRollout, Key, Object, Problem, Report, Reporter, Rule,
        ingress::{self, Path, PathType},
        words,
    },
    router::Installed,
    traffic::OwnedIngress,
};

pub fn check(installed: &Installed, report: &mut Report) {
    let configs = balancer::confs(installed.deployed);
    let mut config_of = HashMap::new();
    let mut users = HashMap::<_, Vec<_>>::new();
    for config in &configs {
        for served in &config.ingresses {
            config_of.insert(&served.ingress.key, config);
            for path in ingress::paths(served.ingress).filter(|_| Policy::of(*served).is_none()) {
                report.on([]).extend(refused_path(path));
                report.on([]).extend(overlap(config, *served, path));
                users
                    .entry((&*served.ingress.key.namespace, path.backend.service))
                    .or_default()
                    .push((config, path));
            }
        }
    }
    let mut creators: HashMap<Key, &CanaryRollout> = HashMap::new();
    for plan in &installed.planned {
        let rollout = plan.rollout;
        let Some(settings) = NginxConfig::of(rollout) else {
            continue;
        };
        let mut report = report.on([rollout.key()]);
        check_settings(rollout, &settings, &mut report);
        let canaries: HashSet<_> = settings
            .ingresses(rollout)
            .map(|(_, canary)| canary)
            .collect();
        let mut is_sound = true;
        for (stable, key) in settings.ingresses(rollout) {
            report.extend(name_taken(
                rollout,
                &key,
                creators.entry(key.clone()).or_insert(rollout),
            ));
            report.extend(installed.app.get(&stable).and_then(|stable| {
                installed
                    .deployed
                    .owners
                    .wrong_class(stable, &INGRESS_CONTROLLER)
            }));
            let served = installed.app.get(&stable).map(|ingress| OwnedIngress {
                ingress,
                prefix: settings.prefix(),
            });
            if let Some(problem) = served.and_then(marked_as_canary) {
                report.add(problem);
                is_sound = false;
                continue;
            }
            // A jammed Rollout creates no canary, and a committed one is reported as that.
            let created = installed
                .deployed
                .get(&key)
                .filter(|_| installed.app.get(&key).is_none());
            is_sound &= created
                .zip(config_of.get(&key))
                .is_some_and(|(canary, config)| {
                    check_canary(rollout, canary, config, &canaries, &mut report)
                });
        }
        let stable_paths = users.get(&(&*rollout.key().namespace, &*rollout.canary.stable_service));
        let is_weighed_elsewhere = plan.routers > 1;
        for (config, path) in stable_paths
            .into_iter()
            .flatten()
            .filter(|_| is_sound && !is_weighed_elsewhere)
        {
            report.extend(
                config
                    .canary_of(&Upstream::of(path))
                    .is_none()
                    .then(|| unmanaged(rollout, path)),
            );
        }
    }
    for config in &configs {
        let rollouts = config
            .ingresses
            .iter()
            .filter_map(|served| creators.get(&served.ingress.key))
            .map(|rollout| rollout.key());
        check_duplicates(config, &creators, &mut report.on(rollouts));
    }
}

fn marked_as_canary(stable: OwnedIngress) -> Option<Problem> {
    Policy::of(stable).map(|_| {
        let message =
            "the stable Ingress is itself a canary, so there is no main path for any weight to split";
        Rule::NginxCanaryCancelled.at(
            stable.setting_place("canary"),
            message,
            "remove the canary annotations",
        )
    })
}

fn refused_path(path: Path) -> Option<Problem> {
    let is_plain = path
        .text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c));
    (!is_plain && path.kind != PathType::ImplementationSpecific).then(|| {
        let message =
            "since 1.12, ingress-nginx by default refuses such characters in an Exact or Prefix path";
        Rule::NginxPathRefused.at(
            path.place().field("path"),
            message,
            "use `pathType: ImplementationSpecific`",
        )
    })
}

/// The admission webhook lets a path pass only if one of the two Ingresses has the `canary` key.
fn overlap(conf: &NginxConf, served: OwnedIngress, path: Path) -> Option<Problem> {
    let location = conf.location_of(&path)?;
    let first = location.served?;
    let has_key = |ingress: OwnedIngress| ingress.setting("canary").is_some();
    if first.ingress.key == path.ingress.key || has_key(first) || has_key(served) {
        return None;
    }
    let message = format!(
        "{} has {path} too, so the admission webhook refuses whichever comes second",
        first.ingress.key
    );
    let problem =
        Rule::NginxOverlapRefused.at(path.place(), message, "keep the path in one Ingress");
    Some(problem.see(location.path?.place(), "the same host and path"))
}

fn name_taken(rollout: &CanaryRollout, canary: &Key, first: &CanaryRollout) -> Option<Problem> {
    (first.key() != rollout.key()).then(|| {
        let message = format!(
            "{} also creates {canary}, and whichever comes second jams",
            first.key()
        );
        let problem = Rule::RouterJams.at(
            rollout.place("trafficRouting.nginx"),
            message,
            "rename one of the Rollouts or Ingresses",
        );
        problem.see(first.place("trafficRouting.nginx"), "the other one")
    })
}

fn unmanaged(rollout: &CanaryRollout, path: &Path) -> Problem {
    let message =
        format!("{path} reaches the stable Service past the canary, so no step moves its traffic");
    let problem = Rule::UnmanagedBackend.at(
        path.place(),
        message,
        format!("list `{}` in `stableIngresses`", path.ingress.key.name),
    );
    problem.see(
        rollout.place("trafficRouting.nginx"),
        "the Rollout's Ingresses",
    )
}

/// Returns whether the canary's weight takes effect.
fn check_canary(
    rollout: &CanaryRollout,
    canary: &Object,
    config: &NginxConf,
    own: &HashSet<Key>,
    report: &mut Reporter,
) -> bool {
    let (weighted, copied): (Vec<_>, Vec<_>) = ingress::paths(canary)
        .partition(|path| path.backend.service == rollout.canary.canary_service);
    if let Some(path) = copied.first() {
        let message = format!(
            "the canary Ingress repeats {}, and if it is ever the older Ingress that stops working",
            words::list(&copied)
        );
        report.add(Rule::NginxOtherPathsCopied.at(
            path.place(),
            message,
            "move paths to other Services to an Ingress of their own",
        ));
    }
    let cancelled = weighted.iter().find_map(|path| {
        let (upstream, location) = (Upstream::of(path), config.location_of(path));
        let definer = config
            .pools
            .get(&upstream)
            .map(|pool| pool.defined_by.ingress)
            .filter(|first| !own.contains(&first.key));
        let primary = location.and_then(|location| location.upstream);
        let rival = primary
            .and_then(|primary| config.canary_of(&primary))
            .filter(|(attached, _)| *attached != upstream);
        let (other, what) = match (definer, rival) {
            (Some(first), _) => (first, "uses the canary Service first"),
            (None, Some((_, pool))) => (
                pool.defined_by.ingress,
                "is an older canary on the same Service",
            ),
            (None, None)
                if primary.is_some_and(|primary| {
                    primary.backend.service != rollout.canary.stable_service
                }) =>
            {
                (location?.served?.ingress, "has the same host and path")
            }
            (None, None) => return None,
        };
        let theirs = ingress::paths(other)
            .find(|theirs| theirs.backend == path.backend || theirs.text == path.text);
        let message = format!(
            "{} {what}, so ingress-nginx does not split {path} by the Rollout's weight",
            other.key
        );
        let problem = Rule::NginxCanaryCancelled.at(
            theirs.map_or(other.place("spec"), |theirs| theirs.place()),
            message,
            "give it a Service and a path of its own, or remove it",
        );
        Some(problem.see(rollout.place("canaryService"), "the Rollout's canary"))
    });
    let is_sound = cancelled.is_none();
    report.extend(cancelled);
    is_sound
}

fn check_duplicates(
    config: &NginxConf,
    creators: &HashMap<Key, &CanaryRollout>,
    report: &mut Reporter,
) {
    let mut hosts: Vec<_> = config.servers.iter().collect();
    hosts.sort_by_key(|(host, _)| *host);
    for (first, again) in hosts
        .into_iter()
        .flat_map(|(_, server)| server.duplicates())
    {
        let Some(path) = again.location.path.or(first.path) else {
            continue;
        };
        let who = if creators.contains_key(&path.ingress.key) {
            "the canary Ingress repeats this path, which gives"
        } else {
            "this path gives"
        };
        let message = format!(
            "{who} a second location `{}`, and nginx then refuses its whole configuration",
            again.text
        );
        report.add(Rule::NginxDuplicateLocation.at(
            path.place(),
            message,
            "move the path to an Ingress of its own, or remove the one that it repeats",
        ));
    }
}

const SETTINGS: [&str; 4] = [
    "canary-by-header",
    "canary-by-header-value",
    "canary-by-header-pattern",
    "canary-by-cookie",
];

fn check_settings(rollout: &CanaryRollout, settings: &NginxConfig, report: &mut Reporter) {
    if rollout.max_weight() < 100 {
        let most = rollout.max_weight();
        let message = format!(
            "ingress-nginx raises a total under 100 to 100, so weight {most} sends {most}% and not all"
        );
        report.add(Rule::NginxTotalFloor.at(
            rollout.place("trafficRouting.maxTrafficWeight"),
            message,
            "remove it and write the weights in percent",
        ));
    }
    let all: Vec<_> = settings.annotations(rollout).collect();
    let name_of = |key: &str| {
        key.strip_prefix(settings.prefix())
            .and_then(|name| name.strip_prefix('/'))
            .unwrap_or_default()
            .to_owned()
    };
    let has_header = all.iter().any(|one| name_of(&one.key) == SETTINGS[0]);
    for (index, one) in all.iter().enumerate() {
        let name = name_of(&one.key);
        let (message, remedy) = match name.as_str() {
            _ if all[index + 1..]
                .iter()
                .any(|later| later.key == one.key && later.value != one.value) =>
            {
                (
                    format!("`{}` is set twice, and this value can be lost", one.key),
                    "set it once".into(),
                )
            }
            "canary-weight" => (
                "the controller overwrites `canary-weight`".into(),
                "remove it, and use `setWeight` steps".into(),
            ),
            name if SETTINGS.contains(&name) && !is_accepted(name, one.value) => (
                format!(
                    "ingress-nginx discards this `{name}`, because of a character that it does not allow"
                ),
                if name.ends_with("pattern") {
                    "use no space and none of ` ! \" # % ' , ; < > @"
                } else {
                    "use only letters, digits, spaces and - . _ ~ / :"
                }
                .into(),
            ),
            name if SETTINGS[1..3].contains(&name) && !has_header => (
                format!("`{name}` does nothing without `canary-by-header`"),
                "name the header".into(),
            ),
            name if name.starts_with("canary-by") && !SETTINGS.contains(&name) => (
                format!("ingress-nginx has no annotation `{name}`"),
                words::choices(name, SETTINGS),
            ),
            _ => continue,
        };
        report.add(Rule::NginxAnnotationDropped.at(one.place.clone(), message, remedy));
    }
}
