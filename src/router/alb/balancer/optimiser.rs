//! The controller drops redirects that lead back to themselves, and then rules that a redirect
//! covers.

use super::{Action, Listener, ListenerRule, Pattern};

/// It must be shown the rules of one listener in their order.
pub struct Optimiser<'r, 'a> {
    listener: Listener,
    redirects: Vec<&'r ListenerRule<'a>>,
}

impl<'r, 'a> Optimiser<'r, 'a> {
    pub fn new(listener: Listener) -> Self {
        Optimiser {
            listener,
            redirects: Vec::new(),
        }
    }

    /// The redirect that costs a rule its place on the listener, which may be the rule itself.
    pub fn drops(&mut self, rule: &'r ListenerRule<'a>) -> Option<&'r ListenerRule<'a>> {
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
