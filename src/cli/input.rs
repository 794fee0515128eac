//! The flags that every command shares, and how they become a job.

use std::path::{Path, PathBuf};

use crate::{
    model::{Failure, Problem, Result, Side, Version, limits, names, words},
    pipeline::Job,
    read::{
        self, Source,
        config::{self, AppConfig, Repository},
    },
};

#[derive(clap::Args, Default)]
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
        limits::REPLICAS.check(self.replicas.unwrap_or(0) as usize)?;
        if let Some(namespace) = self
            .namespace
            .as_ref()
            .filter(|name| !names::is_dns_label(name))
        {
            let remedy = "use at most 63 lower-case letters, digits and dashes";
            return Err(Problem::new(
                format!("`{namespace}` is not the name of a namespace"),
                remedy,
            )
            .into());
        }
        let config = match &self.paths[..] {
            [] => self.repository()?,
            paths => {
                let source = Source {
                    name: ".".into(),
                    paths: paths.into(),
                    ..Source::default()
                };
                Repository {
                    out: None,
                    apps: vec![AppConfig {
                        source,
                        ..AppConfig::default()
                    }],
                }
            }
        };
        let (mut entries, out) = (config.apps, out.map(Into::into).or(config.out));
        // Resolved once here, and not in each walk.
        let (exclude, existing_out) = (
            read::globs(&self.exclude)?,
            out.as_ref().and_then(|out| out.canonicalize().ok()),
        );
        for entry in &mut entries {
            self.override_in(entry);
            entry.source.exclude.push(exclude.clone());
            entry.source.out.clone_from(&existing_out);
        }
        Ok(Job {
            apps: entries,
            rollout: self.rollout.clone(),
            is_repository: self.paths.is_empty(),
            out,
        })
    }

    fn repository(&self) -> Result<Repository, Failure> {
        let file = self.config.as_deref().unwrap_or(Path::new(config::FILE));
        if self.config.is_none() && !file.exists() {
            let remedy = format!(
                "name the manifests' files or folder, or - for stdin, or list your apps in {}",
                config::FILE
            );
            return Err(Problem::new(
                format!("there is no PATH, and no {} here", config::FILE),
                remedy,
            )
            .into());
        }
        let mut config = config::read(file)?;
        let names = || config.apps.iter().map(|entry| &entry.source.name);
        for pattern in &self.app {
            let glob = read::globs(std::slice::from_ref(pattern))?;
            if !names().any(|name| glob.is_match(name)) {
                return Err(Problem::new(
                    format!("no app is named like `{pattern}`"),
                    format!("the apps are: {}", words::list(names())),
                )
                .into());
            }
        }
        let globs = read::globs(&self.app)?;
        config
            .apps
            .retain(|entry| globs.is_empty() || globs.is_match(&entry.source.name));
        Ok(config)
    }

    /// A flag wins over `rollcast.yaml`, and adds to its lists.
    fn override_in(&self, entry: &mut AppConfig) {
        let (source, given) = (
            &mut entry.source,
            |flag: &Option<String>, file: &mut Option<String>| *file = flag.clone().or(file.take()),
        );
        given(&self.namespace, &mut source.namespace);
        given(&self.release, &mut source.tools.release);
        given(&self.kube_version, &mut source.tools.kube_version);
        source.raw |= self.raw;
        source.tools.values.extend_from_slice(&self.values);
        source.tools.set.extend_from_slice(&self.set);
        source
            .tools
            .api_versions
            .extend_from_slice(&self.api_versions);
        source
            .tools
            .kustomize_options
            .extend_from_slice(&self.kustomize_option);
        entry.controller = self.controller.or(entry.controller);
        entry.replicas = self.replicas.or(entry.replicas);
        entry.stable = self.stable.or(entry.stable);
    }
}
