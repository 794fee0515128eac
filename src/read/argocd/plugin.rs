//! The parameters of rollcast's own plugin, whether Argo CD sends them or an Application holds
//! them.

use std::{collections::BTreeMap, path::PathBuf, str::FromStr};

use serde::Deserialize;

use super::{
    options::Setting,
    spec::{FileParameter, HelmParameter, HelmSpec},
    variables::{Variable, Variables},
};
use crate::{
    model::{Failure, Problem, Result, words},
    read::{Description, Exclude, Globs, Root, Source, Walk, config::AppConfig, root::clean},
};

/// What Applications call the plugin.
pub const NAME: &str = "rollcast";

/// Each parameter's name, collection type and tooltip.
#[rustfmt::skip]
pub const PARAMETERS: [(&str, &str, &str); 21] = [
    ("step", "string", "Hold the canary at FRAME@RELEASE."),
    ("rollout", "string", "The Rollout that `step` holds, if the app has several."),
    ("traffic", "string", "Who moves traffic: controller (the default) or git."),
    ("stable", "string", "Which of pingPong's Services is stable when Git moves traffic: \
        ping (the default) or pong."),
    ("controller", "string", "The version of Argo Rollouts:"),
    ("recurse", "string", "true to read subfolders of a plain folder too."),
    ("exclude", "array", "Globs of files to leave out of a plain folder."),
    ("values", "array", "Helm values files, from the app's folder and inside the repository."),
    ("set", "map", "Helm values."),
    ("release", "string", "The Helm release's name; by default the Application's."),
    ("include", "array", "Globs of the only files to read in a plain folder."),
    ("ignoreMissingValueFiles", "string", "true to pass over a values file that does not exist."),
    ("inlineValues", "string", "Helm values as YAML, which win over the files."),
    ("setString", "map", "Helm values that stay strings."),
    ("setFile", "map", "Helm values that are the text of a file in the repository."),
    ("skipCrds", "string", "true to leave out the chart's crds folder."),
    ("skipTests", "string", "true to leave out the chart's tests."),
    ("skipSchemaValidation", "string", "true to skip the chart's values schema."),
    ("helmNamespace", "string", "The namespace that the chart sees; by default the destination's."),
    ("kubeVersion", "string", "The Kubernetes version that the chart sees; \
        by default the cluster's."),
    ("apiVersions", "array", "The API versions that the chart sees; by default the cluster's."),
];

#[derive(Clone, PartialEq, Deserialize)]
pub struct Parameter {
    name: String,
    string: Option<String>,
    array: Option<Vec<String>>,
    map: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Parameters(Vec<Parameter>);

impl Parameters {
    pub(super) fn new(given: Vec<Parameter>) -> Result<Parameters, Failure> {
        let known = PARAMETERS.map(|(name, ..)| name);
        let names = given.iter().map(|parameter| parameter.name.as_str());
        Failure::of(names.filter(|name| !known.contains(name)).map(|name| {
            let message = format!("the plugin has no parameter `{name}`");
            Problem::new(message, words::choices(name, known))
        }))?;
        Ok(Parameters(given))
    }

    pub fn without(mut self, name: &str) -> Parameters {
        self.0.retain(|parameter| parameter.name != name);
        self
    }

    pub fn has(&self, name: &str) -> bool {
        !self.texts(name).is_empty()
    }

    fn called(&self, name: &str) -> impl Iterator<Item = &Parameter> {
        debug_assert!(PARAMETERS.iter().any(|(known, ..)| *known == name));
        self.0
            .iter()
            .filter(move |parameter| parameter.name == name)
    }

    /// Argo CD's form sends an empty string for a field that was cleared.
    fn texts(&self, name: &str) -> Vec<String> {
        let each = self
            .called(name)
            .flat_map(|own| own.string.iter().chain(own.array.iter().flatten()));
        each.filter(|text| !text.is_empty()).cloned().collect()
    }

    fn entries(&self, name: &str) -> impl Iterator<Item = (String, String)> {
        self.called(name)
            .flat_map(|parameter| parameter.map.clone().unwrap_or_default())
    }

    pub fn one<T: FromStr<Err: ToString>>(&self, name: &str) -> Result<Option<T>> {
        match &self.texts(name)[..] {
            [] => Ok(None),
            [text] => text.parse().map(Some).map_err(|why: T::Err| {
                let message = format!("the parameter `{name}` cannot be `{text}`");
                Problem::new(message, why.to_string())
            }),
            _ => {
                let message = format!("the parameter `{name}` has several values");
                Err(Problem::new(message, "give it once, as a string"))
            }
        }
    }

    fn or_default<T: FromStr<Err: ToString> + Default>(&self, name: &str) -> Result<T> {
        self.one(name).map(Option::unwrap_or_default)
    }

