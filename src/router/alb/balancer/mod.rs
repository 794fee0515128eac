//! The AWS Load Balancer Controller: Ingresses become groups, and their paths become listener
//! rules.

mod answer;
mod examples;
mod matching;
mod optimiser;
mod refusals;
mod settings;
mod targets;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

pub use optimiser::Optimiser;
pub use settings::{Action, Condition, Pattern, Settings, Target};
pub use targets::target_flaw;

use super::{
    certificate,
    config::{INGRESS_CONTROLLER, group_of},
};
use crate::model::{
    Key, Object, Place, Problem, Rule,
    ingress::{self, Backend, Path, PathType},
};
use crate::traffic::{Balancer, Deployed, OwnedIngress};

/// One load balancer.
pub struct Group<'a> {
    /// In the order of their rules.
    pub members: Vec<Member<'a>>,
    /// What stops the group, beside the flaws of its members' rules.
    pub flaws: Vec<Problem>,
}

pub struct Member<'a> {
    pub owned: OwnedIngress<'a>,
    pub listeners: Vec<Listener>,
    pub rules: Vec<ListenerRule<'a>>,
    pub default: Option<(Backend<'a>, Arc<Settings>)>,
    pub flaws: Vec<Problem>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Listener {
    pub port: u16,
    pub is_https: bool,
}

pub struct ListenerRule<'a> {
    pub path: Path<'a>,
    /// The path's own host and path, and those of its conditions: any one may match.
    pub hosts: Vec<Pattern>,
    pub paths: Vec<Pattern>,
    pub settings: Arc<Settings>,
}

pub fn all(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    let mut groups = groups(deployed);
    // The checks find these themselves, as they know which Rollout wrote the port.
    for Group { members, flaws } in &mut groups {
        flaws.extend(members.iter().flat_map(|one| targets::flaws(one, deployed)));
    }
    groups.into_iter().map(|one| Box::new(one) as _).collect()
}

pub fn groups<'a>(deployed: &'a Deployed) -> Vec<Group<'a>> {
    let mut groups = BTreeMap::<Result<&str, &Key>, Vec<_>>::new();
    for owned in deployed.ingresses_of(&INGRESS_CONTROLLER) {
        groups
            .entry(group_of(&owned).ok_or(&owned.ingress.key))
            .or_default()
            .push(owned);
    }
    let group = |mut members: Vec<OwnedIngress<'a>>| {
        members.sort_by_cached_key(|owned| rank(owned, &owned.ingress.key.name));
        let members: Vec<_> = members.into_iter().map(Member::new).collect();
        Group {
            flaws: refusals::of(&members),
            members,
        }
    };
    groups.into_values().map(group).collect()
}

/// Where an Ingress with these settings and this name stands in its group.
pub fn rank(owned: &OwnedIngress, name: &str) -> (i32, String) {
    let order = owned
        .setting("group.order")
        .and_then(|order| order.parse().ok());
    (
        order.unwrap_or(0),
        format!("{}/{name}", owned.ingress.key.namespace),
    )
}

/// The paths by priority. Only those of one entry of `rules` are sorted.
pub fn ordered_paths(ingress: &Object) -> Vec<Path<'_>> {
    let mut paths: Vec<_> = ingress::paths(ingress).collect();
    paths.sort_by_key(|path| {
        let length = (path.kind == PathType::Prefix).then_some(path.text.len());
        (path.rule, tier(path.kind), Reverse(length))
    });
    paths
}

/// Within one entry of `rules`, the paths of a lower tier come first.
pub fn tier(kind: PathType) -> u8 {
    match kind {
        PathType::Exact => 0,
        PathType::Prefix => 1,
        PathType::ImplementationSpecific => 2,
    }
}

fn invalid(place: Place, what: impl std::fmt::Display, remedy: &str) -> Problem {
    Rule::AlbInvalidIngress.at(
        place,
        format!("{what}, so the whole IngressGroup stops updating"),
        remedy,
    )
}

/// Whether a flaw keeps the controller from building the group.
fn stops_group(flaw: &Problem) -> bool {
    matches!(
        flaw.rule,
        Some(Rule::AlbInvalidIngress | Rule::AlbPortMissing | Rule::AlbNeedsNodePort)
    )
}

impl<'a> Member<'a> {
    /// That of a path's backend, or else of the default one.
    pub fn backend_place(&self, path: Option<Path>) -> Place {
        path.map_or_else(
            || ingress::default_place(self.owned.ingress),
            |path| path.port_place(),
        )
    }

    pub fn new(owned: OwnedIngress<'a>) -> Member<'a> {
        let mut flaws = Vec::new();
        let mut known = HashMap::new();
        let mut settings = |backend, flaws: &mut _| {
            Arc::clone(
                known
                    .entry(backend)
                    .or_insert_with(|| Arc::new(Settings::read(owned, backend, flaws))),
            )
        };
        let is_regex = owned.flag("use-regex-path-match") == Some(true);
        let rule = |path: Path<'a>| {
            let rule = ListenerRule::new(path, settings(path.backend, &mut flaws), is_regex);
            flaws.extend(rule.flaw());
            rule
        };
        let rules = ordered_paths(owned.ingress).into_iter().map(rule).collect();
        let default = ingress::default_backend(owned.ingress)
            .map(|backend| (backend, settings(backend, &mut flaws)));
        let listeners = listeners(owned).unwrap_or_else(|| {
            let remedy = r#"write it like [{"HTTP": 80}, {"HTTPS": 443}]"#;
            flaws.push(invalid(
                owned.setting_place("listen-ports"),
                "`listen-ports` cannot be read",
                remedy,
            ));
            Vec::new()
        });
        Member {
            owned,
            listeners,
            rules,
            default,
            flaws,
        }
    }

