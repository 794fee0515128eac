//! Charts and kustomizations, built by the real programs as Argo CD builds them.
//!
//! No shell takes part, and nothing is written into the input: a build that needs an edit or a
//! dependency runs in a copy.

pub mod chart;
mod helm;
pub mod kustomization;
mod kustomize;
pub mod pull;
mod redact;
mod scratch;

use std::{
    ffi::OsStr,
    fmt, io,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use super::{Description, Reader, Root, Source, display, objects::Medium};
use crate::model::{Problem, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Helm,
    Kustomize,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Tool::Helm => "helm",
            Tool::Kustomize => "kustomize",
        })
    }
}

/// One source of an app, on its way through a tool.
struct Build<'a> {
    root: &'a Root,
    app: &'a Description,
    source: &'a Source,
    folder: &'a Path,
}

impl Tool {
    /// The tool that a file of this name is for.
    pub fn of_file(path: &Path) -> Option<Tool> {
        match path.file_name()?.to_str()? {
            chart::FILE => Some(Tool::Helm),
            name if kustomization::FILES.contains(&name) => Some(Tool::Kustomize),
            _ => None,
        }
    }

    /// Whether a file is a tool's on some disk: those of macOS and Windows ignore case.
    pub fn may_take(name: &OsStr) -> bool {
        let mut known = kustomization::FILES.iter().chain([&chart::FILE]);
        known.any(|known| name.eq_ignore_ascii_case(known))
    }

    /// The tool that builds a source, and the folder that it is given. None for plain files.
    pub fn of_source(root: &Root, source: &Source) -> Option<(Tool, PathBuf)> {
        let path = &source.path;
        let tool = match source.reader {
            Reader::Stdin | Reader::Files => return None,
            Reader::Helm => Tool::Helm,
            Reader::Kustomize => Tool::Kustomize,
            Reader::Detected if Tool::of_file(path).is_some() && !root.at(path).is_dir() => {
                return Some((Tool::of_file(path)?, path.parent()?.into()));
            }
            // Where a folder is both, Argo CD picks Kustomize.
            Reader::Detected if kustomization::file_in(root, path).is_some() => Tool::Kustomize,
            Reader::Detected if root.at(path).join(chart::FILE).is_file() => Tool::Helm,
            Reader::Detected => return None,
        };
        Some((tool, path.clone()))
    }

    pub(super) fn build(
        self,
        root: &Root,
        app: &Description,
        source: &Source,
        folder: &Path,
    ) -> Result<(String, Medium)> {
        let build = Build {
            root,
            app,
            source,
            folder,
        };
        match self {
            Tool::Helm => helm::build(&build),
            Tool::Kustomize => kustomize::build(&build),
        }
    }

    /// What a build would refuse before it runs the tool. A chart that is given nothing is
    /// rendered, as only that tells whether it needs values.
    pub(super) fn check(
        self,
        root: &Root,
        app: &Description,
        source: &Source,
        folder: &Path,
    ) -> Result<()> {
        let build = Build {
            root,
            app,
            source,
            folder,
        };
        match self {
            Tool::Helm if source.helm.is_empty() => helm::build(&build).map(drop),
            Tool::Helm => helm::chart(&build).map(drop),
            Tool::Kustomize => kustomize::includes(&build).map(drop),
        }
    }

    fn cannot_run(self, folder: &Path, error: &io::Error) -> Problem {
        let programs = match self {
            Tool::Helm => "helm",
            Tool::Kustomize => "kustomize or kubectl",
        };
        let message = format!(
            "{} needs {self}, which cannot be run: {error}",
            display(folder)
        );
        let remedy = format!("put {programs} on the PATH, or pipe the built manifests to `-`");
        Problem::new(message, remedy)
    }
}

fn run(command: &mut Command) -> io::Result<Output> {
    command.stdin(Stdio::null()).output()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).trim().into()
}

/// Why an app is skipped that would have a tool reach the network.
pub(super) fn needs_network(what: &str) -> Problem {
    let message = format!("it needs {what} from the network");
    Problem::new(message, "pass --fetch to download it").skipping()
}
