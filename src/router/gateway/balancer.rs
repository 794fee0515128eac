//! HTTPRoutes, matched by the precedence that the Gateway API specifies.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::Value;

use super::config::HTTP_ROUTE;
use crate::model::{Key, Kind, Object, Place, Result, json::Json};
use crate::traffic::{
    Answer, Balancer, Deployed, Fit, Miss, Outcome, Request, nearness, regex_matches,
};

/// The routes that name one parent.
pub struct Gateway<'a>(Vec<&'a Object>);

pub fn all(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    let mut parents = BTreeMap::<_, Vec<_>>::new();
    for route in deployed.all(HTTP_ROUTE) {
        for parent in or_default(route.value.at("spec.parentRefs")) {
            let namespace = parent["namespace"].as_str().unwrap_or(&route.key.namespace);
            parents
                .entry((namespace, parent["name"].text()))
                .or_default()
                .push(route);
        }
    }
    parents
        .into_values()
        .map(|routes| Box::new(Gateway(routes)) as _)
        .collect()
}

/// An absent or empty list stands for one entry with every default.
fn or_default(list: &Value) -> &[Value] {
    Some(list.items())
        .filter(|items| !items.is_empty())
        .unwrap_or(std::slice::from_ref(&Value::Null))
}

/// One entry of one rule's `matches`.
struct Match<'a> {
    route: &'a Object,
    index: usize,
    rule: &'a Value,
    tests: &'a Value,
}

impl Balancer for Gateway<'_> {
    fn is_made_from(&self, key: &Key) -> bool {
        self.0.iter().any(|route| route.key == *key)
    }

    fn fit(&self, host: &str) -> Fit {
        match self
            .0
            .iter()
            .filter_map(|route| host_rank(route, host))
            .max()
        {
            None => Fit::Stranger,
            Some((0, 0)) => Fit::AnyHost,
            Some(_) => Fit::Named,
        }
    }

    fn answer(&self, request: &Request, _: &dyn Fn(&Key) -> bool) -> Result<Answer> {
        let mut tried = Vec::new();
        for route in &self.0 {
            for (index, rule) in or_default(route.value.at("spec.rules")).iter().enumerate() {
                for tests in or_default(&rule["matches"]) {
                    let one = Match {
                        route,
                        index,
                        rule,
                        tests,
                    };
                    tried.push((one.failures(request)?, one));
                }
            }
        }
        let matching = || {
            tried
                .iter()
                .filter(|(failures, _)| failures.is_empty())
                .map(|(_, one)| one)
        };
        if let Some(best) = matching().min_by_key(|one| one.precedence(request)) {
            let has_rival =
                matching().any(|one| (one.path().0 == REGEX) != (best.path().0 == REGEX));
            let caveat = has_rival.then(|| "each implementation ranks regex paths its own way; here they come between Exact and PathPrefix".into());
            return Ok(Answer {
                caveat,
                ..Answer::new(best.outcome(), best.words(), Some(best.place()))
            });
        }
        let nearest = tried.iter().min_by_key(|(failures, one)| {
            nearness(failures.len(), one.path().1, request.url.path())
        });
        let nearest = nearest.map(|(failures, one)| Miss {
            rule: one.words(),
            why: failures.join(", and "),
            place: one.place(),
        });
        Ok(Answer {
            nearest,
            ..Answer::new(Outcome::Status(404), "no rule matches", None)
        })
    }
}

/// The length of the matching hostname without a wildcard, then of any. None if none matches.
fn host_rank(route: &Object, host: &str) -> Option<(usize, usize)> {
    let ranks = or_default(route.value.at("spec.hostnames"))
        .iter()
        .map(Json::text)
        .filter_map(|name| match name.strip_prefix('*') {
            Some(domain) => host.ends_with(domain).then_some((0, name.len())),
            None => (name.is_empty() || name == host).then_some((name.len(), name.len())),
        });
    ranks.max()
}

const REGEX: &str = "RegularExpression";

