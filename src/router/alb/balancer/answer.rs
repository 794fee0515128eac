//! Which of a group's rules takes a request, and what its action then does.

use std::{collections::BTreeSet, fmt};

use super::{Action, Group, Listener, ListenerRule, Member, Pattern, Settings};
use crate::{
    model::{
        Kind, Object, Problem, Result, ingress,
        json::{Json, is_same},
        words,
    },
    traffic::{
        Answer, Balancer, Destination, Example, Fit, FrameView, Miss, Outcome, OwnedIngress,
        Request,
    },
};

impl Group<'_> {
    fn rules(&self) -> impl Iterator<Item = &ListenerRule<'_>> {
        self.members.iter().flat_map(|member| &member.rules)
    }

    fn takes_any_host(&self) -> bool {
        let has_default = self.members.iter().any(|member| member.default.is_some());
        has_default || self.rules().any(|rule| rule.hosts.is_empty())
    }
}

impl Balancer for Group<'_> {
    fn fit(&self, host: &str) -> Fit {
        let names =
            |rule: &ListenerRule| !rule.hosts.is_empty() && rule.has_host(host).unwrap_or(true);
        if self.rules().any(names) {
            Fit::Named
        } else if self.takes_any_host() {
            Fit::AnyHost
        } else {
            Fit::Stranger
        }
    }

    fn only_hosts(&self) -> Option<Vec<&str>> {
        if self.takes_any_host() {
            return None;
        }
        let hosts = self.rules().flat_map(|rule| &rule.hosts);
        hosts.map(Pattern::literal).collect()
    }

    fn answer(&self, request: &Request, frame: &FrameView) -> Result<Answer> {
        let rebuilt: Vec<_> = self
            .members
            .iter()
            .map(|member| member.rebuilt(frame))
            .collect();
        let pairs = rebuilt.iter().zip(&self.members);
        let mut members: Vec<_> = pairs
            .map(|(rebuilt, at_rest)| rebuilt.as_ref().unwrap_or(at_rest))
            .collect();
        let mut flaws = members
            .iter()
            .flat_map(|member| &member.flaws)
            .chain(&self.flaws);
        if let Some(flaw) = flaws.find(|flaw| super::stops_group(flaw)) {
            return Err(flaw.clone());
        }
        let listener = Listener {
            port: request.port(),
            is_https: request.is_https(),
        };
        members.retain(|member| member.listeners.contains(&listener));
        if members.is_empty() {
            return Err(self.not_listening(listener));
        }
        let mut optimiser = match self.optimiser(listener) {
            Ok(optimiser) => optimiser,
            Err(redirecting) => return Ok(ssl_redirect(redirecting)),
        };
        let rules = members
            .iter()
            .flat_map(|&member| member.rules.iter().map(move |rule| (member, rule)));
        let rules = Vec::from_iter(rules.filter(|(_, rule)| optimiser.drops(rule).is_none()));
        for (member, rule) in &rules {
            if rule.takes(request)? {
                let outcome = member.outcome(rule.path.backend, frame);
                let caveat = "AWS does not document whether a regex is anchored; here it is not";
                return Ok(Answer {
                    caveat: rule.values().any(Pattern::is_regex).then(|| caveat.into()),
                    ..Answer::new(outcome, rule.to_string(), Some(rule.path.place()))
                });
            }
        }
        Ok(Answer {
            nearest: Miss::nearest(rules.iter().map(|(_, rule)| *rule), request)?,
            ..default_answer(&members, frame)
        })
    }

    fn examples(&self) -> Vec<Example> {
        self.members.iter().flat_map(Member::examples).collect()
    }
}

fn ssl_redirect(owned: OwnedIngress) -> Answer {
    let rule = format!("{} ssl-redirect", owned.ingress.key);
    let place = owned.setting_place("ssl-redirect");
    Answer::new(Outcome::Status(301), rule, Some(place))
}

fn default_answer(members: &[&Member], frame: &FrameView) -> Answer {
    for member in members {
        if let Some((backend, _)) = member.default {
            let object = member.owned.ingress;
            let rule = format!("{} default backend", object.key);
            let place = ingress::default_place(object);
            return Answer::new(member.outcome(backend, frame), rule, Some(place));
        }
    }
    Answer::not_found(None)
}

impl Group<'_> {
    fn not_listening(&self, listener: Listener) -> Problem {
        let all: BTreeSet<_> = self
            .members
            .iter()
            .flat_map(|member| &member.listeners)
            .collect();
        let message = format!(
            "the load balancer has no listener for {listener}, so the connection is refused"
        );
        let remedy = format!(
            "use a URL for {}, or add to `listen-ports`",
            words::list(all)
        );
        Problem::new(message, remedy).at(self.members[0].owned.setting_place("listen-ports"))
    }
}

impl<'a> Member<'a> {
    fn in_frame(&self, frame: &FrameView<'a>) -> OwnedIngress<'a> {
        OwnedIngress {
            ingress: frame.current(self.owned.ingress),
            ..self.owned
        }
    }

    /// The member as a frame has it, if the frame has other rules. A new weight alone leaves the
    /// rules as they are.
    fn rebuilt(&self, frame: &FrameView<'a>) -> Option<Member<'a>> {
        let owned = self.in_frame(frame);
        (!has_same_rules(self.owned.ingress, owned.ingress)).then(|| Member::new(owned))
    }

    fn outcome(&self, backend: ingress::Backend, frame: &FrameView<'a>) -> Outcome {
        let owned = self.in_frame(frame);
        match Settings::read(owned, backend, &mut Vec::new()).action {
            Action::Forward { targets, .. } => {
                let weighted = targets.iter().map(|target| {
                    let service = owned.ingress.key.sibling(Kind::SERVICE, target.name());
                    Destination::new(service, target.weight() as f64)
                });
                Outcome::by_weight(weighted.collect(), 503)
            }
            Action::Redirect(redirect) if redirect.statuscode == "HTTP_302" => Outcome::Status(302),
            Action::Redirect(_) => Outcome::Status(301),
            Action::Fixed(status) => Outcome::Status(status),
            Action::Missing => Outcome::Status(503),
        }
    }
}

fn has_same_rules(at_rest: &Object, current: &Object) -> bool {
    let not_actions = |object| {
        let annotations = Object::annotations(object).entries();
        annotations.filter(|(key, _)| !key.contains("/actions."))
    };
    std::sync::Arc::ptr_eq(&at_rest.value, &current.value)
        || (not_actions(at_rest).eq(not_actions(current))
            && is_same(at_rest.value.field("spec"), current.value.field("spec")))
}

impl fmt::Display for Listener {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let protocol = if self.is_https { "HTTPS" } else { "HTTP" };
        write!(f, "{protocol} on port {}", self.port)
    }
}
