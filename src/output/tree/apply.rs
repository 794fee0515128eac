//! Writes the changes to a tree. Every new text is on disk, beside its file, before the first file is replaced.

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

pub fn apply(out: &Path, tree: &TreeDiff) -> Result<()> {
    tree.temporary
        .iter()
        .try_for_each(|file| remove(out, file))?;
    let files: Vec<_> = tree
        .changes
        .iter()
        .map(|change| (out.join(&change.path), change.new))
        .collect();
    let mut made = Vec::new();
    let staged = stage(&files, &mut made).inspect_err(|_| {
        made.iter()
            .rev()
            .for_each(|folder| drop(fs::remove_dir(folder)))
    })?;
    let (written, stale): (Vec<_>, Vec<_>) = files
        .iter()
        .zip(staged)
        .partition(|((_, text), _)| text.is_some());
    written
        .into_par_iter()
        .try_for_each(|((file, _), staged)| {
            staged
                .persist(file)
                .map_err(|error| unwritable(file, &error.error))
        })?;
    stale.into_iter().try_for_each(|((file, _), probe)| {
        drop(probe);
        remove(out, file)
    })
}

/// A stale file gets an empty one, which proves that its folder can be changed.
fn stage(files: &[(PathBuf, Option<&str>)], made: &mut Vec<PathBuf>) -> Result<Vec<TempPath>> {
    let folders: BTreeSet<_> = files
        .iter()
        .flat_map(|(file, _)| file.ancestors().skip(1))
        .collect();
    for folder in folders
        .into_iter()
        .filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())
    {
        fs::create_dir(folder).map_err(|error| unwritable(folder, &error))?;
        made.push(folder.into());
    }
    files
        .par_iter()
        .map(|(file, text)| {
            temporary::beside(file, text.unwrap_or_default())
                .map_err(|error| unwritable(file, &error))
        })
        .collect()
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
