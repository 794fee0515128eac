//! The discovered apps that a plan lacks.

use serde::Serialize;

use super::Plan;
use crate::model::{AppName, Failure, words};

#[derive(Serialize)]
pub struct LeftOutApp {
    app: AppName,
    /// If not, it is broken.
    skipped: bool,
    reason: String,
}

impl LeftOutApp {
    pub fn new(app: &AppName, failure: &Failure) -> LeftOutApp {
        LeftOutApp {
            app: app.clone(),
            skipped: failure.is_skip(),
            reason: failure.summary(),
        }
    }
}

impl Plan {
    pub fn with_left_out(self, left_out: Vec<LeftOutApp>) -> Plan {
        Plan { left_out, ..self }
    }

    /// A sentence that names them, so that nobody takes the plan for whole.
    pub(super) fn lacks(&self) -> Option<String> {
        let mut groups = Vec::new();
        for (skipped, word) in [(false, "broken"), (true, "skipped")] {
            let apps = self.left_out.iter().filter(|left| left.skipped == skipped);
            let names: Vec<_> = apps.map(|left| &left.app).collect();
            if !names.is_empty() {
                groups.push(format!("{} ({word})", words::list(names)));
            }
        }
        let groups = words::printable(&groups.join("; "));
        (!groups.is_empty()).then(|| format!("Not in this plan: {groups}."))
    }
}
