//! A bound on the work for one set, whose templates and generators are a stranger's program.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::Value;

use super::Result;
use crate::model::limits;

/// What a value costs beside its text.
pub const VALUE_BYTES: usize = 16;

/// The bytes that have been read, copied or written so far. Its clones count together.
#[derive(Clone, Default)]
pub struct Budget(Arc<AtomicUsize>);

impl Budget {
    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.0.fetch_add(bytes, Ordering::Relaxed);
        self.check()
    }

    pub fn spend_on(&self, value: &Value) -> Result<()> {
        self.spend(size(value))
    }

    pub fn check(&self) -> Result<()> {
        Ok(limits::SET_WORK.check(self.0.load(Ordering::Relaxed))?)
    }
}

/// Of a parameter. The values inside a template have a type of their own, and count alike.
pub fn size(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(map) => map.iter().map(|(key, value)| key.len() + size(value)).sum(),
        _ => 0,
    };
    VALUE_BYTES + inside
}
