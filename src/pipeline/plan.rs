//! From a checked app to the timelines of its plan.

use super::{AppRun, Job, StartFrom, across, no_rollout};
use crate::{
    check::{CheckedApp, Depth},
    forecast::RolloutPlan,
    model::{Failure, Kind, Problem, Rule, Scenario},
    output::{
        self, Paint, Terminal,
        plan::{Change, Comparison, LeftOutApp, Plan, Timeline},
    },
    read::{self, config::AppConfig},
    timeline::Update,
};

/// What a plan shows.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub scenarios: &'a [Scenario],
    /// What each frame changes in the manifests.
    pub diffs: bool,
    /// The objects of each frame. Rollouts that share an object each have copies of it, which add
    /// up.
    pub objects: bool,
}

pub fn of_job(job: &Job, wanted: Wanted, terminal: &Terminal) -> Result<Plan, Failure> {
    let apps = job.previews(terminal, Depth::Promotion, |checked, run| {
        timelines(checked, run, wanted)
    })?;
    let left_out = apps.left_out.iter();
    let left_out = left_out.map(|left| LeftOutApp::new(&left.app.description.name, &left.failure));
    let left_out = left_out.collect();
    let plan = Plan::new(apps.done.into_iter().flatten().collect()).with_left_out(left_out);
    Ok(match &job.start {
        Some(StartFrom::Base(base)) => plan.with_comparison(base.comparison().clone()),
        Some(StartFrom::Live(_)) => plan.with_comparison(Comparison::default()),
        Some(StartFrom::Dump) | None => plan,
    })
}

fn timelines(
    checked: &CheckedApp,
    run: &mut AppRun,
    wanted: Wanted,
) -> Result<Vec<Timeline>, Failure> {
    let mut runs = Vec::new();
    for (plan, scenarios) in run.scenarios(checked, wanted.scenarios) {
        runs.extend(scenarios.into_iter().map(|scenario| (plan, scenario)));
    }
    let mut timelines = across(&runs, |&(plan, scenario)| {
        let frames = checked.forecast.frames(plan, scenario)?;
        let mut timeline = Timeline::new(checked, plan, scenario, &frames);
        // A release is a hash of Git's template, to which a cluster has added its defaults.
        if !checked.forecast.is_dump {
            timeline = timeline.with_release(plan);
        }
        timeline.hold = run.holds.get(plan.rollout.key()).cloned();
        timeline.change = change_of(plan, run);
        if wanted.diffs {
            timeline = timeline.with_changes();
        }
        if !wanted.objects {
            timeline.drop_objects();
        }
        Ok(timeline)
    })?;
    timelines.extend(deleted(checked, run)?);
    Ok(timelines)
}

fn change_of(plan: &RolloutPlan, run: &AppRun) -> Option<Change> {
    let update = plan.update()?;
    let effects = run.change.rollouts.get(plan.rollout.key())?;
    let is_unknown = update != Update::Creates && !run.before.as_ref()?.is_dump;
    let in_flight = plan.update_in_flight().filter(|_| is_unknown);
    Some(Change::new(update, in_flight, effects.clone()))
}

fn deleted(after: &CheckedApp, run: &mut AppRun) -> Result<Vec<Timeline>, Failure> {
    let mut gone = std::mem::take(&mut run.change.rollouts);
    gone.retain(|key, _| after.forecast.app.get(key).is_none());
    let Some(before) = after.forecast.before().filter(|_| !gone.is_empty()) else {
        return Ok(Vec::new());
    };
    // What was wrong with it goes with it.
    let before = CheckedApp::new(before.clone(), Depth::Promotion, Rule::ALL)?;
    let mut timelines = Vec::new();
    for plan in &before.forecast.plans {
        let Some(effects) = gone.remove(plan.rollout.key()) else {
            continue;
        };
        let plan = before.forecast.leaving(plan)?;
        let frames = before.forecast.course(&plan);
        let mut timeline = Timeline::new(&before, &plan, Scenario::Promote, &frames);
        timeline.change = plan
            .update()
            .map(|update| Change::new(update, None, effects));
        timelines.push(timeline);
    }
    Ok(timelines)
}

/// The library's `plan`.
pub fn json_of_text(manifests: &str, scenario: &str) -> Result<String, Failure> {
    let scenario = scenario
        .parse()
        .map_err(|valid| Problem::new(format!("there is no scenario `{scenario}`"), valid))?;
    let app = read::app_in(manifests)?;
    let config = AppConfig::default();
    if app.all(&Kind::ROLLOUT).next().is_none() {
        return Err(no_rollout(app));
    }
    let mut run = AppRun::new(&config, None, Paint(false));
    let checked = run.preview(app, Depth::Promotion)?;
    let wanted = Wanted {
        scenarios: &[scenario],
        diffs: false,
        objects: true,
    };
    let timelines = timelines(&checked, &mut run, wanted)?;
    Ok(output::json(&Plan::new(timelines)))
}
