//! Charts and kustomizations, built by the real programs as Argo CD builds them. No shell takes part.

use std::{
    fmt, io,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::Mutex,
};

use serde_json::Value;

use super::{Source, display, text};
use crate::{
    model::{Document, Problem, Result, json::Json},
    yaml,
};

#[derive(Clone, Default)]
pub struct Tools {
    pub values: Vec<PathBuf>,
    pub set: Vec<String>,
    /// With none, the chart's name.
    pub release: Option<String>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub kustomize_options: Vec<String>,
}

impl Tools {
    pub(super) fn has_values(&self) -> bool {
        !(self.values.is_empty() && self.set.is_empty())
    }
}

#[derive(Clone, Copy)]
pub enum Tool {
    Helm,
    Kustomize(&'static str),
}

const CHART: &str = "Chart.yaml";
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if matches!(self, Tool::Helm) {
            "helm"
        } else {
            "kustomize"
        })
    }
}

impl Tool {
    /// The tool that a file of this name is for.
    pub fn of_file(path: &Path) -> Option<Tool> {
        let name = path.file_name()?;
        let kustomize = KUSTOMIZATIONS
            .into_iter()
            .find(|known| name == *known)
            .map(Tool::Kustomize);
        kustomize.or((name == CHART).then_some(Tool::Helm))
    }

    pub fn file_in(self, folder: &Path) -> PathBuf {
        folder.join(if let Tool::Kustomize(name) = self {
            name
        } else {
            CHART
        })
    }

    pub fn build(self, folder: &Path, source: &Source) -> Result<String> {
        let output = match self {
            Tool::Helm => helm(folder, source)?,
            Tool::Kustomize(_) => {
                kustomize(folder, &source.tools).map_err(|error| self.cannot_run(folder, &error))?
            }
        };
        if !output.status.success() {
            let remedy = match self {
                Tool::Helm => {
                    "mend the chart, or pass what it needs with --values, --set or --release"
                }
                Tool::Kustomize(_) => {
                    "mend the kustomization, or pass the build option that it needs with --kustomize-option"
                }
            };
            let problem = Problem::new(
                format!("{self} could not build {}", display(folder)),
                remedy,
            );
            return Err(problem.quoting(String::from_utf8_lossy(&output.stderr).trim()));
        }
        text::checked(&output.stdout, &display(&self.file_in(folder)))
    }

    fn cannot_run(self, folder: &Path, error: &io::Error) -> Problem {
        let programs = if matches!(self, Tool::Helm) {
            "helm"
        } else {
            "kustomize or kubectl"
        };
        Problem::new(
            format!(
                "{} needs {self}, which cannot be run: {error}",
                display(&self.file_in(folder))
            ),
            format!("put {programs} on the PATH, or pipe the built manifests to `-`"),
        )
    }
}

fn run(command: &mut Command) -> io::Result<Output> {
    command.stdin(Stdio::null()).output()
}

/// With `./` before it, no path can be taken for an option, a URL or a chart in a repository.
fn local(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

fn kustomize(folder: &Path, tools: &Tools) -> io::Result<Output> {
    let build = |program, verb| {
        run(Command::new(program)
            .arg(verb)
            .arg(local(folder))
            .args(&tools.kustomize_options))
    };
    match build("kustomize", "build") {
        Err(error) if error.kind() == io::ErrorKind::NotFound => build("kubectl", "kustomize"),
        result => result,
    }
}

fn helm(folder: &Path, source: &Source) -> Result<Output> {
    let chart = yaml::read(&text::file(&folder.join(CHART))?, |_| {
        Document::of(&display(&folder.join(CHART)))
    })?;
    if let Some(file) = source.tools.values.iter().find(|file| !file.exists()) {
        let message = format!("the values file {} does not exist", display(file));
        return Err(Problem::new(
            message,
            "create it, or correct --values or `values` in rollcast.yaml",
        ));
    }
    let chart = chart.first().map_or(&Value::Null, |parsed| &parsed.value);
    let build = || {
        let mut template = helm_template(folder, chart, source);
        let first = run(&mut template)?;
        if !says(&first, "found in Chart.yaml, but missing") {
            return Ok(first);
        }
        let dependencies = helm_dependencies(folder, chart)?;
        if dependencies.status.success() {
            run(&mut template)
        } else {
            Ok(dependencies)
        }
    };
    build().map_err(|error| Tool::Helm.cannot_run(folder, &error))
}

fn says(output: &Output, words: &str) -> bool {
    !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(words)
}

fn helm_template(folder: &Path, chart: &Value, source: &Source) -> Command {
    let (tools, mut command) = (&source.tools, Command::new("helm"));
    command
        .arg("template")
        .arg(local(folder))
        .arg("--include-crds");
    command.args([
        "--name-template",
        tools.release.as_deref().unwrap_or(chart["name"].text()),
    ]);
    // Stated even when it is the default, or helm would take it from the user's kubeconfig.
    command.args([
        "--namespace",
        source.namespace.as_deref().unwrap_or("default"),
    ]);
    if let Some(version) = &tools.kube_version {
        // Argo CD cuts `1.31.2-eks-1` and `1.31+` to their numbers.
        command.args([
            "--kube-version",
            version.split(['-', '+']).next().unwrap_or(version),
        ]);
    }
    command.args(
        tools
            .api_versions
            .iter()
            .flat_map(|version| ["--api-versions", version]),
    );
    for file in &tools.values {
        // Helm reads this option as a line of CSV, where a bare comma would start another file or a URL.
        command.arg("--values").arg(format!(
            "\"{}\"",
            local(file).display().to_string().replace('"', "\"\"")
        ));
    }
    command.args(tools.set.iter().flat_map(|setting| ["--set", setting]));
    command
}

fn helm_dependencies(folder: &Path, chart: &Value) -> io::Result<Output> {
    // Several apps may share a chart, and helm writes into its folder.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let build =
        |command: &mut Command| run(command.args(["dependency", "build"]).arg(local(folder)));
    let first = build(&mut Command::new("helm"))?;
    if !says(&first, "no repository definition") {
        return Ok(first);
    }
    // Like Argo CD, add the chart's repositories, and not to the user's own list.
    let home = tempfile::tempdir()?;
    let helm = || {
        let mut command = Command::new("helm");
        command
            .env(
                "HELM_REPOSITORY_CONFIG",
                home.path().join("repositories.yaml"),
            )
            .env("HELM_REPOSITORY_CACHE", home.path());
        command
    };
    let urls = chart["dependencies"]
        .items()
        .iter()
        .map(|dependency| dependency["repository"].text());
    for (index, url) in urls.filter(|url| url.starts_with("http")).enumerate() {
        let added = run(helm().args(["repo", "add", &format!("dependency-{index}"), url]))?;
        if !added.status.success() {
            return Ok(added);
        }
    }
    build(&mut helm())
}
