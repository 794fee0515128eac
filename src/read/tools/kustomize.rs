//! `kustomize build`, after an Application's `kustomize edit`s in a copy.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::Arc,
};

use serde_json::Value;

use super::{
    Build, Tool,
    kustomization::{self, Includes},
    needs_network,
    redact::{self, Known},
    run,
    scratch::{Scratch, cannot_write},
    stderr,
};
use crate::{
    model::{Document, Problem, Result, holds_secret, json::Json, login::without_credentials},
    read::{KustomizeEdits, display, objects::Medium, text, walk::has_manifest_extension},
};

/// What kustomize says where it lacks an option that an installation may have, and that option.
const NEEDED_OPTIONS: [(&str, &str); 2] = [
    (
        "is not in or below",
        "--load-restrictor=LoadRestrictionsNone",
    ),
    ("external plugins disabled", "--enable-alpha-plugins"),
];

pub fn build(build: &Build) -> Result<(String, Medium)> {
    let Build {
        root,
        app,
        source,
        folder,
    } = *build;
    let (file, includes) = includes(build)?;
    let edits = &source.kustomize.edits;
    // Kustomize writes its edits, and the charts that it pulls, beside the kustomization.
    let pulls_charts = !includes.charts.is_empty() && !includes.remote.is_empty();
    let mut scratch = None;
    if pulls_charts || *edits != KustomizeEdits::default() {
        let paths: Vec<_> = match &app.confined_to {
            Some(all) if includes.may_read_others(&source.kustomize.options) => {
                all.iter().collect()
            }
            _ => includes.paths().collect(),
        };
        let files = paths.into_iter().map(|path| root.files(app, path));
        let files = files.collect::<Result<Vec<_>>>()?.concat();
        scratch = Some(Scratch::with(root, &files)?);
    }
    let output = match &scratch {
        None => run_build(build, &root.at(folder))?,
        Some(scratch) => match edit(build, scratch, &file)? {
            Some(refusal) => refusal,
            None => run_build(build, &scratch.at(folder))?,
        },
    };
    if !output.status.success() {
        let said = stderr(&output);
        let said = scratch.map_or(said.clone(), |scratch| scratch.with_own_paths(&said));
        return Err(failure(build, &includes, &said));
    }
    let name = display(&file);
    let built = text::checked(&output.stdout, &name)?;
    let sources = manifests(build, &includes);
    Ok((
        built,
        Medium::Kustomization {
            file: name.into(),
            sources,
        },
    ))
}

/// The kustomization's file, and all that the build reads.
pub fn includes(build: &Build) -> Result<(PathBuf, Includes)> {
    let Build {
        root,
        source,
        folder,
        ..
    } = *build;
    let Some(file) = kustomization::file_in(root, folder) else {
        let message = format!("{} has no kustomization.yaml", display(folder));
        return Err(Problem::new(
            message,
            "add one, or drop the options for Kustomize",
        ));
    };
    let includes = Includes::of(root, folder).with_edits(root, folder, &source.kustomize.edits);
    check(build, &includes)?;
    Ok((file, includes))
}

fn renders_charts(build: &Build) -> bool {
    let options = &build.source.kustomize.options;
    options
        .iter()
        .any(|option| option.starts_with("--enable-helm"))
}

/// Refuses a build that would leave the repository, reach the network unasked, or write a file.
fn check(build: &Build, includes: &Includes) -> Result<()> {
    let Build {
        root, app, source, ..
    } = *build;
    for path in includes.files.iter().chain(&includes.folders) {
        root.confine(app, path)?;
    }
    for chart in &includes.charts {
        root.files(app, chart)?;
    }
    if let Some(url) = includes.remote.first().filter(|_| app.is_offline) {
        return Err(needs_network(&without_credentials(url)));
    }
    if !includes.charts.is_empty() && !renders_charts(build) {
        let message = format!("{} has kustomize render a chart", display(build.folder));
        return Err(Problem::new(message, "pass --kustomize-option=--enable-helm").skipping());
    }
    let is_output = |option: &&String| option.starts_with("-o") || option.starts_with("--output");
    if let Some(option) = source.kustomize.options.iter().find(is_output) {
        let message = format!("`{option}` would have kustomize write files");
        return Err(Problem::new(message, "drop the option"));
    }
    Ok(())
}

fn run_build(build: &Build, folder: &Path) -> Result<Output> {
    let source = build.source;
    let mut options = source.kustomize.options.clone();
    if renders_charts(build) {
        let version = source.kube_numbers();
        options.extend(version.map(|version| format!("--helm-kube-version={version}")));
        let apis = source.api_versions().iter();
        options.extend(apis.map(|api| format!("--helm-api-versions={api}")));
    }
    let with = |program, verb| run(Command::new(program).arg(verb).arg(folder).args(&options));
    let output = match with("kustomize", "build") {
        Err(error) if error.kind() == io::ErrorKind::NotFound => with("kubectl", "kustomize"),
        output => output,
    };
    output.map_err(|error| Tool::Kustomize.cannot_run(build.folder, &error))
}

