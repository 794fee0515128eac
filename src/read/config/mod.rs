//! `rollcast.yaml`: the apps of a whole repository.

mod section;

use std::{collections::HashMap, path::Path};

use section::Section;

pub use super::app_config::{AppConfig, Discovered, Listing};
use super::{
    Description, Exclude, Globs, Helm, Reader, Root, Source, discover, display, globs,
    walk::has_manifest_extension,
};
use crate::model::{AppName, Failure, Place, Problem, Result, json::Json, names, words};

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
    "argocd",
    "values",
    "set",
    "release",
    "namespace",
    "replicas",
    "stable",
    "exclude",
    "raw",
];
const ARGOCD_KEYS: &[&str] = &["argocd", "replicas", "stable"];

const STARTS_HERE: &str = "correct it; it starts from the folder of this file";

pub fn read(root: &Root, file: &Path, search: discover::Options) -> Result<Listing, Failure> {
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
    let mut root = root.clone();
    root.leave_out(out.as_deref());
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
        entry.apps(search).map(|apps| (apps, place))
    }))?;
    if entries.is_empty() {
        let problem = Problem::new("there are no apps", "list them: `apps: [{glob: apps/*}]`");
        return Err(problem.at(top.place_of("apps")).into());
    }
    let apps = each_once(entries)?;
    Ok(Listing {
        apps,
        out,
        ..Listing::default()
    })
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
    fn apps(&self, search: discover::Options) -> Result<Vec<AppConfig>, Failure> {
        if let Some(glob) = self.own.get::<String>("argocd")? {
            self.own.has_only(&[ARGOCD_KEYS, SHARED_KEYS].concat())?;
            return Ok(self.applications(&glob, search)?);
        }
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
                let message = "an app has one of `path`, `glob` and `argocd`";
                return Err(self
                    .wrong("glob", message, "set exactly one of them")
                    .into());
            }
        };
        let app = |paths: &Vec<String>| self.with_settings(self.description(paths)?.into());
        Ok(apps.iter().map(app).collect::<Result<_>>()?)
    }

    /// The apps that come of the Applications in the files, or below the folders, that a glob
    /// matches.
    fn applications(&self, glob: &str, search: discover::Options) -> Result<Vec<AppConfig>> {
        let matches = globs::find(self.root, self.folder, glob);
        let matches = matches.map_err(|problem| problem.at(self.own.place_of("argocd")))?;
        let paths: Vec<_> = matches
            .iter()
            .map(|path| self.root.resolve(self.folder, path))
            .collect();
        let settle = |app: &mut AppConfig| {
            // A wrong setting is told below.
            if let Ok(settled) = self.with_settings(app.clone()) {
                *app = settled;
            }
            (search.settle)(app);
        };
        let search = discover::Options {
            settle: &settle,
            ..search
        };
        let apps = discover::apps_of_files(self.root, self.folder, &paths, search)?;
        if apps.is_empty() {
            let message = format!("`{glob}` matches no file with an Application");
            return Err(self.wrong("argocd", &message, STARTS_HERE));
        }
        apps.into_iter()
            .map(|app| self.with_settings(app))
            .collect()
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
        let names_files = has_manifest_extension(Path::new(glob));
        let matches = globs::find_where(self.root, self.folder, glob, |entry| {
            entry.file_type().is_dir() != names_files
        });
        let matches = matches.map_err(|problem| problem.at(self.own.place_of("glob")))?;
        if matches.is_empty() {
            let message = format!("`{glob}` matches no folder");
            return Err(self.wrong("glob", &message, STARTS_HERE));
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
        // The tree escapes any name. Whoever types such a one here means a place, and is told.
        if name.starts_with('/') || name.split('/').any(|part| part == "..") {
            let message = format!("the app's name, `{name}`, begins with `/` or has a part `..`");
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
        source.directory.exclude.push(Exclude {
            start: self.folder.into(),
            globs: globs.map_err(|problem| problem.at(self.own.place_of("exclude")))?,
        });
        let at = |path| Source {
            path: self.folder.join(path),
            ..source.clone()
        };
        let namespace = text("namespace")?;
        if let Some(Err(problem)) = namespace.as_deref().map(names::check_namespace) {
            return Err(problem.at(self.own.place_of("namespace")));
        }
        Ok(Description {
            name: AppName::from(&*name),
            namespace,
            sources: paths.iter().map(at).collect(),
            ..Description::default()
        })
    }

    /// Adds the settings that any app can have. What an Application says itself wins.
    fn with_settings(&self, mut app: AppConfig) -> Result<AppConfig> {
        let kube_version: Option<String> = self.section_with("kubeVersion").get("kubeVersion")?;
        let api_versions = self.section_with("apiVersions").list("apiVersions")?;
        let options = self
            .section_with("kustomizeOptions")
            .list("kustomizeOptions")?;
        for source in &mut app.description.sources {
            source.cluster.kube_version.clone_from(&kube_version);
            source.cluster.api_versions.clone_from(&api_versions);
            source.kustomize.options.clone_from(&options);
        }
        Ok(AppConfig {
            place: app.place.or(Some(self.own.place.clone())),
            controller: app
                .controller
                .or(self.section_with("controller").get("controller")?),
            scenarios: self.section_with("scenarios").list("scenarios")?,
            ignore: [self.top.list("ignore")?, self.own.list("ignore")?].concat(),
            replicas: self.own.get("replicas")?,
            stable: self.own.get("stable")?,
            ..app
        })
    }
}

/// Refuses two apps of one name. Two entries may lead to one Application, which is one app.
fn each_once(entries: Vec<(Vec<AppConfig>, Place)>) -> Result<Vec<AppConfig>, Failure> {
    let mut apps: Vec<AppConfig> = Vec::new();
    let mut seen = HashMap::new();
    let mut problems = Vec::new();
    for (own, place) in entries {
        for app in own {
            let name = &app.description.name;
            let Some(&(index, ref first)) = seen.get(name) else {
                seen.insert(name.clone(), (apps.len(), place.clone()));
                apps.push(app);
                continue;
            };
            let both = app.application().zip(apps[index].application());
            if !both.is_some_and(|(one, other)| discover::is_same(one, other)) {
                let message = format!("two apps are named `{name}`");
                let remedy = match both {
                    Some(_) => {
                        "match both Applications with one `argocd` glob, which tells them apart"
                    }
                    None => "give each a `name` of its own; a glob can use {path}",
                };
                let problem = Problem::new(message, remedy).at(place.clone());
                problems.push(problem.see(Place::clone(first), "the other one"));
            }
        }
    }
    Failure::of(problems).map(|()| apps)
}
