//! One entry of one rule's `matches`: what it tests, and what the rule then does.

use std::{cmp::Reverse, collections::HashSet, fmt};

use serde_json::Value;

use super::{Attachment, or_default};
use crate::{
    model::{Kind, Object, Place, Result, json::Json},
    traffic::{Answer, Destination, Example, Outcome, Request, Tests, pattern},
};

const REGEX: &str = "RegularExpression";

pub struct Match<'a> {
    attachment: &'a Attachment<'a>,
    /// As the frame has it.
    route: &'a Object,
    rule: &'a Value,
    tests: &'a Value,
}

/// A test on a header or a query parameter.
struct NamedTest<'a> {
    is_header: bool,
    name: &'a str,
    kind: &'a str,
    value: &'a str,
}

impl<'a> Match<'a> {
    pub fn all(
        attachment: &'a Attachment<'a>,
        route: &'a Object,
    ) -> impl Iterator<Item = Match<'a>> {
        or_default(route.value.at("spec.rules"))
            .iter()
            .flat_map(move |rule| {
                or_default(&rule["matches"]).iter().map(move |tests| Match {
                    attachment,
                    route,
                    rule,
                    tests,
                })
            })
    }

    fn path_kind(&self) -> &str {
        self.tests["path"]["type"].as_str().unwrap_or("PathPrefix")
    }

    pub fn has_regex_path(&self) -> bool {
        self.path_kind() == REGEX
    }

    /// Of two tests on one name, only the first counts.
    fn named_tests(&self) -> Vec<NamedTest<'a>> {
        let mut tests = Vec::new();
        for (field, is_header) in [("headers", true), ("queryParams", false)] {
            let mut seen = HashSet::new();
            for test in self.tests[field].items() {
                let name = test["name"].text();
                if seen.insert(if is_header {
                    name.to_lowercase()
                } else {
                    name.into()
                }) {
                    tests.push(NamedTest {
                        is_header,
                        name,
                        kind: test["type"].text(),
                        value: test["value"].text(),
                    });
                }
            }
        }
        tests
    }

    /// The least wins; of equals, the first rule.
    pub fn precedence(&self, request: &Request) -> impl Ord + use<'a> {
        let named = self.named_tests();
        let headers = named.iter().filter(|test| test.is_header).count();
        let specific = (
            self.attachment.host_rank(&request.host),
            self.path_kind() == "Exact",
            self.has_regex_path(),
            self.path().len(),
            self.tests["method"].is_string(),
            headers,
            named.len() - headers,
        );
        let name = self.route.key.full_name();
        (Reverse(specific), self.route.age(), name)
    }

    fn is(&self, kind: &str, wanted: &str, sent: &str) -> Result<bool> {
        match kind {
            REGEX => pattern::regex_matches_whole(wanted, sent, || self.place()),
            "PathPrefix" => Ok(pattern::is_under(wanted, sent)),
            _ => Ok(wanted == sent),
        }
    }

    fn has_path(&self, request: &Request) -> Result<bool> {
        self.is(self.path_kind(), self.path(), request.url.path())
    }

    pub fn takes(&self, request: &Request) -> Result<bool> {
        Ok(self.has_path(request)? && self.failures(request)?.is_empty())
    }

    fn filters(&self, kind: &'a str) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.rule["filters"]
            .items()
            .iter()
            .filter(move |filter| filter["type"] == kind)
    }

    fn destination(&self, backend: &Value, share: f64) -> Destination {
        Destination::new(self.route.key.referent(Kind::SERVICE, backend), share)
    }

    fn weighted(&self) -> Vec<Destination> {
        let backends = self.rule["backendRefs"].items().iter();
        backends
            .map(|backend| self.destination(backend, backend["weight"].as_f64().unwrap_or(1.0)))
            .collect()
    }

    pub fn answer(&self, request: &Request) -> Answer {
        let answer = |outcome| Answer::new(outcome, self.to_string(), Some(self.place()));
        if let Some(filter) = self.filters("RequestRedirect").next() {
            let status = filter.at("requestRedirect.statusCode").as_u64();
            let status = status.and_then(|status| status.try_into().ok());
            return answer(Outcome::Status(status.unwrap_or(302)));
        }
        let mirrors = self.filters("RequestMirror").map(|filter| {
            let mirror = &filter["requestMirror"];
            let whole = mirror.at("fraction.denominator").as_f64().unwrap_or(100.0);
            let part = mirror["percent"]
                .as_f64()
                .or(mirror.at("fraction.numerator").as_f64());
            self.destination(&mirror["backendRef"], part.map_or(1.0, |part| part / whole))
        });
        let rewrite = self.filters("URLRewrite").next();
        Answer {
            mirrors: mirrors.collect(),
            rewrite: rewrite.map(|filter| self.rewritten(&filter["urlRewrite"], request)),
            ..answer(Outcome::by_weight(self.weighted(), 500))
        }
    }

    fn rewritten(&self, rewrite: &Value, request: &Request) -> String {
        let host = rewrite["hostname"].as_str().unwrap_or(&request.host);
        let sent = request.url.path();
        let Some(prefix) = rewrite.at("path.replacePrefixMatch").as_str() else {
            let path = rewrite.at("path.replaceFullPath").as_str().unwrap_or(sent);
            return format!("{host}{path}");
        };
        let rest = sent
            .strip_prefix(self.path().trim_end_matches('/'))
            .unwrap_or(sent);
        match format!("{}{rest}", prefix.trim_end_matches('/')) {
            path if path.is_empty() => format!("{host}/"),
            path => format!("{host}{path}"),
        }
    }

    /// One for each hostname.
    pub fn examples(&self) -> Vec<Example> {
        let requests = self
            .attachment
            .hostnames()
            .into_iter()
            .filter_map(|host| self.request(host));
        let example = |request| Example {
            request,
            place: self.place(),
            objects: vec![self.route.key.clone()],
            services: self.weighted().into_iter().map(|to| to.service).collect(),
        };
        requests.map(example).collect()
    }

    fn request(&self, host: &str) -> Option<Request> {
        let text = |kind: &str, value: &str| match kind {
            REGEX => pattern::regex_example(value),
            _ => Some(value.into()),
        };
        let mut request = Request::example(host, &text(self.path_kind(), self.path())?)?;
        if let Some(method) = self.tests["method"].as_str() {
            request.method = method.into();
        }
        for test in self.named_tests() {
            let value = text(test.kind, test.value)?;
            if test.is_header {
                request.add_header(test.name, &value);
            } else {
                request.add_query(test.name, &value);
            }
        }
        self.attachment.on_listener(request)
    }
}

