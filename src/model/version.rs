//! The releases of Argo Rollouts that are modelled. How they differ is in `timeline::Quirks`.

use std::{fmt, str::FromStr};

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

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Version::ALL
            .into_iter()
            .find(|version| version.to_string() == text);
        known.ok_or_else(|| {
            format!(
                "the controller versions are {}",
                super::words::list(Version::ALL)
            )
        })
    }
}
