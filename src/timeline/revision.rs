//! The names of a Rollout's revisions, and what a Service selects.

use std::fmt;

/// A pod template. "Stable" and "canary" are roles, and they move; these names do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Revision {
    /// Stable at the start.
    #[default]
    Old,
    /// The first other one that the Rollout runs.
    New,
    /// A third, which arrives after `New`.
    Next,
    /// Any of the rest. The number only tells them apart.
    Other(usize),
}

impl Revision {
    pub const HASH_PREFIX: &str = "HASH-";

    /// What stands in an object for the hash that only a cluster knows.
    pub fn hash(self) -> String {
        let prefix = Revision::HASH_PREFIX;
        match self {
            Revision::Other(number) => format!("{prefix}{self}{number}"),
            _ => format!("{prefix}{self}"),
        }
    }
}

impl Revision {
    /// What a plan calls it. All the others share one name.
    pub fn name(self) -> &'static str {
        match self {
            Revision::Old => "old",
            Revision::New => "new",
            Revision::Next => "next",
            Revision::Other(_) => "other",
        }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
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
