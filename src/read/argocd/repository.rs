//! Which `repoURL`s mean the repository at hand, and where its top is.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::spec::{helm_files, through_ref};
use crate::{
    model::{Application, Object, json::Json},
    read::{Description, Root, Source, git::Checkout, globs::WILDCARDS, root::clean},
};

#[derive(Clone)]
pub struct Repository<'a> {
    pub root: &'a Root,
    /// Where the paths of Applications start.
    pub top: PathBuf,
    pub may_fetch: bool,
    /// These and the next are URLs in their plain form.
    remotes: Vec<String>,
    /// No remotes, but taken for this repository.
    adopted: HashSet<String>,
    /// Some Application names a remote, so this is no fork.
    is_original: bool,
    branch: Option<String>,
}

impl<'a> Repository<'a> {
    /// The repository around `folder`, which holds these Applications and ApplicationSets. Git is
    /// asked in the working directory, as a copy of another revision has no `.git`.
    pub fn around(
        root: &'a Root,
        folder: &Path,
        objects: &[Object],
        may_fetch: bool,
    ) -> Repository<'a> {
        let real = Root::default()
            .at(folder)
            .canonicalize()
            .unwrap_or_default();
        let checkout = Checkout::around(folder).ok();
        let outermost = match &checkout {
            Some(checkout) => Ok(checkout.top.clone()),
            None => std::env::current_dir(),
        };
        let outermost = outermost.and_then(|folder| folder.canonicalize());
        let depth = outermost
            .ok()
            .and_then(|top| Some(real.strip_prefix(top).ok()?.iter().count()));
        // A folder that only a copy has is named from that copy's root.
        let is_below_root = real == Path::new("") && folder.is_relative();
        let depth = depth.or(is_below_root.then(|| folder.iter().count()));
        let ancestor = |up| clean(&folder.join("../".repeat(up)));
        let remotes = checkout.iter().flat_map(Checkout::remotes);
        let mut repository = Repository {
            root,
            top: ancestor(depth.unwrap_or(0)),
            may_fetch,
            remotes: remotes.map(|url| plain(&url)).collect(),
            adopted: HashSet::new(),
            is_original: false,
            branch: checkout.and_then(|checkout| checkout.branch()),
        };
        let mentions = mentions(objects);
        if !mentions.keys().any(|url| repository.remotes.contains(url)) {
            // A copy may lie anywhere in another repository. Its top is where most of its paths
            // exist.
            let paths = || mentions.values().flatten();
            let found = |top: &PathBuf| paths().filter(|path| exists(root, top, path)).count();
            let tops = (0..=depth.unwrap_or(0)).map(ancestor);
            repository.top = tops.max_by_key(found).unwrap_or(repository.top);
        }
        repository.learn(objects);
        repository
    }

    /// In a fork, or with no Git, a URL is taken for this repository if a path of it exists here.
    pub fn learn(&mut self, objects: &[Object]) {
        let mentions = mentions(objects);
        self.is_original |= mentions.keys().any(|url| self.remotes.contains(url));
        let is_alone = mentions.len() == 1 && self.adopted.is_empty();
        for (url, paths) in mentions {
            let last = |url: &str| url.rsplit('/').next().map(str::to_owned);
            let is_namesake = self.remotes.iter().any(|remote| last(remote) == last(&url));
            // Every repository has its top, so that alone proves little.
            let has_paths = paths.iter().any(|path| exists(self.root, &self.top, path));
            let names_top = paths.iter().any(|path| is_top(path)) && (is_alone || is_namesake);
            if (has_paths || names_top) && (is_namesake || !self.is_original) {
                self.adopted.insert(url);
            }
        }
    }

    /// An app that may read this repository, and no more.
    pub fn app(&self, sources: Vec<Source>) -> Description {
        Description {
            sources,
            confined_to: Some(vec![self.top.clone()]),
            is_offline: !self.may_fetch,
            ..Description::default()
        }
    }

    /// A path from the top of the repository, with its links resolved. None if it is not there.
    pub fn below_top(&self, path: &Path) -> Option<PathBuf> {
        self.root.below(&self.top, path)
    }

    pub fn holds(&self, url: &str) -> bool {
        self.has_remote(url) || self.adopted.contains(&plain(url))
    }

    pub fn has_remote(&self, url: &str) -> bool {
        self.remotes.contains(&plain(url))
    }

    /// Whether a `targetRevision` is what is checked out.
    pub fn is_at(&self, revision: &str) -> bool {
        let revision = revision.strip_prefix("refs/heads/").unwrap_or(revision);
        matches!(revision, "" | "HEAD") || self.branch.as_deref() == Some(revision)
    }

    /// A pull request's branch stands for the trunk that it will be merged into.
    pub fn is_merged_into(&self, revision: &str) -> bool {
        let branch = revision.strip_prefix("refs/heads/").unwrap_or(revision);
        self.is_at(revision) || matches!(branch, "main" | "master")
    }

    /// Whether a path that is missing here is missing for Argo CD too.
    pub fn is_surely_at(&self, url: &str, revision: &str) -> bool {
        self.has_remote(url) && self.is_merged_into(revision)
    }
}

