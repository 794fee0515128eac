//! The command line: flags are resolved once into a job, a command runs it, and the result is
//! printed.

mod apps;
mod argocd;
mod base;
mod build;
mod check;
mod input;
mod nodes;
mod plan;
mod render;
mod route;
mod start;
mod template;

use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

use crate::{model::Failure, output::Terminal};

/// See what Argo Rollouts will write at every canary step, with no cluster
#[derive(Parser)]
#[command(
    name = "rollcast",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  rollcast plan manifests/

Exit codes:
  0  done: no difference, and no error finding
  1  `diff` found differences, or `check` an error
  2  could not do the job"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour; auto honours NO_COLOR
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        display_order = 100
    )]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Plan(plan::Args),
    Render(render::RenderArgs),
    Diff(render::DiffArgs),
    Check(check::Args),
    Route(route::Args),
    Build(build::Args),
    Apps(apps::Args),
    Nodes(nodes::Args),
    Argocd(argocd::Args),
    #[command(hide = true)]
    FillTemplate,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  \
            rollcast completions bash > ~/.local/share/bash-completion/completions/rollcast")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum TextOrJson {
    #[default]
    Text,
    Json,
}

impl TextOrJson {
    fn pick(self, text: impl FnOnce() -> String, json: impl FnOnce() -> String) -> String {
        match self {
            TextOrJson::Text => text(),
            TextOrJson::Json => json(),
        }
    }
}

/// A job that was done.
#[derive(Default)]
struct Done {
    stdout: Vec<String>,
    /// There are differences, or findings that fail the run.
    is_failing: bool,
}

impl From<String> for Done {
    fn from(text: String) -> Done {
        Done {
            stdout: vec![text],
            is_failing: false,
        }
    }
}

type Outcome = Result<Done, Failure>;

/// The exit code of a run that has told its errors.
const FAILED: u8 = 2;

pub fn main() -> ExitCode {
    let Cli { command, color } = Cli::parse();
    let terminal = Terminal::new(color);
    let outcome = match command {
        Command::Plan(args) => plan::run(args, &terminal),
        Command::Render(args) => render::render(args, &terminal),
        Command::Diff(args) => render::diff(args, &terminal),
        Command::Check(args) => check::run(args, &terminal),
        Command::Route(args) => route::run(args, &terminal),
        Command::Build(args) => build::run(args, &terminal),
        Command::Apps(args) => apps::run(args, &terminal),
        Command::Nodes(args) => nodes::run(args, &terminal),
        Command::Argocd(args) => argocd::run(args, &terminal),
        Command::FillTemplate => template::serve(),
        Command::Completions { shell } => Ok(completions(shell).into()),
    };
    match outcome.and_then(|done| Ok(terminal.print(&done.stdout).map(|()| done.is_failing)?)) {
        Ok(is_failing) => ExitCode::from(u8::from(is_failing)),
        Err(failure) => {
            terminal.fail(&failure);
            ExitCode::from(FAILED)
        }
    }
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rollcast", &mut script);
    String::from_utf8_lossy(&script).into()
}
