//! YAML as kubectl reads it. This is the only module that uses the YAML crates.

mod locate;
mod parse;
mod scalar;
mod stream;
mod trace;
mod write;

pub use locate::locate;
pub use parse::looks_like_template;
pub use stream::{Parsed, read};
pub use write::{append, write};
