//! The Ingresses of controllers that no router models, matched as the Ingress specification says.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    Answer, Balancer, Deployed, Destination, Example, Fit, FrameView, Miss, Outcome, Request,
    nearness, pattern,
};
use crate::model::{
    Key, Kind, Object, Result,
    ingress::{self, Backend, Path, PathType},
};

/// The Ingresses of one class.
struct Class<'a> {
    paths: Vec<Path<'a>>,
    default: Option<(&'a Object, Backend<'a>)>,
}

pub fn balancers(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    let mut classes = BTreeMap::new();
    for object in deployed.all(Kind::INGRESS) {
        if deployed.owners.controller_of(object).is_some() {
            continue;
        }
        let class = classes.entry(ingress::class(object)).or_insert(Class {
            paths: Vec::new(),
            default: None,
        });
        class.paths.extend(ingress::paths(object));
        let default = ingress::default_backend(object).map(|backend| (object, backend));
        class.default = class.default.or(default);
    }
    classes
        .into_values()
        .map(|class| Box::new(class) as _)
        .collect()
}

fn service(ingress: &Object, backend: Backend) -> Key {
    ingress.key.sibling(Kind::SERVICE, backend.service)
}

fn forward(ingress: &Object, backend: Backend) -> Outcome {
    Outcome::Forward(vec![Destination::new(service(ingress, backend), 1.0)])
}

/// A wildcard covers one label.
fn has_host(path: &Path, host: &str) -> bool {
    match path.host.strip_prefix("*.") {
        Some(domain) => host.split_once('.').is_some_and(|(_, rest)| rest == domain),
        None => path.host.is_empty() || path.host == host,
    }
}

/// Most controllers take an `ImplementationSpecific` path for a prefix, some with a `*` at its end.
fn stem<'a>(path: &Path<'a>) -> &'a str {
    path.text.trim_end_matches('*')
}

fn has_path(path: &Path, sent: &str) -> bool {
    match path.kind {
        PathType::Exact => path.text == sent,
        PathType::Prefix => pattern::is_under(path.text, sent),
        PathType::ImplementationSpecific => sent.starts_with(stem(path)),
    }
}

impl Balancer for Class<'_> {
    fn fit(&self, host: &str) -> Fit {
        let serving = self.paths.iter().filter(|path| has_host(path, host));
        let fits = serving.map(|path| {
            if path.host.is_empty() {
                Fit::AnyHost
            } else {
                Fit::Named
            }
        });
        let default = self.default.map(|_| Fit::AnyHost);
        fits.chain(default).max().unwrap_or(Fit::Stranger)
    }

    fn answer(&self, request: &Request, _: &FrameView) -> Result<Answer> {
        let sent = request.url.path();
        let matching = self
            .paths
            .iter()
            .filter(|path| has_host(path, &request.host) && has_path(path, sent));
        let best = matching.min_by_key(|path| {
            let host = pattern::host_closeness(path.host, &request.host);
            Reverse((host, stem(path).len(), path.kind == PathType::Exact))
        });
        let answer = match (best, self.default) {
            (Some(path), _) => {
                let rule = format!("{} {path}", path.ingress.key);
                Answer::new(
                    forward(path.ingress, path.backend),
                    rule,
                    Some(path.place()),
                )
            }
            (None, Some((object, backend))) => {
                let rule = format!("{} default backend", object.key);
                Answer::new(
                    forward(object, backend),
                    rule,
                    Some(ingress::default_place(object)),
                )
            }
            (None, None) => Answer::not_found(self.nearest(request)),
        };
        let caveat = "this Ingress's controller is not modelled, so its annotations are not read";
        Ok(Answer {
            caveat: Some(caveat.into()),
            ..answer
        })
    }

    fn examples(&self) -> Vec<Example> {
        let mut examples = Vec::new();
        for path in &self.paths {
            examples.extend(
                Request::example(path.host, stem(path)).map(|request| Example {
                    request,
                    place: path.place(),
                    objects: vec![path.ingress.key.clone()],
                    services: vec![service(path.ingress, path.backend)],
                }),
            );
        }
        if let Some((object, backend)) = self.default {
            examples.extend(Request::example("", "/").map(|request| Example {
                request,
                place: ingress::default_place(object),
                objects: vec![object.key.clone()],
                services: vec![service(object, backend)],
            }));
        }
        examples
    }
}

impl Class<'_> {
    fn nearest(&self, request: &Request) -> Option<Miss> {
        let is_other_host = |path: &Path| !has_host(path, &request.host);
        let rank =
            |path: &&Path| nearness(is_other_host(path).into(), path.text, request.url.path());
        let path = self.paths.iter().min_by_key(rank)?;
        let why = if is_other_host(path) {
            format!("the host is not {}", path.host)
        } else {
            format!("the path does not match {}", path.text)
        };
        Some(Miss {
            rule: format!("{} {path}", path.ingress.key),
            why,
            place: path.place(),
        })
    }
}
