//! The Applications that Argo CD would make of a repository, through apps of apps and
//! ApplicationSets.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::{
    Options,
    scan::{Mentions, Scan, is_template, objects_in},
    sets,
};
use crate::{
    model::{
        AppName, Application, Failure, Kind, Object, Place, Problem, Result, json::Json, limits,
        words,
    },
    read::{
        Description, Source,
        argocd::{self, Repository},
        config::{AppConfig, Discovered},
        display,
        tools::Tool,
        walk,
    },
};

const APPLICATION_SET: Kind = Kind::new("argoproj.io", "ApplicationSet");

pub fn makes_app(object: &Object) -> bool {
    [Application::KIND, APPLICATION_SET].contains(&object.key.kind)
}

/// Whether two Applications or sets of one name are one, which was met twice.
pub fn is_same(one: &Object, other: &Object) -> bool {
    one.key.kind == other.key.kind && one.value["spec"] == other.value["spec"]
}

#[derive(Clone)]
pub struct Search<'a> {
    pub repository: Repository<'a>,
    scan: &'a Scan,
    options: Options<'a>,
    /// Those that may describe clusters.
    secrets: Vec<Object>,
    paths: sets::Paths,
    pub apps: BTreeMap<AppName, AppConfig>,
    /// The Applications and ApplicationSets that were taken, by name.
    taken: HashMap<String, Vec<Object>>,
    /// How many sources build each chart or kustomization, be it as a part of another.
    deployments: HashMap<PathBuf, usize>,
    /// For each app that deploys one Application and nothing else, that Application.
    only_child: HashMap<String, String>,
}

