//! Remote charts, pulled by helm into the user's cache.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use super::{Tool, run, stderr};
use crate::{
    model::{Problem, Result, json::Json, login::without_credentials, short_hash},
    read::Root,
};

/// The folder of the chart. A version that the cache holds is not pulled again; a range always is.
pub fn chart(url: &str, name: &str, version: &str) -> Result<PathBuf> {
    let versions = cache()?.join(short_hash(&format!("{url} {name}")));
    let cached = |version: &str| versions.join(short_hash(version.trim_start_matches('v')));
    if cached(version).is_dir() {
        return Ok(cached(version));
    }
    fs::create_dir_all(&versions).map_err(unwritable)?;
    let download = tempfile::tempdir_in(&versions).map_err(unwritable)?;
    pull(url, name, version, download.path())?;
    let pulled = download
        .path()
        .join(name.rsplit('/').next().unwrap_or(name));
    let chart = Root::default().value(&pulled.join(super::chart::FILE))?;
    let folder = cached(chart["version"].text());
    match fs::rename(&pulled, &folder) {
        // Another run may have been quicker.
        Err(error) if !folder.is_dir() => Err(unwritable(error)),
        _ => Ok(folder),
    }
}

fn pull(url: &str, name: &str, version: &str, folder: &Path) -> Result<()> {
    let mut helm = Command::new("helm");
    helm.args(["pull", "--untar", "--untardir"]).arg(folder);
    helm.arg(format!("--version={version}"));
    if url.starts_with("http://") || url.starts_with("https://") {
        helm.args([&format!("--repo={url}"), "--", name]);
    } else {
        // Argo CD takes a URL with no scheme for an OCI registry.
        let registry = url.trim_start_matches("oci://").trim_end_matches('/');
        helm.arg(format!("oci://{registry}/{name}"));
    }
    let output = run(&mut helm).map_err(|error| Tool::Helm.cannot_run(Path::new(name), &error))?;
    if output.status.success() {
        return Ok(());
    }
    let shown = without_credentials(url);
    let message = format!("helm could not pull the chart `{name}` of {shown}");
    let problem = Problem::new(message, "check its name and version, and the network");
    Err(problem.quoting(stderr(&output).replace(url, &shown)))
}

fn cache() -> Result<PathBuf> {
    let stated = ["XDG_CACHE_HOME", "LOCALAPPDATA"]
        .into_iter()
        .filter_map(env::var_os);
    let mut folders = stated
        .map(PathBuf::from)
        .chain(env::home_dir().map(|home| home.join(".cache")));
    let cache = folders.find(|folder| folder.is_absolute());
    let cache = cache.ok_or_else(|| unwritable(io::ErrorKind::NotFound.into()))?;
    Ok(cache.join("rollcast").join("charts"))
}

fn unwritable(error: io::Error) -> Problem {
    let message = format!("cannot write to the cache of charts: {error}");
    Problem::new(
        message,
        "set XDG_CACHE_HOME to a folder that can be written",
    )
}
