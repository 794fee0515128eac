//! A Rollout's path that no request reaches, because an earlier rule takes them all.

use std::collections::HashMap;

use super::Writers;
use crate::{
    model::{Report, Rule},
    router::alb::balancer::{Action, ListenerRule, Member, Pattern},
};

pub fn check(members: &[Member], writers: &Writers, report: &mut Report) {
    // The first rule that takes every path with some start, by its listeners, its host and that
    // start.
    let mut takers = HashMap::<_, &ListenerRule>::new();
    for member in members {
        for rule in &member.rules {
            let listeners = &member.listeners;
            let path = &rule.path;
            let Some(rollout) = writers.get(&path.ingress.key, path.backend.service) else {
                starts(rule).for_each(|start| {
                    _ = takers.entry((listeners, path.host, start)).or_insert(rule)
                });
                continue;
            };
            let taker = |pattern: &Pattern| {
                let Pattern::Glob(text) = pattern else {
                    return None;
                };
                let mut starts = text
                    .char_indices()
                    .map(|(at, _)| &text[..at])
                    .chain([&**text]);
                starts
                    .find_map(|start| {
                        [path.host, ""]
                            .iter()
                            .find_map(|host| takers.get(&(listeners, *host, start)))
                    })
                    .map(|first| first.path)
            };
            let all: Option<Vec<_>> = rule.paths.iter().map(taker).collect();
            if let Some([first, ..]) = all.as_deref().filter(|_| rule.settings.hosts.is_empty()) {
                let message = format!("no request reaches {path}, so its weights move nothing");
                let problem =
                    Rule::RouteShadowed.at(path.place(), message, "put it before the wider path");
                report
                    .on([rollout.key()])
                    .add(problem.see(first.place(), "this comes first, and takes them all"));
            }
        }
    }
}

/// A redirect is left out, as the controller drops the rule on the listener where it would loop.
fn starts<'r>(rule: &'r ListenerRule) -> impl Iterator<Item = &'r str> {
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
