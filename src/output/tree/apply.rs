//! Writes the changes to a tree. Every new text is on disk before the first file is replaced.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use tempfile::TempPath;

use super::{compare::TreeDiff, temporary};
use crate::{
    model::{Problem, Result},
    read::display,
};

pub(super) fn unwritable(path: &Path, error: &io::Error) -> Problem {
    Problem::new(
        format!("cannot write {}: {error}", display(path)),
        "make room or grant permission, and render again",
    )
}

/// A file, and its new text. A stale file has none.
type Write<'a> = (PathBuf, Option<&'a str>);

pub fn apply(out: &Path, tree: &TreeDiff) -> Result<()> {
    for file in &tree.temporary {
        remove(out, file)?;
    }
    let changes = tree.changes.iter();
    let writes = Vec::from_iter(changes.map(|change| (out.join(&change.path), change.new)));
    let mut new_folders = Vec::new();
    let staged = make_folders(&writes, &mut new_folders).and_then(|()| stage(&writes));
    if staged.is_err() {
        for folder in new_folders.iter().rev() {
            drop(fs::remove_dir(folder));
        }
    }
    let mut fresh = Vec::new();
    let mut stale = Vec::new();
    for ((file, text), temporary) in writes.iter().zip(staged?) {
        match text {
            Some(_) => fresh.push((file, temporary)),
            None => stale.push((file, temporary)),
        }
    }
    fresh.into_par_iter().try_for_each(|(file, temporary)| {
        let renamed = temporary.persist(file);
        renamed.map_err(|error| unwritable(file, &error.error))
    })?;
    for (file, probe) in stale {
        drop(probe);
        remove(out, file)?;
    }
    Ok(())
}

/// Makes the missing folders, parents first, and lists them in `made`.
fn make_folders(writes: &[Write], made: &mut Vec<PathBuf>) -> Result<()> {
    let folders = writes.iter().flat_map(|(file, _)| file.ancestors().skip(1));
    for folder in BTreeSet::from_iter(folders) {
        if !folder.as_os_str().is_empty() && !folder.is_dir() {
            fs::create_dir(folder).map_err(|error| unwritable(folder, &error))?;
            made.push(folder.into());
        }
    }
    Ok(())
}

/// A stale file gets an empty one, which proves that its folder can be changed.
fn stage(writes: &[Write]) -> Result<Vec<TempPath>> {
    let stage_one = |(file, text): &Write| {
        let staged = temporary::beside(file, text.unwrap_or_default());
        staged.map_err(|error| unwritable(file, &error))
    };
    writes.par_iter().map(stage_one).collect()
}

/// Removes a file, and the folders below `out` that this leaves empty.
fn remove(out: &Path, file: &Path) -> Result<()> {
    fs::remove_file(file).map_err(|error| unwritable(file, &error))?;
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != out) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
