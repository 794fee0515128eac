//! `rollcast nodes`.

use std::path::{Path, PathBuf};

use super::{Outcome, Terminal, input::Input};
use crate::{
    model::{App, Failure, Kind, Problem},
    output::nodes::{self, RunbookReport},
    read,
    router::table::nodes::runbooks,
};

const NODE: Kind = Kind::new("", "Node");

/// Explain each selector in target-node-labels, and print the commands that prepare the nodes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast nodes manifests/
  kubectl get nodes -o yaml | rollcast nodes manifests/ --nodes - --exclude-zone eu-west-1a")]
pub struct Args {
    /// The output of `kubectl get nodes -o yaml`, or - for stdin: shows who is in and who is out
    #[arg(long, value_name = "FILE")]
    nodes: Option<PathBuf>,
    /// Take this zone's nodes out too, with no edit to the manifests first
    #[arg(long, value_name = "ZONE", value_delimiter = ',')]
    exclude_zone: Vec<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: super::TextOrJson,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    let listing = args.nodes.as_deref().map(read_nodes).transpose()?;
    let nodes: Option<Vec<_>> = listing.as_ref().map(|listing| listing.all(&NODE).collect());
    let apps = args.input.job(None)?.each(terminal, |app, run| {
        let forecast = run.forecast(app);
        let installed = forecast.installed();
        let runbooks = runbooks(&installed, &args.exclude_zone, nodes.as_deref())?;
        Ok(runbooks
            .into_iter()
            .map(|runbook| RunbookReport::new(&forecast.app.name, runbook))
            .collect::<Vec<_>>())
    })?;
    let entries: Vec<_> = apps.into_iter().flatten().collect();
    if !args.exclude_zone.is_empty() && entries.iter().all(|entry| entry.ignored) {
        let remedy = "only `instance` targets are nodes; for `ip` targets, \
            use AWS's zonal shift or move the pods";
        return Err(Problem::new(
            "no load balancer here has nodes as targets, so no zone can be taken out",
            remedy,
        )
        .into());
    }
    Ok(args
        .format
        .pick(
            || nodes::text(&entries, terminal.out),
            || nodes::json(&entries),
        )
        .into())
}

fn read_nodes(file: &Path) -> Result<App, Failure> {
    let listing = read::app_at(file)?;
    if listing.all(&NODE).next().is_none() {
        return Err(Problem::new(
            format!("{} has no Node", read::display(file)),
            "give it the output of `kubectl get nodes -o yaml`",
        )
        .into());
    }
    Ok(listing)
}