impl Match<'_> {
    fn path(&self) -> (&str, &str) {
        let path = &self.tests["path"];
        (
            path["type"].as_str().unwrap_or("PathPrefix"),
            path["value"].as_str().unwrap_or("/"),
        )
    }

    /// The least wins; of equals, the first rule.
    fn precedence(&self, request: &Request) -> impl Ord {
        let ((kind, path), count) = (self.path(), |field: &str| self.tests[field].items().len());
        let specific = (
            kind == "Exact",
            kind == REGEX,
            path.len(),
            self.tests["method"].is_string(),
            count("headers"),
            count("queryParams"),
        );
        let created = self
            .route
            .origin
            .value
            .at("metadata.creationTimestamp")
            .as_str();
        let name = format!("{}/{}", self.route.key.namespace, self.route.key.name);
        (
            Reverse((host_rank(self.route, &request.host), specific)),
            created.is_none(),
            created,
            name,
        )
    }

    fn failures(&self, request: &Request) -> Result<Vec<String>> {
        let is = |kind: &str, wanted: &str, sent: &str| match kind {
            REGEX => regex_matches(&format!("^(?:{wanted})$"), sent, || self.place()),
            "PathPrefix" => Ok(sent
                .strip_prefix(wanted.trim_end_matches('/'))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))),
            _ => Ok(wanted == sent),
        };
        let (mut failures, (kind, path)) = (Vec::new(), self.path());
        if host_rank(self.route, &request.host).is_none() {
            let names: Vec<_> = self
                .route
                .value
                .at("spec.hostnames")
                .items()
                .iter()
                .map(Json::text)
                .collect();
            failures.push(format!("the host is not {}", names.join(" or ")));
        }
        if !is(kind, path, request.url.path())? {
            failures.push(format!("the path does not match {kind} {path}"));
        }
        failures.extend(
            self.tests["method"]
                .as_str()
                .filter(|method| *method != request.method)
                .map(|method| format!("it needs method {method}")),
        );
        let header = |name: &str| request.header(name).next().map(String::from);
        let query = |name: &str| {
            request
                .url
                .query_pairs()
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.into_owned())
        };
        for (field, test, words) in self.named_tests() {
            let sent = if field == "headers" {
                header(test["name"].text())
            } else {
                query(test["name"].text())
            };
            if !sent.map_or(Ok(false), |sent| {
                is(test["type"].text(), test["value"].text(), &sent)
            })? {
                failures.push(format!("it needs {words}"));
            }
        }
        Ok(failures)
    }

    /// The tests on headers and on the query. Of two on one name, only the first counts.
    fn named_tests(&self) -> impl Iterator<Item = (&'static str, &Value, String)> {
        [("headers", "header", ": "), ("queryParams", "query", "=")]
            .into_iter()
            .flat_map(|(field, noun, sign)| {
                let mut seen = std::collections::HashSet::new();
                let name = move |test: &Value| {
                    if field == "headers" {
                        test["name"].text().to_lowercase()
                    } else {
                        test["name"].text().into()
                    }
                };
                let tests = self.tests[field]
                    .items()
                    .iter()
                    .filter(move |test| seen.insert(name(test)));
                tests.map(move |test| {
                    (
                        field,
                        test,
                        format!(
                            "{noun} {}{sign}{}",
                            test["name"].text(),
                            test["value"].text()
                        ),
                    )
                })
            })
    }

    fn outcome(&self) -> Outcome {
        if let Some(filter) = self.rule["filters"]
            .items()
            .iter()
            .find(|filter| filter["type"] == "RequestRedirect")
        {
            let status = filter
                .at("requestRedirect.statusCode")
                .as_u64()
                .and_then(|status| status.try_into().ok());
            return Outcome::Status(status.unwrap_or(302));
        }
        let weights = self.rule["backendRefs"].items().iter().map(|backend| {
            let namespace = backend["namespace"]
                .as_str()
                .unwrap_or(&self.route.key.namespace)
                .into();
            (
                Key {
                    kind: Kind::SERVICE,
                    namespace,
                    name: backend["name"].text().into(),
                },
                backend["weight"].as_i64().unwrap_or(1),
            )
        });
        Outcome::by_weight(weights.collect(), 500)
    }

    fn words(&self) -> String {
        let method = self.tests["method"]
            .as_str()
            .map(|method| format!(", method {method}"));
        let tests: String = method
            .into_iter()
            .chain(self.named_tests().map(|(.., words)| format!(", {words}")))
            .collect();
        format!("{} {}{tests}", self.route.key, self.path().1)
    }

    fn place(&self) -> Place {
        self.route.place("spec.rules").index(self.index)
    }
}
