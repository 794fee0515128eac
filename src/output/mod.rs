//! The output end: reports as text, and the tree on disk.

pub mod apps;
mod change;
pub mod diagnostic;
pub mod diff;
pub mod findings;
mod listener;
pub mod manifests;
pub mod nodes;
mod paint;
pub mod plan;
pub mod route;
pub mod rules;
mod templates;
mod terminal;
pub mod tree;

pub use paint::Paint;
pub use terminal::Terminal;

/// The version of every JSON report. Fields may be added within it.
const JSON_VERSION: u32 = 1;

/// GitHub refuses a comment of more characters. Bytes are counted here, which are never fewer.
const LONGEST_COMMENT: usize = 65_536;

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only string keys") + "\n"
}