impl<'a> Tests for Match<'a> {
    fn path(&self) -> &str {
        self.tests["path"]["value"].as_str().unwrap_or("/")
    }

    fn place(&self) -> Place {
        let first_backend = |rule: &'a Value| &rule["backendRefs"][0]["name"];
        let is_same = |written: &'a Value| {
            written["name"] == self.rule["name"]
                && written["matches"] == self.rule["matches"]
                && first_backend(written) == first_backend(self.rule)
        };
        let written = self.route.origin.value.at("spec.rules").items();
        let rules = self.route.place("spec.rules");
        match written.iter().position(is_same) {
            Some(index) => rules.index(index),
            None => rules,
        }
    }

    fn failures(&self, request: &Request) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        if self.attachment.host_rank(&request.host).is_none() {
            failures.push(format!(
                "the host is not {}",
                self.attachment.hostnames().join(" or ")
            ));
        }
        if !self.has_path(request)? {
            failures.push(format!(
                "the path does not match {} {}",
                self.path_kind(),
                self.path()
            ));
        }
        if let Some(method) = self.tests["method"].as_str()
            && method != request.method
        {
            failures.push(format!("it needs method {method}"));
        }
        for test in self.named_tests() {
            let sent = if test.is_header {
                request.header(test.name).next().map(String::from)
            } else {
                request.query(test.name)
            };
            if !sent.map_or(Ok(false), |sent| self.is(test.kind, test.value, &sent))? {
                failures.push(format!("it needs {test}"));
            }
        }
        Ok(failures)
    }
}

impl fmt::Display for NamedTest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_header {
            write!(f, "header {}: {}", self.name, self.value)
        } else {
            write!(f, "query {}={}", self.name, self.value)
        }
    }
}

impl fmt::Display for Match<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.route.key, self.path())?;
        if let Some(method) = self.tests["method"].as_str() {
            write!(f, ", method {method}")?;
        }
        self.named_tests()
            .iter()
            .try_for_each(|test| write!(f, ", {test}"))
    }
}
