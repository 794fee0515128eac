//! Faults that last for several frames in a row.

use super::Reporter;
use crate::model::{FrameName, Problem};

/// The faults of the frame before, each as it was first found.
#[derive(Default)]
pub struct Ongoing(Vec<Problem>);

impl Ongoing {
    /// Takes the next frame's faults. Of a run of frames with one fault, the first is told and the
    /// others are marked.
    pub fn report(
        &mut self,
        frame: FrameName,
        found: impl IntoIterator<Item = Problem>,
        report: &mut Reporter,
    ) {
        let before = std::mem::take(&mut self.0);
        for problem in found {
            let first = before.iter().find(|first| first.rule == problem.rule);
            let problem = first.cloned().unwrap_or(problem);
            report.add_in([frame], problem.clone());
            self.0.push(problem);
        }
    }
}
