//! What ingress-nginx makes of the canary Ingresses.

mod canary;
mod settings;

use foldhash::{HashMap, HashSet};

use super::{
    balancer::{self, NginxConf, Policy, Upstream, policy::CANARY},
    config::{INGRESS_CONTROLLER, NginxConfig},
    controller::committed_copy,
};
use crate::{
    model::{
        CanaryRollout, Key, Object, Problem, Report, Reporter, Rule,
        ingress::{self, Path, PathType},
    },
    router::{Installed, Planned},
    traffic::OwnedIngress,
};

struct Checker<'a> {
    installed: &'a Installed<'a>,
    /// The configuration that each Ingress is part of.
    conf_of: HashMap<&'a Key, &'a NginxConf<'a>>,
    /// By the namespace and name of their Service.
    ways_to: HashMap<(&'a str, &'a str), Vec<Way<'a>>>,
    /// The first Rollout to create each canary Ingress.
    creators: HashMap<Key, &'a CanaryRollout>,
}

/// A backend of an ordinary Ingress.
struct Way<'a> {
    conf: &'a NginxConf<'a>,
    ingress: &'a Object,
    upstream: Upstream<'a>,
    /// None for the default backend.
    path: Option<Path<'a>>,
}

pub fn check(installed: &Installed, report: &mut Report) {
    let confs = balancer::confs(installed.deployed);
    let mut checker = Checker {
        installed,
        conf_of: HashMap::default(),
        ways_to: HashMap::default(),
        creators: HashMap::default(),
    };
    for conf in &confs {
        for &owned in &conf.ingresses {
            checker.check_ingress(conf, owned, &mut report.on([]));
        }
    }
    for plan in &installed.planned {
        if let Some(config) = NginxConfig::of(plan.rollout) {
            checker.check_rollout(plan, &config, &mut report.on([plan.rollout.key()]));
        }
    }
    for conf in &confs {
        let keys = conf.ingresses.iter().map(|owned| &owned.ingress.key);
        let rollouts = keys.filter_map(|key| Some(checker.creators.get(key)?.key()));
        check_duplicates(conf, &checker.creators, &mut report.on(rollouts));
    }
}

impl<'a> Checker<'a> {
    fn check_ingress(
        &mut self,
        conf: &'a NginxConf<'a>,
        owned: OwnedIngress<'a>,
        report: &mut Reporter,
    ) {
        let key = &owned.ingress.key;
        self.conf_of.insert(key, conf);
        if Policy::of(owned).is_some() {
            return;
        }
        for path in ingress::paths(owned.ingress) {
            report.extend(refused_path(path));
            report.extend(overlap(conf, owned, path));
        }
        let by_path = ingress::paths(owned.ingress).map(|path| (Upstream::of(&path), Some(path)));
        let by_default = Upstream::default_of(owned).map(|upstream| (upstream, None));
        for (upstream, path) in by_path.chain(by_default) {
            let service = (upstream.namespace, upstream.backend.service);
            self.ways_to.entry(service).or_default().push(Way {
                conf,
                ingress: owned.ingress,
                upstream,
                path,
            });
        }
    }

    fn check_rollout(&mut self, plan: &Planned<'a>, config: &NginxConfig, report: &mut Reporter) {
        let rollout = plan.rollout;
        settings::check(rollout, config, report);
        let own: HashSet<_> = config
            .ingresses(rollout)
            .map(|(_, canary)| canary)
            .collect();
        let mut is_sound = true;
        for (stable, canary) in config.ingresses(rollout) {
            let first = self.creators.entry(canary.clone()).or_insert(rollout);
            report.extend(name_taken(rollout, &canary, first));
            is_sound &= self.check_stable(&stable, config, report)
                && self.check_canary(rollout, &canary, &own, report);
        }
        if !is_sound || plan.mesh_may_weigh(Some(&INGRESS_CONTROLLER)) {
            return;
        }
        for service in plan.stable_services() {
            let ways = self.ways_to.get(&(&*rollout.key().namespace, service));
            for way in ways.into_iter().flatten() {
                if way.conf.canary_of(&way.upstream).is_none() {
                    report.add(unmanaged(rollout, service, way));
                }
            }
        }
    }

