//! The VirtualServices that each proxy gets, and which of them claim a host.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Proxy, hosts, proxies, route};
use crate::{model::Object, router::istio::kinds::VIRTUAL_SERVICE, traffic::Deployed};

#[derive(Default)]
pub struct Roots<'a> {
    /// Oldest first. A delegate is here only if the app lacks its root.
    pub all: Vec<&'a Object>,
    /// By the first label of each host, which a short name has too. Wildcards are under `None`.
    by_label: HashMap<Option<String>, Vec<usize>>,
}

fn first_label(host: &str) -> Option<String> {
    let label = host.split('.').next().unwrap_or_default();
    (!host.is_empty() && !label.starts_with('*')).then(|| label.to_lowercase())
}

impl<'a> Roots<'a> {
    pub(super) fn by_proxy(deployed: &'a Deployed) -> BTreeMap<Proxy, Roots<'a>> {
        let all = || deployed.all(VIRTUAL_SERVICE);
        let delegates: HashSet<_> = all().flat_map(route::delegates).collect();
        let mut roots = BTreeMap::<_, Roots>::new();
        for object in all() {
            let has_root = route::is_delegate(object) && delegates.contains(&object.key);
            if !has_root && !route::http(object).is_empty() {
                for proxy in proxies(object) {
                    roots.entry(proxy).or_default().add(object);
                }
            }
        }
        roots
    }

    /// Those of the proxies that take only one VirtualService for a host.
    pub fn unmerged(deployed: &'a Deployed) -> Vec<Roots<'a>> {
        let all = Roots::by_proxy(deployed).into_iter();
        all.filter_map(|(proxy, roots)| (!proxy.merges()).then_some(roots))
            .collect()
    }

    fn add(&mut self, root: &'a Object) {
        for label in hosts::of(root).into_iter().map(first_label) {
            self.by_label.entry(label).or_default().push(self.all.len());
        }
        self.all.push(root);
    }

    /// Those that have a name for a host, oldest first, each with how close that is.
    pub fn knowing(&self, host: &str) -> impl Iterator<Item = (&'a Object, (usize, usize))> {
        let filed = [first_label(host), None].map(|label| self.by_label.get(&label));
        let indices = BTreeSet::from_iter(filed.into_iter().flatten().flatten());
        let roots = indices.into_iter().map(|&index| self.all[index]);
        roots.filter_map(move |root| Some((root, hosts::closeness(root, host)?)))
    }

    /// Those that have the closest name for a host. One that overrides another namespace's Service
    /// for a few callers yields to any other.
    pub fn claimants(&self, host: &str) -> Vec<&'a Object> {
        let rank = |(root, closeness)| (root, (!hosts::is_local_override(root), closeness));
        let ranked: Vec<_> = self.knowing(host).map(rank).collect();
        let best = ranked.iter().map(|(_, rank)| *rank).max();
        let closest = ranked.into_iter().filter(|(_, rank)| Some(*rank) == best);
        closest.map(|(root, _)| root).collect()
    }

    /// Another VirtualService that claims one of an object's hosts beside it. Manifests do not tell
    /// which is the older.
    pub fn rival(&self, object: &'a Object) -> Option<(&'a Object, &'a str)> {
        let own = hosts::of(object).into_iter();
        own.filter(|_| !route::is_delegate(object))
            .find_map(|host| {
                let mut claimants = self.claimants(&hosts::in_full(host, object));
                let index = claimants.iter().position(|one| one.key == object.key)?;
                claimants.remove(index);
                let rival = claimants.into_iter().find(|one| !route::is_delegate(one))?;
                Some((rival, host))
            })
    }
}
