//! A Rollout's path that no request reaches, because an earlier rule takes them all.

use std::collections::{BTreeMap, HashMap};

use super::Writers;
use crate::{
    model::{Report, ingress::Path},
    router::{
        alb::balancer::{Group, Listener, ListenerRule, Member, Optimiser},
        shadowed,
    },
};

pub fn check(group: &Group, writers: &Writers, report: &mut Report) {
    let mut earlier = Wildcards::default();
    let mut optimisers = Optimisers {
        group,
        by_listener: HashMap::new(),
    };
    for member in &group.members {
        for rule in &member.rules {
            let (listeners, redirect) = optimisers.offer(member, rule);
            let path = &rule.path;
            let writer = |path: &Path| Some(writers.get(&path.ingress.key, path.backend)?.key());
            if let Some(rollout) = writer(path)
                && let Some(wider) = redirect.or_else(|| earlier.covering(&listeners, rule))
            {
                let is_own = writer(&wider) == Some(rollout);
                let problem = shadowed(path, path.place(), wider.place(), is_own);
                report.on([rollout]).extend(problem);
            }
            earlier.add(&listeners, rule);
        }
    }
}

/// Those of a group's listeners. One that only redirects has none.
struct Optimisers<'a> {
    group: &'a Group<'a>,
    by_listener: HashMap<Listener, Option<Optimiser<'a>>>,
}

impl<'a> Optimisers<'a> {
    /// The listeners that keep the group's next rule and, if none does, the redirect that drops it.
    fn offer(
        &mut self,
        member: &Member,
        rule: &'a ListenerRule,
    ) -> (Vec<Listener>, Option<Path<'a>>) {
        let mut keeping = Vec::new();
        let mut redirect = None;
        for &listener in &member.listeners {
            let new = || self.group.optimiser(listener).ok();
            let Some(optimiser) = self.by_listener.entry(listener).or_insert_with(new) else {
                continue;
            };
            match optimiser.drops(rule) {
                Some(cause) => redirect = Some(cause.path),
                None => keeping.push(listener),
            }
        }
        let redirect = redirect.filter(|_| keeping.is_empty());
        (keeping, redirect)
    }
}

/// The first rule that takes every path with some start, by its listener, its host and that start.
#[derive(Default)]
struct Wildcards<'a> {
    first: HashMap<(Listener, &'a str, &'a str), Path<'a>>,
    /// A rule for each host that stands for others too, such as "" and `*.example.com`.
    wide_hosts: BTreeMap<&'a str, &'a ListenerRule<'a>>,
}

impl<'a> Wildcards<'a> {
    fn add(&mut self, listeners: &[Listener], rule: &'a ListenerRule) {
        let host = rule.path.host;
        for start in rule.open_starts() {
            for &listener in listeners {
                self.first
                    .entry((listener, host, start))
                    .or_insert(rule.path);
            }
            if host.is_empty() || host.contains('*') {
                self.wide_hosts.insert(host, rule);
            }
        }
    }

    /// If each of the rule's patterns is covered on each listener, the path that covers the first.
    fn covering(&self, listeners: &[Listener], rule: &'a ListenerRule) -> Option<Path<'a>> {
        if !rule.settings.hosts.is_empty() {
            return None;
        }
        let own = rule.path.host;
        let mut hosts = vec![own];
        let wider = self.wide_hosts.iter();
        hosts.extend(
            wider
                .filter(|(_, wide)| wide.has_host(own).unwrap_or(false))
                .map(|(host, _)| host),
        );
        let mut covers = Vec::new();
        for pattern in rule.path_patterns() {
            let glob = (!pattern.is_regex()).then(|| pattern.text())?;
            for &listener in listeners {
                let with_start = |start| {
                    hosts
                        .iter()
                        .find_map(|host| self.first.get(&(listener, host, start)))
                };
                let starts = glob.char_indices().map(|(at, _)| &glob[..at]);
                covers.push(*starts.chain([glob]).find_map(with_start)?);
            }
        }
        covers.first().copied()
    }
}
