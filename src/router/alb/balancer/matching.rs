//! Whether a request meets the conditions of one listener rule.

use std::{fmt, sync::LazyLock};

use super::{Condition, ListenerRule, Pattern};
use crate::{
    model::{Place, Result},
    traffic::{Request, Tests, pattern::regex_matches},
};

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Ignored,
    Respected,
}

#[derive(Clone, Copy)]
enum Test<'a> {
    Host,
    Path,
    Other(&'a Condition),
}

impl ListenerRule<'_> {
    pub(super) fn takes(&self, request: &Request) -> Result<bool> {
        Ok(self.failed(request).next().transpose()?.is_none())
    }

    fn failed(&self, request: &Request) -> impl Iterator<Item = Result<Test<'_>>> {
        let others = self.settings.conditions.iter().map(Test::Other);
        let tests = [Test::Host, Test::Path].into_iter().chain(others);
        tests.filter_map(move |test| {
            let passes = match test {
                Test::Host => self.has_host(&request.host),
                Test::Path => self.has_path(request.url.path()),
                Test::Other(condition) => self.meets(condition, request),
            };
            passes.map(|passes| (!passes).then_some(test)).transpose()
        })
    }

    /// With no path, a rule matches every path.
    pub fn path_patterns(&self) -> &[Pattern] {
        static ANY: LazyLock<[Pattern; 1]> = LazyLock::new(|| [Pattern::Glob("/*".into())]);
        if self.paths.is_empty() {
            &*ANY
        } else {
            &self.paths
        }
    }

    /// The starts of which it takes every path on its host.
    pub fn open_starts(&self) -> impl Iterator<Item = &str> {
        let settings = &self.settings;
        let is_plain = settings.conditions.is_empty() && settings.hosts.is_empty();
        let globs = self
            .path_patterns()
            .iter()
            .filter(move |one| is_plain && !one.is_regex());
        globs.filter_map(|glob| glob.text().strip_suffix('*'))
    }

    pub fn has_host(&self, host: &str) -> Result<bool> {
        Ok(self.hosts.is_empty() || self.any_matches(&self.hosts, host, Case::Ignored)?)
    }

    fn has_path(&self, path: &str) -> Result<bool> {
        self.any_matches(self.path_patterns(), path, Case::Respected)
    }

    fn meets(&self, condition: &Condition, request: &Request) -> Result<bool> {
        match condition {
            Condition::Header(name, values) => {
                for sent in request.header(name) {
                    if self.any_matches(values, sent, Case::Ignored)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Condition::Method(methods) => {
                Ok(methods.iter().any(|method| method.text() == request.method))
            }
            Condition::Query(values, keys) => Ok(request.url.query_pairs().any(|(key, value)| {
                values.iter().zip(keys).any(|(wanted, under)| {
                    let has_key = under
                        .as_ref()
                        .is_none_or(|under| glob(under, &key, Case::Ignored));
                    has_key && glob(wanted.text(), &value, Case::Ignored)
                })
            })),
            Condition::SourceIp(ranges) => {
                let mut ranges = ranges
                    .iter()
                    .filter_map(|range| range.text().parse::<ipnet::IpNet>().ok());
                let is_inside = |address| ranges.any(|range| range.contains(&address));
                Ok(request.source_ip.is_some_and(is_inside))
            }
        }
    }

    fn any_matches(&self, patterns: &[Pattern], text: &str, case: Case) -> Result<bool> {
        for pattern in patterns {
            let matches = match pattern {
                Pattern::Glob(pattern) => glob(pattern, text, case),
                Pattern::Regex(pattern) => regex_matches(pattern, text, || self.path.place())?,
            };
            if matches {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Tests for ListenerRule<'_> {
    fn failures(&self, request: &Request) -> Result<Vec<String>> {
        let why = |test| match test {
            Test::Host => format!("the host is not {}", either(&self.hosts)),
            Test::Path => format!("the path is not {}", either(&self.paths)),
            Test::Other(condition) => format!("it needs {condition}"),
        };
        self.failed(request).map(|test| test.map(why)).collect()
    }

    fn path(&self) -> &str {
        self.path.text
    }

    fn place(&self) -> Place {
        self.path.place()
    }
}

impl Pattern {
    /// The one text that it matches, if it has no wildcard.
    pub(super) fn literal(&self) -> Option<&str> {
        match self {
            Pattern::Glob(text) if !text.contains(['*', '?']) => Some(text),
            _ => None,
        }
    }
}

/// `*` is any run of characters, `/` and `.` too, and `?` is any one.
fn glob(pattern: &str, text: &str, case: Case) -> bool {
    let is_same = |wanted: u8, sent: u8| {
        wanted == b'?'
            || wanted == sent
            || (case == Case::Ignored && wanted.eq_ignore_ascii_case(&sent))
    };
    let mut pattern = pattern.as_bytes();
    let mut text = text.as_bytes();
    // What follows the last `*`, and the text from where that `*` has so far ended.
    let mut last_star = None;
    while let [sent, rest @ ..] = text {
        match (pattern, last_star) {
            ([b'*', after @ ..], _) => {
                pattern = after;
                last_star = Some((after, text));
            }
            ([wanted, after @ ..], _) if is_same(*wanted, *sent) => {
                pattern = after;
                text = rest;
            }
            (_, Some((after, from))) => {
                pattern = after;
                text = &from[1..];
                last_star = Some((after, text));
            }
            (_, None) => return false,
        }
    }
    pattern.iter().all(|&c| c == b'*')
}

fn either(patterns: &[Pattern]) -> String {
    patterns
        .iter()
        .map(Pattern::text)
        .collect::<Vec<_>>()
        .join(" or ")
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Condition::Header(name, values) => write!(f, "header {name}: {}", either(values)),
            Condition::Method(methods) => write!(f, "method {}", either(methods)),
            Condition::SourceIp(ranges) => write!(f, "source IP in {}", either(ranges)),
            Condition::Query(values, keys) => {
                let pairs = values
                    .iter()
                    .zip(keys)
                    .map(|(value, key)| format!("{}={value}", key.as_deref().unwrap_or("*")));
                write!(f, "query {}", pairs.collect::<Vec<_>>().join(" or "))
            }
        }
    }
}

impl fmt::Display for ListenerRule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.path.ingress.key, self.path)?;
        self.settings
            .conditions
            .iter()
            .try_for_each(|condition| write!(f, ", {condition}"))
    }
}