    /// Each backend that a path or the default uses, with its settings and its path.
    pub fn backends(&self) -> impl Iterator<Item = (Backend<'a>, &Settings, Option<Path<'a>>)> {
        let of_paths = self
            .rules
            .iter()
            .map(|rule| (rule.path.backend, &*rule.settings, Some(rule.path)));
        of_paths.chain(
            self.default
                .iter()
                .map(|(backend, settings)| (*backend, &**settings, None)),
        )
    }

    /// Each Service that a backend forwards to, with that backend and its path.
    pub fn targets(&self) -> impl Iterator<Item = (&Target, Backend<'a>, Option<Path<'a>>)> {
        self.backends().flat_map(|(backend, settings, path)| {
            let targets = settings.action.targets().iter();
            targets
                .filter(|target| !target.service.is_empty())
                .map(move |target| (target, backend, path))
        })
    }

    pub fn target_setting(&self, service: Option<&'a Object>, name: &str) -> Option<&'a str> {
        setter_of_target(self.owned, service, name).setting(name)
    }

    pub fn target_type(&self, service: Option<&'a Object>) -> Option<&'a str> {
        self.target_setting(service, "target-type")
    }
}

/// The object that a target group takes a setting from: the Service's overrides the Ingress's.
pub fn setter_of_target<'a>(
    owned: OwnedIngress<'a>,
    service: Option<&'a Object>,
    name: &str,
) -> OwnedIngress<'a> {
    let service = service.map(|ingress| OwnedIngress { ingress, ..owned });
    service
        .filter(|service| service.setting(name).is_some())
        .unwrap_or(owned)
}

impl Listener {
    /// That of an Ingress with no `listen-ports`.
    pub fn by_default(owned: OwnedIngress) -> Listener {
        let is_https = certificate::is_named(owned) || certificate::is_ordered(owned);
        Listener {
            port: if is_https { 443 } else { 80 },
            is_https,
        }
    }

    /// As the value of `listen-ports`.
    pub fn written(self) -> String {
        let protocol = if self.is_https { "HTTPS" } else { "HTTP" };
        format!(r#"[{{"{protocol}": {}}}]"#, self.port)
    }
}

fn listeners(owned: OwnedIngress) -> Option<Vec<Listener>> {
    let Some(text) = owned.setting("listen-ports") else {
        return Some(vec![Listener::by_default(owned)]);
    };
    let entries: Vec<BTreeMap<String, u16>> = serde_json::from_str(text).ok()?;
    let listener = |(protocol, port): (String, u16)| {
        (port > 0 && ["HTTP", "HTTPS"].contains(&&*protocol)).then_some(Listener {
            port,
            is_https: protocol == "HTTPS",
        })
    };
    entries
        .into_iter()
        .flatten()
        .map(listener)
        .collect::<Option<Vec<_>>>()
        .filter(|all| !all.is_empty())
}

impl<'a> ListenerRule<'a> {
    fn new(path: Path<'a>, settings: Arc<Settings>, is_regex: bool) -> ListenerRule<'a> {
        let glob = |text: &str| Pattern::Glob(text.into());
        let mut hosts: Vec<_> = Some(path.host)
            .filter(|host| !host.is_empty())
            .map(glob)
            .into_iter()
            .collect();
        let mut paths = match (path.kind, path.text) {
            (_, "") => Vec::new(),
            (PathType::Prefix, "/") => vec![glob("/*")],
            (PathType::Prefix, text) => {
                let stem = text.strip_suffix('/').unwrap_or(text);
                vec![glob(stem), Pattern::Glob(format!("{stem}/*"))]
            }
            (PathType::ImplementationSpecific, text) if is_regex => {
                vec![Pattern::Regex(text.chars().skip(1).collect())]
            }
            (_, text) => vec![glob(text)],
        };
        hosts.extend(settings.hosts.iter().cloned());
        paths.extend(settings.paths.iter().cloned());
        if hosts.is_empty() && paths.is_empty() && settings.conditions.is_empty() {
            paths.push(glob("/*"));
        }
        ListenerRule {
            path,
            hosts,
            paths,
            settings,
        }
    }

    fn flaw(&self) -> Option<Problem> {
        let path = &self.path;
        let mixes = |patterns: &[Pattern]| {
            patterns.iter().any(Pattern::is_regex) && !patterns.iter().all(Pattern::is_regex)
        };
        if path.kind != PathType::ImplementationSpecific && path.text.contains(['*', '?']) {
            let what = "an Exact or Prefix path has a wildcard";
            Some(invalid(
                path.place().field("path"),
                what,
                "drop the wildcard, or use `pathType: ImplementationSpecific`",
            ))
        } else if mixes(&self.hosts) || mixes(&self.paths) {
            let what = "this path and its conditions mix `values` with `regexValues`";
            Some(invalid(
                path.place(),
                what,
                "use one form for the hosts, and one for the paths",
            ))
        } else if path.has_resource() {
            Some(invalid(
                path.place().field("backend.resource"),
                "an ALB takes no `resource` backend",
                "name a Service or an action",
            ))
        } else {
            None
        }
    }

    /// Every value of every condition, as AWS counts them.
    pub fn values(&self) -> impl Iterator<Item = &Pattern> + Clone {
        self.hosts
            .iter()
            .chain(&self.paths)
            .chain(self.settings.conditions.iter().flat_map(Condition::values))
    }
}
