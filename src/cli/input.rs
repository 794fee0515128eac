//! The flags that every command shares, and how they become a job.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{
    model::{App, Failure, Problem, Result, Side, Version, limits, names, words},
    pipeline::Job,
    read::{
        self, Description, Exclude, Globs, Helm, Reader, Root,
        config::{self, AppConfig, Listing},
        discover,
        tools::Tool,
    },
};

#[derive(clap::Args, Clone, Default)]
pub struct Input {
    /// Files, folders, a chart, a kustomization, or - for stdin, which are one app; or a
    /// repository. With none, the apps of rollcast.yaml, or else those that are found here
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only this Rollout
    #[arg(long, value_name = "[NAMESPACE/]NAME", help_heading = "Input")]
    pub rollout: Option<String>,
    /// The namespace of objects that state none
    #[arg(long, short, help_heading = "Input")]
    pub namespace: Option<String>,
    /// Leave these files or folders out of a walk
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    pub exclude: Vec<String>,
    /// Read a chart's or kustomization's files as they are
    #[arg(long, help_heading = "Input")]
    pub raw: bool,
    /// The file that names a repository's apps [default: rollcast.yaml]
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "paths",
        help_heading = "Input"
    )]
    pub config: Option<PathBuf>,
    /// Only the apps with such a name
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    pub app: Vec<String>,
    /// Download the remote charts and bases that discovered apps need
    #[arg(long, help_heading = "Input")]
    pub fetch: bool,

    #[arg(
        long,
        value_name = "VERSION",
        help = format!("The version of Argo Rollouts: {}", Version::choices()),
        help_heading = "Assumptions"
    )]
    pub controller: Option<Version>,
    /// The number of replicas, where an autoscaler decides it
    #[arg(long, value_name = "N", help_heading = "Assumptions")]
    pub replicas: Option<u32>,
    /// Which of pingPong's Services is stable before the update [default: ping]
    #[arg(long, value_name = "ping|pong", help_heading = "Assumptions")]
    pub stable: Option<Side>,

    /// A values file for the chart
    #[arg(long, value_name = "FILE", help_heading = "Helm and Kustomize")]
    pub values: Vec<PathBuf>,
    /// A value for the chart
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Helm and Kustomize")]
    pub set: Vec<String>,
    /// The Helm release's name [default: the chart's]
    #[arg(long, value_name = "NAME", help_heading = "Helm and Kustomize")]
    pub release: Option<String>,
    /// The Kubernetes version that the chart sees
    #[arg(long, value_name = "VERSION", help_heading = "Helm and Kustomize")]
    pub kube_version: Option<String>,
    /// The API versions that the chart sees
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        help_heading = "Helm and Kustomize"
    )]
    pub api_versions: Vec<String>,
    /// An option for `kustomize build`, such as --enable-helm
    #[arg(
        long,
        value_name = "OPTION",
        allow_hyphen_values = true,
        help_heading = "Helm and Kustomize"
    )]
    pub kustomize_option: Vec<String>,
}

