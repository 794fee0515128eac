//! What each frame changes in the manifests.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::Timeline;
use crate::output::change::{self, Edit, Reading};

/// How one object differs from the frame before.
#[derive(Serialize)]
pub struct ObjectDiff {
    pub object: String,
    summary: Vec<String>,
    pub diff: String,
    #[serde(skip)]
    pub reading: Reading,
}

impl Timeline {
    /// Adds what each frame changes in the manifests.
    pub fn with_changes(mut self) -> Timeline {
        for index in 0..self.frames.len() {
            let changes = self.edits(index).into_iter().map(ObjectDiff::of).collect();
            self.frames[index].changes = Some(changes);
        }
        self
    }

    /// Frees the frames' objects, for a view that does not show them.
    pub fn drop_objects(&mut self) {
        for frame in &mut self.frames {
            frame.objects.clear();
        }
    }

    /// The objects that the frame at `index` changes. The first frame changes none.
    pub(super) fn edits(&self, index: usize) -> Vec<Edit<'_>> {
        let objects = |index: usize| -> Vec<&Value> {
            self.frames[index].objects.iter().map(Arc::as_ref).collect()
        };
        change::edits(&objects(index.saturating_sub(1)), &objects(index))
    }
}

impl ObjectDiff {
    fn of(edit: Edit) -> ObjectDiff {
        let [old, new] = edit.texts();
        ObjectDiff {
            object: edit.title(),
            summary: edit.summary(),
            diff: change::hunks(&old, &new, 1),
            reading: edit.reading(),
        }
    }
}
