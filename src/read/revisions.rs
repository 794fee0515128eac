//! Whether an app would be built from the same bytes in two revisions, told without building it.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use super::{Description, Root, inputs::Inputs, tools::Tool};

/// Two revisions of a repository.
pub struct Revisions<'a> {
    roots: [&'a Root; 2],
    /// Many apps share a chart or a base, which is compared once.
    compared: Mutex<HashMap<PathBuf, bool>>,
}

impl<'a> Revisions<'a> {
    pub fn new(one: &'a Root, other: &'a Root) -> Revisions<'a> {
        Revisions {
            roots: [one, other],
            compared: Mutex::default(),
        }
    }

    /// False whenever that is in doubt. The files that one revision reads are enough: if they are
    /// the same in the other, they name the same files there.
    pub fn build_alike(&self, app: &Description) -> bool {
        app.sources.iter().all(|source| {
            let [tool, other_tool] = self.roots.map(|root| Tool::of_source(root, source));
            let inputs = Inputs::of(self.roots[0], source, |_| None);
            tool == other_tool
                && inputs.is_whole
                && inputs.paths.iter().all(|path| self.is_same(path))
        })
    }

    fn is_same(&self, path: &Path) -> bool {
        let known = self
            .compared
            .lock()
            .ok()
            .and_then(|all| all.get(path).copied());
        known.unwrap_or_else(|| {
            let is_same = self.compare(path);
            if let Ok(mut all) = self.compared.lock() {
                all.insert(path.into(), is_same);
            }
            is_same
        })
    }

    fn compare(&self, path: &Path) -> bool {
        let [files, other_files] = self.roots.map(|root| {
            let files = root.files(&Description::default(), path);
            files.ok().map(BTreeSet::from_iter)
        });
        let has_same_bytes = |file: &PathBuf| {
            let [one, other] = self.roots.map(|root| fs::read(root.at(file)).ok());
            one.is_some() && one == other
        };
        files == other_files && files.is_some_and(|files| files.iter().all(has_same_bytes))
    }
}
