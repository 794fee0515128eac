//! `--base`: the same flags, resolved in a commit's files or at another path.

use std::path::{Path, PathBuf};

use super::{Terminal, input::Input};
use crate::{
    model::{Failure, Problem, Result},
    pipeline::{Base, Job},
    read::{self, Mirror, Root, config::AppConfig, git::Checkout, whole},
};

/// An existing path wins over a ref.
pub fn resolve(
    name: &Path,
    input: &Input,
    job: &Job,
    terminal: &Terminal,
) -> Result<Base, Failure> {
    if name.exists() {
        let earlier = match job.is_repository {
            true => {
                let (folder, input) = in_copy(input, name, job.top.as_deref());
                in_folder(&folder, &input, job, terminal)?
            }
            false => in_place_of_input(name, input)?,
        };
        return Ok(Base::new(read::display(name), earlier, job, None));
    }
    let reference = name.to_string_lossy();
    let checkout =
        checkout_of(input).map_err(|problem| problem.about(&format!("--base {reference}")))?;
    if is_part_without_applications(input, job, &checkout) {
        terminal.note(&format!(
            "only this folder is compared, and it has no Application; \
             for every app as Argo CD builds it, run this in {}",
            read::display(&checkout.top)
        ));
    }
    let commit = checkout.merge_base(&reference)?;
    let mirror = Mirror::of(&checkout, &commit)?;
    let earlier = in_folder(
        &mirror.working_directory,
        &in_mirror(input, &mirror),
        job,
        terminal,
    )?;
    let name = match reference.starts_with(commit.short()) {
        true => commit.short().into(),
        false => format!("{reference} at {}", commit.short()),
    };
    Ok(Base::new(name, earlier, job, Some(mirror)))
}

/// An app is unchanged only if both sides describe it alike, which absolute paths never do.
pub fn with_relative_paths(mut input: Input) -> Input {
    for path in input.all_paths() {
        *path = read::relative(path);
    }
    input
}

/// The Applications that give a chart its values usually lie elsewhere in the repository.
fn is_part_without_applications(input: &Input, job: &Job, checkout: &Checkout) -> bool {
    let is_guessed = |app: &AppConfig| app.discovered.is_some() && app.application().is_none();
    let is_at_top = read::relative(&checkout.top) == Path::new(".");
    input.paths.is_empty() && !is_at_top && job.apps.iter().all(is_guessed)
}

/// The checkout that the input is in, which need not be that of the working directory.
fn checkout_of(input: &Input) -> Result<Checkout> {
    if input.paths.iter().any(|path| path == "-") {
        let message = "it is no path, and manifests from stdin have no Git history";
        return Err(Problem::new(
            message,
            "give --base a file with the earlier manifests",
        ));
    }
    let first = input.paths.first().or(input.config.as_ref());
    let mut folders = first.into_iter().flat_map(|path| path.ancestors());
    Checkout::around(folders.find(|path| path.is_dir()).unwrap_or(Path::new(".")))
}

fn in_place_of_input(path: &Path, input: &Input) -> Result<Job, Failure> {
    let mut input = input.clone();
    input.paths = vec![path.into()];
    input.job(None)
}

/// The working directory and the input for `copy`, which is another copy of the repository's root,
/// or else of the folder that the input names.
fn in_copy(input: &Input, copy: &Path, top: Option<&Path>) -> (PathBuf, Input) {
    let here = Path::new("");
    let below = |root: &Path, path: &Path| {
        let below = whole(path).strip_prefix(whole(root)).ok()?.to_owned();
        copy.join(&below).exists().then_some(below)
    };
    let own_root = match (input.paths.first(), &input.config) {
        (Some(path), _) => top.filter(|top| below(top, path).is_some()).unwrap_or(path),
        (None, Some(file)) if below(here, file).is_none() => file.parent().unwrap_or(here),
        (None, _) => here,
    };
    let within = top
        .filter(|_| input.paths.is_empty())
        .and_then(|top| below(top, here));
    let own_root = whole(own_root);
    let mut input = input.clone();
    for path in input.all_paths() {
        // What lies outside the repository is the same for both sides.
        *path = match whole(path).strip_prefix(&own_root) {
            Ok(below) if below == "" => ".".into(),
            Ok(below) => below.into(),
            Err(_) => whole(path),
        };
    }
    (
        within.map_or(copy.into(), |within| copy.join(within)),
        input,
    )
}

/// The job as if `folder` were the working directory.
fn in_folder(folder: &Path, input: &Input, job: &Job, terminal: &Terminal) -> Result<Job, Failure> {
    // An app that `--app` names may be new.
    let mut every_app = input.clone();
    every_app.app.clear();
    let config = input.config_in(&job.root);
    let lacking = config.filter(|file| !folder.join(file).exists());
    let why = match every_app.job_from(folder, None) {
        _ if let Some(file) = lacking => format!("it has no {}", read::display(&file)),
        Ok(earlier) if earlier.is_repository != job.is_repository => "its layout differs".into(),
        Ok(mut earlier) => {
            earlier.apps = input.picked(earlier.apps)?;
            return Ok(earlier);
        }
        Err(failure) => failure
            .0
            .iter()
            .take(1)
            .map(|problem| &*problem.message)
            .collect(),
    };
    let note =
        format!("the base's apps are taken to be the same as now, as they cannot be listed: {why}");
    terminal.note(&note);
    let root = Root {
        folder: folder.into(),
        ..Root::default()
    };
    Ok(Job {
        root,
        apps: job.apps.clone(),
        ..Job::default()
    })
}

fn in_mirror(input: &Input, mirror: &Mirror) -> Input {
    let mut input = input.clone();
    for path in input.all_paths() {
        *path = mirror.path(path);
    }
    input
}
