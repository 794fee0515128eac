//! ingress-nginx: Ingresses become servers, locations and upstreams, and canaries attach to
//! upstreams.

mod answer;
mod examples;
mod hosts;
mod locations;
pub mod policy;

use std::collections::{BTreeMap, HashMap};

pub use answer::has_port;
use locations::Block;
pub use policy::Policy;

use super::config::INGRESS_CONTROLLER;
use crate::model::{
    Key, Kind,
    ingress::{self, Backend, Path, PathType},
};
use crate::traffic::{Balancer, Deployed, OwnedIngress};

/// A Service and its port as spelled, in a namespace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Upstream<'a> {
    pub namespace: &'a str,
    pub backend: Backend<'a>,
}

pub struct Pool<'a> {
    /// The first Ingress to mention the upstream. If that is a canary, its policy is the
    /// upstream's.
    pub defined_by: OwnedIngress<'a>,
    pub policy: Option<Policy<'a>>,
    /// The first canary attached; no other is ever used.
    pub canary: Option<Upstream<'a>>,
}

#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub text: &'a str,
    pub is_exact: bool,
    /// None for the controller's own 404.
    pub upstream: Option<Upstream<'a>>,
    /// The Ingress whose annotations apply, and its path unless this is the default `/`.
    pub owned: Option<OwnedIngress<'a>>,
    pub path: Option<Path<'a>>,
}

pub struct Server<'a> {
    pub locations: Vec<Location<'a>>,
    blocks: Vec<Block<'a>>,
    /// Every block is a regular expression.
    is_regex: bool,
    has_certificate: bool,
    by_text: HashMap<&'a str, Vec<usize>>,
}

/// The `nginx.conf` of one controller.
pub struct NginxConf<'a> {
    pub ingresses: Vec<OwnedIngress<'a>>,
    pub pools: HashMap<Upstream<'a>, Pool<'a>>,
    /// By host; "" is the catch-all.
    pub servers: HashMap<&'a str, Server<'a>>,
    /// Each other name of a server, and its host.
    aliases: Vec<(&'a str, &'a str)>,
    deployed: &'a Deployed,
}

pub fn all(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    confs(deployed)
        .into_iter()
        .map(|conf| Box::new(conf) as _)
        .collect()
}

/// One for each class.
pub fn confs(deployed: &Deployed) -> Vec<NginxConf<'_>> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for owned in deployed.ingresses_of(&INGRESS_CONTROLLER) {
        classes
            .entry(ingress::class(owned.ingress))
            .or_default()
            .push(owned);
    }
    classes
        .into_values()
        .map(|ingresses| NginxConf::new(ingresses, deployed))
        .collect()
}

impl<'a> Upstream<'a> {
    pub fn of(path: &Path<'a>) -> Upstream<'a> {
        Upstream {
            namespace: &path.ingress.key.namespace,
            backend: path.backend,
        }
    }

    fn service(&self) -> Key {
        Key {
            kind: Kind::SERVICE,
            namespace: self.namespace.into(),
            name: self.backend.service.into(),
        }
    }

    pub fn default_of(owned: OwnedIngress<'a>) -> Option<Upstream<'a>> {
        ingress::default_backend(owned.ingress).map(|backend| Upstream {
            namespace: &owned.ingress.key.namespace,
            backend,
        })
    }
}

fn text_of<'a>(path: &Path<'a>) -> &'a str {
    if path.text.is_empty() { "/" } else { path.text }
}

impl<'a> Server<'a> {
    fn new(owned: Option<OwnedIngress<'a>>) -> Server<'a> {
        let root = Location {
            text: "/",
            is_exact: false,
            upstream: owned.and_then(Upstream::default_of),
            owned,
            path: None,
        };
        Server {
            locations: vec![root],
            blocks: Vec::new(),
            is_regex: false,
            has_certificate: false,
            by_text: HashMap::from([("/", vec![0])]),
        }
    }

    /// Only the first location with the same text is compared, so one of the other type is added
    /// again.
    fn add(&mut self, location: Location<'a>) {
        let alike = self.by_text.entry(location.text).or_default();
        match alike.first().map(|&first| &mut self.locations[first]) {
            Some(first) if first.is_exact == location.is_exact => {
                if first.path.is_none() {
                    *first = location;
                }
            }
            _ => {
                alike.push(self.locations.len());
                self.locations.push(location);
            }
        }
    }

    /// The indexes of the locations with this path's text and type.
    fn find(&self, path: &Path) -> impl Iterator<Item = usize> {
        let is_exact = path.kind == PathType::Exact;
        self.by_text
            .get(text_of(path))
            .into_iter()
            .flatten()
            .copied()
            .filter(move |&at| self.locations[at].is_exact == is_exact)
    }
}

impl<'a> NginxConf<'a> {
    /// `ingresses` come oldest first.
    fn new(ingresses: Vec<OwnedIngress<'a>>, deployed: &'a Deployed) -> NginxConf<'a> {
        let mut conf = NginxConf {
            ingresses: Vec::new(),
            pools: HashMap::new(),
            servers: HashMap::from([("", Server::new(None))]),
            aliases: Vec::new(),
            deployed,
        };
        let mut canaries = Vec::new();
        for &owned in &ingresses {
            conf.add_pools(owned);
            if Policy::of(owned).is_some() {
                canaries.push(owned);
            } else {
                conf.add_servers(owned);
                conf.add_aliases(owned);
            }
        }
        for &owned in &ingresses {
            conf.add_locations(owned);
        }
        conf.attach(&canaries);
        conf.servers.values_mut().for_each(Server::write_blocks);
        NginxConf { ingresses, ..conf }
    }

