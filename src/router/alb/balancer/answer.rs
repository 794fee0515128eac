//! How the load balancer matches a request against a group's rules.

use std::fmt;

use super::{
    Action, Condition, Group, Listener, ListenerRule, Member, Pattern, settings::Redirect,
};
use crate::{
    model::{Key, Kind, Object, Problem, Result, Rule, ingress, words},
    traffic::{Answer, Balancer, Fit, Miss, Outcome, Request, nearness, regex_matches},
};

impl Balancer for Group<'_> {
    fn is_made_from(&self, key: &Key) -> bool {
        self.members
            .iter()
            .any(|member| member.served.ingress.key == *key)
    }

    fn fit(&self, host: &str) -> Fit {
        let fit = |rule: &ListenerRule| match &rule.hosts[..] {
            [] => Fit::AnyHost,
            hosts if rule.matches(hosts, host, Case::Ignored).unwrap_or(true) => Fit::Named,
            _ => Fit::Stranger,
        };
        let defaults = self
            .members
            .iter()
            .filter(|member| member.default.is_some())
            .map(|_| Fit::AnyHost);
        self.members
            .iter()
            .flat_map(|member| &member.rules)
            .map(fit)
            .chain(defaults)
            .max()
            .unwrap_or(Fit::Stranger)
    }

    fn answer(&self, request: &Request, _: &dyn Fn(&Key) -> bool) -> Result<Answer> {
        let mut flaws = self.members.iter().flat_map(|member| &member.flaws);
        if let Some(flaw) = flaws.find(|flaw| flaw.rule == Some(Rule::AlbInvalidIngress)) {
            return Err(flaw.clone());
        }
        let listener = Listener {
            port: request.url.port_or_known_default().unwrap_or(80),
            is_https: request.is_https(),
        };
        let members: Vec<_> = self
            .members
            .iter()
            .filter(|member| member.listeners.contains(&listener))
            .collect();
        if members.is_empty() {
            return Err(self.not_listening(listener));
        }
        let redirecting = self
            .members
            .iter()
            .find(|member| member.served.setting("ssl-redirect").is_some());
        if let Some(Member { served, .. }) = redirecting.filter(|_| !listener.is_https) {
            let rule = format!("{} ssl-redirect", served.ingress.key);
            return Ok(Answer::new(
                Outcome::Status(301),
                rule,
                Some(served.setting_place("ssl-redirect")),
            ));
        }
        let mut misses = Vec::new();
        for rule in optimise(members.iter().flat_map(|member| &member.rules), listener) {
            let failures = rule.failures(request)?;
            if failures.is_empty() {
                let outcome = rule.settings.action.outcome(rule.path.ingress);
                let caveat = rule.values().any(Pattern::is_regex).then(|| {
                    "AWS does not document whether a regex is anchored; here it is not".into()
                });
                return Ok(Answer {
                    caveat,
                    ..Answer::new(outcome, rule.to_string(), Some(rule.path.place()))
                });
            }
            misses.push((rule, failures));
        }
        let nearest = misses.into_iter().min_by_key(|(rule, failures)| {
            nearness(failures.len(), rule.path.text, request.url.path())
        });
        let nearest = nearest.map(|(rule, failures)| Miss {
            rule: rule.to_string(),
            why: failures.join(", and "),
            place: rule.path.place(),
        });
        Ok(Answer {
            nearest,
            ..default_answer(&members)
        })
    }
}

fn default_answer(members: &[&Member]) -> Answer {
    let default = members
        .iter()
        .find_map(|member| Some((member.served.ingress, member.default.as_ref()?)));
    match default {
        Some((object, (_, settings))) => Answer::new(
            settings.action.outcome(object),
            format!("{} default backend", object.key),
            Some(ingress::default_place(object)),
        ),
        None => Answer::new(Outcome::Status(404), "no rule matches", None),
    }
}

impl Group<'_> {
    fn not_listening(&self, listener: Listener) -> Problem {
        let all: std::collections::BTreeSet<_> = self
            .members
            .iter()
            .flat_map(|member| &member.listeners)
            .collect();
        let message = format!(
            "the load balancer has no listener for {listener}, so the connection is refused"
        );
        let problem = Problem::new(
            message,
            format!(
                "use a URL for {}, or add to `listen-ports`",
                words::list(all)
            ),
        );
        problem.at(self.members[0].served.setting_place("listen-ports"))
    }
}

impl fmt::Display for Listener {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} on port {}",
            if self.is_https { "HTTPS" } else { "HTTP" },
            self.port
        )
    }
}

impl Action {
    fn outcome(&self, ingress: &Object) -> Outcome {
        match self {
            Action::Forward { targets, .. } => {
                let key = |name| ingress.key.sibling(Kind::SERVICE, name);
                Outcome::by_weight(
                    targets
                        .iter()
                        .map(|to| (key(to.name()), to.weight.unwrap_or(1)))
                        .collect(),
                    503,
                )
            }
            Action::Redirect(redirect) => Outcome::Status(if redirect.statuscode == "HTTP_302" {
                302
            } else {
                301
            }),
            Action::Fixed(status) => Outcome::Status(*status),
            Action::Missing => Outcome::Status(503),
        }
    }
}

