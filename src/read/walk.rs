//! Which files of a directory are input.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::{Description, Reader, Root, Source, Walk, display, text::unreadable, tools::Tool};
use crate::model::{Failure, Problem, Result};

pub fn files(root: &Root, app: &Description, source: &Source) -> Result<Vec<PathBuf>, Failure> {
    let is_argo_cd = source.directory.walk != Walk::Whole;
    let as_input = |path: PathBuf| match Tool::of_file(&path) {
        Some(_) if is_argo_cd => Ok(Some(path)),
        Some(_) if source.reader == Reader::Files => Ok(None),
        Some(tool) => Err(nested(tool, &path)),
        None => Ok(Some(path)),
    };
    let entries = entries(root, app, source).into_iter();
    Failure::gather(entries.filter_map(|entry| entry.and_then(as_input).transpose()))
}

/// As [`files`], for a folder that has nothing but plain files. Most apps are such, and the listing
/// then spares asking the disk for each tool's file.
pub fn files_if_flat(root: &Root, app: &Description, source: &Source) -> Option<Vec<PathBuf>> {
    let start = root.at(&source.path);
    let walker = Walker {
        root,
        app,
        source,
        start: &start,
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(&start).min_depth(1) {
        let entry = entry.ok()?;
        if !entry.file_type().is_file() || Tool::may_take(entry.file_name()) {
            return None;
        }
        if !walker.is_excluded(entry.path()) {
            files.extend(walker.input(&entry).ok()?);
        }
    }
    files.sort();
    (!files.is_empty()).then_some(files)
}

/// The files that may be manifests, and those that a tool must build.
pub fn entries(root: &Root, app: &Description, source: &Source) -> Vec<Result<PathBuf>> {
    let start = root.at(&source.path);
    let walker = Walker {
        root,
        app,
        source,
        start: &start,
    };
    let entries = match source.directory.walk {
        Walk::Whole => walker.through_links(),
        Walk::ArgoCd { recurse: true, .. } => walker.wanted(WalkDir::new(&start)),
        Walk::ArgoCd { recurse: false, .. } => walker.wanted(WalkDir::new(&start).max_depth(1)),
    };
    let files = entries.into_iter().map(|entry| match entry {
        Ok(entry) => walker.input(&entry),
        Err(error) => walker.tolerate(&error).map(|()| None),
    });
    files.filter_map(Result::transpose).collect()
}

pub fn has_manifest_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Editors and operating systems keep their own files under such names.
pub fn is_hidden(below: &Path) -> bool {
    below
        .iter()
        .any(|name| name.as_encoded_bytes().starts_with(b"."))
}

struct Walker<'a> {
    root: &'a Root,
    app: &'a Description,
    source: &'a Source,
    /// The source's folder on disk.
    start: &'a Path,
}

impl Walker<'_> {
    /// To guard against loops costs more than a small folder's whole walk, and few have a link.
    fn through_links(&self) -> Vec<Result<DirEntry, walkdir::Error>> {
        let entries = self.wanted(WalkDir::new(self.start));
        if entries.iter().flatten().any(DirEntry::path_is_symlink) {
            return self.wanted(WalkDir::new(self.start).follow_links(true));
        }
        entries
    }

    fn wanted(&self, walk: WalkDir) -> Vec<Result<DirEntry, walkdir::Error>> {
        // Links can lead to one folder by ever more ways, and it is walked once.
        let mut walked = HashSet::new();
        let is_wanted = |entry: &DirEntry| {
            if entry.file_name() == ".git" || self.is_excluded(entry.path()) {
                return false;
            }
            if !entry.file_type().is_dir() {
                return true;
            }
            let real = entry.path().canonicalize().unwrap_or(entry.path().into());
            !self.root.is_out(entry) && walked.insert(real)
        };
        let entries = walk.min_depth(1).sort_by_file_name().into_iter();
        entries.filter_entry(is_wanted).collect()
    }

    fn below<'p>(&self, on_disk: &'p Path) -> &'p Path {
        on_disk.strip_prefix(self.start).unwrap_or(on_disk)
    }

    fn input(&self, entry: &DirEntry) -> Result<Option<PathBuf>> {
        let below = self.below(entry.path());
        let path = self.source.path.join(below);
        let is_input = match &self.source.directory.walk {
            Walk::Whole => {
                let is_known = has_manifest_extension(&path) || Tool::of_file(&path).is_some();
                is_known && entry.file_type().is_file()
            }
            walk => walk.chooses(below) && is_manifest_to_argo_cd(entry, &path)?,
        };
        if is_input || entry.path_is_symlink() && entry.file_type().is_dir() {
            self.root.confine(self.app, &path)?;
        }
        Ok(is_input.then_some(path))
    }

    fn is_excluded(&self, on_disk: &Path) -> bool {
        self.source.excludes(self.below(on_disk))
    }

    /// A loop loses nothing, and neither does a dangling link that is not named as a manifest.
    fn tolerate(&self, error: &walkdir::Error) -> Result<()> {
        let on_disk = error.path().unwrap_or(self.start);
        let below = self.below(on_disk);
        let is_dangling = on_disk.is_symlink() && !on_disk.exists();
        let is_harmless = is_dangling && (is_hidden(below) || !has_manifest_extension(below));
        match error.io_error() {
            Some(cause) if !is_harmless && !self.is_excluded(on_disk) => {
                Err(unreadable(&self.source.path.join(below), cause))
            }
            _ => Ok(()),
        }
    }
}

/// Argo CD follows a link only to a file, and knows its extensions only in lower case.
fn is_manifest_to_argo_cd(entry: &DirEntry, path: &Path) -> Result<bool> {
    let is_file = match entry.path().metadata() {
        Ok(metadata) => metadata.is_file(),
        // A sidecar may lack the link's target. It is read, and fails, lest its objects be pruned.
        Err(_) => !is_hidden(Path::new(entry.file_name())),
    };
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("yaml" | "yml" | "json") => Ok(is_file),
        Some("jsonnet") if is_file => {
            let message = format!("{} is Jsonnet, which rollcast does not run", display(path));
            Err(Problem::new(
                message,
                "render it to YAML, or deploy it as an app of its own",
            )
            .skipping())
        }
        _ => Ok(false),
    }
}

fn nested(tool: Tool, file: &Path) -> Problem {
    let folder = display(file.parent().unwrap_or(file));
    let file = display(file);
    let message =
        format!("{file} must be built by {tool}, and lies inside a folder of plain manifests");
    let remedy = format!(
        "name {folder} as the PATH or as an app in rollcast.yaml, --exclude it, or read its files \
         with --raw"
    );
    Problem::new(message, remedy)
}
