//! Makes runs on one output folder take turns, and leaves nothing in that folder.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use super::apply::unwritable;
use crate::model::{Result, short_hash};

/// The system lifts it when the process ends, however it ends.
pub struct Lock(#[expect(dead_code, reason = "held until it is dropped")] File);

impl Lock {
    pub fn to_write(out: &Path) -> Result<Lock> {
        let lock = || {
            fs::create_dir_all(out)?;
            let file = lockable(out)?;
            file.lock()?;
            Ok(Lock(file))
        };
        lock().map_err(|error| unwritable(out, &error))
    }

    /// A folder that is not there needs none, and the comparison reports one that cannot be read.
    pub fn to_read(out: &Path) -> Option<Lock> {
        let file = lockable(out).ok()?;
        file.lock_shared().ok()?;
        Some(Lock(file))
    }
}

fn lockable(out: &Path) -> io::Result<File> {
    if cfg!(windows) {
        stand_in(out, &std::env::temp_dir())
    } else {
        File::open(out)
    }
}

/// Windows cannot lock a folder, so an empty file in `temporary` stands for it. The file stays,
/// because a run that waits for a removed file would not exclude a run that makes a new one.
fn stand_in(out: &Path, temporary: &Path) -> io::Result<File> {
    let name = short_hash(&out.canonicalize()?.to_string_lossy());
    let path = temporary.join(format!("rollcast-{name}.lock"));
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
}

#[cfg(test)]
mod tests {
    use super::stand_in;

    #[test]
    fn one_stand_in_covers_every_spelling_of_a_folder_and_no_other_folder() {
        let temporary = tempfile::tempdir().unwrap();
        let top = temporary.path();
        std::fs::create_dir_all(top.join("out/inner")).unwrap();
        let open = |folder| stand_in(&top.join(folder), top).unwrap();
        let held = open("out");
        held.lock().unwrap();
        assert!(open("out/inner/..").try_lock_shared().is_err());
        assert!(open("out/inner").try_lock().is_ok());
        assert_eq!(top.join("out").read_dir().unwrap().count(), 1);
    }
}
