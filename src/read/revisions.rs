//! Whether an app would be built from the same bytes in two revisions, told without building it.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use super::{
    Description, Reader, Root, Source,
    tools::{Tool, chart, kustomization::Includes},
};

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
        let mut paths = BTreeSet::new();
        let mut sources = app.sources.iter();
        sources.all(|source| self.add_inputs(source, &mut paths).is_some())
            && paths.iter().all(|path| self.is_same(path))
    }

    /// Adds the files and folders that a source reads. None if they cannot be told.
    fn add_inputs(&self, source: &Source, paths: &mut BTreeSet<PathBuf>) -> Option<()> {
        let [tool, other_tool] = self.roots.map(|root| Tool::of_source(root, source));
        if source.reader == Reader::Stdin || tool != other_tool {
            return None;
        }
        paths.extend(source.helm.files().cloned());
        match tool {
            None => _ = paths.insert(source.path.clone()),
            Some((Tool::Helm, folder)) => paths.extend(chart::sources(self.roots[0], &folder)?),
            Some((Tool::Kustomize, folder)) => add_overlay(self.roots[0], source, &folder, paths)?,
        }
        Some(())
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

fn add_overlay(
    root: &Root,
    source: &Source,
    folder: &Path,
    paths: &mut BTreeSet<PathBuf>,
) -> Option<()> {
    let kustomize = &source.kustomize;
    let includes = Includes::of(root, folder).with_edits(root, folder, &kustomize.edits);
    // A plugin may read any file.
    let runs_plugins = |option: &String| option.contains("plugins") || option.contains("exec");
    if kustomize.options.iter().any(runs_plugins) {
        return None;
    }
    // The files that a transformer's settings name may then lie outside its folder.
    let loads_any = kustomize
        .options
        .iter()
        .any(|option| option.contains("load"));
    if includes.has_plugin_settings && loads_any {
        return None;
    }
    paths.extend(includes.paths().cloned());
    Some(())
}
