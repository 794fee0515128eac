//! The blue-green strategy: `spec.strategy.blueGreen`.

use serde::Deserialize;
use serde_json::Value;

use super::{
    FrameName, Object, PauseEnd, Place, Result,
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

    /// The fields that hold an analysis: the one before the switch, and the one after it.
    pub const ANALYSES: [&str; 2] = ["prePromotionAnalysis", "postPromotionAnalysis"];

    /// Each analysis that is written, with its field and the frame that waits for it.
    pub fn analyses(&self) -> impl Iterator<Item = (&'static str, FrameName, &Analysis)> {
        let [before, after] = BlueGreen::ANALYSES;
        let all = [
            (before, FrameName::Preview, &self.pre_promotion_analysis),
            (after, FrameName::Active, &self.post_promotion_analysis),
        ];
        all.into_iter()
            .filter_map(|(field, frame, analysis)| Some((field, frame, analysis.as_ref()?)))
    }

    /// Whether the old revision stays the stable one after the switch, until an analysis passes.
    pub fn is_analysed_after_switch(&self) -> bool {
        self.post_promotion_analysis.is_some()
    }

    /// None if the switch waits for no pause.
    pub fn pause_end(&self) -> Option<PauseEnd> {
        match self.auto_promotion_enabled {
            Some(false) => Some(PauseEnd::Person),
            _ => self.timer().map(PauseEnd::Seconds),
        }
    }

    /// `autoPromotionSeconds`, if it is set.
    pub fn timer(&self) -> Option<u64> {
        let seconds = u64::try_from(self.auto_promotion_seconds).ok();
        seconds.filter(|&seconds| seconds > 0)
    }

    pub(super) fn read(rollout: &Object) -> Result<BlueGreen> {
        Place::read(
            || rollout.place(BlueGreen::PATH),
            &without_nulls(rollout.value.at(BlueGreen::PATH)),
        )
    }
}