/// The controller drops redirects that lead back to themselves, and then rules that a redirect covers.
fn optimise<'r, 'a>(
    rules: impl Iterator<Item = &'r ListenerRule<'a>>,
    listener: Listener,
) -> Vec<&'r ListenerRule<'a>> {
    let (mut kept, mut redirects) = (Vec::new(), Vec::<&ListenerRule>::new());
    for rule in rules {
        let redirect = if let Action::Redirect(redirect) = &rule.settings.action {
            Some(redirect)
        } else {
            None
        };
        if redirect.is_some_and(|redirect| rule.loops(redirect, listener))
            || redirects.iter().any(|earlier| earlier.covers(rule))
        {
            continue;
        }
        if redirect.is_some() && rule.settings.conditions.is_empty() {
            redirects.push(rule);
        }
        kept.push(rule);
    }
    kept
}

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Ignored,
    Respected,
}

impl ListenerRule<'_> {
    fn loops(&self, redirect: &Redirect, listener: Listener) -> bool {
        let stays = |target: &Option<String>, same: &str, own: &[Pattern]| {
            target
                .as_ref()
                .is_none_or(|target| target == same || own.contains(&Pattern::Glob(target.clone())))
        };
        let own = |text: &str| [Pattern::Glob(text.into())];
        !self.paths.iter().any(Pattern::is_regex)
            && stays(&redirect.host, "#{host}", &self.hosts)
            && stays(&redirect.path, "/#{path}", &self.paths)
            && stays(&redirect.port, "#{port}", &own(&listener.port.to_string()))
            && stays(
                &redirect.protocol,
                "#{protocol}",
                &own(if listener.is_https { "HTTPS" } else { "HTTP" }),
            )
            && stays(&redirect.query, "#{query}", &[])
    }

    /// Compares the texts, not what they match. A regex host counts as no host.
    fn covers(&self, later: &ListenerRule) -> bool {
        let includes = |own: &[Pattern], other: &[Pattern]| {
            !other.is_empty() && other.iter().all(|one| own.contains(one))
        };
        let any_path = self.paths.is_empty() || self.paths.contains(&Pattern::Glob("/*".into()));
        (self.hosts.iter().all(Pattern::is_regex) || includes(&self.hosts, &later.hosts))
            && (any_path || includes(&self.paths, &later.paths))
    }

    /// Why the request does not match: one reason for each condition that fails.
    fn failures(&self, request: &Request) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        if !self.hosts.is_empty() && !self.matches(&self.hosts, &request.host, Case::Ignored)? {
            failures.push(format!("the host is not {}", either(&self.hosts)));
        }
        if !self.paths.is_empty()
            && !self.matches(&self.paths, request.url.path(), Case::Respected)?
        {
            failures.push(format!("the path is not {}", either(&self.paths)));
        }
        for condition in &self.settings.conditions {
            if !self.meets(condition, request)? {
                failures.push(format!("it needs {condition}"));
            }
        }
        Ok(failures)
    }

    fn meets(&self, condition: &Condition, request: &Request) -> Result<bool> {
        Ok(match condition {
            Condition::Header(name, values) => {
                let each = request
                    .header(name)
                    .map(|sent| self.matches(values, sent, Case::Ignored));
                each.collect::<Result<Vec<_>>>()?.contains(&true)
            }
            Condition::Method(methods) => {
                methods.iter().any(|method| method.text() == request.method)
            }
            Condition::Query(values, keys) => request.url.query_pairs().any(|(key, value)| {
                let like =
                    |pattern: &str, text: &str| glob(&pattern.to_lowercase(), &text.to_lowercase());
                let mut pairs = values.iter().zip(keys);
                pairs.any(|(wanted, under)| {
                    like(wanted.text(), &value)
                        && under.as_ref().is_none_or(|under| like(under, &key))
                })
            }),
            Condition::SourceIp(ranges) => {
                let mut ranges = ranges
                    .iter()
                    .filter_map(|range| range.text().parse::<ipnet::IpNet>().ok());
                request
                    .source_ip
                    .is_some_and(|address| ranges.any(|range| range.contains(&address)))
            }
        })
    }

    fn matches(&self, patterns: &[Pattern], text: &str, case: Case) -> Result<bool> {
        let each = patterns.iter().map(|pattern| match (pattern, case) {
            (Pattern::Glob(pattern), Case::Ignored) => {
                Ok(glob(&pattern.to_lowercase(), &text.to_lowercase()))
            }
            (Pattern::Glob(pattern), Case::Respected) => Ok(glob(pattern, text)),
            (Pattern::Regex(pattern), _) => regex_matches(pattern, text, || self.path.place()),
        });
        Ok(each.collect::<Result<Vec<_>>>()?.contains(&true))
    }
}

/// `*` is any run of characters, `/` and `.` too, and `?` is any one.
fn glob(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut p, mut t, mut last_star) = (0, 0, None);
    while t < text.len() {
        match (pattern.get(p), last_star) {
            (Some(b'*'), _) => (p, last_star) = (p + 1, Some((p + 1, t))),
            (Some(&c), _) if c == b'?' || c == text[t] => (p, t) = (p + 1, t + 1),
            (_, Some((after, from))) => {
                (p, t, last_star) = (after, from + 1, Some((after, from + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[p..].iter().all(|&c| c == b'*')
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
