//! Pod counts with no router, where the share of traffic is the ratio of the pods.

use serde_json::Value;

use super::{CanaryPass, pods::Counts};
use crate::timeline::{Selects, state::ReplicaSet};

/// A ReplicaSet as the pass found it, and the size that it is to get.
#[derive(Clone, Copy)]
struct Sizing {
    found: ReplicaSet,
    target: i32,
    count: i32,
}

impl CanaryPass<'_> {
    /// This pass's counts: the target, as far as `maxSurge` and `maxUnavailable` allow.
    pub(super) fn basic_counts(&self, weight: i32) -> Counts {
        let found = self.found;
        let replicas = self.rollout.replicas;
        let (target, stable_now) = match found.outgoing() {
            Some(stable) => (
                nearest_ratio(replicas, weight.clamp(0, 100), self.surge() > 0),
                found.pods(stable).desired,
            ),
            None => (
                Counts {
                    canary: replicas,
                    stable: 0,
                },
                0,
            ),
        };

        let mut room = self
            .most_pods()
            .saturating_sub(found.reached(Selects::Any, |pods| pods.desired));
        let mut grow = |found: ReplicaSet, from: i32, target: i32| {
            let added = (target - from).clamp(0, room.max(0));
            room -= added;
            Sizing {
                found,
                target,
                count: from + added,
            }
        };
        let mut stable = grow(found.stable_pods(), stable_now, target.stable);
        let mut canary = grow(
            found.template_pods(),
            found.template_pods().desired,
            target.canary,
        );

        // Neither shrinks until the ReplicaSets left over have gone.
        if found.leftovers().all(|pods| pods.desired == 0) {
            if canary.found.desired > canary.target {
                self.shrink(&mut canary, &mut stable);
            } else if found.outgoing().is_some() {
                self.shrink(&mut stable, &mut canary);
            }
        }
        Counts {
            canary: canary.count,
            stable: stable.count,
        }
    }

    /// Takes from one side what the ready pods of the other allow, and brings the sum within the
    /// limits.
    fn shrink(&self, leaving: &mut Sizing, staying: &mut Sizing) {
        let least = self.least_available();
        let spare =
            staying.found.available.min(staying.found.desired) + leaving.found.desired - least;
        if spare <= 0 {
            return;
        }
        if leaving.found.desired > leaving.target {
            leaving.count = leaving.target.max(leaving.found.desired - spare);
        }
        // After a resize the two can be over the surge. Ready pods are the last to go for that.
        let excess =
            |one: &Sizing, other: &Sizing| (one.count + other.count - self.most_pods()).max(0);
        let ready = |side: &Sizing| side.found.available.min(side.count);
        staying.count -= excess(leaving, staying);
        let lacking = (least - ready(leaving) - ready(staying)).max(0);
        staying.count += (staying.found.available - staying.count).clamp(0, lacking);
        leaving.count -= excess(leaving, staying);
    }

    /// About how many rounds it takes to move the pods from weight to weight, and then to all of
    /// them.
    pub fn rounds_needed(&self) -> usize {
        if self.is_routed() {
            return 0;
        }
        let weights = self.canary.steps.iter().filter_map(|step| step.set_weight);
        let mut percent_moved = 0;
        let mut before = 0;
        for weight in weights.chain([100]).map(|weight| weight.clamp(0, 100)) {
            percent_moved += weight.abs_diff(before) as usize;
            before = weight;
        }
        let pods_a_round = self.most_pods() - self.least_available();
        percent_moved * self.rollout.replicas as usize / 100 / pods_a_round.max(1) as usize
    }

    fn most_pods(&self) -> i32 {
        self.rollout.replicas + self.surge()
    }

    fn surge(&self) -> i32 {
        self.pods_or_percent(self.canary.max_surge.as_ref(), f64::ceil)
    }

    /// The pods that must stay available: `replicas` less `maxUnavailable`.
    pub(super) fn least_available(&self) -> i32 {
        let unavailable = self.pods_or_percent(self.canary.max_unavailable.as_ref(), f64::floor);
        let unavailable = if unavailable == 0 && self.surge() == 0 {
            1
        } else {
            unavailable
        };
        (self.rollout.replicas - unavailable).max(0)
    }

    /// Any string is a percentage, with or without `%`. More than twice `replicas` changes nothing.
    fn pods_or_percent(&self, value: Option<&Value>, round: fn(f64) -> f64) -> i32 {
        let replicas = f64::from(self.rollout.replicas);
        let pods = match value {
            None => round(25.0 * replicas / 100.0),
            Some(Value::String(text)) => {
                round(f64::from(text.replace('%', "").parse().unwrap_or(0)) * replicas / 100.0)
            }
            Some(number) => number.as_f64().unwrap_or(0.0),
        };
        pods.clamp(0.0, 2.0 * replicas + 1.0) as i32
    }
}

/// The split of `replicas` pods, or of one more, that comes nearest to `weight` percent.
fn nearest_ratio(replicas: i32, weight: i32, may_surge: bool) -> Counts {
    let exact = f64::from(replicas * weight) / 100.0;
    let high = exact.ceil() as i32;
    let low = exact.floor() as i32;
    let may_be_empty = weight == 0 || weight == 100 || (replicas == 1 && !may_surge);
    // The order of these operations decides ties: 25 pods at 14 is none.
    let low_fits = |total: i32| {
        (f64::from(total) * (f64::from(weight) / 100.0)).fract() != 0.5 && (low > 0 || may_be_empty)
    };
    let candidates = [
        (high < replicas || may_be_empty, high, replicas),
        (low_fits(replicas), low, replicas),
        (may_surge, high, replicas + 1),
        (may_surge && low_fits(replicas + 1), low, replicas + 1),
    ];
    let miss = |&(_, canary, total): &(bool, i32, i32)| {
        (f64::from(canary * 100) / f64::from(total) - f64::from(weight)).abs()
    };
    let best = candidates
        .into_iter()
        .filter(|(fits, ..)| *fits && replicas > 0)
        .min_by(|a, b| miss(a).total_cmp(&miss(b)));
    best.map_or(
        Counts {
            canary: 0,
            stable: replicas,
        },
        |(_, canary, total)| Counts {
            canary,
            stable: total - canary,
        },
    )
}
