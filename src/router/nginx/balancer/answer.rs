//! How nginx picks a server and a location for a request, and its balancer an upstream.

use super::{Location, NginxConf, Policy, Server, Upstream};
use crate::{
    model::{
        Object, Place, Result,
        ingress::{self, Port},
        json::Json,
    },
    traffic::{
        Answer, Balancer, Destination, Example, Fit, FrameView, Miss, Outcome, OwnedIngress,
        Request, nearness,
    },
};

/// These can answer or steer a request too.
const NOT_MODELLED: [&str; 11] = [
    "affinity",
    "allowlist-source-range",
    "app-root",
    "auth-type",
    "auth-url",
    "configuration-snippet",
    "denylist-source-range",
    "permanent-redirect",
    "server-snippet",
    "temporal-redirect",
    "whitelist-source-range",
];

impl Balancer for NginxConf<'_> {
    fn fit(&self, host: &str) -> Fit {
        let mut hostless = self.servers[""].locations.iter();
        if !self.named_servers(host).is_empty() || self.www_redirect(host).is_some() {
            Fit::Named
        } else if hostless.any(|location| location.upstream.is_some()) {
            Fit::AnyHost
        } else {
            Fit::Stranger
        }
    }

    fn answer(&self, request: &Request, frame: &FrameView) -> Result<Answer> {
        if let Some(owned) = self.www_redirect(&request.host) {
            let rule = format!("{} from-to-www-redirect", owned.ingress.key);
            let place = owned.setting_place("from-to-www-redirect");
            return Ok(Answer::new(Outcome::Status(308), rule, Some(place)));
        }
        let servers = self.named_servers(&request.host);
        let server = servers.first().copied().unwrap_or(&self.servers[""]);
        let (location, lacks_slash) = server.locate(&request.normal_path())?;
        let flag = |name| location.owned?.flag(name);
        let has_certificate = servers.iter().any(|server| server.has_certificate);
        let wants_https = flag("force-ssl-redirect") == Some(true)
            || (has_certificate && flag("ssl-redirect") != Some(false));
        let (outcome, how) = match location.upstream {
            _ if lacks_slash => (Outcome::Status(301), ", which adds the slash".into()),
            _ if wants_https && !request.is_https() => {
                (Outcome::Status(308), ", which redirects to HTTPS".into())
            }
            Some(primary) => self.balance(primary, request, frame),
            None => return Ok(Answer::not_found(self.nearest(server, request))),
        };
        let mut answer = Answer::new(outcome, location.words() + &how, location.place());
        let is_set = |name: &&str| {
            location
                .owned
                .is_some_and(|owned| owned.setting(name).is_some())
        };
        if let Some(name) = NOT_MODELLED.into_iter().find(is_set) {
            answer.caveat = Some(format!("the Ingress sets `{name}`, which is not modelled"));
        }
        if location.path.is_none() {
            answer.nearest = self.nearest(server, request);
        }
        Ok(answer)
    }

    fn examples(&self) -> Vec<Example> {
        self.all_examples()
    }
}

impl<'a> NginxConf<'a> {
    /// The outcome, and how it came about in words that follow the rule.
    fn balance(
        &self,
        primary: Upstream<'a>,
        request: &Request,
        frame: &FrameView,
    ) -> (Outcome, String) {
        let service = primary.service();
        if let Some(lack) = self.lacks(primary, frame) {
            let how = format!(", and {} has {lack}", service.name);
            let has_pods = (frame.has_pods)(&service);
            let outcome = if has_pods {
                Outcome::Status(503)
            } else {
                Outcome::NoPods(service)
            };
            return (outcome, how);
        }
        let Some((canary, policy)) = self.canary_in(frame, primary) else {
            return (
                Outcome::Forward(vec![Destination::new(service, 1.0)]),
                String::new(),
            );
        };
        let (mut share, mut how) = policy.decide(request);
        if share > 0.0
            && let Some(lack) = self.lacks(canary, frame)
        {
            share = 0.0;
            how = format!("as {} has {lack}", canary.backend.service);
        }
        let split = vec![
            Destination::new(canary.service(), share),
            Destination::new(service, 1.0 - share),
        ];
        (Outcome::Forward(split), format!(", {how}"))
    }

    /// An upstream's canary, with the weight that it has in this frame.
    fn canary_in<'f>(
        &'f self,
        frame: &FrameView<'f>,
        primary: Upstream<'a>,
    ) -> Option<(Upstream<'a>, Policy<'f>)> {
        let (canary, pool) = self.canary_of(&primary)?;
        let owned = OwnedIngress {
            ingress: frame.current(pool.defined_by.ingress),
            prefix: pool.defined_by.prefix,
        };
        Some((canary, Policy::of(owned)?))
    }

    /// Why an upstream has no endpoint.
    fn lacks(&self, upstream: Upstream<'a>, frame: &FrameView) -> Option<String> {
        let service = upstream.service();
        let port = upstream.backend.port;
        if let Some(object) = self.deployed.get(&service)
            && !has_port(object, port)
        {
            return Some(format!("no port {port}"));
        }
        // The Service's ClusterIP is then the one endpoint, with or without pods behind it.
        let uses_cluster_ip = self
            .pools
            .get(&upstream)
            .is_some_and(|pool| pool.defined_by.flag("service-upstream") == Some(true));
        (!uses_cluster_ip && !(frame.has_pods)(&service)).then(|| "no pods".into())
    }

    fn nearest(&self, server: &Server<'a>, request: &Request) -> Option<Miss> {
        let own = server.locations.iter().map(|location| (0, location));
        let others = self
            .servers
            .values()
            .flat_map(|server| &server.locations)
            .map(|location| (1, location));
        let paths = own
            .chain(others)
            .filter_map(|(failed, location)| Some((failed, location, location.path?)));
        let (failed, location, path) = paths.min_by_key(|(failed, _, path)| {
            (
                nearness(*failed, path.text, request.url.path()),
                path.host,
                path.text,
            )
        })?;
        let why = match (failed, location.is_exact) {
            (0, true) => format!("the path is not exactly {}", location.text),
            (0, false) => format!("the path is not under {}", location.text),
            _ if path.host.is_empty() => {
                "a host with rules of its own never falls through to rules with no host".into()
            }
            _ => format!("the host is not {}", path.host),
        };
        Some(Miss {
            rule: location.words(),
            why,
            place: path.place(),
        })
    }
}

impl Location<'_> {
    fn words(&self) -> String {
        match (self.path, self.owned) {
            (Some(path), _) => format!("{} {path}", path.ingress.key),
            (None, Some(owned)) if self.upstream.is_some() => {
                format!("{} default backend", owned.ingress.key)
            }
            (None, _) => "the host's default".into(),
        }
    }

    fn place(&self) -> Option<Place> {
        self.path.map(|path| path.place()).or(self
            .owned
            .map(|owned| ingress::default_place(owned.ingress)))
    }
}

/// ingress-nginx looks for a backend's port among the `targetPort`s too.
pub fn has_port(service: &Object, port: Port) -> bool {
    let mut ports = service.value.at("spec.ports").items().iter();
    // Its port is one of the host that it names.
    let is_external = service.value.at("spec.type") == "ExternalName";
    is_external || port.is_on(service) || ports.any(|entry| Port::of(&entry["targetPort"]) == port)
}
