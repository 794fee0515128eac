//! `trafficRouting.alb`.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use crate::{
    model::{
        CanaryRollout, Key, Kind, Object,
        ingress::{Backend, PathType, Port, paths},
        json::Json,
    },
    router::setup,
    traffic::{IngressController, NamedIngresses, OwnedIngress},
};

const PREFIX: &str = "alb.ingress.kubernetes.io";
/// `build` lowers each object apart, and so knows this annotation by the default prefix only. The
/// checks judge what it lowers.
pub const NODE_LABELS: &str = "alb.ingress.kubernetes.io/target-node-labels";
/// The annotations that belong to one backend, each as `KIND.BACKEND`.
pub const BACKEND_ANNOTATIONS: [&str; 3] = ["actions", "conditions", "transforms"];
/// That of the path which the controller adds for a header route.
pub const ROUTE_PATH_TYPE: PathType = PathType::ImplementationSpecific;
/// The port that tells the AWS Load Balancer Controller to read an action.
pub const USE_ANNOTATION: Port = Port::Name("use-annotation");
/// The controller's record of which Rollout wrote which annotations.
pub const MANAGED: &str = "rollouts.argoproj.io/managed-alb-annotations";

pub static INGRESS_CONTROLLER: IngressController = IngressController {
    name: "alb",
    namesakes: &[
        "azure", "alibaba", "aliyun", "ibm", "stackit", "yandex", "yc",
    ],
    id: "ingress.k8s.aws/alb",
    prefix: PREFIX,
    may_have_sidecar: false,
    named_by: |rollout| {
        let config = AlbConfig::of(rollout)?;
        Some(NamedIngresses {
            keys: config.ingresses(rollout.key()).collect(),
            prefix: config.prefix().into(),
        })
    },
};

/// The setting that names an action.
#[derive(Clone, Copy, PartialEq)]
pub enum NamedBy {
    /// An entry of `actionNames`.
    List(usize),
    RootService,
    StableService,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AlbConfig {
    ingress: String,
    pub ingresses: Vec<String>,
    pub service_port: i32,
    pub root_service: String,
    annotation_prefix: String,
    stickiness_config: Stickiness,
    /// Not a field of the stock controller: see `split`.
    pub action_names: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stickiness {
    enabled: bool,
    duration_seconds: i64,
}

impl AlbConfig {
    pub fn of(rollout: &CanaryRollout) -> Option<AlbConfig> {
        AlbConfig::read(rollout.canary.routing("alb")?)
    }

    pub fn read(settings: &Value) -> Option<AlbConfig> {
        setup::settings(settings)
    }

    pub fn prefix(&self) -> &str {
        if self.annotation_prefix.is_empty() {
            PREFIX
        } else {
            &self.annotation_prefix
        }
    }

    /// The key of `actions.<name>`, `conditions.<name>` or `transforms.<name>`.
    pub fn annotation(&self, kind: &str, name: &str) -> String {
        format!("{}/{kind}.{name}", self.prefix())
    }

    /// `ingress` and `ingresses`, of which the controller wants exactly one.
    pub fn one_and_many(&self) -> (Option<&String>, &[String]) {
        let one = Some(&self.ingress).filter(|name| !name.is_empty());
        (one, &self.ingresses)
    }

    /// `rollout` is the Rollout that has these settings.
    pub fn ingresses<'a>(&'a self, rollout: &'a Key) -> impl Iterator<Item = Key> {
        let (one, many) = self.one_and_many();
        let names = many.iter().chain(one);
        names.map(|name| rollout.sibling(Kind::INGRESS, name))
    }

    /// The backends whose actions carry the weights, where a path uses them.
    pub fn actions<'a>(&'a self, rollout: &'a CanaryRollout) -> Vec<&'a str> {
        let named = self.named_actions(rollout).into_iter();
        named.map(|(action, _)| action).collect()
    }

    /// Each of those, with the setting that names it.
    pub fn named_actions<'a>(&'a self, rollout: &'a CanaryRollout) -> Vec<(&'a str, NamedBy)> {
        let listed = self.action_names.iter().enumerate();
        let mut actions: Vec<_> = listed
            .map(|(index, name)| (name.as_str(), NamedBy::List(index)))
            .collect();
        if !self.root_service.is_empty() && !self.action_names.contains(&self.root_service) {
            actions.push((&self.root_service, NamedBy::RootService));
        }
        if actions.is_empty() {
            actions.push((&rollout.canary.stable_service, NamedBy::StableService));
        }
        actions
    }

