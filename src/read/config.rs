//! `rollcast.yaml`: the apps of a whole repository.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    str::FromStr,
};

use globset::GlobBuilder;
use serde_json::Value;
use walkdir::WalkDir;

use super::{Source, Tools, display, globs, text};
use crate::{
    model::{
        Document, Failure, Place, Problem, Result, Rule, Scenario, Side, Version, json::Json, words,
    },
    yaml,
};

pub const FILE: &str = "rollcast.yaml";

/// An app takes these from the top of the file unless it sets them itself.
const SHARED_KEYS: [&str; 6] = [
    "controller",
    "scenarios",
    "ignore",
    "kubeVersion",
    "apiVersions",
    "kustomizeOptions",
];
const TOP_KEYS: [&str; 2] = ["out", "apps"];
const APP_KEYS: [&str; 11] = [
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

pub struct Repository {
    pub out: Option<PathBuf>,
    pub apps: Vec<AppConfig>,
}

/// One app, and what is assumed of it.
#[derive(Clone, Default)]
pub struct AppConfig {
    pub source: Source,
    pub controller: Option<Version>,
    pub scenarios: Vec<Scenario>,
    pub ignore: Vec<Rule>,
    pub replicas: Option<u32>,
    pub stable: Option<Side>,
}

pub fn read(file: &Path) -> Result<Repository, Failure> {
    let documents = yaml::read(&text::file(file)?, |_| Document::of(&display(file)))?;
    let [parsed] = &documents[..] else {
        let message = format!(
            "{} has {}",
            display(file),
            words::count(documents.len(), "document")
        );
        return Err(Problem::new(message, "write one, with a list of `apps`").into());
    };
    Failure::of(parsed.flaws.clone())?;
    let top = Section {
        value: &parsed.value,
        place: Place::root(&parsed.document),
    };
    top.has_only(&TOP_KEYS)?;
    let root = file.parent().unwrap_or(Path::new(""));
    let out = top.get::<String>("out")?.map(|out| root.join(out));
    let items = top.value["apps"].items().iter().enumerate();
    let apps = Failure::gather(items.map(|(index, value)| {
        let app = Section {
            value,
            place: top.place.clone().key("apps").index(index),
        };
        app.has_only(&APP_KEYS)?;
        let entries = app
            .folders(root, out.as_deref())?
            .into_iter()
            .map(|path| entry(&app, &top, root, &path));
        Ok::<_, Failure>((entries.collect::<Result<Vec<_>>>()?, app.place))
    }))?;
    if apps.is_empty() {
        return Err(top
            .wrong(
                "apps",
                "there are no apps",
                "list them: `apps: [{glob: apps/*}]`",
            )
            .into());
    }
    Failure::of(named_twice(&apps))?;
    Ok(Repository {
        out,
        apps: apps.into_iter().flat_map(|(entries, _)| entries).collect(),
    })
}

fn entry(app: &Section, top: &Section, root: &Path, path: &str) -> Result<AppConfig> {
    let last = path.rsplit('/').next().unwrap_or(path);
    let fill = |text: String| text.replace("{path}", path).replace("{name}", last);
    let text = |key| Ok::<_, Problem>(app.get::<String>(key)?.map(fill));
    let texts =
        |key| Ok::<Vec<_>, Problem>(app.list::<String>(key)?.into_iter().map(fill).collect());
    let shared = |key: &str| if app.value[key].is_null() { top } else { app };
    let name = display(Path::new(&text("name")?.unwrap_or(path.into())));
    if name.starts_with('/') || name.split('/').any(|part| part == "..") {
        let message = format!("the app's name, `{name}`, would lead out of the output folder");
        return Err(app.wrong("name", &message, "give it a `name` such as `shop/prod`"));
    }
    let tools = Tools {
        values: texts("values")?
            .iter()
            .map(|file| root.join(file))
            .collect(),
        set: texts("set")?,
        release: text("release")?,
        kube_version: shared("kubeVersion").get("kubeVersion")?,
        api_versions: shared("apiVersions").list("apiVersions")?,
        kustomize_options: shared("kustomizeOptions").list("kustomizeOptions")?,
    };
    let source = Source {
        name,
        paths: vec![root.join(".").join(path)],
        namespace: text("namespace")?,
        exclude: vec![
            globs(&texts("exclude")?)
                .map_err(|problem| problem.at(app.place.clone().key("exclude")))?,
        ],
        raw: app.get("raw")?.unwrap_or_default(),
        tools,
        ..Source::default()
    };
    Ok(AppConfig {
        source,
        controller: shared("controller").get("controller")?,
        scenarios: shared("scenarios").list("scenarios")?,
        ignore: [top.list("ignore")?, app.list("ignore")?].concat(),
        replicas: app.get("replicas")?,
        stable: app.get("stable")?,
    })
}

fn named_twice(apps: &[(Vec<AppConfig>, Place)]) -> Vec<Problem> {
    let mut seen = HashMap::new();
    let named = apps
        .iter()
        .flat_map(|(entries, place)| entries.iter().map(move |entry| (&entry.source.name, place)));
    let twice = named.filter_map(|(name, place)| {
        let first = seen.insert(name, place)?;
        let problem = Problem::new(
            format!("two apps are named `{name}`"),
            "give each a `name` of its own; a glob can use {path}",
        );
        Some(
            problem
                .at(place.clone())
                .see(first.clone(), "the other one"),
        )
    });
    twice.collect()
}

/// A map of settings.
struct Section<'a> {
    value: &'a Value,
    place: Place,
}

