//! Globs: those that filter paths, and those that find them.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};
use walkdir::{DirEntry, WalkDir};

use super::{Root, display, text::unreadable};
use crate::model::{Application, Problem, Result, limits};

/// In these, `*` crosses `/`.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    patterns: Vec<Glob>,
    set: GlobSet,
}

impl PartialEq for Globs {
    fn eq(&self, other: &Globs) -> bool {
        self.patterns == other.patterns
    }
}

impl Globs {
    /// As people type them, perhaps with `./` before or `/` after.
    pub fn new(patterns: &[String]) -> Result<Globs> {
        let glob = |text: &String| Glob::new(text.trim_start_matches("./").trim_end_matches('/'));
        Globs::of(patterns.iter().map(glob))
    }

    /// As Argo CD reads `include` and `exclude`.
    pub fn as_in_argo_cd(patterns: &[String]) -> Result<Globs> {
        let stated = patterns.iter().filter(|text| !text.is_empty());
        Globs::of(stated.map(|text| Application::glob(text)))
    }

    fn of(patterns: impl Iterator<Item = Result<Glob, globset::Error>>) -> Result<Globs> {
        let patterns = patterns.collect::<Result<Vec<_>, _>>().map_err(malformed)?;
        let set = GlobSet::new(&patterns).map_err(malformed)?;
        Ok(Globs { patterns, set })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.set.is_match(path)
    }

    /// Whether a walk of `folder` leaves out what lies at `below`. A glob may name it alone, from
    /// that folder, or by its whole path.
    pub fn exclude(&self, folder: &Path, below: &Path) -> bool {
        !self.is_empty()
            && (self.matches(below)
                || self.matches(below.file_name().unwrap_or_default())
                || self.matches(display(&folder.join(below))))
    }
}

fn malformed(error: globset::Error) -> Problem {
    Problem::new(
        error.to_string(),
        "write a glob such as `apps/*` or `*.secret.yaml`",
    )
}

pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// The paths from `folder` that a glob matches, in order. As in a shell, `*` stays within a name
/// and passes over hidden ones.
pub fn find(root: &Root, folder: &Path, pattern: &str) -> Result<Vec<String>> {
    find_where(root, folder, pattern, |_| true)
}

/// As [`find`], but only the paths of a wanted type. A link has the type of its target.
pub fn find_where(
    root: &Root,
    folder: &Path,
    pattern: &str,
    has_type: impl Fn(&DirEntry) -> bool,
) -> Result<Vec<String>> {
    let pattern = display(Path::new(pattern));
    let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
    let glob = glob.map_err(malformed)?.compile_matcher();
    let parts: Vec<_> = pattern.split('/').collect();
    let fixed = parts
        .iter()
        .take_while(|part| !part.contains(WILDCARDS))
        .count();
    let depth = if pattern.contains("**") {
        usize::MAX
    } else {
        parts.len() - fixed
    };
    let fixed = PathBuf::from(parts[..fixed].join("/"));
    let start = root.at(folder).join(&fixed);
    if !start.exists() {
        return Ok(Vec::new());
    }
    let path_of =
        |entry: &DirEntry| fixed.join(entry.path().strip_prefix(&start).unwrap_or(entry.path()));
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(is_hidden || root.is_out(entry))
    };
    let walk = WalkDir::new(&start).follow_links(true).max_depth(depth);
    // Siblings sort as their paths do, which spares cutting out their names.
    let walk = walk.sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    let entries = walk.into_iter().filter_entry(is_wanted);
    let mut matches = Vec::new();
    for (count, entry) in entries.enumerate() {
        limits::FILES.check(count)?;
        let entry = match entry {
            Ok(entry) => entry,
            // A dangling link hides nothing.
            Err(error) if error.path().is_some_and(|path| !path.exists()) => continue,
            Err(error) => return Err(unreadable(&folder.join(&fixed), &error.into())),
        };
        let path = display(&path_of(&entry));
        if path != "." && has_type(&entry) && glob.is_match(&path) {
            matches.push(path);
        }
    }
    Ok(matches)
}