    /// Returns whether a canary can attach to it.
    fn check_stable(&self, key: &Key, config: &NginxConfig, report: &mut Reporter) -> bool {
        let Some(ingress) = self.installed.app.get(key) else {
            return true;
        };
        let owners = &self.installed.deployed.owners;
        report.extend(owners.wrong_class(ingress, &INGRESS_CONTROLLER));
        let marked = marked_as_canary(OwnedIngress {
            ingress,
            prefix: config.prefix(),
        });
        let is_sound = marked.is_none();
        report.extend(marked);
        is_sound
    }

    /// Returns whether its weight takes effect.
    fn check_canary(
        &self,
        rollout: &CanaryRollout,
        key: &Key,
        own: &HashSet<Key>,
        report: &mut Reporter,
    ) -> bool {
        // A jammed Rollout creates no canary, and a committed one is reported as that.
        let is_committed = committed_copy(self.installed.app, rollout, key).is_some();
        match (self.installed.deployed.get(key), self.conf_of.get(key)) {
            (Some(created), Some(conf)) if !is_committed => {
                canary::check(rollout, created, conf, own, report)
            }
            _ => false,
        }
    }
}

fn marked_as_canary(stable: OwnedIngress) -> Option<Problem> {
    Policy::of(stable).map(|_| {
        let message = "the stable Ingress is itself a canary, \
            so there is no main path for any weight to split";
        Rule::NginxCanaryCancelled.at(
            stable.setting_place(CANARY),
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
        let message = "since 1.12, ingress-nginx by default refuses such characters in an \
            Exact or Prefix path";
        Rule::NginxPathRefused.breach(path.place().field("path"), message)
    })
}

/// The admission webhook lets a path pass only if one of the two Ingresses has the `canary` key.
fn overlap(conf: &NginxConf, owned: OwnedIngress, path: Path) -> Option<Problem> {
    let location = conf.location_of(&path)?;
    let first = location.owned?;
    let has_key = |ingress: OwnedIngress| ingress.setting(CANARY).is_some();
    if first.ingress.key == path.ingress.key || has_key(first) || has_key(owned) {
        return None;
    }
    let message = format!(
        "{} has {path} too, so the admission webhook refuses whichever comes second",
        first.ingress.key
    );
    let problem = Rule::NginxOverlapRefused.breach(path.place(), message);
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

fn unmanaged(rollout: &CanaryRollout, service: &str, way: &Way) -> Problem {
    let name = &way.ingress.key.name;
    let (what, place, remedy) = match way.path {
        Some(path) => (
            path.to_string(),
            path.place(),
            format!("list `{name}` in `stableIngresses`"),
        ),
        None => (
            "the default backend".into(),
            ingress::default_place(way.ingress),
            format!("write it as the path `/`, and list `{name}` in `stableIngresses`"),
        ),
    };
    let (reached, remedy) = match &rollout.canary.stable_service {
        stable if stable == service => ("the stable Service".into(), remedy),
        stable => (
            format!("Service/{service}"),
            format!("send it to `{stable}`, since nginx follows no pingPong; then {remedy}"),
        ),
    };
    let message = format!("{what} reaches {reached} past the canary, so no step moves its traffic");
    let problem = Rule::UnmanagedBackend.at(place, message, remedy);
    problem.see(
        rollout.place("trafficRouting.nginx"),
        "the Rollout's Ingresses",
    )
}

fn check_duplicates(
    conf: &NginxConf,
    creators: &HashMap<Key, &CanaryRollout>,
    report: &mut Reporter,
) {
    let mut hosts: Vec<_> = conf.servers.iter().collect();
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
