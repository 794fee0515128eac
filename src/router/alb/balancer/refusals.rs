//! Settings that stop the load balancer controller from building a group: wrong values, and members
//! that disagree.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use super::{Listener, Member, invalid};
use crate::{
    model::{Problem, ingress, names, words},
    router::alb::config::{entries, group_of, pairs, ssl_redirect_of},
    traffic::OwnedIngress,
};

/// How the controller reads a setting.
#[derive(Clone, Copy)]
enum Form {
    Text,
    OneOf(&'static [&'static str]),
    Flag,
    Number,
    RedirectPort,
    Order,
    GroupName,
    BalancerName,
    List,
    Cidrs,
    /// `key=value`, joined by commas.
    Map,
}

/// Which members must agree on a setting, where several have it.
#[derive(Clone, Copy)]
enum Scope {
    Own,
    Group,
    Listener,
    HttpsListener,
}

const IP_TYPES: [&str; 3] = ["ipv4", "dualstack", "dualstack-without-public-ipv4"];

const SETTINGS: &[(&str, Form, Scope)] = &[
    ("group.name", Form::GroupName, Scope::Own),
    ("group.order", Form::Order, Scope::Own),
    ("target-type", Form::OneOf(&["ip", "instance"]), Scope::Own),
    (
        "backend-protocol",
        Form::OneOf(&["HTTP", "HTTPS"]),
        Scope::Own,
    ),
    (
        "backend-protocol-version",
        Form::OneOf(&["HTTP1", "HTTP2", "GRPC"]),
        Scope::Own,
    ),
    ("target-group-attributes", Form::Map, Scope::Own),
    ("use-regex-path-match", Form::Flag, Scope::Own),
    ("healthcheck-interval-seconds", Form::Number, Scope::Own),
    ("healthcheck-timeout-seconds", Form::Number, Scope::Own),
    ("healthy-threshold-count", Form::Number, Scope::Own),
    ("unhealthy-threshold-count", Form::Number, Scope::Own),
    (
        "scheme",
        Form::OneOf(&["internal", "internet-facing"]),
        Scope::Group,
    ),
    ("ip-address-type", Form::OneOf(&IP_TYPES), Scope::Group),
    ("load-balancer-name", Form::BalancerName, Scope::Group),
    ("load-balancer-attributes", Form::Map, Scope::Group),
    ("tags", Form::Map, Scope::Group),
    ("subnets", Form::List, Scope::Group),
    ("security-groups", Form::List, Scope::Group),
    (
        "manage-backend-security-group-rules",
        Form::Flag,
        Scope::Group,
    ),
    ("customer-owned-ipv4-pool", Form::Text, Scope::Group),
    ("shield-advanced-protection", Form::Flag, Scope::Group),
    ("waf-acl-id", Form::Text, Scope::Group),
    ("wafv2-acl-arn", Form::Text, Scope::Group),
    ("wafv2-acl-name", Form::Text, Scope::Group),
    ("ssl-redirect", Form::RedirectPort, Scope::Group),
    ("inbound-cidrs", Form::Cidrs, Scope::Listener),
    ("security-group-prefix-lists", Form::List, Scope::Listener),
    ("ssl-policy", Form::Text, Scope::HttpsListener),
];

impl Form {
    /// What a setting says: a value for each key of a map, and else one under "". Fails with the
    /// remedy.
    fn read(
        self,
        owned: OwnedIngress,
        name: &str,
        text: &str,
    ) -> Result<Vec<(String, String)>, String> {
        let is_cidr = |entry: &str| entry.parse::<ipnet::IpNet>().is_ok();
        let is_order = |order| (-1000..=1000).contains(&order);
        let (is_valid, remedy) = match self {
            Form::Text | Form::List => (true, String::new()),
            Form::OneOf(valid) => (
                valid.contains(&text),
                format!("write one of: {}", words::list(valid)),
            ),
            Form::Flag => (
                owned.flag(name).is_some(),
                "write \"true\" or \"false\"".into(),
            ),
            Form::Number => (text.parse::<i32>().is_ok(), "write a whole number".into()),
            Form::RedirectPort => (
                ssl_redirect_of(&owned).is_some(),
                "write the number of an HTTPS port".into(),
            ),
            Form::Order => (
                text.parse().is_ok_and(is_order),
                "use a whole number from -1000 to 1000".into(),
            ),
            Form::GroupName => (
                text.len() <= 63 && names::is_dns_subdomain(text),
                "use at most 63 lower-case letters, digits, dashes and dots".into(),
            ),
            Form::BalancerName => (text.len() <= 32, "use at most 32 characters".into()),
            Form::Cidrs => (
                entries(text).all(is_cidr),
                "write each like 10.0.0.0/16".into(),
            ),
            Form::Map => (
                pairs(text).all(|pair| pair.is_some()),
                "write it like `key=value,key=value`".into(),
            ),
        };
        if !is_valid {
            return Err(remedy);
        }
        let value = match self {
            Form::Map => {
                let owned = |(key, value): (&str, &str)| (key.into(), value.into());
                return Ok(pairs(text).flatten().map(owned).collect());
            }
            Form::List | Form::Cidrs => {
                Vec::from_iter(BTreeSet::from_iter(entries(text))).join(",")
            }
            Form::Flag => (owned.flag(name) == Some(true)).to_string(),
            _ => text.into(),
        };
        Ok(vec![(String::new(), value)])
    }
}

