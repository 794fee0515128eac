//! One HTTP request, as a balancer sees it.

use std::{fmt, net::IpAddr};

use percent_encoding::percent_decode_str;
use url::Url;

use super::pattern::glob_example;
use crate::model::{Problem, Result, secret::may_be_secret_pair, words};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub method: String,
    pub url: Url,
    /// From the `Host` header, or else the URL; in lower case, with no port.
    pub host: String,
    headers: Vec<(String, String)>,
    pub source_ip: Option<IpAddr>,
}

fn miswritten(what: String, example: &str) -> Problem {
    Problem::new(what, format!("write it like `{example}`"))
}

/// As curl does, takes a URL with no scheme for HTTP.
fn parse_url(text: &str) -> Option<Url> {
    if text.starts_with(['/', '.']) {
        return None;
    }
    let url = match text.split_once("://") {
        Some((scheme, _)) if !scheme.contains('/') => Url::parse(text),
        _ => Url::parse(&format!("http://{text}")),
    };
    url.ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()))
}

impl Request {
    /// Headers and cookies are written as for curl: `Name: value` and `name=value`.
    pub fn new(url: &str, method: &str, headers: &[String], cookies: &[String]) -> Result<Request> {
        let Some(url) = parse_url(url) else {
            let what = format!("`{url}` is not an HTTP URL");
            return Err(miswritten(what, "https://shop.example.com/cart"));
        };
        let mut request = Request::get(url);
        request.method = method.into();
        for line in headers {
            let Some((name, value)) = line.split_once(':') else {
                let what = format!("the header `{line}` has no colon");
                return Err(miswritten(what, "X-Canary: always"));
            };
            request.add_header(name.trim(), value.trim());
        }
        if let Some(cookie) = cookies.iter().find(|cookie| !cookie.contains('=')) {
            let what = format!("the cookie `{cookie}` has no value");
            return Err(miswritten(what, "canary=always"));
        }
        if !cookies.is_empty() {
            request.add_header("Cookie", &cookies.join("; "));
        }
        Ok(request)
    }

    fn get(url: Url) -> Request {
        Request {
            method: "GET".into(),
            host: url.host_str().unwrap_or_default().to_lowercase(),
            url,
            headers: Vec::new(),
            source_ip: None,
        }
    }

    /// An HTTPS request for a rule's host, which may have wildcards or be "" for any.
    pub fn example(host: &str, path: &str) -> Option<Request> {
        let host = if matches!(host, "" | "*") {
            "*.example"
        } else {
            host
        };
        let mut url = Url::parse(&format!("https://{}", glob_example(host))).ok()?;
        url.set_path(path);
        Some(Request::get(url))
    }

    /// The same request, sent to another listener.
    pub fn on(mut self, is_https: bool, port: Option<u16>) -> Option<Request> {
        self.url
            .set_scheme(if is_https { "https" } else { "http" })
            .ok()?;
        self.url.set_port(port).ok()?;
        Some(self)
    }

    /// The same request, for a path below its own.
    pub fn deeper(&self) -> Request {
        let mut deeper = self.clone();
        let path = self.url.path().trim_end_matches('/');
        deeper.url.set_path(&format!("{path}/any"));
        deeper
    }

    pub fn set_host(&mut self, host: &str) -> Option<()> {
        self.url.set_host(Some(host)).ok()?;
        self.host = host.to_lowercase();
        Some(())
    }

    pub fn add_header(&mut self, name: &str, value: &str) {
        if name.eq_ignore_ascii_case("Host") && self.header("Host").next().is_none() {
            let without_port = value.split(':').next().unwrap_or_default();
            self.host = without_port.to_lowercase();
        }
        self.headers.push((name.into(), value.into()));
    }

    pub fn add_query(&mut self, name: &str, value: &str) {
        self.url.query_pairs_mut().append_pair(name, value);
    }

    /// Whether a host and a path are all that it has.
    pub fn is_plain(&self) -> bool {
        self.method == "GET"
            && self.headers.is_empty()
            && self.url.query().is_none()
            && self.source_ip.is_none()
    }

    pub fn port(&self) -> u16 {
        self.url.port_or_known_default().unwrap_or(80)
    }

    /// The first value of a query parameter.
    pub fn query(&self, name: &str) -> Option<String> {
        let (_, value) = self.url.query_pairs().find(|(key, _)| key == name)?;
        Some(value.into_owned())
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// Each value sent under a name, which ignores case.
    pub fn header<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.headers
            .iter()
            .filter(move |(sent, _)| sent.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn cookie(&self, name: &str) -> Option<&str> {
        let mut cookies = self
            .header("Cookie")
            .flat_map(|line| line.split(';'))
            .filter_map(|pair| pair.split_once('='));
        cookies
            .find(|(sent, _)| sent.trim().eq_ignore_ascii_case(name))
            .map(|(_, value)| value.trim())
    }

    /// The path percent-decoded, with `.`, `..` and repeated slashes resolved.
    pub fn normal_path(&self) -> String {
        let decoded = percent_decode_str(self.url.path()).decode_utf8_lossy();
        let mut parts = Vec::new();
        for part in decoded.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                part => parts.push(part),
            }
        }
        let is_folder =
            ["/", "/.", "/.."].iter().any(|end| decoded.ends_with(end)) && !parts.is_empty();
        format!("/{}{}", parts.join("/"), if is_folder { "/" } else { "" })
    }
}

/// The arguments that `route` takes for this request, quoted for a shell.
impl Request {
    /// For a request that comes from the rules, and that the reader did not type.
    pub fn without_secrets(&self) -> Request {
        let shown = |name: &str, value: &str| match may_be_secret_pair(name, value) {
            true => (name.to_owned(), "HIDDEN".to_owned()),
            false => (name.to_owned(), value.to_owned()),
        };
        let mut request = self.clone();
        request.headers =
            Vec::from_iter(self.headers.iter().map(|(name, value)| shown(name, value)));
        let query = || self.url.query_pairs();
        if query().any(|(name, value)| may_be_secret_pair(&name, &value)) {
            let pairs = query().map(|(name, value)| shown(&name, &value));
            request.url.query_pairs_mut().clear().extend_pairs(pairs);
        }
        request
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&words::for_shell(self.url.as_str()))?;
        if self.method != "GET" {
            write!(f, " -X {}", words::for_shell(&self.method))?;
        }
        for (name, value) in &self.headers {
            write!(f, " -H {}", words::for_shell(&format!("{name}: {value}")))?;
        }
        if let Some(address) = self.source_ip {
            write!(f, " --source-ip {address}")?;
        }
        Ok(())
    }
}
