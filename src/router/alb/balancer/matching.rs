//! Whether a request meets the conditions of one listener rule.

use std::fmt;

use super::{Condition, ListenerRule, Pattern};
use crate::{
    model::Result,
    traffic::{Request, pattern::regex_matches},
};

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Ignored,
    Respected,
}

impl ListenerRule<'_> {
    pub(super) fn takes(&self, request: &Request) -> Result<bool> {
        if !self.has_path(request.url.path())? || !self.has_host(&request.host)? {
            return Ok(false);
        }
        for condition in &self.settings.conditions {
            if !self.meets(condition, request)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Why the request does not match: one reason for each condition that fails.
    pub(super) fn failures(&self, request: &Request) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        if !self.has_host(&request.host)? {
            failures.push(format!("the host is not {}", either(&self.hosts)));
        }
        if !self.has_path(request.url.path())? {
            failures.push(format!("the path is not {}", either(&self.paths)));
        }
        for condition in &self.settings.conditions {
            if !self.meets(condition, request)? {
                failures.push(format!("it needs {condition}"));
            }
        }
        Ok(failures)
    }

    pub(super) fn has_host(&self, host: &str) -> Result<bool> {
        Ok(self.hosts.is_empty() || self.any_matches(&self.hosts, host, Case::Ignored)?)
    }

    fn has_path(&self, path: &str) -> Result<bool> {
        Ok(self.paths.is_empty() || self.any_matches(&self.paths, path, Case::Respected)?)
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
