//! The releases of Argo Rollouts that are modelled. How they differ is in `timeline::Quirks`.

use std::{fmt, str::FromStr};

use super::words;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1_8,
    V1_9,
    /// The default never moves, so that a rendered tree stays fresh across releases of rollcast.
    #[default]
    V1_10,
}

impl Version {
    pub const ALL: [Version; 3] = [Version::V1_8, Version::V1_9, Version::V1_10];

    /// What the flag and the plugin's parameter take.
    pub fn choices() -> String {
        let all = words::list(Version::ALL);
        format!(
            "{all}, or a tag such as v1.9.1 [default: {}]",
            Version::default()
        )
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Version::V1_8 => "1.8",
            Version::V1_9 => "1.9",
            Version::V1_10 => "1.10",
        })
    }
}

impl FromStr for Version {
    type Err = String;

    /// `1.9`, or as an image is tagged: `1.9.1`, `v1.9.1`. The patches of a release act alike.
    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.strip_prefix('v').unwrap_or(text);
        let release = match number.rsplit_once('.') {
            Some((release, patch)) if release.contains('.') && is_number(patch) => release,
            _ => number,
        };
        let known = Version::ALL
            .into_iter()
            .find(|version| version.to_string() == release);
        known.ok_or_else(|| format!("the controller versions are {}", words::list(Version::ALL)))
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
