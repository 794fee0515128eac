//! What all load balancers share: a request, and an answer to it. Each router's folder has its own
//! matcher.

mod answer;
mod deployed;
pub mod other_ingresses;
mod owners;
pub mod pattern;
mod request;

use std::collections::BTreeMap;

pub use answer::{Answer, Destination, Miss, Outcome, Subset, Tests, TotalWeight, nearness};
pub use deployed::Deployed;
pub use owners::{IngressController, NamedIngresses, OwnedIngress, Owners};
pub use request::Request;

use crate::model::{Key, Object, Place, Result};

/// One load balancer. It is built once, from the objects at rest, and then asked about many frames.
pub trait Balancer: Send + Sync {
    fn fit(&self, host: &str) -> Fit;

    /// Its hosts, if it is a stranger to every other. An app with thousands of balancers is then
    /// searched by host.
    fn only_hosts(&self) -> Option<Vec<&str>> {
        None
    }

    fn answer(&self, request: &Request, frame: &FrameView) -> Result<Answer>;

    /// A request for each rule, and for each header or cookie that a rule treats apart.
    fn examples(&self) -> Vec<Example>;
}

/// How well a balancer knows a host.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Stranger,
    AnyHost,
    Named,
}

impl Fit {
    /// From the best of a balancer's [`pattern::host_closeness`].
    pub fn of(closeness: Option<(usize, usize)>) -> Fit {
        match closeness {
            None => Fit::Stranger,
            Some((0, 0)) => Fit::AnyHost,
            Some(_) => Fit::Named,
        }
    }
}

/// All that differs from frame to frame.
pub struct FrameView<'f> {
    /// The objects that the controller writes, as they are in this frame.
    pub objects: &'f BTreeMap<Key, Object>,
    /// Whether a Service has endpoints.
    pub has_pods: &'f dyn Fn(&Key) -> bool,
}

impl<'f> FrameView<'f> {
    pub fn current(&self, at_rest: &'f Object) -> &'f Object {
        self.objects.get(&at_rest.key).unwrap_or(at_rest)
    }
}

/// A request that one rule matches. An earlier rule may still take it.
#[derive(Clone)]
pub struct Example {
    pub request: Request,
    /// Where the rule is written.
    pub place: Place,
    /// The object that has the rule, and then those that the rule refers to.
    pub objects: Vec<Key>,
    /// The Service of each of its backends, whatever the weight.
    pub services: Vec<Key>,
}

impl Example {
    /// Whether the rule refers to one of these objects, beside the one that it is written in.
    pub fn refers_to(&self, objects: &[Key]) -> bool {
        self.objects[1..].iter().any(|key| objects.contains(key))
    }

    /// Whether the rule is in one of these objects, or refers to one.
    pub fn involves(&self, objects: &[Key]) -> bool {
        self.objects.iter().any(|key| objects.contains(key))
    }
}

/// Whether the name of a listener that the app does not define says that it serves HTTPS, or plain
/// HTTP.
pub fn serves_https(listener: &str) -> Option<bool> {
    let has = |names: &[&str]| {
        listener
            .split(['-', '.', '_'])
            .any(|word| names.contains(&word))
    };
    if has(&["https", "tls", "ssl", "websecure", "secure", "443", "8443"]) {
        Some(true)
    } else {
        has(&["http", "web", "80", "8080"]).then_some(false)
    }
}
