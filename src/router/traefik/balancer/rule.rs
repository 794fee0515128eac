//! A route's rule: which requests it matches, and some that it does.

use std::net::IpAddr;

use ipnet::IpNet;
use percent_encoding::percent_decode_str;

use crate::traffic::{
    Fit, Request,
    pattern::{regex_example, search},
};

/// Alternatives multiply, and a few examples of one route are enough.
const MOST_EXAMPLES: usize = 64;

pub enum Rule {
    Any(Vec<Rule>),
    All(Vec<Rule>),
    Not(Box<Rule>),
    Is(Matcher),
}

/// A regular expression may match anywhere in its text.
pub enum Matcher {
    Host(String),
    HostRegex(String),
    Path(String),
    PathPrefix(String),
    PathRegex(String),
    Method(String),
    Header(String, String),
    HeaderRegex(String, String),
    Query(String, String),
    QueryRegex(String, String),
    ClientIp(String),
}

impl Rule {
    /// Fails for a regular expression that cannot be evaluated.
    pub fn matches(&self, request: &Request) -> Result<bool, String> {
        match self {
            Rule::Any(rules) => any(rules, |rule| rule.matches(request)),
            Rule::All(rules) => Ok(!any(rules, |rule| Ok(!rule.matches(request)?))?),
            Rule::Not(rule) => Ok(!rule.matches(request)?),
            Rule::Is(matcher) => matcher.matches(request),
        }
    }

    pub fn fit(&self, host: &str) -> Fit {
        let named_if = |matches| if matches { Fit::Named } else { Fit::Stranger };
        match self {
            Rule::Any(rules) => rules
                .iter()
                .map(|rule| rule.fit(host))
                .max()
                .unwrap_or(Fit::Stranger),
            Rule::All(rules) => {
                let about_host = rules
                    .iter()
                    .map(|rule| rule.fit(host))
                    .filter(|fit| *fit != Fit::AnyHost);
                about_host.min().unwrap_or(Fit::AnyHost)
            }
            Rule::Is(Matcher::Host(name)) => named_if(name == host),
            Rule::Is(Matcher::HostRegex(regex)) => named_if(search(regex, host) == Ok(true)),
            Rule::Not(_) | Rule::Is(_) => Fit::AnyHost,
        }
    }

    /// A request for each alternative.
    pub fn examples(&self) -> Vec<Request> {
        let mut requests = self.narrow(Vec::from_iter(Request::example("", "/")));
        requests.retain(|request| self.matches(request) == Ok(true));
        requests
    }

    fn narrow(&self, requests: Vec<Request>) -> Vec<Request> {
        match self {
            Rule::Any(rules) => {
                let narrowed = rules.iter().flat_map(|rule| rule.narrow(requests.clone()));
                narrowed.take(MOST_EXAMPLES).collect()
            }
            Rule::All(rules) => rules
                .iter()
                .fold(requests, |requests, rule| rule.narrow(requests)),
            Rule::Not(_) => requests,
            Rule::Is(matcher) => requests
                .into_iter()
                .filter_map(|request| matcher.example(request))
                .collect(),
        }
    }
}

fn any<T>(
    items: impl IntoIterator<Item = T>,
    test: impl Fn(T) -> Result<bool, String>,
) -> Result<bool, String> {
    for item in items {
        if test(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An address, or a block of them.
fn addresses(range: &str) -> Option<IpNet> {
    range
        .parse()
        .or_else(|_| range.parse::<IpAddr>().map(IpNet::from))
        .ok()
}

impl Matcher {
    fn matches(&self, request: &Request) -> Result<bool, String> {
        let path = percent_decode_str(request.url.path()).decode_utf8_lossy();
        let values_of = |name: &str| {
            let pairs = request.url.query_pairs().filter(|(key, _)| key == name);
            pairs.map(|(_, value)| value).collect::<Vec<_>>()
        };
        Ok(match self {
            Matcher::Host(host) => *host == request.host,
            Matcher::HostRegex(regex) => search(regex, &request.host)?,
            Matcher::Path(wanted) => *wanted == path,
            Matcher::PathPrefix(prefix) => path.starts_with(prefix),
            Matcher::PathRegex(regex) => search(regex, &path)?,
            Matcher::Method(method) => *method == request.method,
            Matcher::Header(name, value) => request.header(name).any(|sent| sent == value),
            Matcher::HeaderRegex(name, regex) => {
                any(request.header(name), |sent| search(regex, sent))?
            }
            Matcher::Query(name, value) => values_of(name).iter().any(|sent| sent == value),
            Matcher::QueryRegex(name, regex) => any(values_of(name), |sent| search(regex, &sent))?,
            Matcher::ClientIp(range) => addresses(range)
                .zip(request.source_ip)
                .is_some_and(|(range, address)| range.contains(&address)),
        })
    }

    /// The request, changed so that it matches.
    fn example(&self, mut request: Request) -> Option<Request> {
        match self {
            Matcher::Host(host) => request.set_host(host)?,
            Matcher::HostRegex(regex) => request.set_host(&regex_example(regex)?)?,
            Matcher::Path(path) | Matcher::PathPrefix(path) => request.url.set_path(path),
            Matcher::PathRegex(regex) => request.url.set_path(&regex_example(regex)?),
            Matcher::Method(method) => request.method.clone_from(method),
            Matcher::Header(name, value) => request.add_header(name, value),
            Matcher::HeaderRegex(name, regex) => request.add_header(name, &regex_example(regex)?),
            Matcher::Query(name, value) => request.add_query(name, value),
            Matcher::QueryRegex(name, regex) => request.add_query(name, &regex_example(regex)?),
            Matcher::ClientIp(range) => request.source_ip = Some(addresses(range)?.addr()),
        }
        Some(request)
    }
}
