//! Gates that the controller accepts and then passes over.

use crate::{
    check::Reporter,
    model::{Canary, FrameName, Rollout, Rule, annotation},
};

pub fn check(rollout: &Rollout, report: &mut Reporter) {
    if let Some(canary) = rollout.canary() {
        check_starting_step(rollout, canary, report);
    }
    for (index, step) in rollout.steps().iter().enumerate() {
        // Validation refuses the other pairs of kinds.
        let ends_it = match (&step.set_canary_scale, &step.pause) {
            (Some(_), None) => "setCanaryScale",
            _ if step.plugin.is_none() => continue,
            (_, Some(_)) => "pause",
            _ if step.set_weight.is_some() => "setWeight",
            _ => continue,
        };
        let gates = [
            ("analysis", step.analysis.is_some()),
            ("experiment", step.experiment.is_some()),
            ("plugin", step.plugin.is_some()),
        ];
        for (gate, _) in gates.into_iter().filter(|(_, is_set)| *is_set) {
            let message = format!("`{ends_it}` ends this step, so nothing waits for its `{gate}`");
            let remedy = "put a `-` before the second, to make it a step of its own";
            let problem =
                Rule::GateSkipped.at(rollout.step_place(index).key(gate), message, remedy);
            report.add_in([FrameName::Step(index)], problem);
        }
    }
}

fn check_starting_step(rollout: &Rollout, canary: &Canary, report: &mut Reporter) {
    // A hold at `initial` keeps the analysis back on purpose.
    let is_held = rollout.object.annotation(annotation::HELD).is_some();
    if canary.analysis.is_none() || canary.steps.is_empty() || is_held {
        return;
    }
    let message = match canary.background_start() {
        None => "the rollout never reaches this step, so the background analysis never runs",
        Some(FrameName::Full) => "the background analysis starts only after the last step",
        Some(_) => return,
    };
    let remedy = format!("steps count from 0, so use 0 to {}", canary.steps.len() - 1);
    report.add(Rule::GateSkipped.at(rollout.place("analysis.startingStep"), message, remedy));
}
