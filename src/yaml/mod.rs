//! YAML as kubectl reads it. This is the only module that uses the YAML crates.

mod locate;
mod parse;
mod scalar;
mod stream;
mod write;

pub use locate::{Spot, locate};
pub use stream::read;
pub use write::write;
