//! One look at every file of a repository, to learn which are worth parsing or building.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::{
    model::{Object, Result, well_known::SECRET_TYPE},
    read::{
        Exclude, Root, Source, display,
        file::{is_marked, is_stray},
        inputs::Inputs,
        objects::{self, Medium},
        root::clean,
        text::words_in,
        tools::{Tool, chart::Chart, kustomization::Includes},
        walk::has_manifest_extension,
    },
    yaml,
};

/// These hold other projects' files.
const FOREIGN: [&str; 3] = [".git", "node_modules", ".terraform"];

/// Its paths are clean, and start from the root.
pub struct Scan {
    /// The files that mention a `kind` or an `apiVersion`, less the plain ones that are marked to be
    /// skipped.
    pub files: BTreeMap<PathBuf, Mentions>,
    pub charts: BTreeSet<PathBuf>,
    pub kustomizations: BTreeMap<PathBuf, Includes>,
    /// The links to a chart or kustomization outside the folder, which the search does not follow.
    pub linked: Vec<PathBuf>,
    folder: PathBuf,
    /// What some chart or kustomization reads, less its own folder.
    included: HashSet<PathBuf>,
}

/// What the text of a file speaks of. A template need not parse, and a reference counts too.
#[derive(Clone, Copy, Default)]
pub struct Mentions {
    /// Or an ApplicationSet.
    pub application: bool,
    pub rollout: bool,
    pub service: bool,
    pub cluster: bool,
}

impl Mentions {
    /// For a file below `top` that is deployed as it is. None also if it is marked to be skipped,
    /// or is another program's.
    pub fn of_plain(root: &Root, top: &Source, file: &Path) -> Option<Mentions> {
        let text = words_in(&root.at(file))?;
        let is_others = || is_stray(root, top, file) && objects_in(root, file).is_err();
        Mentions::of(&text).filter(|_| !is_marked(&text) && !is_others())
    }

    /// None if the text has no sign of an object.
    pub fn of(text: &str) -> Option<Mentions> {
        let mut kinds = text
            .match_indices("kind")
            .filter_map(|(at, key)| {
                let rest = text[at + key.len()..].trim_start_matches(['"', '\'', ' ']);
                let rest = rest
                    .strip_prefix(':')?
                    .trim_start()
                    .trim_start_matches(['"', '\'']);
                rest.split(|c: char| !c.is_ascii_alphanumeric()).next()
            })
            .peekable();
        // An object that lacks its `kind` is a mistake to report.
        if kinds.peek().is_none() && !text.contains("apiVersion") {
            return None;
        }
        let mut mentions = Mentions {
            cluster: text.contains(SECRET_TYPE),
            ..Mentions::default()
        };
        for kind in kinds {
            mentions.application |= matches!(kind, "Application" | "ApplicationSet");
            mentions.rollout |= kind == "Rollout";
            mentions.service |= kind == "Service";
        }
        mentions.application &= text.contains("argoproj.io/");
        Some(mentions)
    }
}

impl Scan {
    pub fn of(root: &Root, folder: &Path, exclude: &[Exclude]) -> Scan {
        let Found {
            files: paths,
            mut links,
        } = found_below(root, folder, exclude);
        links.retain(|link| {
            !root.is_inside(link, folder) && Tool::of_source(root, &Source::at(link)).is_some()
        });
        links.sort();
        let folders_for = |tool| {
            let files = paths
                .iter()
                .filter(move |path| Tool::of_file(path) == Some(tool));
            files.filter_map(|file| file.parent().map(PathBuf::from))
        };
        let kustomizations: Vec<_> = folders_for(Tool::Kustomize).collect();
        let includes = |folder: PathBuf| (folder.clone(), Includes::of(root, &folder));
        let kustomizations: BTreeMap<_, _> = kustomizations.into_par_iter().map(includes).collect();
        let mut scan = Scan {
            files: BTreeMap::new(),
            charts: folders_for(Tool::Helm).collect(),
            linked: links,
            folder: clean(folder),
            included: HashSet::new(),
            kustomizations,
        };
        // A chart inside another may be its example, and depend on it.
        let charts = scan.charts.iter().filter(|chart| !scan.is_in_chart(chart));
        let built: Vec<_> = charts.chain(scan.kustomizations.keys()).collect();
        let parts = |folder: &PathBuf| {
            let mut parts = scan.parts(root, &Source::at(folder));
            parts.remove(folder);
            parts
        };
        scan.included = built.into_par_iter().flat_map_iter(parts).collect();
        let top = Source::at(clean(folder));
        let mentions = |path: &PathBuf| Some((path.clone(), scan.mentions_of(root, &top, path)?));
        scan.files = paths.par_iter().filter_map(mentions).collect();
        scan
    }

    /// Helm and kustomize know no marker, and only helm reads helpers.
    fn mentions_of(&self, root: &Root, top: &Source, file: &Path) -> Option<Mentions> {
        let is_helper = file.extension().is_some_and(|end| end == "tpl") && self.is_in_chart(file);
        if !is_helper && (!has_manifest_extension(file) || Tool::of_file(file).is_some()) {
            None
        } else if self.is_plain(file) {
            Mentions::of_plain(root, top, file)
        } else {
            Mentions::of(&words_in(&root.at(file))?)
        }
    }

