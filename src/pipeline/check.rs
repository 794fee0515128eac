//! The findings of one app, less those that its base has too.

use super::{AppRun, LeftOut, StartFrom, brought::drop_known};
use crate::{
    check::{CheckedApp, Depth, is_ignored_in_broken},
    model::{App, Failure, Finding, Rule},
    output::findings::{self, Report},
};

pub fn report(app: App, run: &mut AppRun, ignored: &[Rule]) -> Result<Report, Failure> {
    let forecast = match run.start {
        // The manifests are judged for every release to come, and not for this sync alone.
        Some(StartFrom::Base(_)) => run.compared(app),
        _ => run.forecast_from_start(app)?,
    };
    let now = run.config.ignored_with(ignored);
    let checked = CheckedApp::with(run.findings_of_change(), forecast, Depth::Scenarios, &now)?;
    let mut found = checked.findings;
    let count = found.len();
    if let (Some(StartFrom::Base(_)), Some(before)) = (run.start, run.before.take()) {
        let then = [ignored, run.ignored_before()].concat();
        drop_known(&mut found, (&before, &then));
    }
    findings::sort(&mut found);
    let forecast = &checked.forecast;
    let unplanned = forecast.unplanned.iter();
    let unplanned = unplanned.filter(|left| forecast.assumptions.selects(&left.object.key));
    Ok(Report {
        apps: 1,
        rollouts: forecast.selected().count() + unplanned.count(),
        in_base: count - found.len(),
        unchanged_apps: 0,
        found: found
            .into_iter()
            .map(|one| (forecast.app.name.clone(), one))
            .collect(),
    })
}

/// A finding for each reason why a discovered app could not be checked.
pub fn of_broken(LeftOut { app, failure }: &LeftOut, ignored: &[Rule]) -> Report {
    let rule = Rule::BrokenApp;
    let is_ignored = is_ignored_in_broken(rule, &app.ignored_with(ignored), app.definition());
    let mut failure = failure.clone();
    if let Some(place) = &app.place {
        failure = failure.or_at(place);
    }
    let finding = |problem| Finding {
        rule,
        problem,
        rollouts: Vec::new(),
        frames: Vec::new(),
    };
    let problems = failure.0.into_iter().filter(|_| !is_ignored);
    let found = problems.map(|problem| (app.description.name.clone(), finding(problem)));
    Report {
        apps: 1,
        found: found.collect(),
        ..Report::default()
    }
}