    /// Refuses a value in a form that its parameter does not have, which would else be lost.
    fn check_forms(&self) -> Result<()> {
        for (name, form, _) in PARAMETERS {
            let is_lost = match form {
                "map" => name != "set" && !self.texts(name).is_empty(),
                _ => self.entries(name).next().is_some(),
            };
            if is_lost {
                let message = format!("the parameter `{name}` is not given as its type");
                return Err(Problem::new(message, format!("give it under `{form}`")));
            }
        }
        Ok(())
    }

    /// Gives a source the options that these parameters say.
    pub(super) fn add_to(&self, source: &mut Source, setting: &Setting) -> Result<()> {
        self.check_forms()?;
        // Argo CD shows a plugin only its own source.
        let setting = &Setting {
            refs: &[],
            ..*setting
        };
        source.directory.walk = Walk::ArgoCd {
            recurse: self.or_default("recurse")?,
            include: Globs::as_in_argo_cd(&self.texts("include"))?,
            exclude: Globs::default(),
        };
        source.directory.exclude.push(Exclude {
            start: source.path.clone(),
            globs: Globs::new(&self.texts("exclude"))?,
        });
        setting.add_helm(&self.helm()?, source)?;
        // In a string or a list, `set` is as on helm's command line.
        let settings = self.texts("set");
        let settings = settings.iter().map(|text| setting.variables.expand(text));
        source.helm.set.splice(..0, settings);
        Ok(())
    }

    fn helm(&self) -> Result<HelmSpec> {
        let settings = |name, force_string| {
            self.entries(name).map(move |(name, value)| HelmParameter {
                name,
                value,
                force_string,
            })
        };
        let files = self
            .entries("setFile")
            .map(|(name, path)| FileParameter { name, path });
        Ok(HelmSpec {
            release_name: self.or_default("release")?,
            namespace: self.or_default("helmNamespace")?,
            value_files: self.texts("values"),
            ignore_missing_value_files: self.or_default("ignoreMissingValueFiles")?,
            values: self.or_default("inlineValues")?,
            parameters: settings("set", false)
                .chain(settings("setString", true))
                .collect(),
            file_parameters: files.collect(),
            skip_crds: self.or_default("skipCrds")?,
            skip_tests: self.or_default("skipTests")?,
            skip_schema_validation: self.or_default("skipSchemaValidation")?,
            kube_version: self.or_default("kubeVersion")?,
            api_versions: self.texts("apiVersions"),
            ..HelmSpec::default()
        })
    }

    /// Gives an app the assumptions that these parameters state.
    pub(super) fn assume_in(self, app: &mut AppConfig) -> Result<()> {
        app.controller = self.one("controller")?;
        app.plugin_controller = Some(app.controller.unwrap_or_default());
        app.plugin = self;
        Ok(())
    }
}

/// The app in the working directory, as Argo CD's environment describes it.
pub fn app_here(kustomize_options: Vec<String>) -> Result<AppConfig, Failure> {
    let parameters = Parameters::new(sent_parameters()?)?;
    let variables = Variables::of_this_process();
    let top = top_of_repository();
    let mut source = Source::at(".");
    source.kustomize.options = kustomize_options;
    source.cluster.kube_version = variable("KUBE_VERSION");
    let api_versions = variable("KUBE_API_VERSIONS").unwrap_or_default();
    source.cluster.api_versions = api_versions.split_terminator(',').map(Into::into).collect();
    let setting = Setting {
        root: &Root::default(),
        top: &top,
        variables: &variables,
        refs: &[],
    };
    parameters.add_to(&mut source, &setting)?;
    let namespace = variables.get(Variable::Namespace);
    let mut app = AppConfig::from(Description {
        namespace: (!namespace.is_empty()).then(|| namespace.into()),
        sources: vec![source],
        confined_to: Some(vec![top]),
        ..Description::default()
    });
    parameters.assume_in(&mut app)?;
    Ok(app)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn sent_parameters() -> Result<Vec<Parameter>> {
    let json = variable("ARGOCD_APP_PARAMETERS").unwrap_or("null".into());
    let sent: Option<_> = serde_json::from_str(&json).map_err(|error| {
        let message = format!("ARGOCD_APP_PARAMETERS cannot be read: {error}");
        let remedy = r#"give a JSON list such as [{"name": "recurse", "string": "true"}]"#;
        Problem::new(message, remedy)
    })?;
    Ok(sent.unwrap_or_default())
}

/// From the app's folder. Where nothing tells, only that folder itself is trusted.
fn top_of_repository() -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let depth = match std::env::var("ARGOCD_APP_SOURCE_PATH") {
        Ok(path) => {
            let path = clean(path.trim_start_matches('/').as_ref());
            here.ends_with(&path).then(|| path.iter().count())
        }
        // It is run by hand. The plugin starts no `git`, which its sidecar need not have.
        Err(_) => here
            .ancestors()
            .position(|folder| folder.join(".git").exists()),
    };
    "../".repeat(depth.unwrap_or(0)).into()
}
