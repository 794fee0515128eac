//! Which nodes a selector registers, after the load balancer controller's own exclusions.

use super::{Lowered, Marker};
use crate::model::{Object, json::Json};

const EXCLUDING_LABELS: [&str; 3] = [
    "node-role.kubernetes.io/master",
    "node.kubernetes.io/exclude-from-external-load-balancers",
    "alpha.service-controller.kubernetes.io/exclude-balancer",
];

#[derive(Default)]
pub struct Census {
    pub registered: Vec<String>,
    /// Each with the reason.
    pub left_out: Vec<(String, String)>,
    /// Nodes that should carry the marker and do not, and the reverse.
    pub unmarked: Vec<String>,
    pub wrongly_marked: Vec<String>,
}

impl Census {
    /// `is_labelled` is whether the manifests say that the nodes carry the marker.
    pub fn take(lowered: &Lowered, is_labelled: bool, nodes: &[&Object]) -> Census {
        // A marker that was never put on cannot have drifted.
        let is_carried = |key: &str| {
            nodes
                .iter()
                .any(|node| node.value.at("metadata.labels")[key] == Marker::VALUE)
        };
        let marker = lowered
            .marker
            .as_ref()
            .filter(|marker| is_labelled || is_carried(&marker.key));
        let exclusions: Vec<_> = nodes.iter().map(|node| exclusion(lowered, node)).collect();
        let any_ready = nodes
            .iter()
            .zip(&exclusions)
            .any(|(node, why)| why.is_none() && readiness(node) == "True");
        // With no node Ready, the controller falls back on those whose state is unknown.
        let wanted = if any_ready { "True" } else { "Unknown" };
        let mut census = Census::default();
        for (node, why) in nodes.iter().zip(exclusions) {
            let name = node.key.name.to_string();
            let labels = node.value.at("metadata.labels");
            if let Some(marker) = marker {
                match (
                    marker.remainder.matches(labels),
                    labels[&marker.key] == Marker::VALUE,
                ) {
                    (true, false) => census.unmarked.push(name.clone()),
                    (false, true) => census.wrongly_marked.push(name.clone()),
                    _ => {}
                }
            }
            match why.or((readiness(node) != wanted).then(|| "is not Ready".into())) {
                Some(why) => census.left_out.push((name, why)),
                None => census.registered.push(name),
            }
        }
        census
    }
}

fn readiness(node: &Object) -> &str {
    let mut conditions = node.value.at("status.conditions").items().iter();
    conditions
        .find(|condition| condition["type"] == "Ready")
        .map_or("", |condition| condition["status"].text())
}

fn exclusion(lowered: &Lowered, node: &Object) -> Option<String> {
    let labels = node.value.at("metadata.labels");
    if let Some(failed) = lowered
        .selector
        .0
        .iter()
        .find(|requirement| !requirement.holds(labels))
    {
        let key = &failed.key;
        return Some(
            labels[key]
                .as_str()
                .map_or(format!("has no label {key}"), |value| {
                    format!("has {key}={value}")
                }),
        );
    }
    let label = EXCLUDING_LABELS
        .into_iter()
        .find(|key| labels.get(key).is_some());
    let taint = node.value.at("spec.taints").items().iter().find(|taint| {
        taint["key"] == "ToBeDeletedByClusterAutoscaler"
            || (taint["key"] == "karpenter.sh/disrupted" && taint["effect"] == "NoSchedule")
    });
    (label.map(|key| format!("has the label {key}")))
        .or((labels["eks.amazonaws.com/compute-type"] == "fargate")
            .then(|| "is a Fargate node".into()))
        .or(taint.map(|taint| format!("has the taint {}", taint["key"].text())))
}
