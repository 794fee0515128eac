//! All that the controller remembers between passes.

use std::fmt;

use crate::model::{Rollout, Side};

/// The two pod templates. "Stable" and "canary" are roles, and they move; these do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Revision {
    #[default]
    Old,
    New,
}

impl Revision {
    pub fn other(self) -> Revision {
        if self == Revision::Old {
            Revision::New
        } else {
            Revision::Old
        }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Revision::Old { "old" } else { "new" })
    }
}

/// The pods that a Service selects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Selects {
    /// The controller has not yet put a hash in the selector.
    #[default]
    Any,
    Only(Revision),
    /// A revision whose pods are long gone.
    None,
}

impl fmt::Display for Selects {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Selects::Any => f.write_str("any"),
            Selects::Only(revision) => revision.fmt(f),
            Selects::None => f.write_str("none"),
        }
    }
}

/// When a ReplicaSet that is no longer needed may be scaled down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Deadline {
    #[default]
    Unset,
    Pending,
    Passed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReplicaSet {
    pub desired: i32,
    pub available: i32,
    pub(super) deadline: Deadline,
}

/// What was last written to the routers: `status.canary.weights`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Written {
    pub weight: i32,
    pub stable_weight: i32,
    pub(super) canary: Revision,
    pub(super) stable: Revision,
    pub side: Side,
    pub experiment: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Selectors {
    pub stable: Selects,
    pub canary: Selects,
    pub ping: Selects,
    pub pong: Selects,
    /// The stable and the canary subset, where a router has them.
    pub subsets: Option<(Revision, Revision)>,
}

impl Selectors {
    pub fn side(&mut self, side: Side) -> &mut Selects {
        if side == Side::Ping {
            &mut self.ping
        } else {
            &mut self.pong
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub old: ReplicaSet,
    pub new: ReplicaSet,
    /// The revision of the Rollout's pod template.
    pub(super) current: Revision,
    pub stable: Option<Revision>,
    /// `status.currentStepIndex`.
    pub(super) step: usize,
    /// The step is done, and the controller waits as on a `pause: {}` that follows it.
    pub(super) holding: bool,
    pub(super) aborted: bool,
    pub(super) promote_full: bool,
    /// The template has changed at least once.
    pub(super) updated: bool,
    pub written: Option<Written>,
    pub(super) selectors: Selectors,
    /// The stable side, with pingPong.
    pub side: Side,
}

impl State {
    pub fn pods(&self, revision: Revision) -> ReplicaSet {
        if revision == Revision::Old {
            self.old
        } else {
            self.new
        }
    }

    pub(super) fn pods_mut(&mut self, revision: Revision) -> &mut ReplicaSet {
        if revision == Revision::Old {
            &mut self.old
        } else {
            &mut self.new
        }
    }

    pub(super) fn canary_pods(&self) -> ReplicaSet {
        self.pods(self.current)
    }

    pub(super) fn stable_pods(&self) -> ReplicaSet {
        self.stable
            .map(|stable| self.pods(stable))
            .unwrap_or_default()
    }

    pub fn is_promoted(&self) -> bool {
        self.stable == Some(self.current)
    }

    /// The weight last given to the router.
    pub fn weight(&self) -> Option<i32> {
        self.written.map(|written| written.weight)
    }

    /// Whether pods wait out a scale-down delay.
    pub fn is_delayed(&self) -> bool {
        [self.old, self.new]
            .iter()
            .any(|pods| pods.deadline == Deadline::Pending)
    }

    /// What each Service that the Rollout names selects.
    pub fn services<'a>(
        &self,
        rollout: &'a Rollout,
    ) -> impl Iterator<Item = (&'a str, Selects)> + use<'a> {
        let selectors = self.selectors;
        rollout.services().map(move |(field, name)| match field {
            "stableService" => (name, selectors.stable),
            "canaryService" => (name, selectors.canary),
            "pingPong.pingService" => (name, selectors.ping),
            _ => (name, selectors.pong),
        })
    }

    /// The revision whose share of the traffic a plan tells.
    pub fn newest(&self) -> Revision {
        Revision::New
    }

    /// The pods that a selection reaches, counted by `count`.
    pub fn reached(&self, selects: Selects, count: fn(ReplicaSet) -> i32) -> i32 {
        match selects {
            Selects::Any => count(self.old).saturating_add(count(self.new)),
            Selects::Only(revision) => count(self.pods(revision)),
            Selects::None => 0,
        }
    }

    /// All that an onlooker can tell apart.
    pub(super) fn looks(&self) -> impl PartialEq + use<> {
        let pods = |set: ReplicaSet| {
            (
                set.desired,
                set.available,
                set.deadline == Deadline::Pending,
            )
        };
        (
            self.stable,
            self.weight(),
            pods(self.old),
            pods(self.new),
            self.selectors,
        )
    }
}