fn is_top(path: &str) -> bool {
    clean(Path::new(path)).as_os_str().is_empty()
}

fn exists(root: &Root, top: &Path, path: &str) -> bool {
    !is_top(path) && root.at(top).join(path).exists() && root.is_inside(&top.join(path), top)
}

/// The paths that the objects name in each repository, as far as no glob, variable or template is in them.
fn mentions(objects: &[Object]) -> BTreeMap<String, Vec<&str>> {
    let mut mentions = BTreeMap::<_, Vec<_>>::new();
    let mut pending: Vec<_> = objects.iter().map(|object| &object.value["spec"]).collect();
    while let Some(value) = pending.pop() {
        pending.extend(value.items());
        pending.extend(value.entries().map(|(_, value)| value));
        let Some(url) = value["repoURL"]
            .as_str()
            .filter(|_| Application::chart_of(value).is_none())
        else {
            // The values of a remote chart may be all that a repository holds.
            for (url, file) in referenced_files(value) {
                mentions
                    .entry(plain(url))
                    .or_default()
                    .push(fixed_part(file));
            }
            continue;
        };
        let listed = [value["directories"].items(), value["files"].items()];
        let paths = listed.into_iter().flatten().chain([value]);
        let paths = paths.filter_map(|entry| entry["path"].as_str());
        mentions
            .entry(plain(url))
            .or_default()
            .extend(paths.map(fixed_part));
    }
    mentions
}

/// The URL and path of each file that the sources of a spec name through a `ref`.
fn referenced_files(spec: &Value) -> impl Iterator<Item = (&str, &str)> {
    let sources = spec["sources"].items();
    let files = sources.iter().flat_map(helm_files);
    files.filter_map(|file| {
        let (name, path) = through_ref(file)?;
        let source = sources.iter().find(|source| source["ref"] == name)?;
        Some((source["repoURL"].text(), path))
    })
}

fn fixed_part(path: &str) -> &str {
    match path.find(|c| c == '$' || WILDCARDS.contains(&c)) {
        Some(wildcard) => path[..wildcard].rsplit_once('/').unwrap_or_default().0,
        None => path,
    }
}

/// `host/owner/name`, whether the URL is for HTTPS or SSH.
fn plain(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let rest = match url.split_once("://") {
        Some((_, rest)) => rest.to_owned(),
        None => url.replacen(':', "/", 1),
    };
    let (authority, path) = rest.split_once('/').unwrap_or((&rest, ""));
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let host = host.split(':').next().unwrap_or(host);
    let host = host.trim_start_matches("ssh.").trim_start_matches("www.");
    let path = path.trim_end_matches('/').trim_end_matches(".git");
    // Azure DevOps and Bitbucket put these in the path of one protocol only.
    let parts = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "_git" | "v3" | "scm"));
    Vec::from_iter([host].into_iter().chain(parts)).join("/")
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn one_repository_has_many_spellings() {
        for url in [
            "https://github.com/Acme/Deploy",
            "https://token:secret@github.com:443/acme/deploy.git/",
            "git@github.com:acme/deploy.git",
            "ssh://git@ssh.github.com:443/acme/deploy",
        ] {
            assert_eq!(plain(url), "github.com/acme/deploy", "{url}");
        }
        let over_https = plain("https://acme@dev.azure.com/acme/shop/_git/deploy");
        assert_eq!(
            over_https,
            plain("git@ssh.dev.azure.com:v3/acme/shop/deploy")
        );
    }
}
