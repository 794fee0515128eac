//! The input end: files, directories, stdin, charts and overlays become an [`App`].

pub mod config;
pub mod git;
mod objects;
#[cfg(test)]
mod tests;
mod text;
mod tools;
mod walk;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use globset::GlobSet;
use objects::{Manifests, Medium};
use rayon::prelude::*;
pub use text::{decode, display, file as text_of};
pub use tools::Tools;
pub use walk::{Walk, globs};

use crate::model::{App, Failure, Problem, Result, limits, words};

/// Argo CD leaves out any file that holds this, and so does rollcast.
pub const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

/// Where one app's manifests come from.
#[derive(Clone, Default)]
pub struct Source {
    pub name: String,
    pub paths: Vec<PathBuf>,
    /// For objects that state none.
    pub namespace: Option<String>,
    pub exclude: Vec<GlobSet>,
    /// Read a chart or kustomization as plain files.
    pub raw: bool,
    /// The output folder, which is not input, with its links resolved.
    pub out: Option<PathBuf>,
    pub walk: Walk,
    pub tools: Tools,
}

enum Input {
    Stdin,
    File(PathBuf),
    Built(tools::Tool, PathBuf),
}

pub fn app(source: &Source) -> Result<App, Failure> {
    let inputs = inputs(source)?;
    let parts: Vec<_> = match inputs.len() {
        0..16 => inputs
            .iter()
            .map(|input| manifests(input, source))
            .collect(),
        _ => inputs
            .par_iter()
            .map(|input| manifests(input, source))
            .collect(),
    };
    let (mut objects, mut flaws, mut skipped) = (Vec::new(), Vec::new(), 0);
    for part in Failure::gather(parts)? {
        let Some(part) = part else {
            skipped += 1;
            continue;
        };
        objects.extend(part.objects);
        flaws.extend(part.flaws);
    }
    limits::OBJECTS.check(objects.len())?;
    if objects.is_empty() {
        flaws.push(no_objects(source, skipped));
        return Err(Failure(flaws));
    }
    Ok(App::new(source.name.as_str().into(), objects, flaws))
}

/// The app in a text that another program holds.
pub fn app_in(manifests: &str) -> Result<App> {
    const NAME: &str = "<manifests>";
    let read = objects::read(
        &text::checked(manifests.as_bytes(), NAME)?,
        &Medium::File(NAME.into()),
        None,
    )?;
    Ok(App::new(".".into(), read.objects, read.flaws))
}

fn inputs(source: &Source) -> Result<Vec<Input>, Failure> {
    let inputs = Failure::gather(source.paths.iter().map(|path| inputs_at(path, source)))?;
    let mut inputs: Vec<_> = inputs.into_iter().flatten().collect();
    if inputs.len() > 1 {
        // A file that is named twice, or reached through a link too, is still one file.
        let mut seen = HashSet::new();
        inputs.retain(|input| match input {
            Input::Stdin => seen.insert(PathBuf::new()),
            Input::File(path) | Input::Built(_, path) => {
                seen.insert(path.canonicalize().unwrap_or(path.clone()))
            }
        });
    }
    let has_chart = inputs
        .iter()
        .any(|input| matches!(input, Input::Built(tools::Tool::Helm, _)));
    if !has_chart && source.tools.has_values() {
        let message = format!(
            "values are given, and {} is not read as a chart",
            paths(source)
        );
        return Err(Problem::new(
            message,
            "name the folder that holds Chart.yaml, or drop the values",
        )
        .into());
    }
    Ok(inputs)
}

fn inputs_at(path: &Path, source: &Source) -> Result<Vec<Input>, Failure> {
    if path == "-" {
        return Ok(vec![Input::Stdin]);
    }
    let is_dir = path
        .metadata()
        .map_err(|error| text::unreadable(path, &error))?
        .is_dir();
    let tool = tools::Tool::of_file(path).filter(|_| !source.raw);
    Ok(match (is_dir, tool) {
        (true, _) => walk::directory(path, source)?,
        (false, Some(tool)) => vec![Input::Built(tool, path.with_file_name("."))],
        (false, None) => vec![Input::File(path.into())],
    })
}

/// None for a file that is marked to be skipped.
fn manifests(input: &Input, source: &Source) -> Result<Option<Manifests>> {
    let read =
        |text: &str, medium| objects::read(text, &medium, source.namespace.as_deref()).map(Some);
    match input {
        Input::Stdin => read(&text::stdin()?, Medium::Stdin),
        Input::Built(tool, folder) => read(
            &tool.build(folder, source)?,
            Medium::Built(tool.file_in(folder)),
        ),
        Input::File(path) => {
            let text = text::file(path)?;
            if text.contains(SKIP_MARKER) {
                return Ok(None);
            }
            let read = read(&text, Medium::File(display(path).into()));
            read.or_else(|problem| {
                source
                    .walk
                    .forgives(path, &text)
                    .then(Default::default)
                    .ok_or(problem)
            })
        }
    }
}

fn paths(source: &Source) -> String {
    words::list(source.paths.iter().map(|path| {
        if path == "-" {
            "stdin".into()
        } else {
            display(path)
        }
    }))
}

fn no_objects(source: &Source, skipped: usize) -> Problem {
    let remedy = match skipped {
        0 if source.paths.iter().any(|path| path == "-") => {
            "check the command that feeds the pipe".into()
        }
        0 => "name .yaml, .yml or .json files with `apiVersion` and `kind`, or their folder".into(),
        count => format!(
            "name the source manifests: {} here had `{SKIP_MARKER}`, as rendered ones do",
            words::count(count, "file")
        ),
    };
    Problem::new(
        format!("there are no Kubernetes objects in {}", paths(source)),
        remedy,
    )
}
