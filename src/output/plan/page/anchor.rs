//! What a link names. It is made of names alone, so it leads to the same frame in the next build.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::output::plan::Timeline;

/// Browsers leave these as they are, and none of them means anything in HTML.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'/')
    .remove(b'@')
    .remove(b'+');

/// `app:namespace/name:scenario:frame`, or the start of that. It needs no escaping.
#[derive(Clone, Serialize)]
pub struct Anchor(String);

impl Anchor {
    pub fn of(timeline: &Timeline) -> Anchor {
        let rollout = format!("{}/{}", timeline.namespace, timeline.name);
        match timeline.app.given() {
            Some(app) => Anchor(encoded(app)).join(&rollout),
            None => Anchor(encoded(&rollout)),
        }
    }

    pub fn join(&self, part: &str) -> Anchor {
        Anchor(format!("{}:{}", self.0, encoded(part)))
    }
}

fn encoded(part: &str) -> String {
    utf8_percent_encode(part, ENCODED).to_string()
}