    /// Those of the actions that a path of this Ingress uses. It must have one.
    pub fn actions_on<'a>(&'a self, rollout: &'a CanaryRollout, ingress: &Object) -> Vec<&'a str> {
        let mut actions = self.actions(rollout);
        actions.retain(|action| uses(ingress, action));
        actions
    }

    /// The entries of `actionNames` that no path uses, each after its index. There must be none.
    pub fn unused_actions(&self, ingresses: &[&Object]) -> Vec<(usize, &String)> {
        let names = self.action_names.iter().enumerate();
        let is_used = |name: &str| ingresses.iter().any(|ingress| uses(ingress, name));
        names.filter(|(_, name)| !is_used(name)).collect()
    }

    /// For how many seconds a client sticks to a target group.
    pub fn stickiness(&self) -> Option<i64> {
        self.stickiness_config
            .enabled
            .then_some(self.stickiness_config.duration_seconds)
    }
}

/// For each Rollout, the annotations that it wrote.
pub type Record = BTreeMap<String, Vec<String>>;

pub fn read_record(ingress: &Value) -> serde_json::Result<Record> {
    match ingress.at("metadata.annotations").field(MANAGED).text() {
        "" => Ok(Record::new()),
        text => serde_json::from_str(text),
    }
}

/// The annotations that any Rollout wrote. A record that cannot be read names none.
pub fn recorded(ingress: &Value) -> HashSet<String> {
    let record = read_record(ingress).unwrap_or_default();
    record.into_values().flatten().collect()
}

/// The prefix of an Ingress's actions, for a diff that has the object and not its Rollout. That of
/// the controller's own record wins, as `annotationPrefix` may have given another.
pub fn prefix_of_actions(ingress: &Value) -> Option<&str> {
    let annotations = ingress.at("metadata.annotations");
    let recorded = recorded(ingress);
    let actions = annotations.entries().filter_map(|(key, _)| {
        let (prefix, _) = key.split_once("/actions.")?;
        Some((recorded.contains(key), prefix))
    });
    let known = actions.filter(|(is_recorded, prefix)| *is_recorded || *prefix == PREFIX);
    known.max().map(|(_, prefix)| prefix)
}

pub fn backends(ingress: &Object) -> impl Iterator<Item = &str> + Clone {
    paths(ingress).map(|path| path.backend.service)
}

/// The action that a backend names. With a real port it names a Service.
pub fn action_of(backend: Backend<'_>) -> Option<&str> {
    (backend.port == USE_ANNOTATION).then_some(backend.service)
}

/// The entries of a setting that lists them with commas.
pub fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}

/// The entries of a setting such as `key=value,key=value`. None for one that is no pair.
pub fn pairs(text: &str) -> impl Iterator<Item = Option<(&str, &str)>> {
    let each = entries(text).map(|entry| entry.split_once('='));
    each.map(|pair| pair.map(|(key, value)| (key.trim(), value.trim())))
}

pub fn uses(ingress: &Object, backend: &str) -> bool {
    backends(ingress).any(|used| used == backend)
}

/// The IngressGroup that an Ingress joins. An empty name is none.
pub fn group_of<'a>(owned: &OwnedIngress<'a>) -> Option<&'a str> {
    owned.setting("group.name").filter(|name| !name.is_empty())
}

/// The port to which an Ingress has its group redirect plain HTTP.
pub fn ssl_redirect_of(owned: &OwnedIngress) -> Option<u16> {
    owned.setting("ssl-redirect")?.parse().ok()
}
