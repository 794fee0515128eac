//! `rollcast plan`.

use std::path::PathBuf;

use super::{
    Outcome, Terminal,
    input::Input,
    job::{self, AppRun},
};
use crate::{
    check::CheckedApp,
    model::{Failure, Problem, Result, Scenario},
    output::{
        self, Paint,
        plan::{self, Plan, Timeline},
    },
    read::{self, config::AppConfig},
};

/// Show the timeline: traffic, pods and gates at every step
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast plan manifests/
  rollcast plan manifests/ --scenario abort@last --controller 1.8
  rollcast plan manifests/ --format html > plan.html")]
pub struct Args {
    /// promote, abort@N, promote-full@N, rollback@N or abort+promote-full@N, where N is a step or `last`
    #[arg(long, value_delimiter = ',')]
    scenario: Vec<Scenario>,
    /// How to print the plan
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Print it through a minijinja template, which is given the JSON
    #[arg(long, value_name = "FILE", conflicts_with = "format")]
    template: Option<PathBuf>,
    /// Add what each frame changes in the manifests
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Table,
    Json,
    Markdown,
    Html,
}

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    let template = args
        .template
        .as_deref()
        .map(|file| read::text_of(file).map(|text| (read::display(file), text)))
        .transpose()?;
    let apps = args.input.job(None)?.previews(terminal, |checked, run| {
        timelines(checked, run, &args.scenario, args.diff)
    })?;
    let plan = Plan::new(apps.into_iter().flatten().collect());
    let text = match (template, args.format) {
        (Some((file, source)), _) => plan::template(&plan, &file, &source)?,
        (None, Format::Table) => plan::table(&plan, terminal.out),
        (None, Format::Json) => output::json(&plan),
        (None, Format::Markdown) => plan::markdown(&plan),
        (None, Format::Html) => plan::page(&plan),
    };
    Ok(text.into())
}

fn timelines(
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
    job::across(&runs, |&(plan, scenario)| {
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
pub fn plan_text(manifests: &str, scenario: &str) -> Result<String, Failure> {
    let scenario = scenario
        .parse()
        .map_err(|valid| Problem::new(format!("there is no scenario `{scenario}`"), valid))?;
    let (app, config) = (read::app_in(manifests)?, AppConfig::default());
    if app.all(&crate::model::Kind::ROLLOUT).next().is_none() {
        return Err(job::no_rollout(app));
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
