//! Gates that the controller accepts and then passes over.

use crate::{
    check::{Reporter, remedies},
    forecast::{Outrun, Schedule},
    model::{App, Canary, FrameName, Problem, Rollout, Rule, duration},
};

pub fn check(rollout: &Rollout, app: &App, report: &mut Reporter) {
    if let Some(canary) = rollout.canary() {
        check_starting_step(rollout, canary, report);
        report.extend(outrun(rollout, app));
    }
    check_combined_steps(rollout, app, report);
}

fn check_combined_steps(rollout: &Rollout, app: &App, report: &mut Reporter) {
    for (index, step) in rollout.steps().iter().enumerate() {
        let mut kinds = step.kinds();
        let Some((ends_it, _)) = kinds.next() else {
            continue;
        };
        let tests = kinds.filter_map(|(field, kind)| {
            let gate = rollout.gate_of(kind, index, app)?;
            gate.kind.is_test().then_some(field)
        });
        for gate in tests.filter(|_| step.clash().is_none()) {
            let message = format!("`{ends_it}` ends this step, so nothing waits for its `{gate}`");
            let remedy = remedies::SPLIT_STEP;
            let problem =
                Rule::GateSkipped.at(rollout.step_place(index).key(gate), message, remedy);
            report.add_in([FrameName::Step(index)], problem);
        }
    }
}

fn check_starting_step(rollout: &Rollout, canary: &Canary, report: &mut Reporter) {
    // A hold at `initial` keeps the analysis back on purpose.
    if canary.background().is_none() || canary.steps.is_empty() || rollout.is_built() {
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

/// A background analysis that needs longer to fail than the steps that it watches take.
fn outrun(rollout: &Rollout, app: &App) -> Option<Problem> {
    rollout.canary()?.background()?;
    let gates = rollout.gates(app);
    let frames = Vec::from_iter(rollout.frames_as_written().map(|frame| (frame, None)));
    let Outrun { needs, lasts } = Schedule::new(&gates, &frames).outrun()?;
    let message = format!(
        "the background analysis needs {} to fail, and the steps that it watches wait only {}",
        duration::spell(needs.as_secs()),
        duration::spell(lasts.as_secs())
    );
    let remedy = "pause for longer, or lower its `initialDelay`, `interval` or `failureLimit`";
    Some(Rule::AnalysisTooSlow.at(rollout.place("analysis"), message, remedy))
}
