//! The remedies that several checks give.

use crate::model::ServiceRole;

pub const SPLIT_STEP: &str = "put a `-` before the second, to make it a step of its own";

/// For a Service that is tied to one revision, in a Rollout with no router.
pub fn unpin(role: ServiceRole) -> String {
    let setting = role.field().split('.').next().unwrap_or_default();
    format!(
        "remove `{setting}`, so that the Service selects old and new pods, or add `trafficRouting`"
    )
}
