//! What a kustomization reads, as far as its text tells.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    model::json::Json,
    read::{KustomizeEdits, Root},
};

pub const FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The fields that name paths. What changes an object comes before what holds it.
const PATH_FIELDS: [&str; 21] = [
    "patches.path",
    "patchesStrategicMerge",
    "patchesJson6902.path",
    "replacements.path",
    "transformers",
    "components",
    "resources",
    "bases",
    "generators",
    "validators",
    "configurations",
    "crds",
    "openapi.path",
    "configMapGenerator.files",
    "configMapGenerator.envs",
    "configMapGenerator.env",
    "secretGenerator.files",
    "secretGenerator.envs",
    "secretGenerator.env",
    "helmCharts.valuesFile",
    "helmCharts.additionalValuesFiles",
];

pub fn file_in(root: &Root, folder: &Path) -> Option<PathBuf> {
    let mut files = FILES.iter().map(|name| folder.join(name));
    files.find(|file| root.at(file).is_file())
}

/// All that a kustomization names, through its bases and components, overlays first.
#[derive(Clone, Default)]
pub struct Includes {
    /// The folder of each kustomization, with its own first.
    pub folders: Vec<PathBuf>,
    /// The kustomizations and the files that they name, even those that do not exist.
    pub files: Vec<PathBuf>,
    /// The folders of the charts that it renders.
    pub charts: Vec<PathBuf>,
    /// The URLs of what it downloads.
    pub remote: Vec<String>,
    /// A kustomization has transformers, generators or validators, whose settings may name more
    /// files.
    has_plugin_settings: bool,
    seen: HashSet<PathBuf>,
}

impl Includes {
    pub fn of(root: &Root, folder: &Path) -> Includes {
        let mut includes = Includes::default();
        includes.add(root, folder.into());
        includes
    }

    /// The files and folders that a build may read.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let folders = self.folders.iter().filter(|_| self.has_plugin_settings);
        self.files.iter().chain(&self.charts).chain(folders)
    }

    /// Whether a build with these options may read more than the `paths`. A plugin may read any
    /// file, and with no load restriction so may a transformer's settings.
    pub fn may_read_others(&self, options: &[String]) -> bool {
        let has = |word| options.iter().any(|option| option.contains(word));
        self.has_plugin_settings && (has("plugins") || has("exec") || has("load"))
    }

    /// With what an Application's own patches and components name, from `folder`.
    pub fn with_edits(mut self, root: &Root, folder: &Path, edits: &KustomizeEdits) -> Includes {
        let fields = json!({"patches": edits.patches, "components": edits.components});
        self.add_fields(root, folder, &fields);
        self
    }

    /// Adds what the fields of a kustomization in `folder` name.
    fn add_fields(&mut self, root: &Root, folder: &Path, kustomization: &Value) {
        let plugins = ["transformers", "generators", "validators"];
        self.has_plugin_settings |= plugins.iter().any(|field| !kustomization[field].is_null());
        for field in PATH_FIELDS {
            for entry in strings_at(kustomization, field) {
                let entry = match entry.split_once('=') {
                    Some((_key, file)) if field.ends_with(".files") => file,
                    _ => entry,
                };
                // A patch or a transformer may stand in place of its path.
                if entry.contains('\n') || entry.contains(": ") {
                    continue;
                }
                let path = root.resolve(folder, entry);
                if is_url(entry) && !root.at(&path).exists() {
                    self.remote.push(entry.into());
                } else {
                    self.add(root, path);
                }
            }
        }
        let home = kustomization["helmGlobals"]["chartHome"].as_str();
        let home = root.resolve(folder, home.unwrap_or("charts"));
        for chart in kustomization["helmCharts"].items() {
            let name = chart["name"].text();
            let folder = match (chart["repo"].as_str(), chart["version"].as_str()) {
                (Some(_), Some(version)) => home.join(format!("{name}-{version}")).join(name),
                _ => home.join(name),
            };
            if !root.at(&folder).exists() {
                self.remote.extend(chart["repo"].as_str().map(Into::into));
            }
            self.charts.push(folder);
        }
    }

    fn add(&mut self, root: &Root, path: PathBuf) {
        let real = root.at(&path).canonicalize().unwrap_or(path.clone());
        if !self.seen.insert(real) {
            return;
        }
        let Some(file) = file_in(root, &path) else {
            return self.files.push(path);
        };
        // Kustomize itself says what is wrong with a file that does not parse.
        let kustomization = root.value(&file).unwrap_or_default();
        self.files.push(file);
        self.folders.push(path.clone());
        self.add_fields(root, &path, &kustomization);
    }
}

/// The strings at a dotted path, through any lists on the way.
fn strings_at<'a>(value: &'a Value, path: &str) -> Vec<&'a str> {
    match value {
        Value::Array(items) => items
            .iter()
            .flat_map(|item| strings_at(item, path))
            .collect(),
        Value::String(text) if path.is_empty() => vec![text],
        Value::Object(_) if !path.is_empty() => {
            let (key, rest) = path.split_once('.').unwrap_or((path, ""));
            strings_at(&value[key], rest)
        }
        _ => Vec::new(),
    }
}

fn is_url(entry: &str) -> bool {
    let first = entry
        .split('/')
        .next()
        .unwrap_or(entry)
        .to_ascii_lowercase();
    first.contains([':', '@']) || first == "github.com"
}
