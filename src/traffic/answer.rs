//! What a balancer does with one request.

use std::{cmp::Reverse, fmt};

use serde_json::Value;

use super::Request;
use crate::model::{Key, Place, Result};

pub struct Answer {
    pub outcome: Outcome,
    /// The rule that decided, in words, and where it is written.
    pub rule: String,
    pub place: Option<Place>,
    /// The host and path that the backend sees, if the rule changes them.
    pub rewrite: Option<String>,
    /// Who gets a copy of the request, and of what share. Their responses are dropped.
    pub mirrors: Vec<Destination>,
    /// Where no rule matched, the one that came nearest.
    pub nearest: Option<Miss>,
    /// A setting that may change the answer and is not modelled, or a guess that the answer rests
    /// on.
    pub caveat: Option<String>,
}

pub enum Outcome {
    /// The shares add up to 1, and a share may be 0.
    Forward(Vec<Destination>),
    /// The balancer answers by itself.
    Status(u16),
    /// It answers every request with 503, because this Service has no pods.
    NoPods(Key),
}

#[derive(Clone)]
pub struct Destination {
    pub service: Key,
    pub subset: Option<Subset>,
    pub share: f64,
}

/// Those of a Service's pods that have certain labels.
#[derive(Clone)]
pub struct Subset {
    pub name: String,
    /// The object that defines the Service's subsets, if the app has it.
    pub defined_in: Option<Key>,
    /// None if that object lacks this subset.
    pub labels: Option<Value>,
}

pub struct Miss {
    pub rule: String,
    pub why: String,
    pub place: Place,
}

/// A rule that is a list of tests, all of which a request must pass.
pub trait Tests: fmt::Display {
    /// Those that a request fails, in words.
    fn failures(&self, request: &Request) -> Result<Vec<String>>;
    /// The path that it tests, as written.
    fn path(&self) -> &str;
    fn place(&self) -> Place;
}

impl Miss {
    pub fn nearest<'r, R: Tests + 'r>(
        rules: impl IntoIterator<Item = &'r R>,
        request: &Request,
    ) -> Result<Option<Miss>> {
        let mut misses = Vec::new();
        for rule in rules {
            misses.push((rule, rule.failures(request)?));
        }
        let nearest = misses.into_iter().min_by_key(|(rule, failures)| {
            nearness(failures.len(), rule.path(), request.url.path())
        });
        Ok(nearest.map(|(rule, failures)| Miss {
            rule: rule.to_string(),
            why: failures.join(", and "),
            place: rule.place(),
        }))
    }
}

const NO_RULE: &str = "no rule matches";

impl Answer {
    pub fn new(outcome: Outcome, rule: impl Into<String>, place: Option<Place>) -> Answer {
        Answer {
            outcome,
            rule: rule.into(),
            place,
            rewrite: None,
            mirrors: Vec::new(),
            nearest: None,
            caveat: None,
        }
    }

    /// Whether no rule took the request. A rule may answer 404 too.
    pub fn is_unmatched(&self) -> bool {
        self.rule == NO_RULE && self.place.is_none()
    }

    pub fn not_found(nearest: Option<Miss>) -> Answer {
        Answer {
            nearest,
            ..Answer::new(Outcome::Status(404), NO_RULE, None)
        }
    }
}

impl Destination {
    pub fn new(service: Key, share: f64) -> Destination {
        Destination {
            service,
            subset: None,
            share,
        }
    }
}

/// The weights of one rule, of which each target gets its share. A negative one counts as 0.
#[derive(Clone, Copy)]
pub struct TotalWeight(f64);

impl TotalWeight {
    /// None if no weight is above 0.
    pub fn of(weights: impl Iterator<Item = f64>) -> Option<TotalWeight> {
        let total: f64 = weights.map(|weight| weight.max(0.0)).sum();
        (total > 0.0).then_some(TotalWeight(total))
    }

    pub fn share_of(self, weight: f64) -> f64 {
        weight.max(0.0) / self.0
    }
}

impl Outcome {
    /// Turns each `share` from a weight into a share. With no weight above 0, the answer is
    /// `status`.
    pub fn by_weight(mut weighted: Vec<Destination>, status: u16) -> Outcome {
        let Some(total) = TotalWeight::of(weighted.iter().map(|to| to.share)) else {
            return Outcome::Status(status);
        };
        for to in &mut weighted {
            to.share = total.share_of(to.share);
        }
        Outcome::Forward(weighted)
    }

    pub fn destinations(&self) -> &[Destination] {
        match self {
            Outcome::Forward(destinations) => destinations,
            Outcome::Status(_) | Outcome::NoPods(_) => &[],
        }
    }

    pub fn status(&self) -> Option<u16> {
        match self {
            Outcome::Forward(_) => None,
            Outcome::Status(status) => Some(*status),
            Outcome::NoPods(_) => Some(503),
        }
    }
}

/// Ranks rules that did not match: fewer failed tests first, then more of the path in common.
pub fn nearness(failed: usize, pattern: &str, path: &str) -> impl Ord + use<> {
    let pairs = pattern.bytes().zip(path.bytes());
    let in_common = pairs.take_while(|(a, b)| a == b).count();
    (failed, Reverse(in_common))
}
