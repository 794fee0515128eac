//! The routes of IngressRoutes, tried by priority.

mod parse;
mod rule;
mod services;

use std::cmp::Reverse;

use serde_json::Value;

use self::{rule::Rule, services::Backends};
use super::kinds::INGRESS_ROUTES;
use crate::{
    model::{Object, Place, Problem, Result, json::Json, words},
    traffic::{
        Answer, Balancer, Deployed, Example, Fit, FrameView, Miss, Outcome, Request, serves_https,
    },
};

struct Traefik<'a> {
    /// The highest priority first.
    routes: Vec<Route<'a>>,
    deployed: &'a Deployed,
}

struct Route<'a> {
    object: &'a Object,
    index: usize,
    value: &'a Value,
    /// Traefik leaves out a route whose rule it cannot read.
    rule: Result<Rule, String>,
}

pub fn all(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    let mut routes = Vec::new();
    for object in INGRESS_ROUTES
        .into_iter()
        .flat_map(|kind| deployed.all(kind))
    {
        for (index, value) in object.value.at("spec.routes").items().iter().enumerate() {
            let rule = parse::rule(value["match"].text());
            routes.push(Route {
                object,
                index,
                value,
                rule,
            });
        }
    }
    if routes.is_empty() {
        return Vec::new();
    }
    routes.sort_by_key(|route| Reverse(route.priority()));
    vec![Box::new(Traefik { routes, deployed })]
}

impl Route<'_> {
    fn text(&self) -> &str {
        self.value["match"].text()
    }

    /// By default, the length of the rule.
    fn priority(&self) -> i64 {
        let stated = self.value["priority"]
            .as_i64()
            .filter(|priority| *priority != 0);
        stated.unwrap_or(self.text().len() as i64)
    }

    /// Whether it serves only HTTPS, or only HTTP. Entry points are set outside the app, so their
    /// names must tell.
    fn serves_https(&self) -> Option<bool> {
        if !self.object.value.at("spec.tls").is_null() {
            return Some(true);
        }
        let entry_points = self.object.value.at("spec.entryPoints").items();
        let mut each = entry_points.iter().map(|name| serves_https(name.text()));
        let first = each.next()??;
        each.all(|other| other == Some(first)).then_some(first)
    }

    fn serves_scheme_of(&self, request: &Request) -> bool {
        self.serves_https()
            .is_none_or(|is_https| is_https == request.is_https())
    }

    fn takes(&self, request: &Request) -> Result<bool> {
        let Ok(rule) = &self.rule else {
            return Ok(false);
        };
        rule.matches(request).map_err(|why| {
            let message = format!("this rule cannot be evaluated: {why}");
            Problem::new(message, "correct it, or write it more simply").at(self.place())
        })
    }

    fn words(&self) -> String {
        format!("{} {}", self.object.key, self.text())
    }

    fn place(&self) -> Place {
        self.object.place("spec.routes").index(self.index)
    }

    fn caveat(&self) -> Option<String> {
        let middlewares = self.value["middlewares"].items();
        let names = middlewares
            .iter()
            .map(|middleware| middleware["name"].text());
        (!middlewares.is_empty())
            .then(|| format!("its middlewares are not modelled: {}", words::list(names)))
    }
}

impl Traefik<'_> {
    fn nearest(&self, request: &Request) -> Option<Miss> {
        let fit = |route: &Route| {
            route
                .rule
                .as_ref()
                .map_or(Fit::Named, |rule| rule.fit(&request.host))
        };
        let route = self
            .routes
            .iter()
            .max_by_key(|route| (route.rule.is_err(), fit(route)))?;
        let why = match &route.rule {
            Err(why) => format!("Traefik cannot read the rule: {why}"),
            Ok(_) if fit(route) == Fit::Stranger => "the host is another".into(),
            Ok(_) => "the request does not meet it".into(),
        };
        Some(Miss {
            rule: route.words(),
            why,
            place: route.place(),
        })
    }
}

impl Balancer for Traefik<'_> {
    fn fit(&self, host: &str) -> Fit {
        let rules = self.routes.iter().flat_map(|route| &route.rule);
        rules
            .map(|rule| rule.fit(host))
            .max()
            .unwrap_or(Fit::Stranger)
    }

    fn answer(&self, request: &Request, frame: &FrameView) -> Result<Answer> {
        let mut matching = Vec::new();
        for route in &self.routes {
            if route.takes(request)? {
                matching.push(route);
            }
        }
        // An entry point may itself end TLS or redirect, so the scheme only chooses among the
        // routes.
        let Some(route) = matching
            .iter()
            .min_by_key(|route| !route.serves_scheme_of(request))
        else {
            return Ok(Answer::not_found(self.nearest(request)));
        };
        let backends = Backends::of(route, self.deployed, &|object| frame.current(object));
        let mut caveat = route.caveat();
        if !route.serves_scheme_of(request) {
            caveat = Some(
                "the route is for the other scheme, and its entry point is taken to serve this URL"
                    .into(),
            );
        }
        if let Some(empty) = backends
            .forwards
            .iter()
            .find(|to| !(frame.has_pods)(&to.service))
        {
            caveat = Some(format!(
                "{} has no pods, so without `allowEmptyServices` Traefik drops the whole route",
                empty.service.name
            ));
        }
        Ok(Answer {
            caveat,
            mirrors: backends.mirrors,
            ..Answer::new(
                Outcome::by_weight(backends.forwards, 503),
                route.words(),
                Some(route.place()),
            )
        })
    }

    fn examples(&self) -> Vec<Example> {
        let mut examples = Vec::new();
        for route in &self.routes {
            let backends = Backends::of(route, self.deployed, &|object| object);
            let is_https = route.serves_https().unwrap_or(true);
            let requests = route.rule.iter().flat_map(Rule::examples);
            examples.extend(
                requests
                    .filter_map(|request| request.on(is_https, None))
                    .map(|request| Example {
                        request,
                        place: route.place(),
                        objects: backends.objects.clone(),
                        services: backends
                            .forwards
                            .iter()
                            .map(|to| to.service.clone())
                            .collect(),
                    }),
            );
        }
        examples
    }
}
