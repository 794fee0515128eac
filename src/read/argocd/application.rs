//! An Application as the description of an app.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    Repository,
    options::Setting,
    plugin::{self, Parameters},
    spec::SourceSpec,
    variables::{Variable, Variables},
};
use crate::{
    model::{
        AppName, Application, Failure, Object, Place, Problem, Result,
        json::{Json, merge_patch, without_nulls},
        login::without_credentials,
    },
    read::{
        Description, Globs, Reader, Source, Walk,
        config::{AppConfig, Discovered},
        display, tools,
    },
};

/// The app that Argo CD would build. One that cannot be built here has its obstacle.
pub fn describe(application: &Object, repository: &Repository) -> AppConfig {
    let namespace = Application {
        object: application,
    }
    .namespace();
    let place = application.place("metadata.name");
    let mut app = AppConfig::from(Description {
        name: AppName::from(&*application.key.name),
        namespace: namespace.map(Into::into),
        ..repository.app(Vec::new())
    });
    let sources = Application {
        object: application,
    }
    .sources();
    let mut reading = Reading {
        application,
        repository,
        refs: Vec::new(),
        notes: Vec::new(),
        pinned: BTreeSet::new(),
    };
    let obstacle = reading.add_all(&sources, &mut app).err();
    app.discovered = Some(Discovered {
        application: Some(application.clone()),
        sources: sources
            .iter()
            .filter(|(source, _)| !lends_files_only(source, &sources))
            .map(|(source, _)| reading.label(source))
            .collect(),
        obstacle: obstacle.map(|failure| failure.or_at(&place)),
        notes: reading.notes,
        pinned: reading.pinned,
        ..Discovered::default()
    });
    app.place = Some(place);
    app
}

/// Of several sources, one with neither path nor chart deploys nothing.
fn lends_files_only(source: &Value, all: &[(&Value, Place)]) -> bool {
    let deploys = Application::chart_of(source).or(Application::folder_of(source));
    all.len() > 1 && deploys.is_none()
}

struct Reading<'a> {
    application: &'a Object,
    repository: &'a Repository<'a>,
    refs: Vec<(String, Option<PathBuf>)>,
    notes: Vec<String>,
    pinned: BTreeSet<String>,
}