impl<'a> Search<'a> {
    pub fn new(repository: Repository<'a>, scan: &'a Scan, options: Options<'a>) -> Search<'a> {
        let files = scan
            .files
            .iter()
            .filter(|(file, mentions)| mentions.cluster && !scan.is_in_chart(file));
        let objects =
            files.flat_map(|(file, _)| objects_in(repository.root, file).unwrap_or_default());
        Search {
            secrets: objects.collect(),
            paths: sets::Paths::new(),
            repository,
            scan,
            options,
            apps: BTreeMap::new(),
            taken: HashMap::new(),
            deployments: HashMap::new(),
            only_child: HashMap::new(),
        }
    }

    /// Takes the Applications of a file, and all that come of them.
    pub fn add_file(&mut self, file: &Path) -> Result<()> {
        let root = self.repository.root;
        match objects_in(root, file) {
            Ok(objects) => self.add_all(&objects, &[]),
            Err(problem) => {
                let problem = if is_template(root, file) {
                    problem.skipping()
                } else {
                    problem
                };
                self.add_unread(&display(file), problem.place.clone(), None, problem.into());
                Ok(())
            }
        }
    }

    /// Takes the Applications of the overlays and charts below `folder` that no Application
    /// deploys.
    pub fn add_built(&mut self, folder: &Path) -> Result<()> {
        let scan = self.scan;
        let overlays = scan
            .overlays(self.repository.root)
            .map(|(overlay, _)| overlay);
        let mut built = Vec::new();
        for path in overlays
            .chain(scan.top_charts(self.repository.root))
            .filter(|path| path.starts_with(folder))
        {
            let description = self.repository.app(vec![Source::at(path)]);
            if !self.may_make_apps(&description) || self.deployments_of(path) > 0 {
                continue;
            }
            let objects = self
                .objects_of(&description.clone().into())
                .unwrap_or_else(|failure| {
                    self.add_unread(&display(path), None, None, failure);
                    self.unbuilt_objects(&description)
                });
            built.push((path.as_path(), objects));
        }
        if built.is_empty() {
            return Ok(());
        }
        // That one deploys another shows only once it is taken. If it came second, start over.
        let before = self.clone();
        let deployed_later = self.add_undeployed(&built)?;
        if !deployed_later.is_empty() {
            *self = before;
            built.sort_by_key(|(path, _)| deployed_later.contains(path));
            self.add_undeployed(&built)?;
        }
        Ok(())
    }

    /// Returns the folders that were taken, and that a later one then turned out to deploy.
    fn add_undeployed<'p>(&mut self, built: &[(&'p Path, Vec<Object>)]) -> Result<Vec<&'p Path>> {
        let mut taken = Vec::new();
        for (path, objects) in built {
            if self.deployments_of(path) == 0 {
                self.add_all(objects, &[])?;
                // Its own Applications may deploy it.
                taken.push((*path, self.deployments_of(path)));
            }
        }
        taken.retain(|(path, own)| self.deployments_of(path) > *own);
        Ok(taken.into_iter().map(|(path, _)| path).collect())
    }

    fn deployments_of(&self, folder: &Path) -> usize {
        self.deployments.get(folder).copied().unwrap_or(0)
    }

    fn count_deployments(&mut self, app: &Description) {
        for source in &app.sources {
            let mut folders = HashSet::from([source.path.clone()]);
            if Tool::of_source(self.repository.root, source).is_some() {
                folders.extend(self.scan.parts(self.repository.root, source));
            }
            for folder in folders {
                *self.deployments.entry(folder).or_default() += 1;
            }
        }
    }

    /// `parents` are the apps through which these objects came, outermost first.
    fn add_all(&mut self, objects: &[Object], parents: &[&str]) -> Result<()> {
        let objects: Vec<_> = objects
            .iter()
            .filter(|object| makes_app(object))
            .cloned()
            .collect();
        self.repository.learn(&objects);
        for object in &objects {
            if !self.is_new(object, parents) {
                continue;
            }
            if object.key.kind == Application::KIND {
                self.add(object, parents)?;
                continue;
            }
            match sets::applications(object, &self.repository, &self.paths, &self.secrets) {
                Ok(applications) => self.add_all(&applications, parents)?,
                Err(problem) => {
                    let place = object.place("metadata.name");
                    self.add_unread(&object.key.name, Some(place), Some(object), problem.into());
                }
            }
        }
        Ok(())
    }

    /// An Application is met again in the output of its parent, and in its own if it manages
    /// itself.
    fn is_new(&mut self, object: &Object, parents: &[&str]) -> bool {
        let name = &*object.key.name;
        let namesakes = self.taken.entry(name.into()).or_default();
        let is_own_parent = object.key.kind == Application::KIND && parents.contains(&name);
        let is_new = !namesakes.iter().any(|other| is_same(object, other)) && !is_own_parent;
        namesakes.extend(is_new.then(|| object.clone()));
        is_new
    }

    fn add(&mut self, application: &Object, parents: &[&str]) -> Result<()> {
        let name = &*application.key.name;
        let chain = [parents, &[name]].concat();
        let is_too_deep = limits::APP_DEPTH.check(chain.len());
        is_too_deep.map_err(|limit| limit.about(&chain[..chain.len().min(4)].join(" → ")))?;
        limits::APPS.check(self.apps.len() + 1)?;

        let mut app = argocd::describe(application, &self.repository);
        let discovered = app.discovered.get_or_insert_default();
        discovered.may_make_apps = self.may_make_apps(&app.description);
        let mut children = Vec::new();
        if discovered.may_make_apps && discovered.obstacle.is_none() {
            children = self.objects_of(&app).unwrap_or_else(|failure| {
                app.discovered.get_or_insert_default().obstacle = Some(failure);
                self.unbuilt_objects(&app.description)
            });
        }
        self.count_deployments(&app.description);
        let file = Path::new(&*application.origin.document.file).with_extension("");
        self.insert(app, parents.last().copied().unwrap_or(&display(&file)));
        self.refuse_cycle(application, &children)?;
        self.add_all(&children, &chain)
    }

    /// Each Argo CD has its own names, so a repository for several may use one twice.
    pub fn insert(&mut self, mut app: AppConfig, origin: &str) {
        let name = app.description.name.to_string();
        let origin = origin
            .rsplit("../")
            .next()
            .unwrap_or(origin)
            .trim_start_matches('/');
        let numbered = (2..).map(|number| format!("{name}@{origin}-{number}"));
        let mut names = [name.clone(), format!("{name}@{origin}")]
            .into_iter()
            .chain(numbered);
        let free = names.find(|name| !self.apps.contains_key(&AppName::from(&**name)));
        app.description.name = AppName::from(&*free.unwrap_or_default());
        self.apps.insert(app.description.name.clone(), app);
    }

    /// Lists what should have given Applications, and did not.
    fn add_unread(
        &mut self,
        name: &str,
        place: Option<Place>,
        set: Option<&Object>,
        obstacle: Failure,
    ) {
        let mut app = AppConfig {
            place,
            ..AppConfig::default()
        };
        app.description.name = name.into();
        app.discovered = Some(Discovered {
            obstacle: Some(obstacle),
            unread_set: set.cloned(),
            may_make_apps: true,
            ..Discovered::default()
        });
        self.insert(app, "unread");
    }

    /// An app that manages itself or its parent among other things is common, and ends the search.
    /// Apps that deploy nothing but each other are a mistake.
    fn refuse_cycle(&mut self, application: &Object, children: &[Object]) -> Result<()> {
        let name = &*application.key.name;
        let [child] = children else {
            return Ok(());
        };
        if child.key.kind != Application::KIND || *child.key.name == *name {
            return Ok(());
        }
        self.only_child
            .insert(name.into(), child.key.name.to_string());
        let chain = std::iter::successors(Some(name), |app| {
            self.only_child.get(*app).map(String::as_str)
        });
        let chain: Vec<_> = chain.take(self.only_child.len() + 1).collect();
        let Some(length) = chain.iter().skip(1).position(|app| *app == name) else {
            return Ok(());
        };
        let apps = words::list(&chain[..=length]);
        let message = format!("the apps {apps} are a cycle, and deploy nothing but each other");
        let problem = Problem::new(message, "correct the `path` of one of them");
        let sources = Application {
            object: application,
        }
        .sources();
        Err(match sources.into_iter().next() {
            Some((_, source)) => problem.at(source.key("path")),
            None => problem,
        })
    }

    fn objects_of(&self, app: &AppConfig) -> Result<Vec<Object>, Failure> {
        let mut app = app.clone();
        app.discovered.get_or_insert_default();
        (self.options.settle)(&mut app);
        Ok(app.build(self.repository.root)?.app.objects)
    }

    /// What the files of a kustomization that cannot be built hold as they are. One that installs
    /// Argo CD from its URL often has the first Application too.
    fn unbuilt_objects(&self, app: &Description) -> Vec<Object> {
        let root = self.repository.root;
        let is_kustomization =
            |source: &&Source| self.scan.kustomizations.contains_key(&source.path);
        let sources = app.sources.iter().filter(is_kustomization);
        let files = sources.flat_map(|source| self.scan.inputs(root, source));
        let files =
            files.filter(|file| self.scan.files.get(file).is_some_and(|own| own.application));
        let objects = files.flat_map(|file| objects_in(root, &file).unwrap_or_default());
        // A patch has no destination of its own.
        let is_whole = |object: &Object| {
            ["spec.destination", "spec.generators"]
                .iter()
                .any(|field| !object.value.at(field).is_null())
        };
        objects.filter(is_whole).collect()
    }

    /// Told from the text of its files, so that only apps of apps are built in the search.
    fn may_make_apps(&self, app: &Description) -> bool {
        may_hold(self.scan, &self.repository, app, |own| own.application)
    }
}

/// Whether an app may have objects of some kind, by what its files and inline values speak of.
pub fn may_hold(
    scan: &Scan,
    repository: &Repository,
    app: &Description,
    is_wanted: fn(&Mentions) -> bool,
) -> bool {
    app.sources.iter().any(|source| {
        let inline = source.helm.inline_values.as_deref().and_then(Mentions::of);
        let paths = inputs(scan, repository, source);
        let mut files = paths.iter().flat_map(|path| scan.below(path));
        // The scan does not see into the cache of pulled charts.
        let is_pulled = !repository.root.is_inside(&source.path, &repository.top);
        is_pulled || inline.as_ref().is_some_and(is_wanted) || files.any(|(_, own)| is_wanted(own))
    })
}

/// The files and folders that a source reads, as the scan knows them.
pub fn inputs(scan: &Scan, repository: &Repository, source: &Source) -> Vec<PathBuf> {
    let root = repository.root;
    let is_walked = Tool::of_source(root, source).is_none() && root.at(&source.path).is_dir();
    if !is_walked {
        return scan.inputs(root, source);
    }
    let files = walk::entries(root, &repository.app(Vec::new()), source);
    let files = files.into_iter().flatten();
    files.map(|file| scan.in_place(root, file)).collect()
}
