//! What a render would change in the output folder. Nothing is written here.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::{Folder, marker, temporary};
use crate::{
    model::{AppName, Failure, Problem, Result},
    read::{decode, display},
};

/// A file to add, replace or remove.
pub struct Change<'a> {
    /// The folder of its Rollout, and its own path.
    pub folder: String,
    pub path: String,
    pub old: Option<String>,
    pub new: Option<&'a str>,
}

/// Which generated files go, beside stale ones in the folders just rendered.
#[derive(PartialEq)]
pub enum Prune {
    Nothing,
    /// Those of Rollouts that were rendered from paths on the command line.
    Rollouts,
    /// Those of any app but these, which were left out.
    AppsBut(Vec<AppName>),
}

#[derive(Default)]
pub struct TreeDiff<'a> {
    /// By path.
    pub changes: Vec<Change<'a>>,
    pub unchanged: usize,
    /// What a killed run left behind.
    pub(super) temporary: Vec<PathBuf>,
}

pub fn compare<'a>(
    out: &Path,
    folders: &'a [Folder],
    prune: &Prune,
) -> Result<TreeDiff<'a>, Failure> {
    super::check_paths(folders)?;
    let mut parts = Failure::gather(
        folders
            .par_iter()
            .with_max_len(16)
            .map(|folder| of_folder(out, folder, prune))
            .collect::<Vec<_>>(),
    )?;
    if *prune != Prune::Nothing {
        let wanted = folders
            .iter()
            .flat_map(|folder| &folder.files)
            .map(|(path, _)| path.as_str())
            .collect();
        parts.push(leftovers(out, "", &wanted, |app| match prune {
            Prune::AppsBut(kept) => !kept.contains(app),
            _ => *app == AppName::Unnamed,
        })?);
    }
    let mut whole = TreeDiff::default();
    for part in parts {
        whole.changes.extend(part.changes);
        whole.temporary.extend(part.temporary);
        whole.unchanged += part.unchanged;
    }
    whole.changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(whole)
}

fn of_folder<'a>(out: &Path, folder: &'a Folder, prune: &Prune) -> Result<TreeDiff<'a>, Failure> {
    let mut parents = BTreeSet::new();
    for (path, _) in &folder.files {
        parents.extend(path.match_indices('/').map(|(end, _)| &path[..end]));
    }
    for parent in parents {
        expect(&out.join(parent), fs::FileType::is_dir)?;
    }
    let wanted = folder.files.iter().map(|(path, _)| path.as_str()).collect();
    let mut tree = if *prune == Prune::Nothing {
        leftovers(out, &folder.path, &wanted, |app| *app == folder.app)?
    } else {
        TreeDiff::default()
    };
    let olds = Failure::gather(folder.files.iter().map(|(path, _)| generated(out, path)))?;
    for ((path, new), old) in folder.files.iter().zip(olds) {
        if old.as_ref() == Some(new) {
            tree.unchanged += 1;
        } else {
            tree.changes.push(Change {
                folder: folder.path.clone(),
                path: path.clone(),
                old,
                new: Some(new),
            });
        }
    }
    Ok(tree)
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::new(
        format!("cannot read {}: {error}", display(path)),
        "check the output folder and its permissions",
    )
}

/// Whether the path exists. If it does it must be of the wanted type, which a link never is.
fn expect(path: &Path, is_wanted: fn(&fs::FileType) -> bool) -> Result<bool> {
    match path.symlink_metadata().map(|metadata| metadata.file_type()) {
        Ok(found) if is_wanted(&found) => Ok(true),
        Ok(found) => {
            let what = if found.is_symlink() {
                "a symbolic link, and rollcast writes through none"
            } else {
                "in the way of the tree"
            };
            Err(Problem::new(
                format!("{} is {what}", display(path)),
                "move it away, or render to another folder",
            ))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(unreadable(path, &error)),
    }
}

/// The text of the file at a path that is to be written, which must be rollcast's own.
fn generated(out: &Path, path: &str) -> Result<Option<String>> {
    let file = out.join(path);
    if !expect(&file, fs::FileType::is_file)? {
        return Ok(None);
    }
    let (text, _) = decode(&fs::read(&file).map_err(|error| unreadable(&file, &error))?);
    match marker::owner(path, &text) {
        Some(_) => Ok(Some(text)),
        None => Err(Problem::new(
            format!(
                "rollcast did not write {} at this path, and will not overwrite it",
                display(&file)
            ),
            "move or delete it, or render to another folder",
        )),
    }
}

/// The generated files below `root` that are no longer wanted.
fn leftovers<'a>(
    out: &Path,
    root: &str,
    wanted: &HashSet<&str>,
    is_ours: impl Fn(&AppName) -> bool,
) -> Result<TreeDiff<'a>> {
    let mut tree = TreeDiff::default();
    let walk = WalkDir::new(out.join(root)).into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = match entry.map_err(io::Error::from) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            other => other.map_err(|error| unreadable(&out.join(root), &error))?,
        };
        let path = display(entry.path().strip_prefix(out).unwrap_or(entry.path()));
        if !entry.file_type().is_file() || wanted.contains(&*path) {
            continue;
        }
        if is_left_by_a_killed_run(entry.path())? {
            tree.temporary.push(entry.into_path());
        } else if let Some(app) = owner(entry.path(), &path)?
            && is_ours(&app)
        {
            let depth = Folder::parts(&app, "", "").count();
            let folder = path.split('/').take(depth).collect::<Vec<_>>().join("/");
            tree.changes.push(Change {
                folder,
                old: generated(out, &path)?,
                path,
                new: None,
            });
        }
    }
    Ok(tree)
}

fn owner(file: &Path, path: &str) -> Result<Option<AppName>> {
    if !marker::may_be_generated(path) {
        return Ok(None);
    }
    Ok(marker::owner(path, &start_of(file)?))
}

/// `.rollcast-backup.tmp` has the form of a temporary file's name, so the text decides too.
fn is_left_by_a_killed_run(file: &Path) -> Result<bool> {
    if !temporary::has_name(file) {
        return Ok(false);
    }
    Ok(marker::could_open(&start_of(file)?))
}

/// Only the start is read, as the file may be anything of the user's.
fn start_of(file: &Path) -> Result<String> {
    let mut start = Vec::new();
    let read = fs::File::open(file).and_then(|open| open.take(16 << 10).read_to_end(&mut start));
    read.map_err(|error| unreadable(file, &error))?;
    Ok(decode(&start).0)
}
