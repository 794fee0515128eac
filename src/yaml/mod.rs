//! YAML as kubectl reads it. This is the only module that uses the YAML crates.

mod locate;
mod parse;
mod scalar;
mod stream;

pub use locate::{Spot, locate};
pub use stream::read;

use serde_json::Value;

/// Writes a value so that kubectl reads it back unchanged.
pub fn write(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(value, options).expect("every JSON value has a YAML form")
}
