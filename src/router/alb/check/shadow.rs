//! A Rollout's path that no request reaches, because an earlier rule takes them all.

use std::collections::HashMap;

use super::Writers;
use crate::{
    model::{Report, Rule, ingress::Path},
    router::alb::balancer::{Action, Listener, ListenerRule, Member, Pattern},
};

pub fn check(members: &[Member], writers: &Writers, report: &mut Report) {
    let mut earlier = Wildcards::default();
    for member in members {
        for rule in &member.rules {
            let path = &rule.path;
            let Some(rollout) = writers.get(&path.ingress.key, path.backend.service) else {
                earlier.add(member, rule);
                continue;
            };
            if let Some(wider) = earlier.covering(member, rule) {
                let message = format!("no request reaches {path}, so its weights move nothing");
                let remedy = "put it before the wider path";
                let problem = Rule::RouteShadowed.at(path.place(), message, remedy);
                let problem = problem.see(wider.place(), "this comes first, and takes them all");
                report.on([rollout.key()]).add(problem);
            }
        }
    }
}

/// The first rule that takes every path with some start, by its listeners, its host and that start.
#[derive(Default)]
struct Wildcards<'a>(HashMap<(&'a [Listener], &'a str, &'a str), Path<'a>>);

impl<'a> Wildcards<'a> {
    fn add(&mut self, member: &'a Member, rule: &'a ListenerRule) {
        for start in starts(rule) {
            let key = (&*member.listeners, rule.path.host, start);
            self.0.entry(key).or_insert(rule.path);
        }
    }

    /// If each of the rule's patterns is covered, the path that covers the first.
    fn covering(&self, member: &'a Member, rule: &'a ListenerRule) -> Option<Path<'a>> {
        if !rule.settings.hosts.is_empty() {
            return None;
        }
        let with_start = |start| {
            let on_host = |host| self.0.get(&(&*member.listeners, host, start));
            on_host(rule.path.host).or_else(|| on_host("")).copied()
        };
        let cover = |pattern: &'a Pattern| {
            let Pattern::Glob(text) = pattern else {
                return None;
            };
            let starts = text.char_indices().map(|(at, _)| &text[..at]);
            starts.chain([&**text]).find_map(with_start)
        };
        let all: Vec<_> = rule.paths.iter().map(cover).collect::<Option<_>>()?;
        all.first().copied()
    }
}

/// The starts of which a rule takes every path. A redirect is left out, as the controller drops the
/// rule on the listener where it would loop.
pub fn starts<'r>(rule: &'r ListenerRule) -> impl Iterator<Item = &'r str> {
    let settings = &rule.settings;
    let is_plain = settings.conditions.is_empty()
        && settings.hosts.is_empty()
        && !matches!(settings.action, Action::Redirect(_));
    let globs = rule
        .paths
        .iter()
        .filter(move |pattern| is_plain && !pattern.is_regex());
    globs.filter_map(|glob| glob.text().strip_suffix('*'))
}
