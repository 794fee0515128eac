//! `trafficRouting.nginx`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    model::{CanaryRollout, Key, Kind, Place},
    router::setup,
    traffic::{IngressController, NamedIngresses},
};

const PREFIX: &str = "nginx.ingress.kubernetes.io";

pub static INGRESS_CONTROLLER: IngressController = IngressController {
    name: "nginx",
    namesakes: &["f5", "plus"],
    id: "k8s.io/ingress-nginx",
    prefix: PREFIX,
    may_have_sidecar: true,
    named_by: |rollout| {
        let config = NginxConfig::of(rollout)?;
        Some(NamedIngresses {
            keys: config
                .ingresses(rollout)
                .flat_map(<[Key; 2]>::from)
                .collect(),
            prefix: config.prefix().into(),
        })
    },
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NginxConfig {
    stable_ingress: String,
    stable_ingresses: Vec<String>,
    annotation_prefix: String,
    additional_ingress_annotations: BTreeMap<String, String>,
    canary_ingress_annotations: BTreeMap<String, String>,
}

/// An annotation that the Rollout puts on its canary Ingresses.
pub struct Annotation<'a> {
    pub key: String,
    pub value: &'a str,
    pub place: Place,
}

impl NginxConfig {
    pub fn of(rollout: &CanaryRollout) -> Option<NginxConfig> {
        NginxConfig::read(rollout.canary.routing("nginx")?)
    }

    pub fn read(settings: &Value) -> Option<NginxConfig> {
        setup::settings(settings)
    }

    /// `stableIngress` and `stableIngresses`, of which the controller wants exactly one.
    pub fn one_and_many(&self) -> (Option<&String>, &[String]) {
        let one = Some(&self.stable_ingress).filter(|name| !name.is_empty());
        (one, &self.stable_ingresses)
    }

    /// The stable Ingresses.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let (one, many) = self.one_and_many();
        many.iter().chain(one).map(String::as_str)
    }

    pub fn prefix(&self) -> &str {
        if self.annotation_prefix.is_empty() {
            PREFIX
        } else {
            &self.annotation_prefix
        }
    }

    /// Each stable Ingress, and its canary.
    pub fn ingresses<'a>(&'a self, rollout: &'a CanaryRollout) -> impl Iterator<Item = (Key, Key)> {
        let names = self.names().filter(|name| !name.is_empty());
        let key = |name: &str| rollout.key().sibling(Kind::INGRESS, name);
        names.map(move |name| (key(name), key(&canary_name(rollout.name(), name))))
    }

    /// In the order written, so that a later one overrides.
    pub fn annotations<'a>(
        &'a self,
        rollout: &'a CanaryRollout,
    ) -> impl Iterator<Item = Annotation<'a>> {
        let annotation = |field: &str, written: &str, key, value: &'a String| Annotation {
            key,
            value,
            place: rollout
                .place("trafficRouting.nginx")
                .key(field)
                .key(written),
        };
        let additional = self
            .additional_ingress_annotations
            .iter()
            .map(move |(key, value)| {
                let full = if key.starts_with(self.prefix()) {
                    key.clone()
                } else {
                    format!("{}/{key}", self.prefix())
                };
                annotation("additionalIngressAnnotations", key, full, value)
            });
        let verbatim = self.canary_ingress_annotations.iter();
        additional.chain(verbatim.map(move |(key, value)| {
            annotation("canaryIngressAnnotations", key, key.clone(), value)
        }))
    }
}

pub fn canary_name(rollout: &str, stable: &str) -> String {
    let name = format!("{rollout}-{stable}");
    format!("{}-canary", &name[..name.floor_char_boundary(246)])
}
