//! The one description of an app. Flags, `rollcast.yaml`, the plugin and Applications all make it.
//!
//! Its paths start from a [`Root`](super::Root), so that equal descriptions of two revisions
//! build the same objects from the same files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::Value;

use super::{Globs, whole};
use crate::model::AppName;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub name: AppName,
    /// For objects that state none.
    pub namespace: Option<String>,
    pub sources: Vec<Source>,
    /// The folders that no path or link may leave. None where the user chose the paths.
    pub confined_to: Option<Vec<PathBuf>>,
    /// An app that needs the network is skipped.
    pub is_offline: bool,
}

impl Description {
    /// The app that PATHs on a command line name.
    pub fn of_paths(paths: &[impl AsRef<Path>]) -> Description {
        let source = |path: &Path| Source {
            reader: if path == "-" {
                Reader::Stdin
            } else {
                Reader::Detected
            },
            ..Source::at(path)
        };
        Description {
            sources: paths.iter().map(|path| source(path.as_ref())).collect(),
            ..Description::default()
        }
    }
}

/// A file or folder, with the options of each way to read it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub reader: Reader,
    pub directory: Directory,
    pub helm: Helm,
    pub kustomize: Kustomize,
    /// What Argo CD's installation knows of the cluster.
    pub cluster: Capabilities,
    /// What an Application says of the cluster itself, which wins.
    pub own_cluster: Capabilities,
}

/// What a chart sees of the cluster, whether helm or kustomize renders it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Capabilities {
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

impl Source {
    pub fn at(path: impl Into<PathBuf>) -> Source {
        Source {
            path: path.into(),
            ..Source::default()
        }
    }

    /// Whether a glob leaves out what lies at a path below the source's folder.
    pub fn excludes(&self, below: &Path) -> bool {
        let mut all = self.directory.exclude.iter();
        all.any(|exclude| exclude.leaves_out(&self.path, below))
    }

    /// Argo CD cuts `1.31.2-eks-1` and `1.31+` to their numbers.
    pub(super) fn kube_numbers(&self) -> Option<&str> {
        let own = self.own_cluster.kube_version.as_ref();
        own.or(self.cluster.kube_version.as_ref())?
            .split(['-', '+'])
            .next()
    }

    pub(super) fn api_versions(&self) -> &Vec<String> {
        let own = Some(&self.own_cluster.api_versions).filter(|own| !own.is_empty());
        own.unwrap_or(&self.cluster.api_versions)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reader {
    /// Kustomize if there is a kustomization, else Helm if there is a chart, else the files.
    #[default]
    Detected,
    Stdin,
    /// The files as they are, even those of a chart or kustomization.
    Files,
    Helm,
    Kustomize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directory {
    pub walk: Walk,
    pub exclude: Vec<Exclude>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Walk {
    #[default]
    Whole,
    /// As Argo CD reads a directory. Its globs match a file's path below the folder.
    ArgoCd {
        recurse: bool,
        include: Globs,
        exclude: Globs,
    },
}

impl Walk {
    /// Whether the globs leave a file in, by its path below the source's folder.
    pub fn chooses(&self, below: &Path) -> bool {
        let Walk::ArgoCd {
            include, exclude, ..
        } = self
        else {
            return true;
        };
        (include.is_empty() || include.matches(below)) && !exclude.matches(below)
    }
}

/// Files and folders to leave out of a walk. A glob may name the path from `start`, the path below
/// the walked folder, or the bare name.
#[derive(Clone, Debug, PartialEq)]
pub struct Exclude {
    pub start: PathBuf,
    pub globs: Globs,
}

impl Exclude {
    /// For what lies at `below` in a walk of `folder`.
    pub fn leaves_out(&self, folder: &Path, below: &Path) -> bool {
        if self.globs.is_empty() {
            return false;
        }
        // An Application's folder is named through the repository's top, as in `../here/app`.
        let path = whole(&folder.join(below));
        let from_start = path.strip_prefix(whole(&self.start));
        let as_named = folder.strip_prefix(&self.start).unwrap_or(folder);
        self.globs.exclude(as_named, below) || from_start.is_ok_and(|path| self.globs.matches(path))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Helm {
    /// With none, the chart's name.
    pub release: Option<String>,
    /// In place of the app's.
    pub namespace: Option<String>,
    pub values: Vec<PathBuf>,
    /// YAML, which wins over the files.
    pub inline_values: Option<String>,
    /// Each is `KEY=VALUE`, as helm takes it.
    pub set: Vec<String>,
    pub set_string: Vec<String>,
    pub set_file: Vec<(String, PathBuf)>,
    pub skip_crds: bool,
    pub skip_tests: bool,
    pub skip_schema_validation: bool,
}

impl Helm {
    /// Whether the chart is given nothing.
    pub fn is_empty(&self) -> bool {
        *self == Helm::default()
    }

    /// The files that helm reads beside the chart.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.values
            .iter()
            .chain(self.set_file.iter().map(|(_, file)| file))
    }

    /// The values that are in no file.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.inline_values
            .iter()
            .chain(&self.set)
            .chain(&self.set_string)
    }

    pub fn has_values(&self) -> bool {
        self.files().next().is_some() || self.texts().next().is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kustomize {
    /// For `kustomize build`.
    pub options: Vec<String>,
    pub edits: KustomizeEdits,
}

/// What an Application changes in a kustomization before the build, under Argo CD's names.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct KustomizeEdits {
    pub name_prefix: String,
    pub name_suffix: String,
    pub namespace: String,
    pub images: Vec<String>,
    pub replicas: Vec<Replicas>,
    pub common_labels: BTreeMap<String, String>,
    pub force_common_labels: bool,
    pub label_without_selector: bool,
    pub label_include_templates: bool,
    pub common_annotations: BTreeMap<String, String>,
    pub force_common_annotations: bool,
    pub common_annotations_envsubst: bool,
    pub patches: Vec<Value>,
    pub components: Vec<String>,
    pub ignore_missing_components: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Replicas {
    pub name: String,
    /// A number, or its digits.
    pub count: Value,
}
