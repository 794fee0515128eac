//! Where Git moves a Rollout's traffic, it is the one writer of the weights.

use std::collections::BTreeSet;

use super::drift;
use crate::{
    forecast::{Forecast, RolloutPlan, TrafficMover},
    model::{Application, Key, Object, Problem, Report, Rule},
};

/// Takes back what the other checks have said of the controller's writes.
pub fn withdraw(forecast: &Forecast, report: &mut Report) {
    let is_by_git = |key: &Key| {
        let rollout = forecast.app.get(key);
        rollout.is_some_and(|rollout| forecast.assumptions.mover(rollout) == TrafficMover::Git)
    };
    report.withdraw(|finding| {
        finding.rule.info().effect.needs_controller()
            && !finding.rollouts.is_empty()
            && finding.rollouts.iter().all(is_by_git)
    });
}

/// The very settings that guard the controller's weights keep Git's out.
pub fn ignored_weights(
    forecast: &Forecast,
    plan: &RolloutPlan,
    application: Application,
) -> Option<Problem> {
    let option = application.shield()?;
    let frames = forecast.frames_from_rest(plan);
    // The frames differ only in their weights.
    let entry_for = |object: &Object| {
        let entry = application.ignored(object).entry?;
        let at_rest = frames[0].objects.get(&object.key)?;
        let [mut moved, mut landed] = [BTreeSet::new(), BTreeSet::new()];
        drift::collect(&at_rest.value, &object.value, &mut moved);
        let [from, to] = [at_rest, object].map(|version| application.landing(version));
        drift::collect(&from, &to, &mut landed);
        (landed != moved).then(|| (entry, object.key.clone()))
    };
    let mut objects = frames.iter().flat_map(|frame| frame.objects.objects());
    let (entry, key) = objects.find_map(entry_for)?;
    let message = format!(
        "Git moves the traffic, and with this entry and `{option}` its weights never land in {key}"
    );
    let place = application.object.place("spec.ignoreDifferences");
    let remedy = "remove the entry, as the controller no longer writes there";
    Some(Rule::SyncNeverLands.at(place.index(entry), message, remedy))
}
