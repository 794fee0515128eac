//! A request for each path, and for each header and cookie of its canary.

use std::collections::HashSet;

use super::{NginxConf, Upstream, text_of};
use crate::{
    model::{
        Place,
        ingress::{self, Path},
    },
    traffic::{Example, OwnedIngress, Request, pattern},
};

impl<'a> NginxConf<'a> {
    pub(super) fn all_examples(&self) -> Vec<Example> {
        let mut examples = Vec::new();
        // A canary Ingress repeats the paths to other Services, which are no new rules.
        let mut seen = HashSet::new();
        for &owned in &self.ingresses {
            for path in ingress::paths(owned.ingress) {
                let upstream = Upstream::of(&path);
                if seen.insert((path.host, path.text, upstream)) {
                    for request in self.requests(&path) {
                        examples.extend(self.variants(request, owned, upstream, path.place()));
                    }
                }
            }
            if let Some(upstream) = Upstream::default_of(owned) {
                let first_rule = ingress::rules(&owned.ingress.value).first();
                let host = first_rule.and_then(|rule| rule["host"].as_str());
                if let Some(request) = Request::example(host.unwrap_or_default(), "/") {
                    let place = ingress::default_place(owned.ingress);
                    examples.extend(self.variants(request, owned, upstream, place));
                }
            }
        }
        examples
    }

    /// For the path's host, and for each of its aliases.
    fn requests(&self, path: &Path) -> Vec<Request> {
        let is_regex = self
            .servers
            .get(path.host)
            .is_some_and(|server| server.is_regex);
        let text = text_of(path);
        let Some(text) = (if is_regex {
            pattern::regex_example(text)
        } else {
            Some(text.into())
        }) else {
            return Vec::new();
        };
        let aliases = self
            .aliases
            .iter()
            .filter(|(alias, host)| *host == path.host && !alias.starts_with('~'));
        let hosts = [path.host]
            .into_iter()
            .chain(aliases.map(|(alias, _)| *alias));
        hosts
            .filter_map(|host| Request::example(host, &text))
            .collect()
    }

    fn variants(
        &self,
        plain: Request,
        owned: OwnedIngress,
        upstream: Upstream<'a>,
        place: Place,
    ) -> Vec<Example> {
        let policy = self.pools.get(&upstream).and_then(|pool| pool.policy);
        let forced = policy.map(|policy| policy.variants(&plain));
        let example = |request| Example {
            request,
            place: place.clone(),
            objects: vec![owned.ingress.key.clone()],
            services: vec![upstream.service()],
        };
        [plain]
            .into_iter()
            .chain(forced.into_iter().flatten())
            .map(example)
            .collect()
    }
}
