//! A temporary copy of some input, for a tool that writes where it reads.

use std::{
    fs, io,
    path::{Component, MAIN_SEPARATOR, Path, PathBuf},
};

use tempfile::TempDir;

use crate::{
    model::{Problem, Result},
    read::{Root, root::clean},
};

/// Each file is at its absolute path below a temporary folder, so relative paths still hold.
pub struct Scratch {
    folder: TempDir,
    /// The root on disk, as an absolute path.
    root: PathBuf,
}

impl Scratch {
    pub fn with(root: &Root, files: &[PathBuf]) -> Result<Scratch> {
        Scratch::copy(root, files).map_err(cannot_write)
    }

    fn copy(root: &Root, files: &[PathBuf]) -> io::Result<Scratch> {
        let folder = tempfile::tempdir()?;
        let scratch = Scratch {
            root: root.at("").canonicalize()?,
            folder,
        };
        for file in files {
            let copy = scratch.at(file);
            fs::create_dir_all(copy.with_file_name(""))?;
            // Not `fs::copy`, which would keep a file read-only.
            io::copy(
                &mut fs::File::open(root.at(file))?,
                &mut fs::File::create(copy)?,
            )?;
        }
        Ok(scratch)
    }

    /// The copy of a path.
    pub fn at(&self, path: &Path) -> PathBuf {
        let whole = clean(&self.root.join(path));
        let names = whole
            .components()
            .filter(|part| matches!(part, Component::Normal(_)));
        self.folder
            .path()
            .join("input")
            .join(PathBuf::from_iter(names))
    }

    /// A place for a tool's own state.
    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// A tool's message, with the input's paths in place of the copy's.
    pub fn with_own_paths(&self, message: &str) -> String {
        let root = self.at(Path::new(""));
        let input = self.folder.path().join("input");
        let message = message.replace(&format!("{}{MAIN_SEPARATOR}", root.display()), "");
        message.replace(&*input.to_string_lossy(), "")
    }
}

pub fn cannot_write(error: io::Error) -> Problem {
    let message = format!("cannot make a temporary copy of the input: {error}");
    Problem::new(message, "set TMPDIR to a folder that can be written")
}
