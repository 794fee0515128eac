//! What Git knows about the input, asked of the real program. No shell takes part.
//!
//! Only commands that read are run, and none reads a file of the working tree. So the repository's
//! hooks, filters and monitors never start, and nothing is fetched.

use std::{
    collections::HashSet,
    fs,
    io::{self, BufRead, BufReader, Read, Seek, Write},
    path::{Component, Path, PathBuf},
    process::{Command, Stdio},
};

use super::display;
use crate::model::{Problem, Result};

/// A Git working tree.
pub struct Checkout {
    /// Absolute, with its links resolved.
    pub top: PathBuf,
}

/// The full id of a commit.
pub struct Commit(String);

impl Commit {
    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl Checkout {
    /// The checkout that `folder` is in.
    pub fn around(folder: &Path) -> Result<Checkout> {
        let top = ask(folder, &["rev-parse", "--show-toplevel"]).map_err(|reason| {
            let message = format!("git finds no repository at {}", display(folder));
            Problem::new(message, "run this in a clone, with git on the PATH").quoting(reason)
        })?;
        Ok(Checkout { top: top.into() })
    }

    /// The URL of each remote, as it is spelt in the configuration.
    pub fn remotes(&self) -> Vec<String> {
        let urls = self.ask(&["config", "--get-regexp", r"^remote\..*\.url$"]);
        let urls = urls.unwrap_or_default();
        let settings = urls.lines().filter_map(|line| line.split_once(' '));
        settings.map(|(_, url)| url.to_owned()).collect()
    }

    /// None where `HEAD` is detached, as in most CI jobs.
    pub fn branch(&self) -> Option<String> {
        self.ask(&["symbolic-ref", "--short", "HEAD"]).ok()
    }

    /// The commit at which `HEAD` left the history of `reference`.
    pub fn merge_base(&self, reference: &str) -> Result<Commit> {
        let commit = self
            .commit(reference)
            .ok_or_else(|| self.unknown(reference))?;
        if let Ok(base) = self.ask(&["merge-base", "HEAD", &commit.0]) {
            return Ok(Commit(base));
        }
        Err(if self.is_shallow() {
            let message =
                format!("this shallow clone lacks the merge base of HEAD and `{reference}`");
            Problem::new(message, DEEPEN)
        } else {
            let message = format!("HEAD and `{reference}` have no commit in common");
            Problem::new(message, "name the branch that this one will be merged into")
        })
    }

    fn commit(&self, reference: &str) -> Option<Commit> {
        let name = format!("{reference}^{{commit}}");
        let id = self.ask(&["rev-parse", "--verify", "--end-of-options", &name]);
        // For `^main` git answers with a range's end, which is no commit.
        id.ok().filter(|id| !id.starts_with('^')).map(Commit)
    }

    fn unknown(&self, reference: &str) -> Problem {
        let remote = format!("origin/{reference}");
        let remedy = if self.commit(&remote).is_some() {
            format!("this clone has only the remote's branch: name `{remote}`")
        } else if self.is_shallow() {
            format!("this clone is shallow: {DEEPEN}")
        } else {
            "correct the name, or run `git fetch`; `git branch --all` lists the branches".into()
        };
        Problem::new(format!("`{reference}` is no path and no Git ref"), remedy)
    }

    fn is_shallow(&self) -> bool {
        self.ask(&["rev-parse", "--is-shallow-repository"]) == Ok("true".into())
    }

    /// Writes the files of `commit` into an empty folder, with those of its submodules that are
    /// here.
    pub fn export(&self, commit: &Commit, folder: &Path) -> Result<()> {
        self.write_tree(&commit.0, folder).map_err(|error| {
            let short = commit.short();
            let message = format!("the files of commit {short} cannot be read: {error}");
            let remedy = format!("in a partial clone, `git diff {short}` fetches what is missing");
            Problem::new(message, remedy)
        })
    }

    fn write_tree(&self, commit: &str, folder: &Path) -> io::Result<()> {
        let listing = self.ask(&["ls-tree", "-r", "-z", "--full-tree", commit]);
        let listing = listing.map_err(io::Error::other)?;
        let mut blobs = Vec::new();
        for line in listing.split_terminator('\0') {
            let entry = TreeEntry::parse(line)
                .ok_or_else(|| io::Error::other(format!("it has the unsafe entry `{line}`")))?;
            // Every folder is made before any link, so that nothing is written through a link.
            let path = folder.join(entry.path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            if entry.mode != SUBMODULE {
                blobs.push(entry);
                continue;
            }
            fs::create_dir(&path)?;
            let top = self.top.join(entry.path);
            if top.join(".git").exists() {
                Checkout { top }.write_tree(entry.id, &path)?;
            }
        }
        self.write_blobs(&blobs, folder)
    }

    fn write_blobs(&self, blobs: &[TreeEntry], folder: &Path) -> io::Result<()> {
        // From a file, so that git never waits on one pipe while we wait on the other.
        let ids: String = blobs.iter().flat_map(|blob| [blob.id, "\n"]).collect();
        let mut requests = tempfile::tempfile()?;
        requests.write_all(ids.as_bytes())?;
        requests.rewind()?;
        let mut child = git(&self.top, &["cat-file", "--batch", "--buffer"])
            .stdin(requests)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let answers = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut answers = BufReader::new(answers);
        let written = blobs
            .iter()
            .try_for_each(|blob| blob.write(&mut answers, folder));
        drop(answers);
        child.wait()?;
        written
    }

    fn ask(&self, arguments: &[&str]) -> Result<String, String> {
        ask(&self.top, arguments)
    }
}

/// The files below `folder` that are neither tracked nor ignored. Outside a checkout there are
/// none.
pub fn untracked(folder: &Path) -> HashSet<String> {
    let command = "-c core.fsmonitor=false ls-files -z --others --exclude-standard";
    let listing = ask(folder, &Vec::from_iter(command.split(' '))).unwrap_or_default();
    listing.split_terminator('\0').map(Into::into).collect()
}

const DEEPEN: &str = "fetch the history of both branches: `fetch-depth: 0` on GitHub, \
    `GIT_DEPTH: 0` on GitLab, or `git fetch --unshallow`";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// A line of `git ls-tree`.
struct TreeEntry<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a Path,
}

impl TreeEntry<'_> {
    fn parse(line: &str) -> Option<TreeEntry<'_>> {
        let (head, path) = line.split_once('\t')?;
        let (mode, _) = head.split_once(' ')?;
        let (_, id) = head.rsplit_once(' ')?;
        let path = Path::new(path);
        let is_plain = |part| matches!(part, Component::Normal(name) if name != ".git");
        let is_safe = path.components().all(is_plain);
        is_safe.then_some(TreeEntry { mode, id, path })
    }

    /// Takes one answer of `git cat-file --batch`: `ID blob SIZE`, the bytes, and a line break.
    fn write(&self, answers: &mut impl BufRead, folder: &Path) -> io::Result<()> {
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2);
        let size = size.and_then(|size| size.parse().ok());
        let size =
            size.ok_or_else(|| io::Error::other(format!("git lacks {}", display(self.path))))?;
        let mut bytes = answers.take(size);
        let path = folder.join(self.path);
        match self.mode {
            #[cfg(unix)]
            LINK => std::os::unix::fs::symlink(io::read_to_string(&mut bytes)?, path)?,
            _ => _ = io::copy(&mut bytes, &mut fs::File::create_new(path)?)?,
        }
        answers.read_exact(&mut [0])
    }
}

fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(Path::new(".").join(folder));
    command.args(arguments).stdin(Stdio::null());
    // A hook sets these for its own repository, which need not be the one at `folder`.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    // A partial clone would fetch what it lacks, through a program that its configuration names.
    command.env("GIT_ALLOW_PROTOCOL", "none");
    command
}

/// What git prints, or why it fails.
fn ask(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let output = git(folder, arguments).output();
    let output = output.map_err(|error| format!("git cannot be run: {error}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}
