//! Every difference in what the controller's releases do. Which fields each release has is in the
//! schemas of `check`, and a test there holds the two together.

use crate::model::Version;

#[derive(Clone, Copy, Debug)]
pub struct Quirks {
    /// A dynamic abort walks the steps back, and a dynamic rollback holds its weight. Before,
    /// stable jumped.
    pub aborts_in_reverse: bool,
    /// A canary that the abort delay holds no longer counts in that walk. Before, the abort could
    /// deadlock.
    pub abort_ignores_held_canary: bool,
    /// The stable guard divides by `maxTrafficWeight`. Before, by 100, which blocked writes above
    /// that.
    pub guard_uses_max_weight: bool,
    /// The weight of an empty canary is lowered before the hashes are updated.
    pub lowers_weight_first: bool,
    /// A canary with more pods than `replicas` can be promoted.
    pub promotes_large_canary: bool,
    /// The same holds for the stable pods that start an abort's delay.
    pub delays_beside_large_stable: bool,
    /// A resize during an abort's delay is noted. Before, the controller only scaled until the
    /// delay ended.
    pub notes_resize_in_abort_delay: bool,
    /// Blue-green fast-tracks a return to stable, and a rollback window. Before, it fast-tracked
    /// any ReplicaSet with a scale-down deadline, and no other.
    pub fast_tracks_every_rollback: bool,
    pub has_progress_threshold: bool,
    /// The API server refuses a change of `spec.selector`.
    pub selector_is_immutable: bool,
    /// A metric's name is cut to fit its Job's. Before, the API server refused the Job.
    pub shortens_job_names: bool,
    /// `minPodsPerReplicaSet` is capped at `replicas`.
    pub caps_min_pods: bool,
    /// Plugin routers pass validation with mirror routes and pingPong.
    pub plugins_take_all_features: bool,
    /// Istio without Services fails the pass while pods start. Before, only the DestinationRule
    /// waited.
    pub waiting_fails_pass: bool,
    /// A DestinationRule's subset keeps a ReplicaSet from being scaled down.
    pub subsets_keep_pods: bool,
    pub has_additional_subsets: bool,
    /// A VirtualService's stable weight stops at 0. Before, it could be negative.
    pub clamps_stable_weight: bool,
    /// Each Ingress is validated for the router that names it. Before, all for one router.
    pub validates_ingresses_apart: bool,
    /// Of a router's two API groups, the newer is the default.
    pub prefers_new_api_group: bool,
    /// Several Istio destinations are deleted correctly at once. Before, each deletion shifted the
    /// next.
    pub deletes_destinations_in_order: bool,
    /// In a dotted VirtualService name the namespace is the last part. Before, the second.
    pub namespace_is_last_part: bool,
}

impl Quirks {
    pub fn of(version: Version) -> Quirks {
        let since_1_9 = version >= Version::V1_9;
        let since_1_10 = version >= Version::V1_10;
        Quirks {
            aborts_in_reverse: since_1_9,
            guard_uses_max_weight: since_1_9,
            lowers_weight_first: since_1_9,
            promotes_large_canary: since_1_9,
            has_progress_threshold: since_1_9,
            selector_is_immutable: since_1_9,
            shortens_job_names: since_1_9,
            waiting_fails_pass: since_1_9,
            subsets_keep_pods: since_1_9,
            has_additional_subsets: since_1_9,
            clamps_stable_weight: since_1_9,
            validates_ingresses_apart: since_1_9,
            prefers_new_api_group: since_1_10,
            abort_ignores_held_canary: since_1_10,
            delays_beside_large_stable: since_1_10,
            notes_resize_in_abort_delay: since_1_10,
            fast_tracks_every_rollback: since_1_10,
            caps_min_pods: since_1_10,
            plugins_take_all_features: since_1_10,
            deletes_destinations_in_order: since_1_10,
            namespace_is_last_part: since_1_10,
        }
    }
}
