//! The flags that say where a plan begins.

use std::path::PathBuf;

use super::input::Input;
use crate::{
    model::{Failure, Problem},
    pipeline::{Job, Start},
    read,
};

#[derive(clap::Args)]
pub struct StartFlags {
    /// Begin at this file or folder, at rest, and sync the input onto it
    #[arg(long, value_name = "PATH", help_heading = "Start")]
    base: Option<PathBuf>,
    /// Begin at what `kubectl get rollouts,replicasets,services,ingresses -o yaml` printed, or - for
    /// stdin. With a PATH, --app or --config, sync those manifests onto it
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "base",
        help_heading = "Start"
    )]
    live: Option<PathBuf>,
}

impl StartFlags {
    pub fn job(self, mut input: Input) -> Result<Job, Failure> {
        let has_manifests =
            !input.paths.is_empty() || !input.app.is_empty() || input.config.is_some();
        let start = match self.live {
            None => self.base.map(Start::Base),
            Some(dump) if !has_manifests => {
                input.paths = vec![dump];
                Some(Start::Dump)
            }
            Some(dump) if dump.as_os_str() == "-" && input.paths.contains(&dump) => {
                let message = "both the dump and the manifests are to come from stdin";
                return Err(Problem::new(message, "put one of the two in a file").into());
            }
            Some(dump) => Some(Start::Live(read::app_at(&dump)?)),
        };
        Ok(Job {
            start,
            ..input.job(None)?
        })
    }
}
