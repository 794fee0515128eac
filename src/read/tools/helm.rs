//! `helm template`, after `helm dependency build` in a copy where the chart needs it.

use std::{
    collections::HashMap,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::Arc,
};

use tempfile::NamedTempFile;

use super::{
    Build, Tool,
    chart::{self, Chart},
    needs_network,
    redact::{self, Known},
    run,
    scratch::{Scratch, cannot_write},
    stderr,
};
use crate::{
    model::{
        Problem, Result, holds_secret, login::without_credentials, names,
        well_known::DEFAULT_NAMESPACE,
    },
    read::{display, objects::Medium, text},
};

const LONGEST_RELEASE: usize = 53;

/// What helm says where a template or a schema misses a value.
const LACK_OF_VALUES: [&str; 5] = [
    "execution error at",
    "nil pointer",
    "invalid value; expected",
    "wrong type for value",
    "specifications of the schema",
];

pub fn build(build: &Build) -> Result<(String, Medium)> {
    let Build {
        root, app, folder, ..
    } = *build;
    let chart = chart(build)?;
    let mut files = Vec::new();
    for folder in chart.folders() {
        files.extend(root.files(app, &folder)?);
    }
    let inline_values = build.source.helm.inline_values.as_deref();
    let inline_values = inline_values.map(values_file).transpose()?;
    let mut template = template_command(build, &chart)?;
    if let Some(file) = &inline_values {
        template.arg(values_option(file.path()));
    }
    let scratch = (!chart.is_complete()).then(|| Scratch::with(root, &files));
    let scratch = scratch.transpose()?;
    let output = match &scratch {
        None => run(template.arg(root.at(folder))),
        Some(scratch) => {
            get_dependencies(&chart, scratch).and_then(|got| match got.status.success() {
                true => run(template.arg(scratch.at(folder))),
                false => Ok(got),
            })
        }
    };
    let output = output.map_err(|error| Tool::Helm.cannot_run(folder, &error))?;
    if !output.status.success() {
        let said = stderr(&output);
        let said = scratch.map_or(said.clone(), |scratch| scratch.with_own_paths(&said));
        return Err(failure(build, &chart, &files, &said));
    }
    let name = display(&folder.join(chart::FILE));
    let built = text::checked(&output.stdout, &name)?;
    let templates = templates(build, &chart, &files, &built);
    Ok((
        built,
        Medium::Chart {
            file: name.into(),
            templates,
        },
    ))
}

pub fn chart(build: &Build) -> Result<Chart> {
    let Build {
        root, app, folder, ..
    } = *build;
    root.confine(app, &folder.join(chart::FILE))?;
    let chart = Chart::read(root, folder)?;
    if let Some(remote) = chart.remote().next().filter(|_| app.is_offline) {
        let url = without_credentials(&remote.repository);
        return Err(needs_network(&format!(
            "the chart `{}` of {url}",
            remote.called
        )));
    }
    Ok(chart)
}

/// Each option is one word with its value, so that no value is taken for an option.
fn template_command(build: &Build, chart: &Chart) -> Result<Command> {
    let Build {
        root, app, source, ..
    } = *build;
    let helm = &source.helm;
    let mut command = Command::new("helm");
    command.arg("template");
    command.arg(format!("--name-template={}", release(build, chart)?));
    // Stated even when it is the default, or helm would take it from the user's kubeconfig.
    let namespace = helm.namespace.as_ref().or(app.namespace.as_ref());
    let namespace = namespace.map_or(DEFAULT_NAMESPACE, String::as_str);
    command.arg(format!("--namespace={namespace}"));
    let switches = [
        ("--include-crds", !helm.skip_crds),
        ("--skip-tests", helm.skip_tests),
        ("--skip-schema-validation", helm.skip_schema_validation),
    ];
    command.args(
        switches
            .iter()
            .filter(|(_, is_on)| *is_on)
            .map(|(name, _)| name),
    );
    command.args(
        source
            .kube_numbers()
            .map(|version| format!("--kube-version={version}")),
    );
    let lists = [
        ("--api-versions", source.api_versions()),
        ("--set", &helm.set),
        ("--set-string", &helm.set_string),
    ];
    for (option, values) in lists {
        command.args(values.iter().map(|value| format!("{option}={value}")));
    }
    let existing = |file: &Path| {
        root.confine(app, file)?;
        if !root.at(file).exists() {
            let message = format!("the values file {} does not exist", display(file));
            let remedy = match app.confined_to {
                Some(_) => "create it, or name a file inside the repository",
                None => "create it, or correct --values or `values` in rollcast.yaml",
            };
            return Err(Problem::new(message, remedy));
        }
        Ok(root.at(file))
    };
    for (key, file) in &helm.set_file {
        let file = existing(file)?.to_string_lossy().into_owned();
        command.arg(format!(
            "--set-file={}={}",
            value_name(key)?,
            file.replace('\\', r"\\").replace(',', r"\,")
        ));
    }
    for file in &helm.values {
        command.arg(values_option(&existing(file)?));
    }
    Ok(command)
}

