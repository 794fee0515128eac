//! The controller drops redirects that lead back to themselves, and then rules that a redirect
//! covers.

use super::{Action, Group, Listener, ListenerRule, Member, Pattern, refusals::redirect_of};
use crate::traffic::OwnedIngress;

/// It must be shown the rules of one listener in their order.
pub struct Optimiser<'r> {
    listener: Listener,
    redirects: Vec<&'r ListenerRule<'r>>,
}

impl<'a> Group<'a> {
    /// Fails with the Ingress whose `ssl-redirect` leaves the listener with no rules at all.
    pub fn optimiser<'r>(&self, listener: Listener) -> Result<Optimiser<'r>, OwnedIngress<'a>> {
        let redirect = (!listener.is_https).then(|| redirect_of(&self.members));
        match redirect.flatten() {
            Some((owned, _)) => Err(owned),
            None => Ok(Optimiser {
                listener,
                redirects: Vec::new(),
            }),
        }
    }

    /// Those rules of a member that a listener gets. It stands in for the group's own of that name.
    pub fn kept_of<'r>(
        &'r self,
        member: &'r Member,
        listener: Listener,
    ) -> Vec<&'r ListenerRule<'r>> {
        let Ok(mut optimiser) = self.optimiser(listener) else {
            return Vec::new();
        };
        let is_earlier = |other: &&Member| other.owned.ingress.key != member.owned.ingress.key;
        let earlier = self.members.iter().take_while(is_earlier);
        let earlier = earlier.filter(|other| other.listeners.contains(&listener));
        for rule in earlier.flat_map(|other| &other.rules) {
            optimiser.drops(rule);
        }
        let rules = member.rules.iter();
        rules
            .filter(|rule| optimiser.drops(rule).is_none())
            .collect()
    }
}

impl<'r> Optimiser<'r> {
    /// The redirect that costs a rule its place on the listener, which may be the rule itself.
    pub fn drops(&mut self, rule: &'r ListenerRule<'r>) -> Option<&'r ListenerRule<'r>> {
        let covering = self.redirects.iter().find(|earlier| earlier.covers(rule));
        let cause = covering
            .copied()
            .or(rule.loops(self.listener).then_some(rule));
        let is_redirect = matches!(rule.settings.action, Action::Redirect(_));
        if cause.is_none() && is_redirect && rule.settings.conditions.is_empty() {
            self.redirects.push(rule);
        }
        cause
    }
}

impl ListenerRule<'_> {
    fn loops(&self, listener: Listener) -> bool {
        let Action::Redirect(redirect) = &self.settings.action else {
            return false;
        };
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
        let any_path = self.path_patterns().contains(&Pattern::Glob("/*".into()));
        (self.hosts.iter().all(Pattern::is_regex) || includes(&self.hosts, &later.hosts))
            && (any_path || includes(&self.paths, &later.paths))
    }
}
