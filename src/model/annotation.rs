//! The annotations of rollcast's own. Users store them, so none ever changes its meaning.

use super::{Kind, Object};

pub const PREFIX: &str = "rollcast/";

/// `FRAME@RELEASE`: where `build` holds the Rollout.
pub const STEP: &str = "rollcast/step";
pub const SPLIT_INGRESS: &str = "rollcast/split-ingress";
/// The markers that the nodes are known to carry.
pub const NODES_LABELLED: &str = "rollcast/nodes-labelled";
pub const IGNORE: &str = "rollcast/ignore";
/// Written by `build`: the hold that these steps already are.
pub const HELD: &str = "rollcast/held";
/// How the value of `HELD` ends where Git moves the traffic.
const BY_GIT: &str = ", traffic git";
/// Written by `build`: the hold that it did not follow.
pub const STALE_HOLD: &str = "rollcast/stale-hold";

pub const ALL: [&str; 6] = [
    STEP,
    SPLIT_INGRESS,
    NODES_LABELLED,
    IGNORE,
    HELD,
    STALE_HOLD,
];

/// The entries of a value that lists several.
pub fn entries(value: &str) -> impl Iterator<Item = &str> {
    value
        .split(|c: char| c == ',' || c.is_whitespace())
        .filter(|entry| !entry.is_empty())
}

/// The value of [`HELD`] for a hold at `point`.
pub fn held_value(point: &str, is_by_git: bool) -> String {
    format!("{point}{}", if is_by_git { BY_GIT } else { "" })
}

/// Where a Rollout that was built is held, and whether Git moves its traffic.
pub fn held(rollout: &Object) -> Option<(&str, bool)> {
    let value = rollout.annotation(HELD)?;
    Some(
        value
            .strip_suffix(BY_GIT)
            .map_or((value, false), |point| (point, true)),
    )
}

pub fn asks_for_split(rollout: &Object) -> bool {
    rollout.annotation(SPLIT_INGRESS) == Some("true")
}

/// Whether a Rollout has a hold in its annotation, be it valid or not.
pub fn has_hold(rollout: &Object) -> bool {
    !rollout.annotations()[STEP].is_null()
}

/// Whether it has an annotation that means nothing unless `build` deploys it. Only rollcast's own
/// count: a node selector that `build` would respell may as well be a slip in an app that it never
/// sees.
pub fn asks_for_build(object: &Object) -> bool {
    match object.key.kind == Kind::ROLLOUT {
        true => has_hold(object) || asks_for_split(object),
        false => object.annotation(NODES_LABELLED).is_some(),
    }
}
