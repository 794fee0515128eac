//! The blue-green strategy: `spec.strategy.blueGreen`.

use serde::Deserialize;
use serde_json::Value;

use super::{
    Object, Place, Result,
    analysis::Analysis,
    json::{Json, without_nulls},
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BlueGreen {
    pub active_service: String,
    pub preview_service: String,
    pub preview_replica_count: Option<i32>,
    pub auto_promotion_enabled: Option<bool>,
    pub auto_promotion_seconds: i32,
    pub max_unavailable: Option<Value>,
    pub scale_down_delay_seconds: Option<i32>,
    pub scale_down_delay_revision_limit: Option<i32>,
    pub abort_scale_down_delay_seconds: Option<i32>,
    pub pre_promotion_analysis: Option<Analysis>,
    pub post_promotion_analysis: Option<Analysis>,
}

impl BlueGreen {
    pub const PATH: &str = "spec.strategy.blueGreen";

    pub(super) fn read(rollout: &Object) -> Result<BlueGreen> {
        Place::read(
            || rollout.place(BlueGreen::PATH),
            &without_nulls(rollout.value.at(BlueGreen::PATH)),
        )
    }
}