impl Input {
    /// Every argument that names a file or a folder.
    pub fn all_paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let paths = self.paths.iter_mut().chain(&mut self.values);
        paths.chain(&mut self.config)
    }

    /// `out` is the output folder, if a flag gives one.
    pub fn job(&self, out: Option<&Path>) -> Result<Job, Failure> {
        self.job_from(Path::new(""), out)
    }

    /// The job as if `folder` were the working directory.
    pub fn job_from(&self, folder: &Path, out: Option<&Path>) -> Result<Job, Failure> {
        self.check()?;
        let mut root = Root {
            folder: folder.into(),
            outputs: Vec::new(),
        };
        // Known before the search, so that the search leaves it out.
        root.leave_out(out);
        let exclude = self.excludes()?;
        let search = discover::Options {
            exclude: &exclude,
            may_fetch: self.fetch,
            settle: &|app| self.override_in(&root, app, &exclude),
        };
        let mut named = AppConfig::from(Description::of_paths(&self.paths));
        self.override_in(&root, &mut named, &exclude);
        let is_repository =
            self.paths.is_empty() || discover::is_repository(&root, &named.description);
        let mut listing = Listing::default();
        if is_repository {
            listing = self.repository(&root, search)?;
            for app in &mut listing.apps {
                self.override_in(&root, app, &exclude);
            }
        } else {
            listing.apps.push(named);
        }
        root.leave_out(listing.out.as_deref());
        let out = out.map(Into::into).or(listing.out);
        self.expect_picks(&listing.apps)?;
        Ok(Job {
            root,
            apps: self.picked(listing.apps)?,
            rollout: self.rollout.clone(),
            is_repository,
            top: listing.top,
            out,
            start: None,
            notes: listing.notes,
        })
    }

    /// A dump beside manifests, read as it is when it stands alone. Helm's values are not for it.
    pub fn dump(&self, path: &Path) -> Result<App, Failure> {
        let root = Root::default();
        let mut dump = AppConfig::from(Description::of_paths(&[path]));
        self.override_in(&root, &mut dump, &self.excludes()?);
        for source in &mut dump.description.sources {
            source.helm = Helm::default();
        }
        Ok(dump.build(&root)?.app)
    }

    /// A glob starts at the working directory or at the PATH, for the search and the build alike.
    fn excludes(&self) -> Result<Vec<Exclude>> {
        let globs = Globs::new(&self.exclude)?;
        let starts = BTreeSet::from([PathBuf::new(), read::clean(self.folder())]);
        let from = |start| Exclude {
            start,
            globs: globs.clone(),
        };
        Ok(starts.into_iter().map(from).collect())
    }

    fn check(&self) -> Result<()> {
        limits::REPLICAS.check(self.replicas.unwrap_or(0) as usize)?;
        self.namespace
            .as_deref()
            .map_or(Ok(()), names::check_namespace)
    }

    /// The file that lists the apps, if one is read.
    pub fn config_in(&self, root: &Root) -> Option<PathBuf> {
        let found = || Some(config::FILE.into()).filter(|file| root.at(file).exists());
        self.config
            .clone()
            .or_else(found)
            .filter(|_| self.paths.is_empty())
    }

    /// That of a repository.
    fn folder(&self) -> &Path {
        self.paths.first().map_or(Path::new(""), PathBuf::as_path)
    }

    fn repository(&self, root: &Root, search: discover::Options) -> Result<Listing, Failure> {
        if let Some(file) = self.config_in(root) {
            return config::read(root, &file, search);
        }
        let mut listing = discover::apps(root, self.folder(), search)?;
        let file = self.folder().join(config::FILE);
        if root.at(&file).exists() {
            let file = read::display(&file);
            let note =
                format!("{file} is not read, as a PATH is given; to use it, pass --config {file}");
            listing.notes.push(note);
        }
        Ok(listing)
    }

    /// The apps that `--app` picks, be that none.
    pub fn picked(&self, mut apps: Vec<AppConfig>) -> Result<Vec<AppConfig>> {
        let globs = Globs::new(&self.app)?;
        apps.retain(|app| globs.is_empty() || globs.matches(app.description.name.as_str()));
        Ok(apps)
    }

    /// Refuses an `--app` that picks nothing.
    fn expect_picks(&self, apps: &[AppConfig]) -> Result<()> {
        let names = || apps.iter().map(|app| app.description.name.as_str());
        for pattern in &self.app {
            let glob = Globs::new(std::slice::from_ref(pattern))?;
            if !names().any(|name| glob.matches(name)) {
                let message = format!("no app is named like `{pattern}`");
                return Err(Problem::new(
                    message,
                    format!("the apps are: {}", words::list(names())),
                ));
            }
        }
        Ok(())
    }

    /// A flag wins over `rollcast.yaml` and the plugin's parameters, and adds to its lists. Only what
    /// an Application says of its own cluster stands above the flags.
    fn override_in(&self, root: &Root, app: &mut AppConfig, exclude: &[Exclude]) {
        fn replace<T: Clone>(own: &mut Option<T>, flag: &Option<T>) {
            *own = flag.clone().or(own.take());
        }
        replace(&mut app.controller, &self.controller);
        replace(&mut app.replicas, &self.replicas);
        app.given_stable = self.stable;
        if let Some(own) = &mut app.plugin_controller {
            *own = self.controller.unwrap_or(*own);
        }
        replace(&mut app.description.namespace, &self.namespace);
        // The user's own files may be anywhere.
        if let Some(folders) = &mut app.description.confined_to {
            folders.extend_from_slice(&self.values);
        }
        for source in &mut app.description.sources {
            if self.raw && source.reader != Reader::Stdin {
                source.reader = Reader::Files;
            }
            replace(&mut source.helm.release, &self.release);
            replace(&mut source.cluster.kube_version, &self.kube_version);
            source.directory.exclude.extend_from_slice(exclude);
            // Among discovered apps, values are meant for the charts.
            let is_chart = || matches!(Tool::of_source(root, source), Some((Tool::Helm, _)));
            if app.discovered.is_none() || is_chart() {
                source.helm.values.extend_from_slice(&self.values);
                source.helm.set.extend_from_slice(&self.set);
            }
            source
                .cluster
                .api_versions
                .extend_from_slice(&self.api_versions);
            source
                .kustomize
                .options
                .extend_from_slice(&self.kustomize_option);
        }
    }
}
