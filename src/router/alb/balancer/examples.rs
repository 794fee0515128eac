//! A request for each listener rule.

use super::{Action, Condition, ListenerRule, Member, Pattern, Settings};
use crate::{
    model::{Kind, Place, ingress},
    traffic::{Example, Request, pattern},
};

impl Member<'_> {
    pub(super) fn examples(&self) -> Vec<Example> {
        let mut examples = Vec::new();
        for rule in &self.rules {
            for request in rule.requests() {
                examples.extend(self.example(request, &rule.settings, rule.path.place()));
            }
        }
        if let Some((_, settings)) = &self.default
            && let Some(request) = Request::example("", "/")
        {
            let place = ingress::default_place(self.owned.ingress);
            examples.extend(self.example(request, settings, place));
        }
        examples
    }

    fn example(&self, request: Request, settings: &Settings, place: Place) -> Option<Example> {
        // An HTTP listener may only redirect.
        let listener = self
            .listeners
            .iter()
            .min_by_key(|listener| !listener.is_https);
        let request = match listener {
            Some(listener) => request.on(listener.is_https, Some(listener.port))?,
            None => request,
        };
        let key = &self.owned.ingress.key;
        let targets = match &settings.action {
            Action::Forward { targets, .. } => &targets[..],
            _ => &[],
        };
        Some(Example {
            request,
            place,
            objects: vec![key.clone()],
            services: targets
                .iter()
                .map(|target| key.sibling(Kind::SERVICE, target.name()))
                .collect(),
        })
    }
}

impl ListenerRule<'_> {
    /// One for the rule's own host and path, and one for each other that its conditions add.
    fn requests(&self) -> Vec<Request> {
        let host = self.hosts.first();
        let path = self.paths.first();
        let mut pairs = vec![(host, path)];
        let added_hosts = self
            .settings
            .hosts
            .iter()
            .map(Some)
            .filter(|other| *other != host);
        let added_paths = self
            .settings
            .paths
            .iter()
            .map(Some)
            .filter(|other| *other != path);
        pairs.extend(added_hosts.map(|host| (host, path)));
        pairs.extend(added_paths.map(|path| (host, path)));
        pairs
            .into_iter()
            .filter_map(|(host, path)| self.request(host, path))
            .collect()
    }

    fn request(&self, host: Option<&Pattern>, path: Option<&Pattern>) -> Option<Request> {
        let host = host.map_or(Some(String::new()), example)?;
        let path = match path {
            Some(Pattern::Glob(text)) => pattern::glob_example(text.trim_end_matches('*')),
            Some(regex) => example(regex)?,
            None => "/".into(),
        };
        let mut request = Request::example(&host, &path)?;
        for condition in &self.settings.conditions {
            let value = example(condition.values().first()?)?;
            match condition {
                Condition::Header(name, _) => request.add_header(name, &value),
                Condition::Method(_) => request.method = value,
                Condition::Query(_, keys) => {
                    let key = keys.first()?.as_deref().unwrap_or("*");
                    request.add_query(&pattern::glob_example(key), &value);
                }
                Condition::SourceIp(_) => {
                    request.source_ip = Some(value.parse::<ipnet::IpNet>().ok()?.addr());
                }
            }
        }
        Some(request)
    }
}

fn example(pattern: &Pattern) -> Option<String> {
    match pattern {
        Pattern::Glob(text) => Some(pattern::glob_example(text)),
        Pattern::Regex(text) => pattern::regex_example(text),
    }
}
