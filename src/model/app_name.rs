//! What an app is called in messages, in JSON and in the rendered tree.

use std::fmt;

use serde::{Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AppName {
    /// The PATHs of a command line. JSON calls it ".".
    #[default]
    Unnamed,
    /// Its parts are joined by `/` on every system.
    Named(String),
}

impl AppName {
    pub fn given(&self) -> Option<&str> {
        match self {
            AppName::Unnamed => None,
            AppName::Named(name) => Some(name),
        }
    }

    pub fn as_str(&self) -> &str {
        self.given().unwrap_or(".")
    }

    /// The folders that hold the app in a rendered tree.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.given().into_iter().flat_map(|name| name.split('/'))
    }

    /// What goes before a line that is about this app: `shop/prod: `, or nothing.
    pub fn prefix(&self) -> String {
        self.given()
            .map(|name| format!("{name}: "))
            .unwrap_or_default()
    }
}

impl From<&str> for AppName {
    fn from(name: &str) -> AppName {
        match name {
            "" | "." => AppName::Unnamed,
            name => AppName::Named(name.into()),
        }
    }
}

impl fmt::Display for AppName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for AppName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
