//! `rollcast check`.

use super::{Done, Outcome, Terminal, input::Input, start::StartFlags};
use crate::{
    check::{Aborts, CheckedApp},
    model::{Failure, Kind, Problem, Rule, Severity},
    output::{
        findings::{self, Report},
        rules,
    },
};

/// Find what will go wrong, at which step, and how to mend it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast check manifests/
  rollcast check --strict --format github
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
    let apps = args.start.job(args.input)?.attempt(terminal, |app, run| {
        let ignored = [&args.ignore[..], &run.config.ignore].concat();
        let CheckedApp {
            mut findings,
            forecast,
            ..
        } = CheckedApp::new(run.forecast_from_start(app)?, Aborts::Simulated, &ignored)?;
        findings::sort(&mut findings);
        let rollouts = forecast.app.all(&Kind::ROLLOUT);
        let name = &forecast.app.name;
        Ok(Report {
            apps: 1,
            rollouts: rollouts
                .filter(|rollout| forecast.assumptions.selects(&rollout.key))
                .count(),
            found: findings
                .into_iter()
                .map(|finding| (name.clone(), finding))
                .collect(),
        })
    })?;
    let mut report = Report::default();
    let added = apps.into_iter().map(|app| app.map(|app| report.add(app)));
    if let Err(failure) = Failure::gather(added) {
        // Stdout is only for a whole result, and the other apps' findings must not be lost.
        if !report.found.is_empty() {
            terminal.tell(&(findings::text(&report, terminal.err) + "\n"));
        }
        return Err(failure);
    }
    if report.rollouts == 0 {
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
