//! Which files of a directory are input.

use std::path::Path;

use globset::{Glob, GlobSet};
use walkdir::{DirEntry, WalkDir};

use super::{Input, Source, display, text::unreadable, tools::Tool};
use crate::model::{Failure, Problem, Result};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Walk {
    #[default]
    Whole,
    /// As Argo CD reads a directory app: links to folders are not followed.
    ArgoCd { recurse: bool },
}

impl Walk {
    /// Whether a file that does not parse is passed over, as Argo CD does with YAML that is no manifest.
    pub(super) fn forgives(self, path: &Path, text: &str) -> bool {
        let is_yaml = path
            .extension()
            .is_some_and(|extension| extension != "json");
        self != Walk::Whole && is_yaml && !(text.contains("apiVersion:") && text.contains("kind:"))
    }
}

pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let globs = patterns
        .iter()
        .map(|pattern| Glob::new(pattern.trim_start_matches("./").trim_end_matches('/')));
    let set = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
    set.map_err(|error| {
        Problem::new(
            error.to_string(),
            "write a glob such as `tests/*` or `*.secret.yaml`",
        )
    })
}

pub fn directory(root: &Path, source: &Source) -> Result<Vec<Input>, Failure> {
    let depth = if source.walk == (Walk::ArgoCd { recurse: false }) {
        1
    } else {
        usize::MAX
    };
    let walk = WalkDir::new(root)
        .min_depth(1)
        .max_depth(depth)
        .follow_links(source.walk == Walk::Whole);
    let entries = walk
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_left_out(entry, root, source));
    let (mut inputs, mut problems) = (Vec::new(), Vec::new());
    for entry in entries {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                problems.extend(walk_error(&error, root, source));
                continue;
            }
        };
        let path = entry.path();
        match Tool::of_file(path) {
            _ if entry.file_type().is_dir() => {}
            Some(_) if source.raw => {}
            Some(tool) if entry.depth() == 1 => return Ok(vec![Input::Built(tool, root.into())]),
            Some(tool) => problems.push(nested(tool, path)),
            None if is_manifest_file(path) => inputs.push(Input::File(entry.into_path())),
            None if source.walk != Walk::Whole
                && path.extension().is_some_and(|end| end == "jsonnet") =>
            {
                let message = format!(
                    "{} is Jsonnet, and its objects would be pruned",
                    display(path)
                );
                problems.push(Problem::new(
                    message,
                    "render it to YAML, or deploy it as an app of its own",
                ));
            }
            None => {}
        }
    }
    Failure::of(problems).map(|()| inputs)
}

fn is_manifest_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

fn is_left_out(entry: &DirEntry, root: &Path, source: &Source) -> bool {
    let is_out = |out: &Path| entry.path().canonicalize().is_ok_and(|own| own == out);
    entry.file_name() == ".git"
        || is_excluded(entry.path(), root, source)
        || (entry.file_type().is_dir() && source.out.as_deref().is_some_and(is_out))
}

/// A glob may name the path as typed, the path below the folder, or the bare name.
fn is_excluded(path: &Path, root: &Path, source: &Source) -> bool {
    let name = path.file_name().unwrap_or_default();
    source
        .exclude
        .iter()
        .filter(|globs| !globs.is_empty())
        .any(|globs| {
            globs.is_match(display(path))
                || globs.is_match(name)
                || path
                    .strip_prefix(root)
                    .is_ok_and(|below| globs.is_match(below))
        })
}

/// A loop loses nothing, and neither does a dangling link that is not named as a manifest.
fn walk_error(error: &walkdir::Error, root: &Path, source: &Source) -> Option<Problem> {
    let (path, cause) = (error.path().unwrap_or(root), error.io_error()?);
    let is_harmless = path.is_symlink() && !path.exists() && !is_manifest_file(path);
    (!is_harmless && !is_excluded(path, root, source)).then(|| unreadable(path, cause))
}

fn nested(tool: Tool, file: &Path) -> Problem {
    let folder = display(file.parent().unwrap_or(file));
    Problem::new(
        format!(
            "{} must be built by {tool}, and lies inside a folder of plain manifests",
            display(file)
        ),
        format!(
            "name {folder} as the PATH or as an app in rollcast.yaml, --exclude it, or read its files with --raw"
        ),
    )
}
