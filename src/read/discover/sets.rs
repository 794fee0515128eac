//! The Applications of an ApplicationSet in the repository at hand.

use std::{cell::OnceCell, path::Path};

use super::scan::found_below;
use crate::{
    model::{Object, Problem, Result, Segment},
    read::{
        application_set::{self, RepositoryFiles, Skip},
        argocd::Repository,
        display,
    },
};

/// The paths that git generators match, listed when the first needs them.
pub type Paths = OnceCell<Vec<String>>;

struct Files<'a> {
    repository: &'a Repository<'a>,
    paths: &'a Paths,
}

impl RepositoryFiles for Files<'_> {
    fn is_at(&self, url: &str) -> bool {
        self.repository.holds(url)
    }

    fn files(&self) -> &[String] {
        self.paths.get_or_init(|| {
            let Repository { root, top, .. } = self.repository;
            let paths = found_below(root, top, &[]).files;
            let from_top = |path: &Path| display(path.strip_prefix(top).unwrap_or(path));
            let mut paths: Vec<_> = paths.iter().map(|path| from_top(path)).collect();
            paths.sort_unstable();
            paths
        })
    }

    fn text(&self, path: &str) -> Result<String> {
        self.repository.root.text(&self.repository.top.join(path))
    }
}

/// Each points at the lines of the set's template.
pub fn applications(
    set: &Object,
    repository: &Repository,
    paths: &Paths,
    secrets: &[Object],
) -> Result<Vec<Object>> {
    let values = application_set::expand(set, &Files { repository, paths }, secrets);
    let values = values.map_err(|skip| {
        let problem = match skip {
            Skip::Unsupported(reason) => Problem::new(
                reason,
                "list its apps in rollcast.yaml, or name their folders",
            )
            .skipping(),
            Skip::Invalid(reason) => Problem::new(reason, "correct the ApplicationSet"),
        };
        problem.at(set.place("spec.generators"))
    })?;
    let template = ["spec", "template"].map(|key| Segment::Key(key.into()));
    let path = [&set.origin.path[..], &template].concat();
    let application = |value| Object::new(&set.origin.document, path.clone(), value, None);
    Ok(values.into_iter().map(application).collect())
}
