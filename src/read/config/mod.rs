//! `rollcast.yaml`: the apps of a whole repository.

mod section;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use section::Section;

use super::{
    Description, Exclude, Globs, Helm, Reader, Root, Source, display, globs,
    walk::has_manifest_extension,
};
use crate::model::{
    AppName, Failure, Place, Problem, Result, Rule, Scenario, Side, Version, json::Json, words,
};

pub const FILE: &str = "rollcast.yaml";

/// An app takes these from the top of the file unless it sets them itself.
const SHARED_KEYS: &[&str] = &[
    "controller",
    "scenarios",
    "ignore",
    "kubeVersion",
    "apiVersions",
    "kustomizeOptions",
];
const TOP_KEYS: &[&str] = &["out", "apps"];
const APP_KEYS: &[&str] = &[
    "name",
    "path",
    "glob",
    "values",
    "set",
    "release",
    "namespace",
    "replicas",
    "stable",
    "exclude",
    "raw",
];

#[derive(Default)]
pub struct Repository {
    pub out: Option<PathBuf>,
    pub apps: Vec<AppConfig>,
}

/// One app, and what is assumed of it.
#[derive(Clone, Default)]
pub struct AppConfig {
    pub description: Description,
    pub controller: Option<Version>,
    pub scenarios: Vec<Scenario>,
    pub ignore: Vec<Rule>,
    pub replicas: Option<u32>,
    pub stable: Option<Side>,
}

impl From<Description> for AppConfig {
    fn from(description: Description) -> AppConfig {
        AppConfig {
            description,
            ..AppConfig::default()
        }
    }
}

pub fn read(root: &Root, file: &Path) -> Result<Repository, Failure> {
    let documents = root.documents(file)?;
    let [parsed] = &documents[..] else {
        let count = words::count(documents.len(), "document");
        let message = format!("{} has {count}", display(file));
        return Err(Problem::new(message, "write one, with a list of `apps`").into());
    };
    Failure::of(parsed.flaws.clone())?;
    let top = Section {
        value: &parsed.value,
        place: Place::root(&parsed.document),
    };
    top.has_only(&[TOP_KEYS, SHARED_KEYS].concat())?;
    let folder = file.parent().unwrap_or(Path::new(""));
    let out = top.get::<String>("out")?.map(|out| folder.join(out));
    let root = Root {
        out: out
            .as_ref()
            .and_then(|out| root.at(out).canonicalize().ok()),
        ..root.clone()
    };
    let entries = top.value["apps"].items().iter().enumerate();
    let entries = Failure::gather(entries.map(|(index, value)| {
        let place = top.place_of("apps").index(index);
        let own = Section {
            value,
            place: place.clone(),
        };
        let entry = Entry {
            root: &root,
            folder,
            top: &top,
            own,
        };
        entry.apps().map(|apps| (apps, place))
    }))?;
    if entries.is_empty() {
        let problem = Problem::new("there are no apps", "list them: `apps: [{glob: apps/*}]`");
        return Err(problem.at(top.place_of("apps")).into());
    }
    Failure::of(named_twice(&entries))?;
    let apps = entries.into_iter().flat_map(|(apps, _)| apps).collect();
    Ok(Repository { out, apps })
}

/// One item of `apps`.
struct Entry<'a> {
    root: &'a Root,
    /// That of the file, where its paths start.
    folder: &'a Path,
    top: &'a Section<'a>,
    own: Section<'a>,
}

