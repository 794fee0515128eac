//! The flags that every command shares, and how they become a job.

use std::path::{Path, PathBuf};

use crate::{
    model::{Failure, Problem, Result, Side, Version, limits, names, words},
    pipeline::Job,
    read::{
        Description, Exclude, Globs, Reader, Root,
        config::{self, AppConfig, Repository},
    },
};

#[derive(clap::Args, Clone, Default)]
pub struct Input {
    /// Files, folders, a chart, a kustomization, or - for stdin; all are one app. With none, the apps of
    /// rollcast.yaml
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
    /// Only the apps of rollcast.yaml with such a name
    #[arg(
        long,
        value_name = "GLOB",
        conflicts_with = "paths",
        help_heading = "Input"
    )]
    pub app: Vec<String>,

    /// The version of Argo Rollouts: 1.8, 1.9 or 1.10, or a tag such as v1.9.1 [default: 1.10]
    #[arg(long, value_name = "VERSION", help_heading = "Assumptions")]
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
    /// `out` is the output folder, if a flag gives one.
    pub fn job(&self, out: Option<&Path>) -> Result<Job, Failure> {
        self.job_from(Path::new(""), out)
    }

    /// The job as if `folder` were the working directory.
    pub fn job_from(&self, folder: &Path, out: Option<&Path>) -> Result<Job, Failure> {
        self.check()?;
        let mut root = Root {
            folder: folder.into(),
            out: None,
        };
        let mut repository = match &self.paths[..] {
            [] => self.repository(&root)?,
            paths => Repository {
                out: None,
                apps: vec![Description::of_paths(paths).into()],
            },
        };
        let out = out.map(Into::into).or(repository.out);
        root.out = out
            .as_ref()
            .and_then(|out| root.at(out).canonicalize().ok());
        let exclude = Exclude::Globs {
            start: PathBuf::new(),
            globs: Globs::new(&self.exclude)?,
        };
        for app in &mut repository.apps {
            self.override_in(app, &exclude);
        }
        Ok(Job {
            root,
            apps: self.picked(repository.apps)?,
            rollout: self.rollout.clone(),
            is_repository: self.paths.is_empty(),
            out,
            start: None,
        })
    }

    fn check(&self) -> Result<()> {
        limits::REPLICAS.check(self.replicas.unwrap_or(0) as usize)?;
        match &self.namespace {
            Some(namespace) if !names::is_dns_label(namespace) => {
                let message = format!("`{namespace}` is not the name of a namespace");
                Err(Problem::new(
                    message,
                    "use at most 63 lower-case letters, digits and dashes",
                ))
            }
            _ => Ok(()),
        }
    }

    fn repository(&self, root: &Root) -> Result<Repository, Failure> {
        let file = self.config.as_deref().unwrap_or(Path::new(config::FILE));
        if self.config.is_none() && !root.at(file).exists() {
            let message = format!("there is no PATH, and no {} here", config::FILE);
            let remedy = "name the manifests' files or folder, or - for stdin";
            return Err(Problem::new(message, remedy).into());
        }
        config::read(root, file)
    }

    /// The apps that `--app` picks.
    fn picked(&self, mut apps: Vec<AppConfig>) -> Result<Vec<AppConfig>> {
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
        let globs = Globs::new(&self.app)?;
        apps.retain(|app| globs.is_empty() || globs.matches(app.description.name.as_str()));
        Ok(apps)
    }

    /// A flag wins over `rollcast.yaml`, and adds to its lists.
    fn override_in(&self, app: &mut AppConfig, exclude: &Exclude) {
        fn replace<T: Clone>(own: &mut Option<T>, flag: &Option<T>) {
            *own = flag.clone().or(own.take());
        }
        replace(&mut app.controller, &self.controller);
        replace(&mut app.replicas, &self.replicas);
        replace(&mut app.stable, &self.stable);
        replace(&mut app.description.namespace, &self.namespace);
        for source in &mut app.description.sources {
            if self.raw && source.reader != Reader::Stdin {
                source.reader = Reader::Files;
            }
            replace(&mut source.helm.release, &self.release);
            replace(&mut source.kube_version, &self.kube_version);
            source.directory.exclude.push(exclude.clone());
            source.helm.values.extend_from_slice(&self.values);
            source.helm.set.extend_from_slice(&self.set);
            source.api_versions.extend_from_slice(&self.api_versions);
            source
                .kustomize
                .options
                .extend_from_slice(&self.kustomize_option);
        }
    }
}
