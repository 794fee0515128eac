//! The git generator: parameters for each folder, or each file, that a pattern matches.

use std::{cell::OnceCell, collections::BTreeSet};

use globset::GlobBuilder;
use serde_json::{Value, json};

use super::{
    Expansion, RepositoryFiles, Result, Skip,
    budget::VALUE_BYTES,
    invalid,
    parameters::{self, Parameters, normalize},
};
use crate::model::{json::Json, limits};

const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];

pub struct Repository<'a> {
    files: &'a dyn RepositoryFiles,
    folders: OnceCell<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// Matched by Go's `path.Match`, where `*` stays within a name.
    Folders,
    /// Matched by `git ls-files`, where `*` crosses `/` and a folder stands for its files.
    Files,
}

impl Repository<'_> {
    pub fn new(files: &dyn RepositoryFiles) -> Repository<'_> {
        Repository {
            files,
            folders: OnceCell::new(),
        }
    }

    /// Git has no empty folders, and Argo CD enters no hidden ones.
    fn folders(&self) -> &[String] {
        self.folders.get_or_init(|| {
            let mut folders = BTreeSet::new();
            for file in self.files.files() {
                let parents = file.match_indices('/').map(|(end, _)| &file[..end]);
                folders.extend(parents.take_while(|folder| !base_name(folder).starts_with('.')));
            }
            folders.into_iter().map(String::from).collect()
        })
    }
}

impl Expansion<'_> {
    pub(super) fn git(&self, fields: &Value) -> Result<Vec<Parameters>> {
        if !self.repository.files.is_at(fields["repoURL"].text()) {
            return Err(Skip::Unsupported(
                "its git generator reads another repository".into(),
            ));
        }
        let mut generated = Vec::new();
        match (fields["directories"].items(), fields["files"].items()) {
            ([], []) => return invalid("a git generator takes `directories` or `files`"),
            ([], patterns) => {
                for file in self.matching(patterns, Wanted::Files)? {
                    let (folder, name) = file.rsplit_once('/').unwrap_or((".", file));
                    for content in self.contents(file)? {
                        let mut parameters = self.shaped(content);
                        parameters.extend(self.path(folder, Some(name), fields));
                        generated.push(self.with_values(parameters, fields)?);
                        limits::APPLICATIONS.check(generated.len())?;
                    }
                }
            }
            (patterns, _) => {
                for folder in self.matching(patterns, Wanted::Folders)? {
                    generated.push(self.with_values(self.path(folder, None, fields), fields)?);
                }
            }
        }
        Ok(generated)
    }

    /// An exclusion wins, wherever it stands in the list.
    fn matching(&self, patterns: &[Value], wanted: Wanted) -> Result<Vec<&str>> {
        let mut included = BTreeSet::new();
        let mut excluded = BTreeSet::new();
        for pattern in patterns {
            let matches = self.matches(pattern["path"].text(), wanted)?;
            if pattern["exclude"] == true {
                excluded.extend(matches);
            } else {
                included.extend(matches);
            }
        }
        Ok(included.difference(&excluded).copied().collect())
    }

    fn matches(&self, pattern: &str, wanted: Wanted) -> Result<Vec<&str>> {
        let (pattern, paths) = match wanted {
            Wanted::Folders => (pattern, self.repository.folders()),
            Wanted::Files
                if pattern.is_empty()
                    || pattern.starts_with(['/'])
                    || pattern.starts_with("../") =>
            {
                return invalid(format!(
                    "`{pattern}` is not a path from the repository's root"
                ));
            }
            Wanted::Files => (
                pattern.trim_start_matches("./"),
                self.repository.files.files(),
            ),
        };
        let fixed = pattern.split(WILDCARDS).next().unwrap_or_default();
        let paths = &paths[paths.partition_point(|path| path.as_str() < fixed)..];
        let paths = &paths[..paths.partition_point(|path| path.starts_with(fixed))];
        self.templates.budget.spend(paths.len() * VALUE_BYTES)?;
        let glob = GlobBuilder::new(&as_glob(pattern))
            .literal_separator(wanted == Wanted::Folders)
            .backslash_escape(true)
            .build();
        // To Argo CD and to Git, a malformed pattern matches nothing.
        let glob = glob.ok().map(|glob| glob.compile_matcher());
        let folder = format!("{}/", pattern.trim_end_matches('/'));
        let is_match = |path: &&str| {
            let is_below = wanted == Wanted::Files && path.starts_with(&folder);
            is_below || glob.as_ref().is_some_and(|glob| glob.is_match(path))
        };
        Ok(paths.iter().map(String::as_str).filter(is_match).collect())
    }

    /// A file holds one map of parameters, or a list of them.
    fn contents(&self, file: &str) -> Result<Vec<Parameters>> {
        let text = self.repository.files.text(file)?;
        self.templates.budget.spend(text.len())?;
        match parameters::parse(&text, file)? {
            Value::Null => Ok(vec![Parameters::new()]),
            Value::Object(map) => Ok(vec![map]),
            other => parameters::list(other, file),
        }
    }

    /// The parameters that say where a folder or file is.
    fn path(&self, folder: &str, file_name: Option<&str>, fields: &Value) -> Parameters {
        let mut names = Parameters::new();
        for (key, name) in [
            ("basename", Some(base_name(folder))),
            ("filename", file_name),
        ] {
            if let Some(name) = name {
                names.insert(key.into(), name.into());
                names.insert(format!("{key}Normalized"), normalize(name).into());
            }
        }
        let prefix = fields["pathParamPrefix"].text();
        if self.templates.is_go() {
            names.insert("path".into(), folder.into());
            names.insert("segments".into(), folder.split('/').collect());
            return Parameters::from_iter([match prefix {
                "" => ("path".into(), names.into()),
                _ => (prefix.into(), json!({"path": names})),
            }]);
        }
        let key = match prefix {
            "" => "path".into(),
            _ => format!("{prefix}.path"),
        };
        let mut flat = Parameters::from_iter([(key.clone(), folder.into())]);
        for (name, value) in names {
            flat.insert(format!("{key}.{name}"), value);
        }
        for (index, segment) in folder.split('/').enumerate() {
            flat.insert(format!("{key}[{index}]"), segment.into());
        }
        flat
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// In both kinds of pattern `**` is no more than `*`, and braces are plain text.
fn as_glob(pattern: &str) -> String {
    let mut glob = String::new();
    for c in pattern.chars() {
        match c {
            '*' if glob.ends_with('*') => {}
            '{' | '}' => glob.extend(['\\', c]),
            _ => glob.push(c),
        }
    }
    glob
}
