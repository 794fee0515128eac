//! The Applications that Argo CD makes of an ApplicationSet.
//!
//! Each generator gives sets of parameters, and each set fills the template once. Nothing here
//! touches a file, the environment or the network: the repository comes in through a trait.

mod budget;
mod cluster;
mod generator;
mod git;
mod parameters;
mod patch;
mod template;
#[cfg(test)]
mod tests;

use parameters::Parameters;
use serde_json::{Value, json};
use template::Templates;

use crate::model::{Object, Problem, json::Json, limits};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// What the git generator may know of the repository.
pub trait RepositoryFiles {
    /// Whether a `repoURL` names this repository.
    fn is_at(&self, url: &str) -> bool;
    /// The path of every file from the root, with `/`, in the order of their bytes.
    fn files(&self) -> &[String];
    /// The text of one of those files.
    fn text(&self, path: &str) -> Result<String, Problem>;
}

/// Why a set gives no Applications.
#[derive(Debug, PartialEq)]
pub enum Skip {
    /// Argo CD may well expand it, with the network, a cluster or a function that rollcast lacks.
    Unsupported(String),
    /// Argo CD fails on it too, or it passes a limit.
    Invalid(String),
}

impl From<Problem> for Skip {
    fn from(problem: Problem) -> Skip {
        Skip::Invalid(problem.message.clone())
    }
}

type Result<T, E = Skip> = std::result::Result<T, E>;

fn invalid<T>(reason: impl Into<String>) -> Result<T> {
    Err(Skip::Invalid(reason.into()))
}

/// What the generators of one set share.
struct Expansion<'a> {
    templates: Templates,
    repository: git::Repository<'a>,
    secrets: &'a [Object],
}

/// Of `secrets`, those that are labelled as Argo CD's clusters count.
pub fn expand(
    set: &Object,
    repository: &dyn RepositoryFiles,
    secrets: &[Object],
) -> Result<Vec<Value>> {
    let spec = &set.value["spec"];
    let expansion = Expansion {
        templates: Templates::of(spec)?,
        repository: git::Repository::new(repository),
        secrets,
    };
    let mut applications = Vec::new();
    for entry in spec["generators"].items() {
        for generator in generator::all_in(entry)? {
            let template = patch::with_defaults(generator.template(), &spec["template"]);
            let generated = expansion.generate(&generator)?;
            limits::APPLICATIONS.check(applications.len() + generated.len())?;
            for parameters in generated {
                applications.push(application(
                    set,
                    &template,
                    &parameters,
                    &expansion.templates,
                )?);
            }
        }
    }
    if applications.is_empty() {
        let reason =
            "its generators match nothing among this repository's files and cluster Secrets";
        return Err(Skip::Unsupported(reason.into()));
    }
    Ok(applications)
}

fn application(
    set: &Object,
    template: &Value,
    parameters: &Parameters,
    templates: &Templates,
) -> Result<Value> {
    let spec = &set.value["spec"];
    let filler = templates.with(parameters);
    let mut application = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": template["metadata"],
        "spec": template["spec"],
    });
    templates.budget.spend_on(&application)?;
    // With no parameters Argo CD leaves the template as it is written.
    if !parameters.is_empty() {
        application = filler.value(&application)?;
        let is_preserved = spec["syncPolicy"]["preserveResourcesOnDeletion"] == true;
        if !is_preserved && application["metadata"]["finalizers"].items().is_empty() {
            let metadata = application.map_at("metadata");
            metadata.insert("finalizers".into(), json!([FINALIZER]));
        }
    }
    if let Some(patch) = spec["templatePatch"].as_str() {
        patch::apply(&mut application, &filler.text(patch)?)?;
    }
    if application["metadata"]["name"].text().is_empty() {
        return invalid("its template gives an Application no name");
    }
    let metadata = application.map_at("metadata");
    metadata.insert("namespace".into(), (*set.key.namespace).into());
    Ok(application)
}
