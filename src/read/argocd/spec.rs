//! The source of an Application, as Argo CD spells it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::{model::json::Json, read::KustomizeEdits};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceSpec {
    #[serde(rename = "repoURL")]
    pub repo_url: String,
    pub target_revision: String,
    pub path: String,
    pub chart: Option<String>,
    /// Other sources name this one's files as `$REF/…`.
    pub r#ref: String,
    pub directory: DirectorySpec,
    pub helm: HelmSpec,
    pub kustomize: KustomizeSpec,
    pub plugin: Option<PluginSpec>,
}

/// The options that rollcast does not know, which may change the output.
pub type Unknown = BTreeMap<String, Value>;

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DirectorySpec {
    pub recurse: bool,
    pub include: String,
    pub exclude: String,
    /// It matters only to a Jsonnet file, which the walk refuses.
    pub jsonnet: BTreeMap<String, Value>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmSpec {
    pub release_name: String,
    pub namespace: String,
    pub value_files: Vec<String>,
    pub ignore_missing_value_files: bool,
    pub values: String,
    pub values_object: Option<Value>,
    pub parameters: Vec<HelmParameter>,
    pub file_parameters: Vec<FileParameter>,
    pub skip_crds: bool,
    pub skip_tests: bool,
    pub skip_schema_validation: bool,
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub version: String,
    /// It matters only to a download.
    pub pass_credentials: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmParameter {
    pub name: String,
    pub value: String,
    pub force_string: bool,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct FileParameter {
    pub name: String,
    pub path: String,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizeSpec {
    pub kube_version: String,
    pub api_versions: Vec<String>,
    #[serde(flatten)]
    pub edits: KustomizeEdits,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PluginSpec {
    pub name: String,
    pub parameters: Vec<super::plugin::Parameter>,
}

impl SourceSpec {
    /// The first option that is set and that rollcast cannot honour.
    pub fn unsupported(&self) -> Option<String> {
        if !matches!(&*self.helm.version, "" | "v3" | "v4") {
            return Some("helm.version".into());
        }
        let sections = [
            ("directory", &self.directory.unknown),
            ("helm", &self.helm.unknown),
            ("kustomize", &self.kustomize.unknown),
        ];
        sections.into_iter().find_map(|(section, options)| {
            let is_set = |value: &Value| *value != false && *value != "";
            let (name, _) = options.iter().find(|(_, value)| is_set(value))?;
            Some(format!("{section}.{name}"))
        })
    }
}

/// The files that the `helm` of a source names, each of which may go through a `ref`. The source
/// may be a set's template, or of a broken app, and so need not be a [`SourceSpec`].
pub fn helm_files(source: &Value) -> impl Iterator<Item = &str> {
    let parameters = source.at("helm.fileParameters").items().iter();
    let values = source.at("helm.valueFiles").items().iter();
    values
        .chain(parameters.map(|one| &one["path"]))
        .map(Json::text)
}

/// The two parts of `$REF/PATH`, which names a file of the source with that `ref`, if there is one.
pub fn through_ref(file: &str) -> Option<(&str, &str)> {
    let rest = file.strip_prefix('$')?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}
