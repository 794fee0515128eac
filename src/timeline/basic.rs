//! Pod counts with no router, where the share of traffic is the ratio of the pods.

use serde_json::Value;

use super::{Controller, State, pods::Counts, state::ReplicaSet};

impl Controller {
    /// This pass's counts: the target, as far as `maxSurge` and `maxUnavailable` allow.
    pub(super) fn basic_counts(&self, state: &State, weight: i32) -> Counts {
        let (replicas, canary) = (self.rollout.replicas, state.canary_pods());
        let most = replicas + self.surge();
        let room = most - state.old.desired - state.new.desired;
        let grow = |from: i32, to: i32, room: i32| from + (to - from).clamp(0, room.max(0));
        if state.stable.is_none() || state.is_promoted() {
            let canary = if canary.desired > replicas {
                self.shrunk_alone(state)
            } else {
                grow(canary.desired, replicas, room)
            };
            return Counts { canary, stable: 0 };
        }
        let (target, stable) = (
            nearest_ratio(replicas, weight.clamp(0, 100), self.surge() > 0),
            state.stable_pods(),
        );
        let stable_count = grow(stable.desired, target.stable, room);
        let canary_count = grow(
            canary.desired,
            target.canary,
            room - (stable_count - stable.desired),
        );
        let shrink = |pods: ReplicaSet, count: i32, target: i32, growing: ReplicaSet| {
            let spare =
                growing.available.min(growing.desired) + pods.desired - self.least_available();
            if spare > 0 && pods.desired > target {
                target.max(pods.desired - spare)
            } else {
                count
            }
        };
        if target.canary >= canary.desired {
            Counts {
                canary: canary_count,
                stable: shrink(stable, stable_count, target.stable, canary),
            }
        } else {
            Counts {
                canary: shrink(canary, canary_count, target.canary, stable),
                stable: stable_count,
            }
        }
    }

    /// A surge pod goes only once the other ReplicaSet has.
    fn shrunk_alone(&self, state: &State) -> i32 {
        let is_alone = state.pods(state.current.other()).desired == 0;
        if is_alone {
            self.rollout.replicas
        } else {
            state.canary_pods().desired
        }
    }

    fn surge(&self) -> i32 {
        self.pods_or_percent(self.rollout.canary.max_surge.as_ref(), f64::ceil)
    }

    /// The pods that must stay available: `replicas` less `maxUnavailable`.
    pub(super) fn least_available(&self) -> i32 {
        let unavailable =
            self.pods_or_percent(self.rollout.canary.max_unavailable.as_ref(), f64::floor);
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
    let (high, low) = (exact.ceil() as i32, exact.floor() as i32);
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
