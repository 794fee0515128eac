//! A commit's files in a temporary folder.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Component, Path, PathBuf},
    thread,
};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::git::{Checkout, Commit};
use crate::model::{Problem, Result};

/// The files are at the checkout's own absolute path below the folder, so that a relative path
/// leads to the same file from inside the checkout and from outside.
pub struct Mirror {
    folder: TempDir,
    top: PathBuf,
    /// What stands for the working directory.
    pub working_directory: PathBuf,
}

impl Mirror {
    pub fn of(checkout: &Checkout, commit: &Commit) -> Result<Mirror> {
        let mirror = Mirror::empty(checkout).map_err(cannot_write)?;
        checkout.export(commit, &mirror.at(&mirror.top))?;
        fs::create_dir_all(&mirror.working_directory).map_err(cannot_write)?;
        Ok(mirror)
    }

    fn empty(checkout: &Checkout) -> io::Result<Mirror> {
        let mut mirror = Mirror {
            folder: tempfile::tempdir()?,
            top: checkout.top.clone(),
            working_directory: PathBuf::new(),
        };
        mirror.working_directory = mirror.at(&Path::new(".").canonicalize()?);
        Ok(mirror)
    }

    fn at(&self, absolute: &Path) -> PathBuf {
        let parts = absolute.components();
        let names = parts.filter(|part| matches!(part, Component::Normal(_)));
        self.folder.path().join(PathBuf::from_iter(names))
    }

    /// What a path from the command line is called in the mirror. A file outside the checkout has
    /// no history, and so stands for itself. Unlike in a copy, so does a link to such a file: nothing
    /// lies around the mirror for the link to lead to.
    pub fn path(&self, path: &Path) -> PathBuf {
        match path.canonicalize() {
            Ok(real) if !real.starts_with(&self.top) => real,
            Ok(real) if path.is_absolute() || !self.working_directory.join(path).exists() => {
                self.at(&real)
            }
            _ => path.into(),
        }
    }
}

/// Where a disk discards freed blocks at once, removing a folder waits for it. One after another, a
/// thousand folders then take longer than the plan itself.
impl Drop for Mirror {
    fn drop(&mut self) {
        const AT_ONCE: usize = 16;
        let mut by_depth = BTreeMap::<_, Vec<_>>::new();
        for entry in WalkDir::new(self.folder.path()).into_iter().flatten() {
            if entry.file_type().is_dir() {
                by_depth
                    .entry(entry.depth())
                    .or_default()
                    .push(entry.into_path());
            }
        }
        // The temporary folder removes what is left.
        for folders in by_depth.values().rev().filter(|all| all.len() > AT_ONCE) {
            thread::scope(|scope| {
                for some in folders.chunks(folders.len().div_ceil(AT_ONCE)) {
                    scope.spawn(move || some.iter().try_for_each(fs::remove_dir_all));
                }
            });
        }
    }
}

fn cannot_write(error: io::Error) -> Problem {
    let message = format!("cannot make a temporary copy of the base: {error}");
    Problem::new(message, "set TMPDIR to a folder that can be written")
}