impl Section<'_> {
    fn wrong(&self, key: &str, message: &str, remedy: &str) -> Problem {
        Problem::new(message, remedy).at(self.place.clone().key(key))
    }

    fn has_only(&self, own: &[&str]) -> Result<(), Failure> {
        let known = own.iter().copied().chain(SHARED_KEYS);
        if !self.value.is_object() {
            let problem = Problem::new(
                "this is not a map of settings",
                format!("use the keys {}", words::list(known)),
            );
            return Err(problem.at(self.place.clone()).into());
        }
        let unknown = self
            .value
            .entries()
            .filter(|(key, _)| known.clone().all(|known| known != *key));
        Failure::of(unknown.map(|(key, _)| {
            self.wrong(
                key,
                &format!("there is no setting `{key}` here"),
                &words::choices(key, known.clone()),
            )
        }))
    }

    fn get<T: FromStr<Err: ToString>>(&self, key: &str) -> Result<Option<T>> {
        let value = Some(&self.value[key]).filter(|value| !value.is_null());
        value
            .map(|value| {
                scalar(key, value).map_err(|problem| problem.at(self.place.clone().key(key)))
            })
            .transpose()
    }

    /// One value stands for a list of one.
    fn list<T: FromStr<Err: ToString>>(&self, key: &str) -> Result<Vec<T>> {
        let Some(items) = self.value[key].as_array() else {
            return Ok(self.get(key)?.into_iter().collect());
        };
        let place = |index| self.place.clone().key(key).index(index);
        items
            .iter()
            .enumerate()
            .map(|(index, item)| scalar(key, item).map_err(|problem| problem.at(place(index))))
            .collect()
    }

    /// The app's `path`, or each match of its `glob`, from the folder of the file.
    fn folders(&self, root: &Path, out: Option<&Path>) -> Result<Vec<String>> {
        let tidy = |path: String| display(Path::new(&path));
        let pattern = match (self.get("path")?, self.get("glob")?) {
            (Some(path), None) => return Ok(vec![tidy(path)]),
            (None, Some(pattern)) => tidy(pattern),
            _ => {
                return Err(self.wrong(
                    "glob",
                    "an app has either a `path` or a `glob`",
                    "set exactly one of the two",
                ));
            }
        };
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        let glob = glob
            .map_err(|error| {
                self.wrong("glob", &error.to_string(), "write a glob such as `apps/*`")
            })?
            .compile_matcher();
        let fixed: PathBuf = pattern
            .split('/')
            .take_while(|part| !part.contains(['*', '?', '[', '{']))
            .collect();
        let depth = if pattern.contains("**") {
            usize::MAX
        } else {
            pattern.split('/').count() - fixed.iter().count()
        };
        let (root, out) = (root.join("."), out.map(display));
        // As in a shell, `*` passes over hidden folders.
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(entry.file_name().as_encoded_bytes().starts_with(b".")
                    || out == Some(display(entry.path())))
        };
        let names_files = [".yaml", ".yml", ".json"]
            .iter()
            .any(|end| pattern.ends_with(end));
        let (start, mut matches) = (root.join(fixed), Vec::new());
        // With no such folder the glob matches nothing, which has its own message.
        let has_start = start.exists();
        for entry in WalkDir::new(&start)
            .follow_links(true)
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
            .take_while(|_| has_start)
        {
            let entry = entry.map_err(|error| {
                self.wrong(
                    "glob",
                    &format!("cannot search for apps: {error}"),
                    "correct the glob",
                )
            })?;
            let path = display(entry.path().strip_prefix(&root).unwrap_or(entry.path()));
            if entry.file_type().is_dir() != names_files && path != "." && glob.is_match(&path) {
                matches.push(path);
            }
        }
        if matches.is_empty() {
            return Err(self.wrong(
                "glob",
                &format!("`{pattern}` matches no folder"),
                "correct it; it starts from the folder of this file",
            ));
        }
        Ok(matches)
    }
}

fn scalar<T: FromStr<Err: ToString>>(key: &str, value: &Value) -> Result<T> {
    let text = match value {
        Value::String(text) => text.clone(),
        // YAML reads 1.10 as 1.1, and 1.30 as 1.3.
        Value::Number(number)
            if number.is_f64() && number.to_string().parse::<Version>().is_err() =>
        {
            return Err(Problem::new(
                format!("YAML reads this as the number {number}"),
                "put it in quotes",
            ));
        }
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => {
            return Err(Problem::new(
                format!("`{key}` takes a word or a list of words"),
                "correct the indent; `set` is written [a=b]",
            ));
        }
    };
    text.parse().map_err(|why: T::Err| {
        Problem::new(format!("`{text}` is no value for `{key}`"), why.to_string())
    })
}
