//! The folder that the paths of a description start from.

use std::{
    ffi::OsStr,
    path::{Component, Path, PathBuf},
};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::{Description, display, text};
use crate::{
    model::{Document, Problem, Result, limits},
    yaml::{self, Parsed},
};

/// The working directory, or the folder that stands for it in a copy of another revision.
#[derive(Clone, Debug, Default)]
pub struct Root {
    /// Empty for the working directory.
    pub folder: PathBuf,
    /// The output folders of the flag and of `rollcast.yaml`, with their links resolved.
    pub outputs: Vec<PathBuf>,
}

impl Root {
    /// Keeps an output folder out of the input.
    pub fn leave_out(&mut self, out: Option<&Path>) {
        let real = out.and_then(|out| self.at(out).canonicalize().ok());
        self.outputs.extend(real);
    }

    /// Where a path is on disk. No program can take the result for an option or a URL.
    pub fn at(&self, path: impl AsRef<Path>) -> PathBuf {
        // Room for most paths, so that it is allocated once.
        let mut on_disk = PathBuf::with_capacity(128);
        on_disk.extend([Path::new("."), &self.folder, path.as_ref()]);
        on_disk
    }

    /// Whether there is a file at a path, or a folder that is not empty.
    pub fn has(&self, path: &Path) -> bool {
        let path = self.at(path);
        path.read_dir()
            .map_or(path.exists(), |mut entries| entries.next().is_some())
    }

    pub fn text(&self, path: &Path) -> Result<String> {
        text::named(&self.at(path), path)
    }

    pub fn documents(&self, path: &Path) -> Result<Vec<Parsed>> {
        yaml::read(&self.text(path)?, |_| Document::of(&display(path)))
    }

    /// The value of a file that holds one document.
    pub fn value(&self, path: &Path) -> Result<Value> {
        let first = self.documents(path)?.into_iter().next();
        Ok(first.map(|parsed| parsed.value).unwrap_or_default())
    }

    pub(super) fn is_out(&self, entry: &DirEntry) -> bool {
        self.outputs.iter().any(|out| {
            // Resolving a path is dear, and only a link can hide the name.
            let may_be = entry.path_is_symlink() || out.ends_with(entry.file_name());
            may_be && entry.path().canonicalize().is_ok_and(|own| own == *out)
        })
    }

    /// `relative` from `folder`, with no `..` left where no link is in the way.
    pub fn resolve(&self, folder: &Path, relative: impl AsRef<Path>) -> PathBuf {
        let joined = folder.join(relative);
        let cleaned = clean(&joined);
        match self.at(&joined).canonicalize() {
            Ok(real) if self.at(&cleaned).canonicalize().ok().as_ref() != Some(&real) => joined,
            _ => cleaned,
        }
    }

    /// Whether a path, with its links resolved, is in a folder. One that does not exist is judged
    /// by its spelling.
    pub fn is_inside(&self, path: &Path, folder: &Path) -> bool {
        let Ok(real) = self.at(path).canonicalize() else {
            let whole = |path| std::path::absolute(self.at(path)).map(|path| clean(&path));
            let both = (whole(path), whole(folder));
            return matches!(both, (Ok(path), Ok(folder)) if path.starts_with(&folder));
        };
        let folder = self.at(folder).canonicalize();
        folder.is_ok_and(|folder| real.starts_with(folder))
    }

    /// A path from a folder, with its links resolved. None if it is not there.
    pub fn below(&self, folder: &Path, path: &Path) -> Option<PathBuf> {
        let real = |path| self.at(path).canonicalize().ok();
        Some(real(path)?.strip_prefix(real(folder)?).ok()?.into())
    }

    /// Refuses a path that leads out of the app's repository.
    pub(super) fn confine(&self, app: &Description, path: &Path) -> Result<()> {
        match &app.confined_to {
            Some(folders) if !folders.iter().any(|folder| self.is_inside(path, folder)) => {
                let message = format!("{} leads out of the repository", display(path));
                Err(Problem::new(message, "name a file inside the repository"))
            }
            _ => Ok(()),
        }
    }

    /// Every file that a program finds at or below a path, through links. None may lead out of the
    /// app's repository.
    pub(super) fn files(&self, app: &Description, path: &Path) -> Result<Vec<PathBuf>> {
        self.confine(app, path)?;
        let start = self.at(path);
        let walk = WalkDir::new(&start).follow_links(true).into_iter();
        let entries = walk.filter_entry(|entry| entry.file_name() != ".git");
        let mut files = Vec::new();
        // What cannot be read is for the program to report, if it needs it.
        for (count, entry) in entries.flatten().enumerate() {
            limits::FILES.check(count)?;
            let below = entry.path().strip_prefix(&start).unwrap_or(entry.path());
            let own: PathBuf = path.iter().chain(below).collect();
            if entry.path_is_symlink() {
                self.confine(app, &own)?;
            }
            if entry.file_type().is_file() {
                files.push(own);
            }
        }
        Ok(files)
    }
}

/// The path with no `.`, and with `..` only at its start.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for part in path.components() {
        let follows_name = matches!(cleaned.components().next_back(), Some(Component::Normal(_)));
        match part {
            Component::CurDir => {}
            Component::ParentDir if follows_name => _ = cleaned.pop(),
            part => cleaned.push(part),
        }
    }
    cleaned
}

/// A path from the top of the file system, with no link resolved.
pub fn whole(path: &Path) -> PathBuf {
    clean(&std::path::absolute(Path::new(".").join(path)).unwrap_or_default())
}

/// An absolute path as it is reached from the working directory. Any other stays as it is, and so
/// does one on another drive.
pub fn relative(path: &Path) -> PathBuf {
    let here = Path::new(".").canonicalize();
    let (true, Ok(here), Ok(real)) = (path.is_absolute(), here, path.canonicalize()) else {
        return path.into();
    };
    let mut ways = here.ancestors().enumerate();
    match ways.find_map(|(ups, shared)| Some((ups, real.strip_prefix(shared).ok()?))) {
        Some((0, rest)) if rest.as_os_str().is_empty() => ".".into(),
        Some((ups, rest)) => std::iter::repeat_n(OsStr::new(".."), ups)
            .chain(rest)
            .collect(),
        None => path.into(),
    }
}
