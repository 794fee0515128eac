//! How nginx picks a server and a location for a request, and its balancer an upstream.

use super::{Block, Location, NginxConf, Server, Upstream, policy::is_true};
use crate::{
    model::{Key, Kind, Place, Result, ingress},
    traffic::{Answer, Balancer, Fit, Miss, Outcome, Request, nearness, regex_matches},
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
    fn is_made_from(&self, key: &Key) -> bool {
        self.ingresses
            .iter()
            .any(|served| served.ingress.key == *key)
    }

    fn fit(&self, host: &str) -> Fit {
        match self.named_servers(host).next() {
            Some(_) => Fit::Named,
            None if self.servers[""]
                .locations
                .iter()
                .any(|location| location.upstream.is_some()) =>
            {
                Fit::AnyHost
            }
            None => Fit::Stranger,
        }
    }

    fn answer(&self, request: &Request, has_pods: &dyn Fn(&Key) -> bool) -> Result<Answer> {
        let server = self
            .named_servers(&request.host)
            .next()
            .unwrap_or(&self.servers[""]);
        let (location, lacks_slash) = server.locate(&request.normal_path())?;
        let setting = |name| location.served.and_then(|served| served.setting(name));
        let has_certificate = self
            .named_servers(&request.host)
            .any(|server| server.has_certificate);
        let wants_https = setting("force-ssl-redirect").is_some_and(is_true)
            || (has_certificate
                && !matches!(
                    setting("ssl-redirect"),
                    Some("false" | "False" | "FALSE" | "f" | "F" | "0")
                ));
        let (outcome, how) = match location.upstream {
            _ if lacks_slash => (Outcome::Status(301), Some("which adds the slash".into())),
            _ if wants_https && !request.is_https() => (
                Outcome::Status(308),
                Some("which redirects to HTTPS".into()),
            ),
            None => {
                return Ok(Answer {
                    nearest: self.nearest(server, request),
                    ..Answer::new(Outcome::Status(404), "no rule matches", None)
                });
            }
            Some(primary) => self.balance(primary, request, has_pods),
        };
        let rule = [Some(location.words()), how]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ");
        let caveat = NOT_MODELLED
            .into_iter()
            .find(|name| setting(name).is_some());
        let caveat = caveat.map(|name| format!("the Ingress sets `{name}`, which is not modelled"));
        let nearest = location
            .path
            .map_or_else(|| self.nearest(server, request), |_| None);
        Ok(Answer {
            caveat,
            nearest,
            ..Answer::new(outcome, rule, location.place())
        })
    }
}

impl<'a> NginxConf<'a> {
    /// The host's own server, then the wildcard that covers its first label.
    fn named_servers(&self, host: &str) -> impl Iterator<Item = &Server<'a>> {
        let wildcard = host
            .split_once('.')
            .map(|(_, domain)| format!("*.{domain}"));
        [Some(host.to_owned()), wildcard]
            .into_iter()
            .flatten()
            .filter_map(|name| self.servers.get(&*name))
    }

    fn balance(
        &self,
        primary: Upstream<'a>,
        request: &Request,
        has_pods: &dyn Fn(&Key) -> bool,
    ) -> (Outcome, Option<String>) {
        let key = |upstream: Upstream| Key {
            kind: Kind::SERVICE,
            namespace: upstream.namespace.into(),
            name: upstream.backend.service.into(),
        };
        if !has_pods(&key(primary)) {
            return (
                Outcome::Status(503),
                Some(format!("and {} has no pods", primary.backend.service)),
            );
        }
        let canary = self
            .canary_of(&primary)
            .and_then(|(canary, pool)| Some((key(canary), pool.policy?)));
        let Some((canary, policy)) = canary else {
            return (Outcome::Forward(vec![(key(primary), 1.0)]), None);
        };
        let (share, why) = match policy.decide(request) {
            (share, _) if share > 0.0 && !has_pods(&canary) => {
                (0.0, format!("as {} has no pods", canary.name))
            }
            decided => decided,
        };
        (
            Outcome::Forward(vec![(canary, share), (key(primary), 1.0 - share)]),
            Some(why),
        )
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

impl<'a> Server<'a> {
    /// The location for a path, and whether nginx only redirects to the same path with a slash.
    fn locate(&self, path: &str) -> Result<(&Location<'a>, bool)> {
        let (blocks, is_regex) = self.blocks();
        let root = &self.locations[0];
        if is_regex {
            for Block { text, location, .. } in blocks {
                let Some(written) = location.path else {
                    continue;
                };
                if regex_matches(&format!("(?i)^{text}"), path, || {
                    written.place().field("path")
                })? {
                    return Ok((location, false));
                }
            }
            return Ok((root, false));
        }
        let same = blocks
            .iter()
            .filter(|block| block.text == path)
            .max_by_key(|block| block.is_exact);
        let with_slash = blocks
            .iter()
            .find(|block| block.text.strip_suffix('/') == Some(path));
        let prefixes = blocks
            .iter()
            .filter(|block| !block.is_exact && path.starts_with(&block.text));
        let block = same
            .or(with_slash)
            .or(prefixes.max_by_key(|block| block.text.len()));
        Ok((
            block.map_or(root, |block| block.location),
            same.is_none() && with_slash.is_some(),
        ))
    }
}

impl Location<'_> {
    fn words(&self) -> String {
        match (self.path, self.served) {
            (Some(path), _) => format!("{} {path}", path.ingress.key),
            (None, Some(served)) if self.upstream.is_some() => {
                format!("{} default backend", served.ingress.key)
            }
            (None, _) => "the host's default".into(),
        }
    }

    fn place(&self) -> Option<Place> {
        self.path.map(|path| path.place()).or(self
            .served
            .map(|served| ingress::default_place(served.ingress)))
    }
}
