//! The flags that say where a plan begins.

use std::path::PathBuf;

use super::{Terminal, base, input::Input};
use crate::{
    model::Failure,
    pipeline::{Job, StartFrom},
};

#[derive(clap::Args)]
pub struct StartFlags {
    /// Say what changes since the merge base with this Git ref, or since this file or folder
    #[arg(long, value_name = "REF|PATH", help_heading = "Start")]
    base: Option<PathBuf>,
    /// Begin at what `kubectl get rollouts,replicasets,services,ingresses -o yaml` printed, or -
    /// for stdin. With a PATH, --app or --config, sync those manifests onto it
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "base",
        help_heading = "Start"
    )]
    live: Option<PathBuf>,
}

/// Which of a repository's apps a command works on, where there is a base.
#[derive(PartialEq)]
pub enum Apps {
    All,
    Changed,
}

impl StartFlags {
    pub fn job(self, mut input: Input, apps: Apps, terminal: &Terminal) -> Result<Job, Failure> {
        if let Some(name) = &self.base {
            let input = base::with_relative_paths(input);
            let mut job = input.job(None)?;
            let mut base = base::resolve(name, &input, &job, terminal)?;
            if job.is_repository && apps == Apps::Changed {
                base.narrow(&mut job);
            }
            job.start = Some(StartFrom::Base(base.into()));
            return Ok(job);
        }
        let has_manifests =
            !input.paths.is_empty() || !input.app.is_empty() || input.config.is_some();
        let start = match self.live {
            None => None,
            Some(dump) if !has_manifests => {
                input.paths = vec![dump];
                Some(StartFrom::Dump)
            }
            Some(dump) => Some(StartFrom::Live(input.dump(&dump)?.into())),
        };
        Ok(Job {
            start,
            ..input.job(None)?
        })
    }
}