    fn add_pools(&mut self, owned: OwnedIngress<'a>) {
        let pool = || Pool {
            defined_by: owned,
            policy: Policy::of(owned),
            canary: None,
        };
        self.pools
            .extend(Upstream::default_of(owned).map(|upstream| (upstream, pool())));
        for path in ingress::paths(owned.ingress) {
            self.pools.entry(Upstream::of(&path)).or_insert_with(pool);
        }
    }

    fn add_servers(&mut self, owned: OwnedIngress<'a>) {
        let rules = ingress::rules(&owned.ingress.value);
        if rules.is_empty()
            && Upstream::default_of(owned).is_some()
            && self.servers[""].locations[0].owned.is_none()
        {
            self.servers.insert("", Server::new(Some(owned)));
        }
        let has_tls = owned.ingress.value["spec"]["tls"].get(0).is_some();
        for host in rules
            .iter()
            .filter_map(|rule| rule["host"].as_str())
            .filter(|host| !host.is_empty())
        {
            self.servers
                .entry(host)
                .or_insert_with(|| Server::new(Some(owned)))
                .has_certificate |= has_tls;
        }
    }

    fn add_locations(&mut self, owned: OwnedIngress<'a>) {
        for path in ingress::paths(owned.ingress).filter(|path| !path.backend.service.is_empty()) {
            let upstream = Upstream::of(&path);
            let host = if self.servers.contains_key(path.host) {
                path.host
            } else {
                ""
            };
            if let Some(server) = self
                .servers
                .get_mut(host)
                .filter(|_| self.pools[&upstream].policy.is_none())
            {
                let is_exact = path.kind == PathType::Exact;
                server.add(Location {
                    text: text_of(&path),
                    is_exact,
                    upstream: Some(upstream),
                    owned: Some(owned),
                    path: Some(path),
                });
            }
        }
    }

    /// A canary attaches to the upstream of the location that it matches, and so splits every path
    /// of that upstream.
    fn attach(&mut self, canaries: &[OwnedIngress<'a>]) {
        let mut first_use = HashMap::new();
        for (host, server) in &self.servers {
            first_use.extend(
                server
                    .locations
                    .iter()
                    .enumerate()
                    .rev()
                    .map(|(at, location)| ((*host, location.upstream), at)),
            );
        }
        for owned in canaries {
            let by_default = Upstream::default_of(*owned).map(|canary| ("", canary, None));
            let by_path = ingress::paths(owned.ingress)
                .map(|path| (path.host, Upstream::of(&path), Some(path)));
            for (host, canary, path) in by_default.into_iter().chain(by_path) {
                let Some(server) = self
                    .servers
                    .get(host)
                    .filter(|_| self.pools.contains_key(&canary))
                else {
                    continue;
                };
                let matching: Vec<_> = path.map_or((0..server.locations.len()).collect(), |path| {
                    server.find(&path).collect()
                });
                // The search ends at a location that the canary's own upstream serves.
                let own = first_use.get(&(host, Some(canary)));
                let mut is_attached = false;
                for at in matching
                    .into_iter()
                    .filter(|at| own.is_none_or(|own| at < own))
                {
                    let primary = server.locations[at]
                        .upstream
                        .and_then(|primary| self.pools.get_mut(&primary));
                    if let Some(primary) = primary.filter(|primary| primary.policy.is_none()) {
                        primary.canary.get_or_insert(canary);
                        is_attached = true;
                    }
                }
                if !is_attached && own.is_none() {
                    self.pools.remove(&canary);
                }
            }
        }
    }

    /// The location that stands for a path of an ordinary Ingress, which an older Ingress may have
    /// taken.
    pub fn location_of(&self, path: &Path) -> Option<&Location<'a>> {
        let server = self.servers.get(path.host)?;
        server.find(path).next().map(|at| &server.locations[at])
    }

    /// The canary that splits an upstream's traffic, and its pool.
    pub fn canary_of(&self, primary: &Upstream<'a>) -> Option<(Upstream<'a>, &Pool<'a>)> {
        let canary = self.pools.get(primary)?.canary?;
        Some((canary, self.pools.get(&canary)?))
    }
}
