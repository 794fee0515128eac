//! From a checked app to the timelines of its plan.

use super::{AppRun, across, no_rollout};
use crate::{
    check::CheckedApp,
    model::{Failure, Kind, Problem, Result, Scenario},
    output::{
        self, Paint,
        plan::{Plan, Timeline},
    },
    read::{self, config::AppConfig},
};

pub fn timelines(
    checked: &CheckedApp,
    run: &mut AppRun,
    scenarios: &[Scenario],
    with_changes: bool,
) -> Result<Vec<Timeline>, Failure> {
    let plans = run.scenarios(checked, scenarios);
    let runs: Vec<_> = plans
        .iter()
        .flat_map(|(plan, scenarios)| scenarios.iter().map(|scenario| (*plan, *scenario)))
        .collect();
    across(&runs, |&(plan, scenario)| {
        let timeline = Timeline::new(
            checked,
            plan,
            scenario,
            &checked.forecast.frames(plan, scenario)?,
        )
        .with_release(plan);
        Ok(if with_changes {
            timeline.with_changes()
        } else {
            timeline
        })
    })
}

/// The library's `plan`.
pub fn json_of_text(manifests: &str, scenario: &str) -> Result<String, Failure> {
    let scenario = scenario
        .parse()
        .map_err(|valid| Problem::new(format!("there is no scenario `{scenario}`"), valid))?;
    let (app, config) = (read::app_in(manifests)?, AppConfig::default());
    if app.all(&Kind::ROLLOUT).next().is_none() {
        return Err(no_rollout(app));
    }
    let mut run = AppRun::new(&config, None, Paint(false));
    let checked = run.preview(app)?;
    Ok(output::json(&Plan::new(timelines(
        &checked,
        &mut run,
        &[scenario],
        false,
    )?)))
}
