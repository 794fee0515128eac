//! What a chart is made of, as far as `Chart.yaml` tells.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    model::{Result, json::Json},
    read::Root,
};

pub const FILE: &str = "Chart.yaml";

pub struct Chart {
    pub folder: PathBuf,
    pub name: String,
    pub is_library: bool,
    pub dependencies: Vec<Dependency>,
}

pub struct Dependency {
    /// Its alias, or else its name.
    pub called: String,
    pub repository: String,
    /// Where a `file://` repository leads.
    pub folder: Option<PathBuf>,
    /// The chart's own `charts` folder holds it.
    pub is_vendored: bool,
}

impl Chart {
    pub fn read(root: &Root, folder: &Path) -> Result<Chart> {
        let chart = root.value(&folder.join(FILE))?;
        let requirements = folder.join("requirements.yaml");
        let listing = match root.at(&requirements).is_file() {
            true => &root.value(&requirements)?,
            false => &chart,
        };
        let vendored = vendored_names(root, folder);
        let dependency = |entry: &Value| {
            let name = entry["name"].text();
            let repository = entry["repository"].text();
            let local = repository.strip_prefix("file://");
            Dependency {
                called: entry["alias"].as_str().unwrap_or(name).into(),
                repository: repository.into(),
                folder: local.map(|path| root.resolve(folder, path)),
                is_vendored: vendored.iter().any(|known| known == name),
            }
        };
        Ok(Chart {
            folder: folder.into(),
            name: chart["name"].text().into(),
            is_library: chart["type"] == "library",
            dependencies: listing["dependencies"]
                .items()
                .iter()
                .map(dependency)
                .collect(),
        })
    }

    /// Helm renders a complete chart as it is. For any other it first gets every dependency anew.
    pub fn is_complete(&self) -> bool {
        self.dependencies
            .iter()
            .all(|dependency| dependency.is_vendored)
    }

    /// The folders that a build reads.
    pub fn folders(&self) -> Vec<PathBuf> {
        let needed = self.local().filter(|_| !self.is_complete());
        [self.folder.clone()].into_iter().chain(needed).collect()
    }

    /// The folders of its `file://` dependencies.
    fn local(&self) -> impl Iterator<Item = PathBuf> {
        self.dependencies
            .iter()
            .filter_map(|one| one.folder.clone())
    }

    /// The dependencies that a build downloads.
    pub fn remote(&self) -> impl Iterator<Item = &Dependency> {
        let is_remote = |dependency: &&Dependency| {
            dependency.folder.is_none() && !dependency.repository.is_empty()
        };
        let needed = self.dependencies.iter().filter(|_| !self.is_complete());
        needed.filter(is_remote)
    }

    /// The file that helm calls `CHART/templates/x.yaml`.
    pub fn template(&self, source: &str) -> Option<PathBuf> {
        let (_, in_chart) = source.split_once('/')?;
        let in_dependency = |dependency: &Dependency| {
            let rest = in_chart.strip_prefix(&format!("charts/{}/", dependency.called))?;
            Some(dependency.folder.as_ref()?.join(rest))
        };
        let mut needed = self.dependencies.iter().filter(|_| !self.is_complete());
        Some(
            needed
                .find_map(in_dependency)
                .unwrap_or(self.folder.join(in_chart)),
        )
    }
}

/// The folders of a chart and, through `file://`, of all that it depends on: all that a build reads
/// now, or would with nothing vendored. None if one cannot be read.
pub fn sources(root: &Root, folder: &Path) -> Option<Vec<PathBuf>> {
    let mut seen = HashSet::new();
    let mut sources = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        if seen.insert(root.at(&folder).canonicalize().ok()?) {
            pending.extend(Chart::read(root, &folder).ok()?.local());
            sources.push(folder);
        }
    }
    Some(sources)
}

/// The names of the charts in `charts`, which are folders or archives called `NAME-VERSION.tgz`.
fn vendored_names(root: &Root, folder: &Path) -> Vec<String> {
    let charts = folder.join("charts");
    let mut names = Vec::new();
    for entry in root.at(&charts).read_dir().into_iter().flatten().flatten() {
        let file = entry.file_name().to_string_lossy().into_owned();
        if let Some(stem) = file.strip_suffix(".tgz") {
            let is_version = |rest: &str| {
                rest.trim_start_matches('v')
                    .starts_with(|c: char| c.is_ascii_digit())
            };
            let ends = stem
                .match_indices('-')
                .filter(|(at, _)| is_version(&stem[at + 1..]));
            names.extend(ends.map(|(at, _)| stem[..at].to_owned()));
            names.push(stem.into());
        } else if let Ok(chart) = root.value(&charts.join(file).join(FILE)) {
            names.push(chart["name"].text().into());
        }
    }
    names
}
