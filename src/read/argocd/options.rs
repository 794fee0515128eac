//! From the options that Argo CD is given to those of a description: variables are expanded, and
//! files are found.

use std::path::{Path, PathBuf};

use super::{
    spec::{HelmSpec, KustomizeSpec, through_ref},
    variables::{Variable, Variables},
};
use crate::{
    model::{Problem, Result, login::without_credentials},
    read::{
        Helm, KustomizeEdits, Root, Source,
        globs::{self, WILDCARDS},
    },
    yaml,
};

/// Where one source's options are read.
pub struct Setting<'a> {
    pub root: &'a Root,
    /// The top of the repository or downloaded chart that holds the source.
    pub top: &'a Path,
    pub variables: &'a Variables,
    /// The top of each source that has a `ref`, by `$REF`. None for another repository.
    pub refs: &'a [(String, Option<PathBuf>)],
}

impl Setting<'_> {
    pub fn add_helm(&self, spec: &HelmSpec, source: &mut Source) -> Result<()> {
        // An Application outside Argo CD's own namespace is called `namespace_name`.
        let app_name = self
            .variables
            .get(Variable::Name)
            .rsplit('_')
            .next()
            .and_then(given);
        let inline_values = spec.values_object.as_ref().map(yaml::write);
        let mut helm = Helm {
            release: given(&spec.release_name).or(app_name),
            namespace: given(&spec.namespace),
            values: self.values_files(spec, &source.path)?,
            inline_values: inline_values.or(given(&spec.values)),
            skip_crds: spec.skip_crds,
            skip_tests: spec.skip_tests,
            skip_schema_validation: spec.skip_schema_validation,
            ..Helm::default()
        };
        for parameter in &spec.parameters {
            let list = if parameter.force_string {
                &mut helm.set_string
            } else {
                &mut helm.set
            };
            let value = self.variables.expand(&parameter.value);
            list.push(format!("{}={}", parameter.name, as_one_value(&value)));
        }
        for parameter in &spec.file_parameters {
            let (folder, file) = self.locate(&parameter.path, &source.path)?;
            helm.set_file
                .push((parameter.name.clone(), self.root.resolve(&folder, file)));
        }
        source.helm = helm;
        set_cluster(source, &spec.kube_version, &spec.api_versions);
        Ok(())
    }

    pub fn add_kustomize(&self, spec: &KustomizeSpec, source: &mut Source) {
        let mut edits: KustomizeEdits = spec.edits.clone();
        let is_substituted = edits.common_annotations_envsubst;
        let annotations = edits
            .common_annotations
            .values_mut()
            .filter(|_| is_substituted);
        let labels = edits.common_labels.values_mut();
        for text in edits.images.iter_mut().chain(labels).chain(annotations) {
            *text = self.variables.expand(text);
        }
        source.kustomize.edits = edits;
        set_cluster(source, &spec.kube_version, &spec.api_versions);
    }

    /// In order, and each once. A file that is also named keeps that place, whatever glob matches
    /// it.
    fn values_files(&self, spec: &HelmSpec, chart: &Path) -> Result<Vec<PathBuf>> {
        let located = spec.value_files.iter().map(|file| self.locate(file, chart));
        let located = located.collect::<Result<Vec<_>>>()?;
        let named: Vec<_> = located
            .iter()
            .map(|(folder, file)| self.root.resolve(folder, file))
            .collect();
        let mut files = Vec::new();
        for ((folder, file), path) in located.iter().zip(&named) {
            let mut found = vec![path.clone()];
            if file.contains(WILDCARDS) {
                let matches = globs::find(self.root, folder, file)?.into_iter();
                found = matches
                    .map(|file| self.root.resolve(folder, file))
                    .collect();
                if found.is_empty() && !spec.ignore_missing_value_files {
                    let message = format!("no values file matches `{file}`");
                    return Err(Problem::new(
                        message,
                        "correct the glob, or ignore missing values files",
                    ));
                }
                found.retain(|file| !named.contains(file));
            }
            for file in found {
                let is_ignored = spec.ignore_missing_value_files && !self.root.at(&file).exists();
                if !is_ignored && !files.contains(&file) {
                    files.push(file);
                }
            }
        }
        Ok(files)
    }

    /// The folder that a file's path starts from, and that path. A leading `/` is the top.
    fn locate(&self, file: &str, chart: &Path) -> Result<(PathBuf, String)> {
        let remedy = "name a file inside the repository, from the app's folder";
        let refuse = |why| {
            Problem::new(
                format!("the values file `{}` {why}", without_credentials(file)),
                remedy,
            )
        };
        let lent = through_ref(file).and_then(|(wanted, path)| {
            let (_, top) = self.refs.iter().find(|(name, _)| name == wanted)?;
            Some((top.as_deref(), path))
        });
        let (top, path) = match lent {
            Some((Some(top), path)) => (top, self.variables.expand(&format!("/{path}"))),
            Some((None, _)) => return Err(refuse("is in another repository").skipping()),
            None => (self.top, self.variables.expand(file)),
        };
        if path.contains("://") {
            return Err(refuse("is a URL").skipping());
        }
        let folder = if path.starts_with('/') { top } else { chart };
        let path = path.trim_start_matches('/');
        let fixed = path.split(WILDCARDS).next().unwrap_or(path);
        if !self.root.is_inside(&folder.join(fixed), top) {
            return Err(refuse("is not in the repository"));
        }
        Ok((folder.into(), path.into()))
    }
}

fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

fn set_cluster(source: &mut Source, kube_version: &str, api_versions: &[String]) {
    // A source has one section of options, and the others are empty.
    if !kube_version.is_empty() || !api_versions.is_empty() {
        source.own_cluster.kube_version = given(kube_version);
        source.own_cluster.api_versions = api_versions.into();
    }
}

/// Helm parts values at commas, which Argo CD allows only in a list such as `{a,b}`.
fn as_one_value(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.into();
    }
    value.replace("\\,", ",").replace(',', "\\,")
}