/// Makes the edits in the copy. Returns the output of the first that kustomize refuses.
fn edit(build: &Build, scratch: &Scratch, file: &Path) -> Result<Option<Output>> {
    let edits = &build.source.kustomize.edits;
    // There is no `kustomize edit` for a patch.
    if !edits.patches.is_empty() {
        let mut kustomization = build.root.value(file)?;
        let patches = [kustomization["patches"].items(), &edits.patches].concat();
        kustomization
            .map_at("")
            .insert("patches".into(), patches.into());
        fs::write(scratch.at(file), crate::yaml::write(&kustomization)).map_err(cannot_write)?;
    }
    for (verb, values) in edit_commands(build) {
        let mut command = Command::new("kustomize");
        command.current_dir(scratch.at(build.folder));
        command
            .arg("edit")
            .args(verb.split(' '))
            .arg("--")
            .args(values);
        let output = run(&mut command).map_err(|error| {
            let message =
                format!("the app's Kustomize options need kustomize, which cannot be run: {error}");
            Problem::new(message, "put kustomize on the PATH: kubectl cannot edit")
        })?;
        if !output.status.success() {
            return Ok(Some(output));
        }
    }
    Ok(None)
}

fn edit_commands(build: &Build) -> Vec<(String, Vec<String>)> {
    let edits = &build.source.kustomize.edits;
    let one = |text: &String| Vec::from_iter((!text.is_empty()).then(|| text.clone()));
    let pairs = |map: &BTreeMap<String, String>| {
        Vec::from_iter(map.iter().map(|(key, value)| format!("{key}:{value}")))
    };
    let switch = |is_on, option| if is_on { option } else { "" };
    let replicas = edits.replicas.iter().map(|replicas| {
        let count = replicas.count.to_string();
        format!("{}={}", replicas.name, count.trim_matches('"'))
    });
    let add_label = [
        "add label",
        switch(edits.force_common_labels, " --force"),
        switch(edits.label_without_selector, " --without-selector"),
        switch(edits.label_include_templates, " --include-templates"),
    ];
    let add_annotation = [
        "add annotation",
        switch(edits.force_common_annotations, " --force"),
    ];
    let is_wanted = |component: &&String| {
        !edits.ignore_missing_components || build.root.at(build.folder).join(component).exists()
    };
    let components = edits.components.iter().filter(is_wanted).cloned();
    let mut commands = vec![
        ("set nameprefix".into(), one(&edits.name_prefix)),
        ("set namesuffix".into(), one(&edits.name_suffix)),
        ("set image".into(), edits.images.clone()),
        ("set replicas".into(), replicas.collect()),
        (add_label.concat(), pairs(&edits.common_labels)),
        (add_annotation.concat(), pairs(&edits.common_annotations)),
        ("set namespace".into(), one(&edits.namespace)),
        ("add component".into(), components.collect()),
    ];
    commands.retain(|(_, values)| !values.is_empty());
    commands
}

/// The manifests and patches that went into the build, for findings to point at.
fn manifests(build: &Build, includes: &Includes) -> Arc<[(Arc<Document>, Value)]> {
    let files = includes
        .files
        .iter()
        .filter(|file| has_manifest_extension(file));
    let documents = files.flat_map(|file| build.root.documents(file).unwrap_or_default());
    let named = documents.filter(|parsed| parsed.value.at("metadata.name").is_string());
    named
        .map(|parsed| (parsed.document, parsed.value))
        .collect()
}

fn failure(build: &Build, includes: &Includes, said: &str) -> Problem {
    let known = |file: &PathBuf| Known {
        name: file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        text: build.root.text(file).unwrap_or_default(),
    };
    let known: Vec<_> = includes.files.iter().map(known).collect();
    let has_unread = !(includes.charts.is_empty() && includes.remote.is_empty());
    let patches = &build.source.kustomize.edits.patches;
    let is_suspect = has_unread
        || known.iter().any(|file| holds_secret(&file.text))
        || patches
            .iter()
            .any(|patch| holds_secret(patch["patch"].text()));
    let folder = display(build.folder);
    let problem = match NEEDED_OPTIONS.iter().find(|(sign, _)| said.contains(sign)) {
        Some((_, option)) => {
            let message = format!("kustomize builds {folder} only with `{option}`");
            let remedy =
                format!("if your Argo CD has that option, pass --kustomize-option={option}");
            Problem::new(message, remedy).skipping()
        }
        None => Problem::new(
            format!("kustomize could not build {folder}"),
            "mend the kustomization",
        ),
    };
    problem.quoting(redact::message(said, is_suspect, &known))
}
