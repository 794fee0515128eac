//! The HTTP routes of VirtualServices, as the proxies of one gateway, or the mesh's sidecars, match
//! them.

mod action;
mod hosts;
mod matching;
mod route;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use self::{hosts::Hosts, route::Route};
pub use self::{matching::takes_path_of, route::Served};
use super::kinds::VIRTUAL_SERVICE;
use crate::{
    model::{App, Key, Object, Result, json::Json},
    traffic::{Answer, Balancer, Deployed, Example, Fit, FrameView, Miss, Outcome, Request, Tests},
};

/// Where a VirtualService applies.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Proxy {
    Gateway(Key),
    Sidecars,
}

impl Proxy {
    /// Of the VirtualServices for one host, a gateway merges all, and a sidecar takes the oldest.
    fn merges(&self) -> bool {
        *self != Proxy::Sidecars
    }
}

struct Envoy<'a> {
    proxy: Proxy,
    /// Oldest first. A delegate is here only if the app lacks its root.
    roots: Vec<&'a Object>,
    deployed: &'a Deployed,
    hosts: Arc<Hosts<'a>>,
}

pub fn all(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    let delegates: HashSet<_> = deployed
        .all(VIRTUAL_SERVICE)
        .flat_map(route::delegates)
        .collect();
    let mut roots = BTreeMap::<_, Vec<_>>::new();
    for object in deployed.all(VIRTUAL_SERVICE) {
        let has_root = route::is_delegate(object) && delegates.contains(&object.key);
        if !has_root && !route::http(object).is_empty() {
            for proxy in proxies(object) {
                roots.entry(proxy).or_default().push(object);
            }
        }
    }
    let hosts = Arc::new(Hosts::new(deployed));
    let envoy = |(proxy, roots)| {
        Box::new(Envoy {
            proxy,
            roots,
            deployed,
            hosts: hosts.clone(),
        }) as _
    };
    roots.into_iter().map(envoy).collect()
}

fn proxies(object: &Object) -> BTreeSet<Proxy> {
    match object.value.at("spec.gateways").items() {
        [] => [Proxy::Sidecars].into(),
        names => names
            .iter()
            .map(|name| Proxy::named(name.text(), &object.key))
            .collect(),
    }
}

/// Those of a proxy's VirtualServices that have the closest name for a host. One that overrides
/// another namespace's Service for a few callers yields to any other.
fn claimants<'a>(roots: &[&'a Object], host: &str) -> Vec<&'a Object> {
    let closeness = |root: &&Object| {
        let closeness = hosts::closeness(root, host)?;
        Some((!hosts::is_local_override(root), closeness))
    };
    let closest = roots.iter().filter_map(closeness).max();
    let is_closest = |root: &&Object| closest.is_some() && closeness(root) == closest;
    roots.iter().copied().filter(is_closest).collect()
}

/// Another VirtualService that claims one of its hosts, on a proxy that takes only one of them.
/// Manifests do not tell which is the older.
pub fn rival<'a>(object: &'a Object, app: &'a App) -> Option<(&'a Object, &'a str)> {
    let competes = |one: &&Object| {
        !route::is_delegate(one)
            && !route::http(one).is_empty()
            && !proxies(one).iter().all(Proxy::merges)
    };
    if !competes(&object) {
        return None;
    }
    let roots = Vec::from_iter(app.all(&VIRTUAL_SERVICE).filter(competes));
    let is_rival = |other: &&Object| other.key != object.key;
    hosts::of(object).into_iter().find_map(|host| {
        let claimants = claimants(&roots, &hosts::in_full(host, object));
        Some((claimants.into_iter().find(is_rival)?, host))
    })
}

impl<'a> Envoy<'a> {
    fn serving(&self, host: &str) -> Vec<&'a Object> {
        let mut serving = claimants(&self.roots, host);
        if !self.proxy.merges() {
            serving.truncate(1);
        }
        serving
    }

    /// In the order in which they are tried.
    fn routes<'f>(&'f self, roots: &[&'f Object], frame: &FrameView<'f>) -> Vec<Route<'f>> {
        let find = |key: &Key| self.deployed.get(key).map(|object| frame.current(object));
        let mut routes = Vec::new();
        for &root in roots {
            let mut own = Route::all(frame.current(root), &self.proxy, &find);
            if let Some(last) = own.iter().position(Route::takes_all) {
                own.truncate(last + 1);
            }
            routes.append(&mut own);
        }
        if roots.len() > 1 {
            // So that one VirtualService's default does not hide the routes of the next.
            routes.sort_by_key(Route::takes_all);
        }
        routes
    }

    /// A server of the Gateway may send plain HTTP to HTTPS before any route is tried.
    fn https_redirect(&self, request: &Request) -> Option<Answer> {
        let Proxy::Gateway(key) = &self.proxy else {
            return None;
        };
        let gateway = self.deployed.get(key).filter(|_| !request.is_https())?;
        let index = gateway
            .value
            .at("spec.servers")
            .items()
            .iter()
            .position(|server| {
                *server.at("tls.httpsRedirect") == true
                    && hosts::is_on_server(server, &request.host)
            })?;
        let place = gateway.place("spec.servers").index(index);
        Some(Answer::new(
            Outcome::Status(301),
            format!("{key} httpsRedirect"),
            Some(place),
        ))
    }

    fn nearest(&self, routes: &[Route], request: &Request) -> Result<Option<Miss>> {
        if routes.is_empty() {
            return Ok(self.roots.first().map(|root| Miss {
                rule: root.key.to_string(),
                why: format!("the host is not {}", hosts::of(root).join(" or ")),
                place: root.place("spec.hosts"),
            }));
        }
        Miss::nearest(routes, request)
    }
}

impl Balancer for Envoy<'_> {
    fn fit(&self, host: &str) -> Fit {
        let closeness = self
            .roots
            .iter()
            .filter_map(|root| hosts::closeness(root, host));
        Fit::of(closeness.max())
    }

    fn answer(&self, request: &Request, frame: &FrameView) -> Result<Answer> {
        if let Some(redirect) = self.https_redirect(request) {
            return Ok(redirect);
        }
        let routes = self.routes(&self.serving(&request.host), frame);
        for (index, route) in routes.iter().enumerate() {
            if route.failures(request)?.is_empty() {
                let mut answer = action::answer(route, request, &self.hosts, frame);
                if let Some(earlier) = routes[..index]
                    .iter()
                    .find(|earlier| earlier.needs_source())
                {
                    let caveat = format!(
                        "{earlier} depends on the calling workload, and is taken not to match"
                    );
                    answer.caveat.get_or_insert(caveat);
                }
                return Ok(answer);
            }
        }
        Ok(Answer::not_found(self.nearest(&routes, request)?))
    }

    fn examples(&self) -> Vec<Example> {
        let is_https = self.proxy != Proxy::Sidecars;
        let mut examples = Vec::new();
        for &root in &self.roots {
            for route in Route::all(root, &self.proxy, &|key| self.deployed.get(key)) {
                for host in hosts::of(root) {
                    let request =
                        Request::example(host, "/").and_then(|base| base.on(is_https, None));
                    let request = request.and_then(|request| route.example(request));
                    examples.extend(
                        request.map(|request| action::example(&route, request, &self.hosts)),
                    );
                }
            }
        }
        examples
    }
}
