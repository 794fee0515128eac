//! `rollcast apps`.

use rayon::prelude::*;

use super::{Outcome, Terminal, TextOrJson, input::Input};
use crate::output::apps::{self, Listed};

/// List the apps of a repository: where each is defined, and why any is skipped
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast apps
  rollcast apps --app 'shop-*' --format json")]
pub struct Args {
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    let job = args.input.job(None)?;
    job.tell_notes(terminal);
    let listed = |app| Listed::new(app, job.check(app).err());
    let listed: Vec<_> = job.apps.par_iter().with_max_len(1).map(listed).collect();
    let text = args
        .format
        .pick(|| apps::text(&listed, terminal.out), || apps::json(&listed));
    Ok(text.into())
}
