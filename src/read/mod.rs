//! The input end: files, directories, stdin, charts and overlays become an [`App`].

mod app_config;
pub mod application_set;
pub mod argocd;
pub mod config;
mod description;
pub mod discover;
mod file;
pub mod git;
mod globs;
mod inputs;
mod mirror;
mod objects;
mod revisions;
mod root;
#[cfg(test)]
mod tests;
mod text;
pub mod tools;
mod walk;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

pub use description::{Description, Exclude, Helm, KustomizeEdits, Reader, Source, Walk};
use file::Contents;
pub use file::{PREVIEW_OPENING, RENDERED_OPENING, SKIP_MARKER};
pub use globs::Globs;
pub use mirror::Mirror;
use objects::{Manifests, Medium};
use rayon::prelude::*;
pub use revisions::Revisions;
pub use root::{Root, clean, relative, whole};
pub use text::{decode, display, file as text_of};
use tools::Tool;

use crate::model::{App, AppName, Failure, Problem, Result, limits, words};

/// An app, and what the user should know about how it was read.
pub struct Built {
    pub app: App,
    pub notes: Vec<String>,
}

/// What gives some of an app's objects.
struct Input<'a> {
    source: &'a Source,
    path: PathBuf,
    by: ReadBy,
}

#[derive(Clone, Copy, PartialEq)]
enum ReadBy {
    Stdin,
    Name,
    Walk,
    Tool(Tool),
}

/// The one builder of apps.
pub fn build(root: &Root, app: &Description) -> Result<Built, Failure> {
    let inputs = inputs(root, app)?;
    let read = |input| contents(root, app, input);
    let parts: Vec<_> = match inputs.len() {
        0..16 => inputs.iter().map(read).collect(),
        _ => inputs.par_iter().map(read).collect(),
    };
    let mut whole = Manifests::default();
    let mut notes = Vec::new();
    let mut passed_over = 0;
    for (input, part) in inputs.iter().zip(Failure::gather(parts)?) {
        let path = || display(&input.path);
        match part {
            Contents::Manifests(part) => {
                whole.objects.extend(part.objects);
                whole.flaws.extend(part.flaws);
                continue;
            }
            Contents::Rendered if input.by == ReadBy::Walk => {}
            Contents::Rendered => {
                notes.push(format!("{} is left out: rollcast rendered it", path()))
            }
            Contents::Marked => {
                notes.push(format!("{} is left out: it holds `{SKIP_MARKER}`", path()))
            }
        }
        passed_over += 1;
    }
    limits::OBJECTS.check(whole.objects.len())?;
    // To Argo CD an app may be empty, as when a value switches its chart off.
    if whole.objects.is_empty() && app.confined_to.is_none() && !app.sources.is_empty() {
        whole.flaws.push(no_objects(app, passed_over));
        return Err(Failure(whole.flaws));
    }
    let app = App::new(app.name.clone(), whole.objects, whole.flaws);
    Ok(Built { app, notes })
}

/// What [`build`] would refuse before it parses a manifest.
fn check(root: &Root, app: &Description) -> Result<(), Failure> {
    for input in inputs(root, app)? {
        if let ReadBy::Tool(tool) = input.by {
            tool.check(root, app, input.source, &input.path)?;
        }
    }
    Ok(())
}

/// The objects in a file or folder that a flag names, or in stdin for `-`.
pub fn app_at(path: &Path) -> Result<App, Failure> {
    build(&Root::default(), &Description::of_paths(&[path])).map(|built| built.app)
}

/// The app in a text that another program holds.
pub fn app_in(manifests: &str) -> Result<App> {
    const NAME: &str = "<manifests>";
    let text = text::checked(manifests.as_bytes(), NAME)?;
    let read = objects::read(&text, &Medium::File(NAME.into()), None)?;
    Ok(App::new(AppName::Unnamed, read.objects, read.flaws))
}

