//! Finding the apps of a repository that has no `rollcast.yaml`.

mod applications;
mod folders;
mod scan;
mod sets;

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

pub use applications::is_same;
use applications::{Search, inputs, makes_app, may_hold};
use scan::{Mentions, Scan, is_library, objects_in};

use super::{
    Description, Exclude, Reader, Root,
    argocd::Repository,
    config::{AppConfig, Listing},
    display,
    root::clean,
    tools::Tool,
    walk,
};
use crate::model::{Problem, Result, words};

/// What the flags say about a search.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub exclude: &'a [Exclude],
    pub may_fetch: bool,
    /// Gives an app the user's settings, for the search to build an app of apps as a command will.
    pub settle: &'a dyn Fn(&mut AppConfig),
}

/// Whether the PATH that `app` describes is a repository of apps, and not one app.
pub fn is_repository(root: &Root, app: &Description) -> bool {
    let [source] = &app.sources[..] else {
        return false;
    };
    if source.reader != Reader::Detected
        || !root.at(&source.path).is_dir()
        || Tool::of_source(root, source).is_some()
    {
        return false;
    }
    // A folder is searched exactly when it cannot be one app, so the walk decides, though it sees
    // files that the search passes over.
    let entries = walk::entries(root, app, source).into_iter().flatten();
    let files: Vec<_> = entries.collect();
    if files.iter().any(|file| Tool::of_file(file).is_some()) {
        return true;
    }
    // Words are looked at first, as the files of an app are about to be parsed anyway.
    let mentions = |file| Mentions::of_plain(root, source, file).unwrap_or_default();
    let has_rollout = |file| mentions(file).rollout && folders::holds_rollout(root, file);
    let paths = || files.iter().map(PathBuf::as_path);
    paths().any(|file| mentions(file).application)
        && !paths().any(has_rollout)
        && files
            .iter()
            .flat_map(|file| objects_in(root, file))
            .flatten()
            .any(|object| makes_app(&object))
}

/// The apps in a folder.
pub fn apps(root: &Root, folder: &Path, options: Options) -> Result<Listing> {
    let folder = &clean(folder);
    let own = Scan::of(root, folder, options.exclude);
    let files: Vec<_> = own.application_files().cloned().collect();
    let repository = repository_of(root, folder, &files, options);
    // Applications may lead to any part of the repository.
    let is_part = !files.is_empty() && repository.top != *folder;
    let whole = is_part.then(|| Scan::of(root, &repository.top, options.exclude));
    let scan = whole.as_ref().unwrap_or(&own);

    let mut search = Search::new(repository, scan, options);
    for file in files.iter().filter(|file| scan.is_plain(file)) {
        search.add_file(file)?;
    }
    search.add_built(folder)?;
    let has_rollout = |app: &AppConfig| may_have_rollout(app, scan, &search.repository);
    if !search.apps.values().any(has_rollout) {
        let mut apps = search.apps.values();
        let builds_none = apps.all(|app| app.description.sources.is_empty());
        let mut found = folders::apps(&own, &search.repository, folder);
        found.retain(|app| builds_none || has_rollout(app));
        for app in found {
            search.insert(app, "folder");
        }
    }
    let apps = search.apps.values();
    let sources = apps.flat_map(|app| &app.description.sources);
    let read = sources.flat_map(|source| inputs(scan, &search.repository, source));
    let read: HashSet<_> = read.collect();
    let links = linked(root, scan, &own.linked, &read);
    if search.apps.is_empty() {
        let message = format!(
            "there is no Application, chart, kustomization or Rollout in {}",
            display(folder)
        );
        let remedy = links.unwrap_or("name the manifests' files or folder, or - for stdin".into());
        return Err(Problem::new(message, remedy));
    }
    let notes = Vec::from_iter(
        undeployed(root, scan, folder, &read)
            .into_iter()
            .chain(links),
    );
    let apps = search.apps.into_values().collect();
    Ok(Listing {
        apps,
        out: None,
        top: Some(search.repository.top),
        notes,
    })
}

/// The apps that come of the Applications at or below some paths, which `folder` names. Unlike the
/// search, it takes the user's word: it builds nothing to find them, and reads a named folder even
/// if a kustomization outside it includes its files.
pub fn apps_of_files(
    root: &Root,
    folder: &Path,
    paths: &[PathBuf],
    options: Options,
) -> Result<Vec<AppConfig>> {
    let mut files = Vec::new();
    for path in paths {
        if !root.at(path).is_dir() {
            files.push(path.clone());
            continue;
        }
        let below = Scan::of(root, path, options.exclude);
        files.extend(
            below
                .application_files()
                .filter(|file| below.is_plain(file))
                .cloned(),
        );
    }
    let repository = repository_of(root, &clean(folder), &files, options);
    let scan = Scan::of(root, &repository.top, options.exclude);
    let mut search = Search::new(repository, &scan, options);
    for file in &files {
        search.add_file(file)?;
    }
    Ok(search.apps.into_values().collect())
}

fn repository_of<'a>(
    root: &'a Root,
    folder: &Path,
    files: &[PathBuf],
    options: Options,
) -> Repository<'a> {
    let objects = files
        .iter()
        .flat_map(|file| objects_in(root, file))
        .flatten();
    let applications: Vec<_> = objects.filter(makes_app).collect();
    Repository::around(root, folder, &applications, options.may_fetch)
}

fn may_have_rollout(app: &AppConfig, scan: &Scan, repository: &Repository) -> bool {
    may_hold(scan, repository, &app.description, |mentions| {
        mentions.rollout
    })
}

/// A note on the Rollouts that are in no app, lest they be taken for checked.
fn undeployed(root: &Root, scan: &Scan, folder: &Path, read: &HashSet<PathBuf>) -> Option<String> {
    let mut folders = BTreeSet::new();
    for (file, _) in scan.below(folder).filter(|(_, mentions)| mentions.rollout) {
        if file.ancestors().any(|path| read.contains(path)) {
            continue;
        }
        let chart = file.ancestors().find(|path| scan.charts.contains(*path));
        if chart.is_some_and(|chart| is_library(root, chart)) {
            continue;
        }
        let is_rollout = || folders::holds_rollout(root, file);
        folders.extend(
            chart
                .or_else(|| file.parent().filter(|_| is_rollout()))
                .map(display),
        );
    }
    let list = words::list(&folders);
    let note =
        format!("no app deploys the Rollouts in {list}; to see them, name a folder as the PATH");
    (!folders.is_empty()).then_some(note)
}

/// Names the linked charts and kustomizations that no app builds, lest they be taken for checked.
fn linked(root: &Root, scan: &Scan, links: &[PathBuf], read: &HashSet<PathBuf>) -> Option<String> {
    let is_built = |link: &PathBuf| {
        let place = scan.in_place(root, link.clone());
        read.iter().any(|path| path.starts_with(&place))
    };
    let links = links.iter().filter(|link| !is_built(link));
    let links = Vec::from_iter(links.map(|link| display(link)));
    let list = words::list(&links);
    let note = format!("the search follows no link; to see {list}, name it as the PATH");
    (!links.is_empty()).then_some(note)
}
