//! HorizontalPodAutoscalers and KEDA's ScaledObjects.

use serde_json::Value;

use super::{Key, Kind, Object, json::Json};

const HPA: Kind = Kind::new("autoscaling", "HorizontalPodAutoscaler");
const SCALED_OBJECT: Kind = Kind::new("keda.sh", "ScaledObject");

#[derive(Clone, Debug)]
pub struct Autoscaler {
    pub object: Object,
    /// What it scales, as the cluster would look it up.
    pub target: Key,
    /// The least size at which the target has pods. KEDA may also rest at 0.
    pub min: u32,
    pub max: u32,
}

impl Autoscaler {
    /// KEDA makes an HPA for each ScaledObject, and owns it.
    pub fn is_written(&self) -> bool {
        self.object.owner().is_none()
    }

    /// Whether it may give a workload another size than this. An HPA leaves one at 0 alone.
    pub fn may_resize(&self, size: u64) -> bool {
        let is_off = size == 0 && self.object.key.kind == HPA;
        let is_fixed = [self.min, self.max].map(u64::from) == [size; 2];
        !is_off && !is_fixed
    }

    pub fn read(object: &Object) -> Option<Autoscaler> {
        if ![HPA, SCALED_OBJECT].contains(&object.key.kind) {
            return None;
        }
        let spec = &object.value["spec"];
        let reference = &spec["scaleTargetRef"];
        let version = reference["apiVersion"].as_str();
        let kind = reference["kind"].as_str();
        let (kind, min, max) = if object.key.kind == HPA {
            let kind = Kind::of(version.unwrap_or_default(), kind?);
            (kind, size(&spec["minReplicas"]), size(&spec["maxReplicas"]))
        } else {
            let kind = Kind::of(version.unwrap_or("apps/v1"), kind.unwrap_or("Deployment"));
            let max = size(&spec["maxReplicaCount"]).or(Some(100));
            (kind, size(&spec["minReplicaCount"]), max)
        };
        let min = min.unwrap_or(1).max(1);
        Some(Autoscaler {
            object: object.clone(),
            target: object.key.sibling(kind, reference["name"].text()),
            min,
            max: max.unwrap_or(min).max(min),
        })
    }
}

fn size(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}
