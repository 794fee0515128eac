//! HTTPRoutes, matched by the precedence that the Gateway API specifies.

mod listener;
mod matching;

use std::collections::BTreeMap;

use serde_json::Value;

use self::{listener::Attachment, matching::Match};
use super::config::{GATEWAY, HTTP_ROUTE};
use crate::{
    model::{Result, json::Json},
    traffic::{Answer, Balancer, Deployed, Example, Fit, FrameView, Miss, Request},
};

/// The routes that name one parent.
struct Gateway<'a> {
    attachments: Vec<Attachment<'a>>,
}

pub fn all(deployed: &Deployed) -> Vec<Box<dyn Balancer + '_>> {
    let mut parents = BTreeMap::<_, Vec<_>>::new();
    for route in deployed.all(HTTP_ROUTE) {
        for parent in or_default(route.value.at("spec.parentRefs")) {
            let key = route.key.referent(GATEWAY, parent);
            let gateway = deployed.get(&key);
            parents.entry(key).or_default().push(Attachment {
                route,
                parent,
                gateway,
            });
        }
    }
    let gateway = |attachments| Box::new(Gateway { attachments }) as _;
    parents.into_values().map(gateway).collect()
}

/// An absent or empty list stands for one entry with every default.
fn or_default(list: &Value) -> &[Value] {
    match list.items() {
        [] => std::slice::from_ref(&Value::Null),
        items => items,
    }
}

impl Gateway<'_> {
    /// The routes on the listener that a request arrives at, and the guess that this rests on.
    fn attached(&self, request: &Request) -> (Vec<&Attachment<'_>>, Option<String>) {
        let all = self.attachments.iter();
        let (on, off): (Vec<_>, Vec<_>) = all.partition(|one| one.is_on_listener_for(request));
        let has_host = |one: &&&Attachment| one.host_rank(&request.host).is_some();
        let Some(guess) = off.iter().filter(has_host).find_map(|one| one.guess()) else {
            return (on, None);
        };
        // A guess may choose between routes, and must not leave the host with none.
        if on.iter().any(|one| has_host(&one)) {
            (on, Some(guess))
        } else {
            let caveat =
                "the app has no Gateway, so the route's listener is taken to serve this URL";
            (off, Some(caveat.into()))
        }
    }
}

impl Balancer for Gateway<'_> {
    fn fit(&self, host: &str) -> Fit {
        let ranks = self
            .attachments
            .iter()
            .filter_map(|one| one.host_rank(host));
        Fit::of(ranks.max())
    }

    fn answer(&self, request: &Request, frame: &FrameView) -> Result<Answer> {
        let (attached, guess) = self.attached(request);
        let mut matching = Vec::new();
        let mut others = Vec::new();
        for attachment in attached {
            for one in Match::all(attachment, frame.current(attachment.route)) {
                if one.takes(request)? {
                    matching.push(one);
                } else {
                    others.push(one);
                }
            }
        }
        let Some(best) = matching.iter().min_by_key(|one| one.precedence(request)) else {
            return Ok(Answer::not_found(Miss::nearest(&others, request)?));
        };
        let mut answer = best.answer(request);
        answer.caveat = guess;
        if matching
            .iter()
            .any(|one| one.has_regex_path() != best.has_regex_path())
        {
            let caveat = "each implementation ranks regex paths its own way; \
                here they come between Exact and PathPrefix";
            answer.caveat = Some(caveat.into());
        }
        Ok(answer)
    }

    fn examples(&self) -> Vec<Example> {
        let matches = self
            .attachments
            .iter()
            .flat_map(|one| Match::all(one, one.route));
        matches.flat_map(|one| one.examples()).collect()
    }
}