    /// The files and folders that a source reads, as [`Inputs`] tells them.
    pub fn inputs(&self, root: &Root, source: &Source) -> Vec<PathBuf> {
        let inputs = Inputs::of(root, source, |folder| self.kustomizations.get(folder));
        let paths = inputs.paths.into_iter();
        paths.map(|path| self.in_place(root, path)).collect()
    }

    /// Its inputs, and the folder of each kustomization among them, which is read by its file.
    pub fn parts(&self, root: &Root, source: &Source) -> HashSet<PathBuf> {
        let inputs = self.inputs(root, source);
        let folders = inputs.iter().filter(|path| Tool::of_file(path).is_some());
        let folders: Vec<_> = folders
            .filter_map(|file| Some(file.parent()?.into()))
            .collect();
        inputs.into_iter().chain(folders).collect()
    }

    /// The scan passes over links, and knows a file in its own place.
    pub fn in_place(&self, root: &Root, path: PathBuf) -> PathBuf {
        let is_known = self.below(&path).next().is_some();
        let below = (!is_known).then(|| root.below(&self.folder, &path));
        below
            .flatten()
            .map_or(path, |below| clean(&self.folder.join(below)))
    }

    /// The files at or below a path.
    pub fn below<'a>(
        &'a self,
        path: &'a Path,
    ) -> impl Iterator<Item = (&'a PathBuf, &'a Mentions)> {
        let from = self.files.range(path.to_path_buf()..);
        from.take_while(move |(file, _)| file.starts_with(path))
    }

    pub fn application_files(&self) -> impl Iterator<Item = &PathBuf> {
        let files = self
            .files
            .iter()
            .filter(|(_, mentions)| mentions.application);
        files.map(|(file, _)| file)
    }

    pub fn is_in_chart(&self, path: &Path) -> bool {
        path.ancestors()
            .skip(1)
            .any(|folder| self.charts.contains(folder))
    }

    /// Whether a file is deployed as it is, if at all: no chart and no kustomization reads it.
    pub fn is_plain(&self, file: &Path) -> bool {
        !self.included.contains(file) && !self.is_in_chart(file)
    }

    /// The kustomizations that no other includes.
    pub fn overlays(&self, root: &Root) -> impl Iterator<Item = (&PathBuf, &Includes)> {
        self.kustomizations
            .iter()
            .filter(move |(folder, includes)| {
                let is_component =
                    |file| root.value(file).is_ok_and(|own| own["kind"] == "Component");
                self.is_plain(folder)
                    && !includes
                        .files
                        .first()
                        .is_some_and(|file| is_component(file))
            })
    }

    /// The charts that can be installed, and are no part of another chart or of a kustomization.
    pub fn top_charts(&self, root: &Root) -> impl Iterator<Item = &PathBuf> {
        self.charts.iter().filter(move |folder| {
            let built_by = Tool::of_source(root, &Source::at(folder));
            self.is_plain(folder)
                && matches!(built_by, Some((Tool::Helm, _)))
                && !is_library(root, folder)
        })
    }
}

/// Such a chart only lends templates to others.
pub fn is_library(root: &Root, chart: &Path) -> bool {
    Chart::read(root, chart).is_ok_and(|chart| chart.is_library)
}

pub fn objects_in(root: &Root, file: &Path) -> Result<Vec<Object>> {
    let medium = Medium::File(display(file).into());
    Ok(objects::read(&root.text(file)?, &medium, None)?.objects)
}

/// Whether a file that does not parse is meant for a tool to fill in, and so is no mistake.
pub fn is_template(root: &Root, file: &Path) -> bool {
    root.text(file)
        .is_ok_and(|text| yaml::looks_like_template(&text))
}

#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    links: Vec<PathBuf>,
}

/// Links are not followed, as what they lead to is found in its own place or is not the
/// repository's.
pub fn found_below(root: &Root, folder: &Path, exclude: &[Exclude]) -> Found {
    let start = root.at(folder);
    let below = |entry: &DirEntry| {
        entry
            .path()
            .strip_prefix(&start)
            .unwrap_or(entry.path())
            .to_owned()
    };
    let is_wanted = |entry: &DirEntry| {
        let is_foreign = || {
            FOREIGN.iter().any(|name| entry.file_name() == *name)
                || entry.path().join(".git").is_dir()
        };
        let is_excluded = exclude
            .iter()
            .any(|one| one.leaves_out(folder, &below(entry)));
        !is_excluded && !(entry.file_type().is_dir() && (is_foreign() || root.is_out(entry)))
    };
    let entries = WalkDir::new(&start)
        .min_depth(1)
        .into_iter()
        .filter_entry(is_wanted);
    let mut found = Found::default();
    for entry in entries.flatten() {
        let path = || clean(&folder.join(below(&entry)));
        if entry.file_type().is_file() {
            found.files.push(path());
        } else if entry.path_is_symlink() {
            found.links.push(path());
        }
    }
    found
}
