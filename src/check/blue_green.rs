//! The settings of a blue-green Rollout that the controller refuses or passes over.

use super::{Reporter, spec::invalid};
use crate::model::{BlueGreen, PauseEnd, Rollout, Rule, duration, json::Json};

const DEFAULT_HISTORY: i64 = 10;

pub fn check(rollout: &Rollout, blue_green: &BlueGreen, report: &mut Reporter) {
    // An `activeService` that is left out is reported as a missing field.
    if rollout.field("activeService") == blue_green.preview_service.as_str() {
        let (what, remedy) = if blue_green.active_service.is_empty() {
            ("`activeService` is empty", "name a Service")
        } else {
            let remedy = "give each role a Service of its own, or remove `previewService`";
            ("the active and the preview Service are the same", remedy)
        };
        report.add(invalid(rollout.place("activeService"), what, remedy));
    }
    let history = rollout
        .object
        .value
        .at("spec.revisionHistoryLimit")
        .as_i64();
    let history = history.unwrap_or(DEFAULT_HISTORY);
    if blue_green.scale_down_delay_revision_limit.map(i64::from) > Some(history) {
        let what = format!("this is above `revisionHistoryLimit`, which is {history}");
        let remedy = "lower it, or raise `revisionHistoryLimit`";
        report.add(invalid(
            rollout.place("scaleDownDelayRevisionLimit"),
            what,
            remedy,
        ));
    }
    if blue_green.pause_end() == Some(PauseEnd::Person)
        && let Some(seconds) = blue_green.timer()
    {
        let time = duration::spell(seconds);
        let message = format!("nothing promotes after {time}, as automatic promotion is off");
        let remedy = "remove `autoPromotionEnabled` to use the timer, or else the timer";
        let problem = Rule::TimerIgnored.at(rollout.place("autoPromotionSeconds"), message, remedy);
        report.add(problem.see(rollout.place("autoPromotionEnabled"), "this wins"));
    }
}
