//! The remedies that several checks give.

pub const REMOVE_STABLE_SERVICE: &str =
    "remove `stableService`, so that the Service selects old and new pods, or add `trafficRouting`";
pub const SPLIT_STEP: &str = "put a `-` before the second, to make it a step of its own";
