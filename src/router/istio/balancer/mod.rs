//! The HTTP routes of VirtualServices, as the proxies of one gateway, or the mesh's sidecars, match
//! them.

mod action;
mod hosts;
mod matching;
mod roots;
mod route;

use std::{collections::BTreeSet, sync::Arc};

use self::{hosts::Hosts, route::Route};
pub use self::{matching::takes_path_of, roots::Roots, route::Served};
use crate::{
    model::{Key, Object, Result, json::Json},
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
    roots: Roots<'a>,
    deployed: &'a Deployed,
    hosts: Arc<Hosts<'a>>,
}

pub fn all(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    let roots = Roots::by_proxy(deployed);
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

impl<'a> Envoy<'a> {
    fn serving(&self, host: &str) -> Vec<&'a Object> {
        let mut serving = self.roots.claimants(host);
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
            return Ok(self.roots.all.first().map(|root| Miss {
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
        let closeness = self.roots.knowing(host).map(|(_, closeness)| closeness);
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
        for &root in &self.roots.all {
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