impl Entry<'_> {
    fn apps(&self) -> Result<Vec<AppConfig>, Failure> {
        self.own.has_only(&[APP_KEYS, SHARED_KEYS].concat())?;
        let paths: Vec<String> = self.own.list("path")?;
        let apps = match (paths.is_empty(), self.own.get::<String>("glob")?) {
            (false, None) => vec![paths.iter().map(|path| display(Path::new(path))).collect()],
            (true, Some(glob)) => self
                .matches(&glob)?
                .into_iter()
                .map(|path| vec![path])
                .collect(),
            _ => {
                let message = "an app has either a `path` or a `glob`";
                return Err(self
                    .wrong("glob", message, "set exactly one of them")
                    .into());
            }
        };
        let app = |paths: &Vec<String>| self.with_assumptions(self.description(paths)?.into());
        Ok(apps.iter().map(app).collect::<Result<_>>()?)
    }

    fn wrong(&self, key: &str, message: &str, remedy: &str) -> Problem {
        Problem::new(message, remedy).at(self.own.place_of(key))
    }

    fn section_with(&self, key: &str) -> &Section<'_> {
        if self.own.has(key) {
            &self.own
        } else {
            self.top
        }
    }

    /// The folders that a glob matches, or the files if it ends as a manifest's name does.
    fn matches(&self, glob: &str) -> Result<Vec<String>> {
        let matches = globs::find(self.root, self.folder, glob);
        let mut matches = matches.map_err(|problem| problem.at(self.own.place_of("glob")))?;
        let names_files = has_manifest_extension(Path::new(glob));
        matches.retain(|path| self.root.at(self.folder).join(path).is_dir() != names_files);
        if matches.is_empty() {
            let message = format!("`{glob}` matches no folder");
            return Err(self.wrong(
                "glob",
                &message,
                "correct it; it starts from the folder of this file",
            ));
        }
        Ok(matches)
    }

    /// The first of the paths names the app.
    fn description(&self, paths: &[String]) -> Result<Description> {
        let path = &paths[0];
        let last = path.rsplit('/').next().unwrap_or(path);
        let fill = |text: String| text.replace("{path}", path).replace("{name}", last);
        let text = |key| self.own.get(key).map(|text| text.map(fill));
        let texts = |key| {
            self.own
                .list(key)
                .map(|texts| Vec::from_iter(texts.into_iter().map(fill)))
        };
        let name = display(Path::new(&text("name")?.unwrap_or(path.into())));
        if name.starts_with('/') || name.split('/').any(|part| part == "..") {
            let message = format!("the app's name, `{name}`, would lead out of the output folder");
            return Err(self.wrong("name", &message, "give it a `name` such as `shop/prod`"));
        }
        let mut source = Source::default();
        if self.own.is_on("raw")? {
            source.reader = Reader::Files;
        }
        source.helm = Helm {
            release: text("release")?,
            values: texts("values")?
                .iter()
                .map(|file| self.folder.join(file))
                .collect(),
            set: texts("set")?,
            ..Helm::default()
        };
        let globs = Globs::new(&texts("exclude")?);
        source.directory.exclude.push(Exclude::Globs {
            start: self.folder.into(),
            globs: globs.map_err(|problem| problem.at(self.own.place_of("exclude")))?,
        });
        source.kube_version = self.section_with("kubeVersion").get("kubeVersion")?;
        source.api_versions = self.section_with("apiVersions").list("apiVersions")?;
        source.kustomize.options = self
            .section_with("kustomizeOptions")
            .list("kustomizeOptions")?;
        let at = |path| Source {
            path: self.folder.join(path),
            ..source.clone()
        };
        Ok(Description {
            name: AppName::from(&*name),
            namespace: text("namespace")?,
            sources: paths.iter().map(at).collect(),
            ..Description::default()
        })
    }

    fn with_assumptions(&self, app: AppConfig) -> Result<AppConfig> {
        Ok(AppConfig {
            controller: self.section_with("controller").get("controller")?,
            scenarios: self.section_with("scenarios").list("scenarios")?,
            ignore: [self.top.list("ignore")?, self.own.list("ignore")?].concat(),
            replicas: self.own.get("replicas")?,
            stable: self.own.get("stable")?,
            ..app
        })
    }
}

fn named_twice(entries: &[(Vec<AppConfig>, Place)]) -> Vec<Problem> {
    let mut seen = HashMap::new();
    let mut problems = Vec::new();
    for (apps, place) in entries {
        for name in apps.iter().map(|app| &app.description.name) {
            if let Some(first) = seen.insert(name, place) {
                let message = format!("two apps are named `{name}`");
                let remedy = "give each a `name` of its own; a glob can use {path}";
                let problem = Problem::new(message, remedy).at(place.clone());
                problems.push(problem.see(first.clone(), "the other one"));
            }
        }
    }
    problems
}
