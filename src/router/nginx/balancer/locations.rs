//! A server's locations as the `location` blocks of nginx.conf.

use std::collections::{HashMap, HashSet};

use super::{Location, Server, policy::is_true};

pub struct Block<'s, 'a> {
    pub text: String,
    pub is_exact: bool,
    pub location: &'s Location<'a>,
}

impl Location<'_> {
    /// Whether these annotations, on a path with this text, put the whole host in regex mode.
    fn wants_regex(&self, text: &str) -> bool {
        self.served.is_some_and(|served| {
            served.setting("use-regex").is_some_and(is_true)
                || served
                    .setting("rewrite-target")
                    .is_some_and(|target| !target.is_empty() && target != text)
        })
    }
}

impl<'a> Server<'a> {
    /// The blocks in order, and whether all are regular expressions.
    pub fn blocks(&self) -> (Vec<Block<'_, 'a>>, bool) {
        let mut sorted: Vec<_> = self.locations.iter().collect();
        sorted.sort_by_key(|location| std::cmp::Reverse((location.text.len(), location.text)));
        let exact: HashSet<_> = sorted
            .iter()
            .filter(|location| location.is_exact)
            .map(|location| location.text)
            .collect();
        let mut blocks = Vec::new();
        for location in sorted {
            let text = location.text;
            if text == "/" || location.is_exact || location.wants_regex(text) {
                blocks.push(Block {
                    text: text.into(),
                    is_exact: location.is_exact,
                    location,
                });
                continue;
            }
            blocks.push(Block {
                text: format!("{}/", text.strip_suffix('/').unwrap_or(text)),
                is_exact: false,
                location,
            });
            if !exact.contains(text) {
                blocks.push(Block {
                    text: text.into(),
                    is_exact: true,
                    location,
                });
            }
        }
        let is_regex = blocks
            .iter()
            .any(|block| block.location.wants_regex(&block.text));
        (blocks, is_regex)
    }

    /// Each block that repeats an earlier one, after that one. nginx refuses these, except as regular expressions.
    pub fn duplicates(&self) -> Vec<(&Location<'a>, Block<'_, 'a>)> {
        if self.locations.len() == 1 {
            return Vec::new();
        }
        let (blocks, is_regex) = self.blocks();
        let mut seen = HashMap::new();
        let repeats = blocks.into_iter().filter(|_| !is_regex);
        repeats
            .filter_map(|block| {
                Some((
                    seen.insert((block.text.clone(), block.is_exact), block.location)?,
                    block,
                ))
            })
            .collect()
    }
}
