//! What a list of steps asks for, worked out once so that a pass need not scan it.

use super::pods::pods_for;
use crate::model::{CanarySize, Rollout};

/// A size that a `setCanaryScale` has fixed.
#[derive(Clone, Copy)]
pub struct FixedSize {
    pub size: CanarySize,
    /// The step that fixed it.
    pub step: usize,
}

pub struct StepTable {
    /// For each step, the weight and the size that are in force there.
    in_force: Vec<(i32, Option<FixedSize>)>,
    /// The weights at which a dynamic abort can stop, from the last step back, each with its pods.
    /// Each needs fewer than the one before.
    way_back: Vec<(i32, i32)>,
}

impl StepTable {
    pub fn new(rollout: &Rollout) -> StepTable {
        let mut in_force = Vec::with_capacity(rollout.steps().len());
        let mut weight = 0;
        let mut scale = None;
        for (index, step) in rollout.steps().iter().enumerate() {
            weight = step.set_weight.unwrap_or(weight);
            if let Some(set) = step.set_canary_scale {
                scale = set.size().map(|size| FixedSize { size, step: index });
            }
            in_force.push((weight, scale));
        }
        let mut way_back = Vec::<(i32, i32)>::new();
        for weight in rollout
            .steps()
            .iter()
            .rev()
            .filter_map(|step| step.set_weight)
        {
            let pods = pods_for(rollout, weight);
            if way_back.last().is_none_or(|&(_, more)| pods < more) {
                way_back.push((weight, pods));
            }
        }
        StepTable { in_force, way_back }
    }

    /// None past the last step.
    pub fn weight(&self, step: usize) -> Option<i32> {
        self.in_force.get(step).map(|&(weight, _)| weight)
    }

    /// The size that a `setCanaryScale` has fixed at a step.
    pub fn scale(&self, step: usize) -> Option<FixedSize> {
        self.in_force.get(step)?.1
    }

    /// The last weight among the steps that needs fewer than `pods`, or 0.
    pub fn weight_below(&self, pods: i32) -> i32 {
        let next = self.way_back.partition_point(|&(_, needed)| needed >= pods);
        self.way_back.get(next).map_or(0, |&(weight, _)| weight)
    }
}