/// Helm evaluates the name as a template, which can read the environment.
fn release<'a>(build: &Build<'a>, chart: &'a Chart) -> Result<&'a str> {
    let name = build.source.helm.release.as_ref().unwrap_or(&chart.name);
    if name.len() <= LONGEST_RELEASE && names::is_dns_subdomain(name) {
        return Ok(name);
    }
    let remedy = format!(
        "give the release a name of at most {LONGEST_RELEASE} lower-case letters, digits, dashes \
         and dots, with --release or its like"
    );
    Err(Problem::new(
        format!("`{name}` is not the name of a Helm release"),
        remedy,
    ))
}

/// With `=` in it, the key of `--set-file` could name a file of its own.
fn value_name(key: &str) -> Result<&str> {
    if key.contains(['=', ',']) || key.ends_with('\\') {
        let message = format!("`{key}` is not the name of a Helm value");
        return Err(Problem::new(message, "write it as in `config.banner`"));
    }
    Ok(key)
}

/// Helm reads this option as a line of CSV, where a bare comma would start another file or a URL.
fn values_option(file: &Path) -> String {
    format!(
        "--values=\"{}\"",
        file.to_string_lossy().replace('"', "\"\"")
    )
}

fn values_file(values: &str) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new().map_err(cannot_write)?;
    file.write_all(values.as_bytes()).map_err(cannot_write)?;
    Ok(file)
}

fn get_dependencies(chart: &Chart, scratch: &Scratch) -> std::io::Result<Output> {
    let build = |mut helm: Command| {
        run(helm
            .args(["dependency", "build"])
            .arg(scratch.at(&chart.folder)))
    };
    // The user's own list of repositories has their aliases and credentials.
    if chart.remote().next().is_some() {
        let first = build(Command::new("helm"))?;
        if !stderr(&first).contains("no repository definition") {
            return Ok(first);
        }
    }
    // Like Argo CD, add the chart's repositories, and not to the user's own list.
    let helm = || {
        let mut command = Command::new("helm");
        command.env(
            "HELM_REPOSITORY_CONFIG",
            scratch.home().join("repositories.yaml"),
        );
        command.env("HELM_REPOSITORY_CACHE", scratch.home());
        command
    };
    let urls = chart.remote().map(|dependency| &dependency.repository);
    for (index, url) in urls.filter(|url| url.starts_with("http")).enumerate() {
        let added = run(helm().args(["repo", "add", &format!("dependency-{index}"), url]))?;
        if !added.status.success() {
            return Ok(added);
        }
    }
    build(helm())
}

/// The name and text of each template that helm's output names, by what helm calls it.
fn templates(
    build: &Build,
    chart: &Chart,
    files: &[PathBuf],
    built: &str,
) -> HashMap<String, (Arc<str>, Arc<str>)> {
    let mut templates = HashMap::new();
    for source in built.lines().filter_map(Medium::template_named_by) {
        if templates.contains_key(source) {
            continue;
        }
        // A template can print such a line too, so only the chart's own files are opened.
        let file = chart.template(source).filter(|file| files.contains(file));
        if let Some(file) = file
            && let Ok(text) = build.root.text(&file)
        {
            templates.insert(source.to_owned(), (display(&file).into(), text.into()));
        }
    }
    templates
}

fn failure(build: &Build, chart: &Chart, files: &[PathBuf], said: &str) -> Problem {
    let folders = chart.folders();
    let known = |file: &PathBuf| {
        let in_chart = folders
            .iter()
            .find_map(|folder| file.strip_prefix(folder).ok());
        Known {
            name: display(in_chart.unwrap_or(file)),
            text: build.root.text(file).unwrap_or_default(),
        }
    };
    let known: Vec<_> = files
        .iter()
        .chain(build.source.helm.files())
        .map(known)
        .collect();
    // Where helm blames templates, they are the cause. Else it may be any value.
    let is_blamed = |file: &&Known| file.name.contains("templates/") && said.contains(&file.name);
    let mut blamed = known.iter().filter(is_blamed).peekable();
    let is_packed = |file: &Known| file.name.ends_with(".tgz");
    let blames_subchart = said.contains(&format!("{}/charts/", chart.name));
    let is_suspect = match blamed.peek() {
        _ if blames_subchart => true,
        Some(_) => blamed.any(|file| holds_secret(&file.text)),
        None => {
            known
                .iter()
                .any(|file| holds_secret(&file.text) || is_packed(file))
                || build.source.helm.texts().any(|text| holds_secret(text))
        }
    };
    let folder = display(build.folder);
    let lacks_values = LACK_OF_VALUES.iter().any(|sign| said.contains(sign));
    let problem = if lacks_values && build.source.helm.is_empty() {
        let message = format!("the chart {folder} needs values to render");
        Problem::new(message, "pass them with --values FILE or --set KEY=VALUE").skipping()
    } else {
        let remedy = "mend the chart, or pass what it needs with --values, --set or --release";
        Problem::new(format!("helm could not build {folder}"), remedy)
    };
    problem.quoting(redact::message(said, is_suspect, &known))
}
