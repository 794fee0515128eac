//! rollcast shows, with no cluster, what the Argo Rollouts controller will do at every step of a
//! Rollout.
//!
//! The product is the command line. A program that embeds it gets [`plan`], which returns the JSON
//! that `rollcast plan --format json` prints.
//!
//! ```
//! let manifests = "
//! apiVersion: argoproj.io/v1alpha1
//! kind: Rollout
//! metadata: {name: shop}
//! spec: {replicas: 4, strategy: {canary: {steps: [{setWeight: 25}]}}}
//! ";
//! let plan: serde_json::Value = serde_json::from_str(&rollcast::plan(manifests, "promote")?)?;
//! assert_eq!(plan["rollouts"][0]["frames"][1]["pods"]["new"]["desired"], 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod change;
mod check;
mod cli;
mod forecast;
mod lower;
mod model;
mod output;
mod pipeline;
mod read;
mod router;
mod timeline;
mod traffic;
mod yaml;

use std::{fmt, process::ExitCode};

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    cli::main()
}

/// The plan of each Rollout in a YAML stream, for a scenario such as `promote` or
/// `abort@last`.
///
/// # Errors
/// Where `rollcast plan` would exit 2: the text cannot be read, or a Rollout cannot be planned.
pub fn plan(manifests: &str, scenario: &str) -> Result<String, Error> {
    pipeline::plan::json_of_text(manifests, scenario).map_err(Error)
}

/// What went wrong. It displays as the command line prints it, with the line and the remedy.
#[derive(Debug)]
pub struct Error(model::Failure);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.0.iter().try_for_each(|problem| {
            f.write_str(&output::diagnostic::problem(problem, output::Paint(false)))
        })
    }
}

impl std::error::Error for Error {}
