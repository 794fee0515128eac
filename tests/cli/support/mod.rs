//! What the tests share: running the binary, a folder to run it in, and manifests to give it.

mod manifests;
mod run;
mod sandbox;

use std::path::{Path, PathBuf};

pub use manifests::{Edit, documents, example, named, stream};
use proptest::test_runner::{Config, RngSeed};
pub use run::{BINARY, Run, Text, program, rollcast};
pub use sandbox::Sandbox;
use serde_json::Value;

/// A path from the root of the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    let path = project("").join(path);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The paths in a folder of the project, by name. It is never empty, so no loop over it passes by doing nothing.
pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = project("")
        .join(folder)
        .read_dir()
        .expect("the folder exists");
    let mut paths: Vec<_> = entries
        .map(|entry| entry.expect("the folder can be read").path())
        .collect();
    assert!(!paths.is_empty());
    paths.sort();
    paths
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no string"))
}

/// The same cases on every run, unless `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for others.
pub fn seeded(cases: u32) -> Config {
    let (asked, is_set) = (Config::default(), |name| std::env::var_os(name).is_some());
    Config {
        cases: if is_set("PROPTEST_CASES") {
            asked.cases
        } else {
            cases
        },
        rng_seed: if is_set("PROPTEST_RNG_SEED") {
            asked.rng_seed
        } else {
            RngSeed::Fixed(1)
        },
        failure_persistence: None,
        max_shrink_iters: 400,
        ..asked
    }
}
