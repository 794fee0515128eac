//! `rollcast check`.

use super::{
    Done, Outcome, Terminal,
    input::Input,
    start::{Apps, StartFlags},
};
use crate::{
    model::{Failure, Problem, Rule, Severity},
    output::{
        findings::{self, Report},
        rules,
    },
    pipeline,
};

/// Find what will go wrong, at which step, and how to mend it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast check manifests/
  rollcast check --base origin/main --strict --format github
  rollcast check --explain unmanaged-backend")]
pub struct Args {
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,
    /// Leave out a rule's findings
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<Rule>,
    /// Explain a rule, or `all`, and check nothing
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
    #[command(flatten)]
    start: StartFlags,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
}

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    if let Some(id) = &args.explain {
        return explain(id, terminal);
    }
    let job = args.start.job(args.input, Apps::Changed, terminal)?;
    let apps = job.attempt(terminal, |app, run| {
        pipeline::check::report(app, run, &args.ignore)
    })?;
    let mut report = Report {
        unchanged_apps: job
            .base()
            .map_or(0, |base| base.comparison().unchanged_apps),
        ..Report::default()
    };
    let is_all_read = apps.broken().next().is_none();
    for broken in apps.broken() {
        report.add(pipeline::check::of_broken(broken, &args.ignore));
    }
    apps.done.into_iter().for_each(|app| report.add(app));
    if let Err(failure) = Failure::of(apps.failure.0) {
        // Stdout is only for a whole result, and the other apps' findings must not be lost.
        if !report.found.is_empty() {
            terminal.tell(&(findings::text(&report, terminal.err) + "\n"));
        }
        return Err(failure);
    }
    if is_all_read && report.rollouts == 0 && report.unchanged_apps == 0 {
        terminal.tell(&findings::no_rollout(terminal.err));
    }
    let found = &report.found;
    let text = match args.format {
        Format::Text => findings::text(&report, terminal.out),
        Format::Json => findings::json(found),
        Format::Github => findings::github(found),
        Format::Sarif => findings::sarif(found),
    };
    let least = if args.strict {
        Severity::Warning
    } else {
        Severity::Error
    };
    Ok(Done {
        stdout: vec![text],
        is_failing: found.iter().any(|(_, finding)| finding.severity() >= least),
    })
}

fn explain(id: &str, terminal: &Terminal) -> Outcome {
    if id == "all" {
        return Ok(rules::page().into());
    }
    let rule = id
        .parse()
        .map_err(|remedy| Problem::new(format!("there is no rule `{id}`"), remedy))?;
    Ok(rules::explain(rule, terminal.out).into())
}
