//! `rollcast plan`.

use std::path::PathBuf;

use super::{
    Outcome, Terminal,
    input::Input,
    start::{Apps, StartFlags},
};
use crate::{
    model::Scenario,
    output::{self, plan},
    pipeline::{self, plan::Wanted},
    read,
};

/// Show the timeline: traffic, pods and gates at every step
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast plan manifests/
  rollcast plan --base origin/main --format markdown
  rollcast plan manifests/ --scenario abort@last --controller 1.8
  rollcast plan manifests/ --format html > plan.html")]
pub struct Args {
    #[arg(long, value_delimiter = ',', help = format!("Any of {}", Scenario::choices()))]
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
    start: StartFlags,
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
    let wanted = Wanted {
        scenarios: &args.scenario,
        diffs: args.diff,
        objects: template.is_some() || matches!(args.format, Format::Json | Format::Html),
    };
    let job = args.start.job(args.input, Apps::Changed, terminal)?;
    let plan = pipeline::plan::of_job(&job, wanted, terminal)?;
    let text = match (template, args.format) {
        (Some((file, source)), _) => super::template::fill(&plan, file, source, terminal)?,
        (None, Format::Table) => plan::table(&plan.without_unchanged(), terminal.out),
        (None, Format::Json) => output::json(&plan),
        (None, Format::Markdown) => plan::markdown(&plan),
        (None, Format::Html) => plan::page(&plan),
    };
    Ok(text.into())
}