impl Reading<'_> {
    fn label(&self, source: &Value) -> String {
        let url = source["repoURL"].text();
        match (Application::chart_of(source), source["path"].text()) {
            (None, path) if self.repository.holds(url) => display(Path::new(path)),
            (None, within) | (Some(within), _) => format!("{} {within}", without_credentials(url)),
        }
    }

    fn add_all(&mut self, sources: &[(&Value, Place)], app: &mut AppConfig) -> Result<(), Failure> {
        if sources.is_empty() {
            return Err(Problem::new("the Application has no source", "add `spec.source`").into());
        }
        for (source, _) in sources {
            if let Some(name) = source["ref"].as_str() {
                let is_here = self.repository.holds(source["repoURL"].text());
                let top = is_here.then(|| self.repository.top.clone());
                self.refs.push((name.into(), top));
            }
        }
        for (source, place) in sources {
            let spec = read_spec(source, place)?;
            self.note_origin(&spec);
            if lends_files_only(source, sources) {
                continue;
            }
            self.add(source, spec, place, app)
                .map_err(|failure| failure.or_at(place))?;
        }
        Ok(())
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn note_origin(&mut self, spec: &SourceSpec) {
        if spec.chart.is_some() || !self.repository.holds(&spec.repo_url) {
            return;
        }
        if !self.repository.has_remote(&spec.repo_url) {
            let url = without_credentials(&spec.repo_url);
            self.note(format!(
                "{url} is no remote here, and is taken for this repository, which has its paths"
            ));
        }
        if !self.repository.is_merged_into(&spec.target_revision) {
            self.pinned.insert(spec.target_revision.clone());
        }
        if !self.repository.is_at(&spec.target_revision) {
            let revision = &spec.target_revision;
            self.note(format!(
                "`{revision}` is not this branch, and the working tree is planned in its place"
            ));
        }
    }

    fn add(
        &mut self,
        raw: &Value,
        spec: SourceSpec,
        place: &Place,
        app: &mut AppConfig,
    ) -> Result<(), Failure> {
        let (top, folder) = self.locate(&spec)?;
        if spec.chart.is_some() {
            app.description
                .confined_to
                .get_or_insert_default()
                .push(top.clone());
        }
        let variables = self.variables(&spec);
        let spec = self.with_overrides(raw, &folder, &app.description, place)?;
        if let Some(option) = spec.unsupported() {
            let message = format!("rollcast does not support its option `{option}`");
            let remedy = "if it is misspelt, correct it; else pipe the built manifests to `-`";
            return Err(Problem::new(message, remedy).skipping().into());
        }
        let setting = Setting {
            root: self.repository.root,
            top: &top,
            variables: &variables,
            refs: &self.refs,
        };
        let mut source = Source {
            reader: reader_of(&spec)?,
            ..Source::at(folder)
        };
        if let Some(plugin) = spec.plugin {
            if plugin.name != plugin::NAME {
                let name = if plugin.name.is_empty() {
                    "that Argo CD picks".into()
                } else {
                    format!("`{}`", plugin.name)
                };
                let message = format!("the plugin {name} builds it");
                return Err(Problem::new(message, "pipe its output to `-`")
                    .skipping()
                    .into());
            }
            let parameters = Parameters::new(plugin.parameters)?;
            parameters.add_to(&mut source, &setting)?;
            parameters.assume_in(app)?;
        } else {
            source.directory.walk = Walk::ArgoCd {
                recurse: spec.directory.recurse,
                include: Globs::as_in_argo_cd(&[spec.directory.include])?,
                exclude: Globs::as_in_argo_cd(&[spec.directory.exclude])?,
            };
            setting.add_helm(&spec.helm, &mut source)?;
            setting.add_kustomize(&spec.kustomize, &mut source);
        }
        if variables.has_used_revision() {
            self.note("zeros stand for $ARGOCD_APP_REVISION, which every commit changes".into());
        }
        app.description.sources.push(source);
        Ok(())
    }

    /// The top of what holds the source, and the source's folder.
    fn locate(&self, spec: &SourceSpec) -> Result<(PathBuf, PathBuf)> {
        let Repository {
            root,
            top,
            may_fetch,
            ..
        } = self.repository;
        let url = without_credentials(&spec.repo_url);
        if let Some(name) = &spec.chart {
            if !may_fetch {
                return Err(tools::needs_network(&format!(
                    "the chart `{name}` of {url}"
                )));
            }
            let chart = tools::pull::chart(&spec.repo_url, name, &spec.target_revision)?;
            return Ok((chart.clone(), chart));
        }
        if !self.repository.holds(&spec.repo_url) {
            let message = format!("its source is in another repository, {url}");
            return Err(Problem::new(message, "run rollcast there").skipping());
        }
        let path = &spec.path;
        let folder = root.resolve(top, path);
        if Path::new(path).has_root() || !root.is_inside(&folder, top) {
            let message = format!("its path, `{path}`, leads out of the repository");
            return Err(Problem::new(
                message,
                "write the path from the top of the repository",
            ));
        }
        if root.at(&folder).is_dir() {
            return Ok((top.clone(), folder));
        }
        let message = format!("its path, `{path}`, is no folder here");
        Err(
            if self
                .repository
                .is_surely_at(&spec.repo_url, &spec.target_revision)
            {
                Problem::new(message, "correct the path, or add the folder")
            } else {
                let remedy = format!("run rollcast in a checkout of {url} at its `targetRevision`");
                Problem::new(message, remedy).skipping()
            },
        )
    }

    /// The source as `.argocd-source.yaml`, and then the app's own such file, change it.
    fn with_overrides(
        &self,
        source: &Value,
        folder: &Path,
        app: &Description,
        place: &Place,
    ) -> Result<SourceSpec> {
        let root = self.repository.root;
        let mut source = source.clone();
        let mut place = place.clone();
        let own = format!(".argocd-source-{}.yaml", self.application.key.name);
        for file in [folder.join(".argocd-source.yaml"), folder.join(own)] {
            if !root.at(&file).is_file() {
                continue;
            }
            root.confine(app, &file)?;
            if let Some(patch) = root.documents(&file)?.first() {
                merge_patch(&mut source, &patch.value);
                place = Place::root(&patch.document);
            }
        }
        read_spec(&source, &place)
    }

    fn variables(&self, spec: &SourceSpec) -> Variables {
        let field = |path| self.application.value.at(path).text();
        Variables::new(|variable| match variable {
            Variable::Name => field("metadata.name").into(),
            Variable::Namespace => Application {
                object: self.application,
            }
            .namespace()
            .unwrap_or_default()
            .into(),
            Variable::Project => field("spec.project").into(),
            // The commit changes with every merge.
            Variable::Revision(digits) => "0".repeat(digits),
            Variable::Path => spec.path.clone(),
            Variable::RepoUrl => spec.repo_url.clone(),
            Variable::TargetRevision => spec.target_revision.clone(),
        })
    }
}

fn read_spec(source: &Value, place: &Place) -> Result<SourceSpec> {
    let mut spec: SourceSpec = Place::read(|| place.clone(), &without_nulls(source))?;
    spec.chart = Application::chart_of(source).map(Into::into);
    // To helm a null is a value: it removes the chart's default.
    if let Some(values) = &mut spec.helm.values_object {
        *values = source.at("helm.valuesObject").clone();
    }
    Ok(spec)
}

/// A section of options decides how the source is read, unless it is empty.
fn reader_of(spec: &SourceSpec) -> Result<Reader> {
    let sections = [
        (spec.helm != Default::default(), Reader::Helm),
        (spec.kustomize != Default::default(), Reader::Kustomize),
        (spec.directory != Default::default(), Reader::Files),
        (spec.plugin.is_some(), Reader::Detected),
    ];
    let mut readers = sections.into_iter().filter(|(is_set, _)| *is_set);
    match (readers.next(), readers.next()) {
        (None, _) => Ok(Reader::Detected),
        (Some((_, reader)), None) => Ok(reader),
        _ => {
            let message = "the source has options of several types, which Argo CD refuses";
            Err(Problem::new(
                message,
                "keep one of `helm`, `kustomize`, `directory` and `plugin`",
            ))
        }
    }
}
