//! The apps of a repository with no Applications: its charts, its overlays and its plain folders.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::scan::{Scan, is_template, objects_in};
use crate::{
    model::{AppName, Document, Kind, Place},
    read::{
        Root, Source,
        argocd::Repository,
        config::{AppConfig, Discovered},
        display,
        tools::chart,
    },
};

/// Each is named by its path below `folder`.
pub fn apps(scan: &Scan, repository: &Repository, folder: &Path) -> Vec<AppConfig> {
    let root = repository.root;
    let mut apps = Vec::new();
    let mut add = |path: &Path, file: &Path, sources| {
        let Ok(below) = path.strip_prefix(folder) else {
            return;
        };
        let name = display(below);
        let mut app = AppConfig::from(repository.app(sources));
        app.description.name = AppName::from(&*name);
        app.discovered = Some(Discovered {
            sources: vec![
                repository
                    .below_top(path)
                    .map_or(name, |path| display(&path)),
            ],
            ..Discovered::default()
        });
        let text = root.text(file).unwrap_or_default();
        app.place = Some(Place::root(&Document::whole(&display(file), text)));
        apps.push(app);
    };
    for chart in scan.top_charts(root) {
        add(chart, &chart.join(chart::FILE), vec![Source::at(chart)]);
    }
    for (overlay, includes) in scan.overlays(root) {
        if let Some(file) = includes.files.first() {
            add(overlay, file, vec![Source::at(overlay)]);
        }
    }
    for (plain, files) in plain_folders(scan, root, folder) {
        add(&plain, &files[0], files.iter().map(Source::at).collect());
    }
    apps
}

/// The files of each plain folder that holds a Rollout. A file belongs to the nearest such folder.
fn plain_folders(scan: &Scan, root: &Root, top: &Path) -> BTreeMap<PathBuf, Vec<PathBuf>> {
    let is_loose = |file: &Path| {
        let is_beside_kustomization = file
            .parent()
            .is_some_and(|own| scan.kustomizations.contains_key(own));
        scan.is_plain(file) && !is_beside_kustomization
    };
    let files = || scan.files.iter().filter(|(file, _)| is_loose(file));
    let with_rollout =
        files().filter(|(file, mentions)| mentions.rollout && holds_rollout(root, file));
    let homes: Vec<_> = with_rollout.filter_map(|(file, _)| file.parent()).collect();
    let folders = homes
        .iter()
        .map(|home| with_services(scan, home, &homes, top));
    let mut folders: BTreeMap<_, Vec<_>> = folders
        .map(|folder| (folder.to_owned(), Vec::new()))
        .collect();
    for (file, _) in files() {
        let nearest = file
            .ancestors()
            .find(|folder| folders.contains_key(*folder));
        if let Some(own) = nearest.and_then(|folder| folders.get_mut(folder)) {
            own.push(file.clone());
        }
    }
    folders.retain(|_, files| !files.is_empty());
    folders
}

/// A file that does not parse is kept, so that its error is told. A template is not.
pub fn holds_rollout(root: &Root, file: &Path) -> bool {
    match objects_in(root, file) {
        Ok(objects) => objects
            .iter()
            .any(|object| object.key.kind == Kind::ROLLOUT),
        Err(_) => !is_template(root, file),
    }
}

/// Where manifests are sorted by kind, as in `rollouts/` and `services/`, the app is their parent.
fn with_services<'a>(scan: &Scan, home: &'a Path, homes: &[&Path], top: &Path) -> &'a Path {
    let has_service = |folder| {
        scan.below(folder)
            .any(|(file, mentions)| mentions.service && scan.is_plain(file))
    };
    let is_alone_in = |parent: &Path| {
        homes
            .iter()
            .all(|other| *other == home || !other.starts_with(parent))
    };
    match home.parent() {
        Some(parent)
            if home != top && !has_service(home) && is_alone_in(parent) && has_service(parent) =>
        {
            parent
        }
        _ => home,
    }
}
