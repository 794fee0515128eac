//! One HTTP request, as a balancer sees it.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::model::{Problem, Result};

pub struct Request {
    pub method: String,
    pub url: Url,
    /// From the `Host` header, or else the URL; in lower case, with no port.
    pub host: String,
    headers: Vec<(String, String)>,
    pub source_ip: Option<IpAddr>,
}

impl Request {
    /// Headers and cookies are written as for curl: `Name: value` and `name=value`.
    pub fn new(url: &str, method: &str, headers: &[String], cookies: &[String]) -> Result<Request> {
        let wrong =
            |what: String, example: &str| Problem::new(what, format!("write it like `{example}`"));
        let has_scheme = url
            .split_once("://")
            .is_some_and(|(scheme, _)| !scheme.contains('/'));
        let parsed = Url::parse(&if has_scheme {
            url.into()
        } else {
            format!("http://{url}")
        })
        .ok();
        let parsed = parsed.filter(|parsed| {
            ["http", "https"].contains(&parsed.scheme()) && !url.starts_with(['/', '.'])
        });
        let url = parsed.ok_or_else(|| {
            wrong(
                format!("`{url}` is not an HTTP URL"),
                "https://shop.example.com/cart",
            )
        })?;
        let header = |line: &String| match line.split_once(':') {
            Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
            None => Err(wrong(
                format!("the header `{line}` has no colon"),
                "X-Canary: always",
            )),
        };
        let mut headers = headers.iter().map(header).collect::<Result<Vec<_>>>()?;
        if let Some(cookie) = cookies.iter().find(|cookie| !cookie.contains('=')) {
            return Err(wrong(
                format!("the cookie `{cookie}` has no value"),
                "canary=always",
            ));
        }
        if !cookies.is_empty() {
            headers.push(("Cookie".into(), cookies.join("; ")));
        }
        let mut request = Request {
            method: method.into(),
            url,
            host: String::new(),
            headers,
            source_ip: None,
        };
        let stated = request
            .header("Host")
            .next()
            .and_then(|host| host.split(':').next());
        request.host = stated
            .or(request.url.host_str())
            .unwrap_or_default()
            .to_lowercase();
        Ok(request)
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
