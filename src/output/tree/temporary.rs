//! The names of the files that a render writes first, and renames when all are on disk.

use std::path::Path;

pub const PREFIX: &str = ".rollcast-";
pub const SUFFIX: &str = ".tmp";

pub fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}
