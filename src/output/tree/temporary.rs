//! The files that a render writes first, and renames when all are on disk.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use tempfile::TempPath;

const PREFIX: &str = ".rollcast-";
const RANDOM_LENGTH: usize = 6;
const SUFFIX: &str = ".tmp";

/// A new file with this text, in the folder of `file`.
pub fn beside(file: &Path, text: &str) -> io::Result<TempPath> {
    let mut temporary = tempfile::Builder::new()
        .prefix(PREFIX)
        .rand_bytes(RANDOM_LENGTH)
        .suffix(SUFFIX)
        // Created as any file is, so that it gets ordinary modes.
        .make_in(file.with_file_name(""), |path| File::create_new(path))?;
    temporary.as_file_mut().write_all(text.as_bytes())?;
    Ok(temporary.into_temp_path())
}

/// Whether [`beside`] makes such a name.
pub fn has_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let random = name.strip_prefix(PREFIX);
    let random = random.and_then(|rest| rest.strip_suffix(SUFFIX));
    random.is_some_and(|random| {
        random.len() == RANDOM_LENGTH && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}
