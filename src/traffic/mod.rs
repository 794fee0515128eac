//! What all load balancers share: a request, and an answer to it. Each router's folder has its own matcher.

mod deployed;
mod owners;
mod request;

pub use deployed::Deployed;
pub use owners::{IngressController, NamedIngresses, OwnedIngress, Owners};
pub use request::Request;

use crate::model::{Key, Place, Problem, Result};

/// What a balancer does with one request.
pub struct Answer {
    pub outcome: Outcome,
    /// The rule that decided, in words, and where it is written.
    pub rule: String,
    pub place: Option<Place>,
    /// Where no rule matched, the one that came nearest.
    pub nearest: Option<Miss>,
    /// A setting that may change the answer and is not modelled.
    pub caveat: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Each Service, and its share. A share may be 0.
    Forward(Vec<(Key, f64)>),
    /// The balancer answers by itself.
    Status(u16),
}

pub struct Miss {
    pub rule: String,
    pub why: String,
    pub place: Place,
}

/// How well a balancer knows a host.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Stranger,
    AnyHost,
    Named,
}

pub trait Balancer {
    fn is_made_from(&self, key: &Key) -> bool;
    fn fit(&self, host: &str) -> Fit;
    /// `has_pods` tells whether a Service has endpoints.
    fn answer(&self, request: &Request, has_pods: &dyn Fn(&Key) -> bool) -> Result<Answer>;
}

impl Answer {
    pub fn new(outcome: Outcome, rule: impl Into<String>, place: Option<Place>) -> Answer {
        Answer {
            outcome,
            rule: rule.into(),
            place,
            nearest: None,
            caveat: None,
        }
    }
}

impl Outcome {
    /// Shares by weight, or `status` if no weight is above 0.
    pub fn by_weight(weights: Vec<(Key, i64)>, status: u16) -> Outcome {
        let total: f64 = weights
            .iter()
            .map(|(_, weight)| (*weight).max(0) as f64)
            .sum();
        if total == 0.0 {
            return Outcome::Status(status);
        }
        Outcome::Forward(
            weights
                .into_iter()
                .map(|(key, weight)| (key, weight.max(0) as f64 / total))
                .collect(),
        )
    }
}

/// Whether a regular expression matches anywhere in `text`.
pub fn regex_matches(pattern: &str, text: &str, place: impl FnOnce() -> Place) -> Result<bool> {
    let matches = fancy_regex::Regex::new(pattern).and_then(|regex| regex.is_match(text));
    matches.map_err(|error| {
        let message = format!("this regular expression cannot be evaluated: {error}");
        Problem::new(message, "correct it, or write it more simply").at(place())
    })
}

/// Ranks rules that did not match: fewer failed tests first, then more of the path in common.
pub fn nearness(failed: usize, pattern: &str, path: &str) -> impl Ord + use<> {
    (
        failed,
        std::cmp::Reverse(
            pattern
                .bytes()
                .zip(path.bytes())
                .take_while(|(a, b)| a == b)
                .count(),
        ),
    )
}
