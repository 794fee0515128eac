//! The pods of a Deployment beside those of the Rollout: the one that lends its template, or the
//! one that a new Rollout takes over from. They carry no hash.

use crate::model::WorkloadPods;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeploymentPods {
    /// In a takeover, those from before the sync that run until the Rollout's own are ready.
    former: Option<i32>,
    lasting: i32,
    /// The lasting ones run the template in the Rollout's spec.
    is_lender: bool,
    /// The Services have left them for the Rollout's pods.
    is_bypassed: bool,
}

impl DeploymentPods {
    pub fn taken_over(former: u64, lasting: u64, is_bypassed: bool) -> DeploymentPods {
        let [former, lasting] = [former, lasting].map(|pods| pods.try_into().unwrap_or(i32::MAX));
        DeploymentPods {
            former: Some(former),
            lasting,
            is_lender: false,
            is_bypassed,
        }
    }

    /// A lender has the pods that the Rollout's manifests give it now.
    pub(super) fn set_lender(&mut self, pods: Option<WorkloadPods>) {
        if self.is_lender || pods.is_some() {
            self.lasting = pods.map_or(0, |pods| pods.count);
            self.is_lender = pods.is_some();
        }
    }

    pub(super) fn end_takeover(&mut self) {
        self.former = None;
    }

    pub(super) fn running(self) -> i32 {
        self.former.unwrap_or(self.lasting)
    }

    /// Those behind a Service that selects no hash.
    pub(super) fn serving(self) -> i32 {
        if self.is_bypassed { 0 } else { self.running() }
    }

    /// Those of them that run the template in the Rollout's spec.
    pub(super) fn serving_template(self) -> i32 {
        match self.former {
            None if self.is_lender => self.serving(),
            _ => 0,
        }
    }
}