impl Scope {
    /// Each part of the balancer on which the member's value must be the only one. None is the
    /// whole.
    fn parts(self, member: &Member) -> Vec<Option<Listener>> {
        let listeners = member.listeners.iter().copied();
        match self {
            Scope::Own => Vec::new(),
            Scope::Group => vec![None],
            Scope::Listener => listeners.map(Some).collect(),
            Scope::HttpsListener => listeners.filter(|one| one.is_https).map(Some).collect(),
        }
    }
}

pub fn of(members: &[Member]) -> Vec<Problem> {
    let mut problems = settings(members);
    problems.extend(protocols(members));
    problems.extend(defaults(members));
    problems.extend(ssl_redirect(members));
    problems
}

fn settings(members: &[Member]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut firsts = BTreeMap::<_, (String, OwnedIngress)>::new();
    for member in members {
        let owned = member.owned;
        for (name, text) in owned.settings().filter(|(_, text)| !text.is_empty()) {
            let Some(&(_, form, scope)) = SETTINGS.iter().find(|(known, ..)| *known == name) else {
                continue;
            };
            let values = form.read(owned, name, text).unwrap_or_else(|remedy| {
                problems.push(invalid(
                    owned.setting_place(name),
                    format!("`{name}` is not valid"),
                    &remedy,
                ));
                Vec::new()
            });
            for (key, value) in values {
                for part in scope.parts(member) {
                    match firsts.entry((name, key.clone(), part)) {
                        Entry::Vacant(vacant) => drop(vacant.insert((value.clone(), owned))),
                        Entry::Occupied(first) if first.get().0 == value => {}
                        Entry::Occupied(first) => {
                            problems.push(conflict(owned, first.get().1, name, &key))
                        }
                    }
                }
            }
        }
    }
    problems
}

fn conflict(owned: OwnedIngress, first: OwnedIngress, name: &str, key: &str) -> Problem {
    let setting = match key {
        "" => format!("`{name}`"),
        key => format!("`{key}` in `{name}`"),
    };
    let what = format!(
        "{} of the same group gives {setting} another value",
        first.ingress.key
    );
    let remedy = "give both the same value, or set it on one of them";
    invalid(owned.setting_place(name), what, remedy)
        .see(first.setting_place(name), "the other value")
}

/// One port has one protocol.
fn protocols(members: &[Member]) -> Option<Problem> {
    let mut firsts = BTreeMap::new();
    for member in members {
        for listener in &member.listeners {
            let (first, owned) = *firsts
                .entry(listener.port)
                .or_insert((listener, member.owned));
            if first != listener {
                let what = format!("the group has both {first} and {listener}");
                let problem = invalid(
                    member.owned.setting_place("listen-ports"),
                    what,
                    "give the port one protocol",
                );
                return Some(
                    problem.see(owned.setting_place("listen-ports"), "the other protocol"),
                );
            }
        }
    }
    None
}

fn defaults(members: &[Member]) -> Option<Problem> {
    let mut firsts = BTreeMap::new();
    for member in members.iter().filter(|member| member.default.is_some()) {
        let own = member.owned.ingress;
        for listener in &member.listeners {
            let first = *firsts.entry(listener).or_insert(own);
            if first.key != own.key {
                let what = "two members give one listener a default backend";
                let problem = invalid(ingress::default_place(own), what, "keep one of the two");
                return Some(problem.see(ingress::default_place(first), "the other one"));
            }
        }
    }
    None
}

/// The member that has the whole group redirect plain HTTP, and the port that it names.
pub fn redirect_of<'a>(members: &[Member<'a>]) -> Option<(OwnedIngress<'a>, u16)> {
    let mut ingresses = members.iter().map(|member| member.owned);
    ingresses.find_map(|owned| Some((owned, ssl_redirect_of(&owned)?)))
}

fn ssl_redirect(members: &[Member]) -> Option<Problem> {
    let (owned, port) = redirect_of(members)?;
    let mut listeners = members.iter().flat_map(|member| &member.listeners);
    let what = match listeners.find(|listener| listener.port == port) {
        Some(listener) if listener.is_https => return None,
        Some(_) => format!("`ssl-redirect` names port {port}, which serves HTTP"),
        // A member outside the app may open the port.
        None if group_of(&owned).is_some() && members.len() == 1 => return None,
        None => format!("`ssl-redirect` names port {port}, which has no listener"),
    };
    let remedy = format!(r#"set `listen-ports` to [{{"HTTP": 80}}, {{"HTTPS": {port}}}]"#);
    Some(invalid(owned.setting_place("ssl-redirect"), what, &remedy))
}
