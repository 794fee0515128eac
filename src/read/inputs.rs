//! The files and folders that a source reads, told without building it.

use std::path::{Path, PathBuf};

use super::{
    Reader, Root, Source,
    tools::{Tool, chart, kustomization::Includes},
};

pub struct Inputs {
    pub paths: Vec<PathBuf>,
    /// The source reads nothing else.
    pub is_whole: bool,
}

impl Inputs {
    /// `known` gives what a folder's kustomization includes, where that was read before.
    pub fn of<'a>(
        root: &Root,
        source: &Source,
        known: impl Fn(&Path) -> Option<&'a Includes>,
    ) -> Inputs {
        let (mut paths, is_whole) = match Tool::of_source(root, source) {
            None => (vec![source.path.clone()], source.reader != Reader::Stdin),
            Some((Tool::Helm, folder)) => match chart::sources(root, &folder) {
                Some(folders) => (folders, true),
                None => (vec![folder], false),
            },
            Some((Tool::Kustomize, folder)) => {
                let read = || Includes::of(root, &folder);
                let own = known(&folder).cloned().unwrap_or_else(read);
                let all = own.with_edits(root, &folder, &source.kustomize.edits);
                let is_whole = !all.may_read_others(&source.kustomize.options);
                (all.paths().cloned().collect(), is_whole)
            }
        };
        paths.extend(source.helm.files().cloned());
        Inputs { paths, is_whole }
    }
}