fn inputs<'a>(root: &Root, app: &'a Description) -> Result<Vec<Input<'a>>, Failure> {
    let each = app
        .sources
        .iter()
        .map(|source| inputs_of(root, app, source));
    let mut inputs: Vec<_> = Failure::gather(each)?.into_iter().flatten().collect();
    if inputs.len() > 1 {
        // A file that is named twice, or reached through a link too, is still one file. One chart
        // with two sets of values is two inputs.
        let mut seen = HashSet::new();
        let mut built = Vec::new();
        inputs.retain(|input| {
            let real = root.at(&input.path).canonicalize().ok();
            let ReadBy::Tool(_) = input.by else {
                return seen.insert(real.unwrap_or(input.path.clone()));
            };
            let build = (real, &input.source.helm, &input.source.kustomize);
            let is_new = !built.contains(&build);
            built.push(build);
            is_new
        });
    }
    let has_chart = inputs
        .iter()
        .any(|input| input.by == ReadBy::Tool(Tool::Helm));
    if !has_chart && app.sources.iter().any(|source| source.helm.has_values()) {
        let message = format!(
            "values are given, and {} is not read as a chart",
            paths(app)
        );
        let remedy = "name the chart's Chart.yaml, or drop the values";
        return Err(Problem::new(message, remedy).into());
    }
    Ok(inputs)
}

fn inputs_of<'a>(
    root: &Root,
    app: &Description,
    source: &'a Source,
) -> Result<Vec<Input<'a>>, Failure> {
    let input = |path, by| Input { source, path, by };
    if source.reader == Reader::Stdin {
        return Ok(vec![input(source.path.clone(), ReadBy::Stdin)]);
    }
    root.confine(app, &source.path)?;
    let walked =
        |files: Vec<_>| Vec::from_iter(files.into_iter().map(|file| input(file, ReadBy::Walk)));
    if source.reader == Reader::Detected
        && let Some(files) = walk::files_if_flat(root, app, source)
    {
        return Ok(walked(files));
    }
    let metadata = root.at(&source.path).metadata();
    let metadata = metadata.map_err(|error| text::unreadable(&source.path, &error))?;
    if let Some((tool, folder)) = Tool::of_source(root, source) {
        return Ok(vec![input(folder, ReadBy::Tool(tool))]);
    }
    if !metadata.is_dir() {
        return Ok(vec![input(source.path.clone(), ReadBy::Name)]);
    }
    walk::files(root, app, source).map(walked)
}

fn contents(root: &Root, app: &Description, input: &Input) -> Result<Contents> {
    let namespace = app.namespace.as_deref();
    let (text, medium) = match input.by {
        ReadBy::Name => return file::named(root, &input.path, namespace),
        ReadBy::Walk => return file::walked(root, input.source, &input.path, namespace),
        ReadBy::Stdin => (text::stdin()?, Medium::Stdin),
        ReadBy::Tool(tool) => tool.build(root, app, input.source, &input.path)?,
    };
    objects::read(&text, &medium, namespace).map(Contents::Manifests)
}

fn paths(app: &Description) -> String {
    words::list(app.sources.iter().map(|source| match source.reader {
        Reader::Stdin => "stdin".into(),
        _ => display(&source.path),
    }))
}

fn no_objects(app: &Description, passed_over: usize) -> Problem {
    let is_piped = app
        .sources
        .iter()
        .any(|source| source.reader == Reader::Stdin);
    let remedy = match passed_over {
        0 if is_piped => "check the command that feeds the pipe".into(),
        0 => "name .yaml, .yml or .json files with `apiVersion` and `kind`, or their folder".into(),
        count => format!(
            "name the source manifests: {} here had `{SKIP_MARKER}`, as rendered ones do",
            words::count(count, "file")
        ),
    };
    Problem::new(
        format!("there are no Kubernetes objects in {}", paths(app)),
        remedy,
    )
}
