//! All that rollcast knows of one router: a row of the table.

use serde_json::Value;

use super::{Installed, Opened, Setup, unrendered};
use crate::{
    model::{App, Object, Report, json::Json},
    traffic::{Balancer, Deployed, IngressController},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    HeaderRoutes,
    MirrorRoutes,
    ExperimentWeights,
    PingPong,
    MaxWeight,
}

/// The entry of `trafficRouting` that holds the settings of each plugin.
pub const PLUGINS: &str = "plugins";

/// Whether these keys lead from `trafficRouting` to a plugin's settings.
pub fn is_plugin(path: &[&str]) -> bool {
    path.first() == Some(&PLUGINS)
}

/// Picks Rollouts.
type IsWanted<'a> = &'a dyn Fn(&Object) -> bool;

/// Each weight in an object: a few words that say which, and its value.
pub type Weights = Vec<(String, String)>;

/// For a backend that has a `name` and a `weight`.
pub fn take_named_weight(backend: &mut Value) -> (String, String) {
    let label = format!("{} weight", backend["name"].text());
    (label, backend.take_field("weight").to_string())
}

/// A rule as its balancer's own console lists it.
pub struct ListedRule {
    pub conditions: String,
    pub action: String,
    /// Where it forwards to, each with its weight.
    pub targets: Vec<(String, i64)>,
}

pub struct RouterKind {
    /// The keys that lead from `trafficRouting` to its settings.
    pub path: &'static [&'static str],
    pub title: &'static str,
    pub features: &'static [Feature],
    /// It may weight a request again after an ingress controller has sent it to a Service.
    pub is_mesh: bool,
    /// What `kubectl get` must name for a dump to hold its objects, beside Ingresses.
    pub resources: fn(settings: &Value) -> Vec<&'static str>,
    pub open: fn(&Setup) -> Opened,
    /// Takes the weights out of an object that it wrote. The summary of a diff tells how they
    /// moved, and whether what is left has changed too.
    pub take_weights: fn(&mut Value) -> Weights,
    /// The rules that an object makes, where its text is too hard to read for a diff.
    pub rules: fn(&Value) -> Vec<ListedRule>,
    /// Set if its balancer reads Ingresses, which several controllers share.
    pub ingress_controller: Option<&'static IngressController>,
    /// The load balancers that an app's objects make, whether a Rollout names them or not.
    pub balancers: fn(&Deployed) -> Vec<Box<dyn Balancer + '_>>,
    /// The checks that take the whole app to see.
    pub check: fn(&Installed, &mut Report),
    /// Rewrites the app before its forecast, for each Rollout that opts in and is wanted.
    pub prepare: fn(App, IsWanted) -> App,
    /// Turns an object that uses one of rollcast's extensions into one for stock controllers. What
    /// cannot be turned needs a rule that stops `build`.
    pub lower: fn(Object) -> Object,
}

impl RouterKind {
    /// A router of which only the features are known. The others start from this, and add to it.
    pub const fn unrendered(
        path: &'static [&'static str],
        title: &'static str,
        features: &'static [Feature],
    ) -> RouterKind {
        RouterKind {
            path,
            title,
            features,
            is_mesh: false,
            resources: |_| Vec::new(),
            open: unrendered::open,
            take_weights: |_| Vec::new(),
            rules: |_| Vec::new(),
            ingress_controller: None,
            balancers: |_| Vec::new(),
            check: |_, _| {},
            prepare: |app, _| app,
            lower: |object| object,
        }
    }
}
