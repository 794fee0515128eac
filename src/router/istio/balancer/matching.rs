//! The tests in one entry of a route's `match`.

use std::fmt;

use serde_json::Value;

use crate::{
    model::{Place, Result, json::Json},
    traffic::{Request, pattern},
};

#[derive(Clone, Copy)]
pub struct Test<'a> {
    part: Part<'a>,
    wanted: Wanted<'a>,
}

/// The part of a request that is tested.
#[derive(Clone, Copy, PartialEq)]
enum Part<'a> {
    Path {
        ignores_case: bool,
    },
    Scheme,
    Method,
    Authority,
    Header(&'a str),
    WithoutHeader(&'a str),
    Query(&'a str),
    Port(u16),
    /// `sourceLabels` or `sourceNamespace`, which a URL cannot tell.
    Source,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted<'a> {
    Exact(&'a str),
    Prefix(&'a str),
    Regex(&'a str),
    Present,
}

impl<'a> Wanted<'a> {
    fn of(written: &'a Value) -> Wanted<'a> {
        let exact = written["exact"].as_str().map(Wanted::Exact);
        let prefix = written["prefix"].as_str().map(Wanted::Prefix);
        // Istio reads the regex `*`, which is none, as any value.
        let regex = written["regex"]
            .as_str()
            .filter(|regex| *regex != "*")
            .map(Wanted::Regex);
        exact.or(prefix).or(regex).unwrap_or(Wanted::Present)
    }
}

pub fn tests(entry: &Value) -> Vec<Test<'_>> {
    let mut tests = Vec::new();
    let mut add = |part, written| {
        tests.push(Test {
            part,
            wanted: Wanted::of(written),
        })
    };
    for (field, written) in entry.entries().filter(|(_, written)| !written.is_null()) {
        let mut add_each = |part: fn(_) -> _| {
            for (name, written) in written.entries() {
                add(part(name.as_str()), written);
            }
        };
        match field.as_str() {
            "headers" => add_each(Part::Header),
            "withoutHeaders" => add_each(Part::WithoutHeader),
            "queryParams" => add_each(Part::Query),
            "uri" => add(
                Part::Path {
                    ignores_case: entry["ignoreUriCase"] == true,
                },
                written,
            ),
            "scheme" => add(Part::Scheme, written),
            "method" => add(Part::Method, written),
            "authority" => add(Part::Authority, written),
            "sourceLabels" | "sourceNamespace" => add(Part::Source, &Value::Null),
            "port" => {
                if let Some(port) = written.as_u64().and_then(|port| port.try_into().ok()) {
                    add(Part::Port(port), written);
                }
            }
            _ => {}
        }
    }
    tests
}

impl<'a> Test<'a> {
    pub fn passes(&self, request: &Request, place: impl FnOnce() -> Place) -> Result<bool> {
        let header = |name| {
            // Envoy joins the values of a repeated header.
            let values: Vec<_> = request.header(name).collect();
            (!values.is_empty()).then(|| values.join(","))
        };
        let sent = match self.part {
            Part::Path { .. } => Some(request.url.path().into()),
            Part::Scheme => Some(request.url.scheme().into()),
            Part::Method => Some(request.method.clone()),
            Part::Authority => Some(request.host.clone()),
            Part::Header(name) | Part::WithoutHeader(name) => header(name),
            Part::Query(name) => request.query(name),
            Part::Port(port) => return Ok(request.port() == port),
            Part::Source => return Ok(false),
        };
        let matches = sent.map_or(Ok(false), |sent| self.matches(&sent, place))?;
        Ok(matches != matches!(self.part, Part::WithoutHeader(_)))
    }

    fn is_same_text(&self, sent: Option<&str>, wanted: &str) -> bool {
        sent.is_some_and(|sent| match self.part {
            Part::Path { ignores_case: true } => sent.eq_ignore_ascii_case(wanted),
            _ => sent == wanted,
        })
    }

    fn matches(&self, sent: &str, place: impl FnOnce() -> Place) -> Result<bool> {
        Ok(match self.wanted {
            Wanted::Exact(text) => self.is_same_text(Some(sent), text),
            Wanted::Prefix(text) => self.is_same_text(sent.get(..text.len()), text),
            Wanted::Regex(regex) => pattern::regex_matches_whole(regex, sent, place)?,
            Wanted::Present => true,
        })
    }

    /// The request, changed so that it passes.
    pub fn example(&self, mut request: Request) -> Option<Request> {
        let text = match self.wanted {
            Wanted::Exact(text) | Wanted::Prefix(text) => text.into(),
            Wanted::Regex(regex) => pattern::regex_example(regex)?,
            Wanted::Present => "any".into(),
        };
        let port = request.url.port();
        let is_https = request.is_https();
        match self.part {
            Part::Path { .. } => request.url.set_path(&text),
            Part::Scheme => return request.on(text == "https", port),
            Part::Method => request.method = text,
            Part::Authority => request.add_header("Host", &text),
            Part::Header(name) => request.add_header(name, &text),
            Part::WithoutHeader(_) => {}
            Part::Query(name) => request.add_query(name, &text),
            Part::Port(port) => return request.on(is_https && port != 80, Some(port)),
            Part::Source => return None,
        }
        Some(request)
    }

    pub fn is_on_same(&self, other: &Test) -> bool {
        self.part == other.part || (self.path().is_some() && other.path().is_some())
    }

    /// Whether a delegate's test is not a narrower form of this one, its root's.
    pub fn conflicts_with(&self, delegated: &Test) -> bool {
        let is_narrower = match (self.wanted, delegated.wanted) {
            (Wanted::Prefix(root), Wanted::Prefix(own) | Wanted::Exact(own)) => {
                own.starts_with(root)
            }
            (Wanted::Present, _) => true,
            (Wanted::Exact(root), Wanted::Exact(own)) => root == own,
            _ => false,
        };
        self.is_on_same(delegated) && !is_narrower
    }

    pub fn takes_all(&self) -> bool {
        self.path().is_some() && matches!(self.wanted, Wanted::Prefix("/") | Wanted::Regex(".*"))
    }

    pub fn needs_source(&self) -> bool {
        self.part == Part::Source
    }

    pub fn path(&self) -> Option<&'a str> {
        match (self.part, self.wanted) {
            (
                Part::Path { .. },
                Wanted::Exact(text) | Wanted::Prefix(text) | Wanted::Regex(text),
            ) => Some(text),
            _ => None,
        }
    }

    /// How much of a path that passes this test matched it.
    pub fn matched_length(&self, path: &str) -> Option<usize> {
        self.path().map(|text| match self.wanted {
            Wanted::Prefix(_) => text.len(),
            _ => path.len(),
        })
    }
}

impl fmt::Display for Test<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.part {
            Part::Path { .. } => write!(f, "path"),
            Part::Scheme => write!(f, "scheme"),
            Part::Method => write!(f, "method"),
            Part::Authority => write!(f, "authority"),
            Part::Header(name) => write!(f, "header {name}"),
            Part::WithoutHeader(name) => write!(f, "no header {name}"),
            Part::Query(name) => write!(f, "query {name}"),
            Part::Port(port) => write!(f, "port {port}"),
            Part::Source => write!(f, "a certain calling workload"),
        }?;
        match self.wanted {
            Wanted::Exact(text) => write!(f, " {text}"),
            Wanted::Prefix(text) => write!(f, " {text}*"),
            Wanted::Regex(regex) => write!(f, " ~ {regex}"),
            Wanted::Present => Ok(()),
        }
    }
}

/// Whether one entry of `match` takes the path that another is written for.
pub fn takes_path_of(entry: &Value, other: &Value, place: impl FnOnce() -> Place) -> bool {
    let on_path = |entry| tests(entry).into_iter().find(|test| test.path().is_some());
    let Some(mut own) = on_path(entry) else {
        return true;
    };
    let mut request = Request::example("", "/");
    if let Some(theirs) = on_path(other) {
        // If the other ignores case, some of its requests have this one's.
        own.part = theirs.part;
        request = request.and_then(|request| theirs.example(request));
    }
    request.is_some_and(|request| own.passes(&request, place).unwrap_or(false))
}
