//! Bytes to text, alike for every encoding with a byte order mark and for every kind of line end.

use std::{
    fs::File,
    io::{self, Read},
    path::{Component, MAIN_SEPARATOR, Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use memchr::memchr;

use crate::model::{Document, Place, Problem, Result, Span, limits};

pub const STDIN: &str = "<stdin>";

pub fn file(path: &Path) -> Result<String> {
    named(path, path)
}

/// The text of the file `on_disk`, which messages call `path`.
pub fn named(on_disk: &Path, path: &Path) -> Result<String> {
    let bytes = File::open(on_disk).and_then(within_limit);
    let bytes = bytes.map_err(|error| unreadable(path, &error))?;
    checked(&bytes, &display(path))
}

/// As much as can be made out of a file that may be damaged, for a look at its words.
pub fn words_in(on_disk: &Path) -> Option<String> {
    let bytes = File::open(on_disk).and_then(within_limit).ok()?;
    Some(decode(&bytes).0)
}

pub fn stdin() -> Result<String> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if IS_TAKEN.swap(true, Ordering::Relaxed) {
        let message = "two inputs are to come from stdin";
        return Err(Problem::new(message, "put one of the two in a file"));
    }
    let bytes = within_limit(io::stdin()).map_err(|error| unreadable(Path::new(STDIN), &error))?;
    checked(&bytes, STDIN)
}

fn within_limit(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8192);
    reader
        .take(limits::INPUT_BYTES.most as u64 + 1)
        .read_to_end(&mut bytes)
        .map(|_| bytes)
}

/// The text, and whether some bytes were not text.
pub fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let text = match memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
        None => text.into(),
    };
    (text, is_damaged)
}

pub fn checked(bytes: &[u8], name: &str) -> Result<String> {
    limits::INPUT_BYTES
        .check(bytes.len())
        .map_err(|limit| limit.about(name))?;
    let (mut text, is_damaged) = decode(bytes);
    let flaw = match is_damaged {
        true => text.find('\u{fffd}'),
        false => memchr(0, text.as_bytes()),
    };
    if let Some(start) = flaw {
        let span = Span {
            line: text[..start].matches('\n').count(),
            start,
            end: start,
        };
        let document = Document::whole(name, text);
        let problem = Problem::new("this is not UTF-8 text", "save the file as UTF-8");
        return Err(problem.at(Place::text(&document, span)));
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    Ok(text)
}

pub fn unreadable(path: &Path, error: &io::Error) -> Problem {
    let remedy = match error.kind() {
        io::ErrorKind::NotFound => "check the path",
        _ => "make it readable, or leave it out with --exclude",
    };
    Problem::new(format!("cannot read {}: {error}", display(path)), remedy)
}

/// A path as reports name it: from the working directory where it lies below that, with no `./`,
/// and with `/` between its parts on every system.
pub fn display(path: &Path) -> String {
    let here = path
        .is_absolute()
        .then(std::env::current_dir)
        .and_then(io::Result::ok);
    let path = here
        .and_then(|here| path.strip_prefix(here).ok())
        .unwrap_or(path);
    let path: PathBuf = path
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    if path.as_os_str().is_empty() {
        ".".into()
    } else {
        path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }
}
