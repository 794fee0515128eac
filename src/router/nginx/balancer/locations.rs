//! A server's locations as the `location` blocks of nginx.conf, and which of them takes a path.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::{Location, Server};
use crate::{model::Result, traffic::pattern::regex_matches};

pub struct Block<'a> {
    pub text: String,
    pub is_exact: bool,
    pub location: Location<'a>,
}

impl Location<'_> {
    /// Whether these annotations, on a path with this text, put the whole host in regex mode.
    fn wants_regex(&self, text: &str) -> bool {
        let Some(owned) = self.owned else {
            return false;
        };
        let target = owned.setting("rewrite-target").unwrap_or_default();
        owned.flag("use-regex") == Some(true) || (!target.is_empty() && target != text)
    }
}

impl<'a> Server<'a> {
    /// Fills `blocks` and `is_regex`, once all locations are there.
    pub(super) fn write_blocks(&mut self) {
        let mut sorted = self.locations.clone();
        sorted.sort_by_key(|location| Reverse((location.text.len(), location.text)));
        let exact = sorted.iter().filter(|location| location.is_exact);
        let exact: HashSet<_> = exact.map(|location| location.text).collect();
        for location in sorted {
            let mut add = |text, is_exact| {
                self.blocks.push(Block {
                    text,
                    is_exact,
                    location,
                })
            };
            let text = location.text;
            if text == "/" || location.is_exact || location.wants_regex(text) {
                add(text.into(), location.is_exact);
                continue;
            }
            add(
                format!("{}/", text.strip_suffix('/').unwrap_or(text)),
                false,
            );
            if !exact.contains(text) {
                add(text.into(), true);
            }
        }
        self.is_regex = self
            .blocks
            .iter()
            .any(|block| block.location.wants_regex(&block.text));
    }

    /// Each block that repeats an earlier one, after that one. nginx refuses these, except as
    /// regular expressions.
    pub fn duplicates(&self) -> Vec<(&Location<'a>, &Block<'a>)> {
        if self.is_regex || self.locations.len() == 1 {
            return Vec::new();
        }
        let mut seen = HashMap::new();
        let mut duplicates = Vec::new();
        for block in &self.blocks {
            if let Some(first) = seen.insert((&block.text, block.is_exact), &block.location) {
                duplicates.push((first, block));
            }
        }
        duplicates
    }

    /// The location for a path, and whether nginx only redirects to the same path with a slash.
    pub(super) fn locate(&self, path: &str) -> Result<(&Location<'a>, bool)> {
        let root = &self.locations[0];
        if self.is_regex {
            for Block { text, location, .. } in &self.blocks {
                if let Some(written) = location.path
                    && regex_matches(&format!("(?i)^{text}"), path, || {
                        written.place().field("path")
                    })?
                {
                    return Ok((location, false));
                }
            }
            return Ok((root, false));
        }
        let blocks = || self.blocks.iter();
        if let Some(same) = blocks()
            .filter(|block| block.text == path)
            .max_by_key(|block| block.is_exact)
        {
            return Ok((&same.location, false));
        }
        if let Some(with_slash) = blocks().find(|block| block.text.strip_suffix('/') == Some(path))
        {
            return Ok((&with_slash.location, true));
        }
        let prefixes = blocks().filter(|block| !block.is_exact && path.starts_with(&block.text));
        let longest = prefixes.max_by_key(|block| block.text.len());
        Ok((longest.map_or(root, |block| &block.location), false))
    }
}
