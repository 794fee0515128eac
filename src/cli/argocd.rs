//! `rollcast argocd`: the config management plugin. Argo CD runs it in the app's folder, and speaks through the
//! environment.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    str::FromStr,
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Outcome, Terminal, build::build, input::Input};
use crate::{
    lower::BuildOptions,
    model::{Failure, FrameName, Problem, Result, words},
    output,
    pipeline::Job,
    read::Walk,
};

/// Run as an Argo CD config management plugin
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rollcast argocd plugin > plugin.yaml")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the whole app in the current folder, or nothing
    #[command(
        after_help = "Example:\n  ARGOCD_APP_PARAMETERS='[{\"name\":\"step\",\"string\":\"step-2@3f9a1c07\"}]' rollcast argocd generate"
    )]
    Generate(Options),
    /// Announce the parameters, with this app's frames
    #[command(after_help = "Example:\n  rollcast argocd parameters")]
    Parameters(Options),
    /// Print the plugin.yaml that installs it
    #[command(after_help = "Example:\n  rollcast argocd plugin > plugin.yaml")]
    Plugin,
}

/// What the installation decides, and no Application can.
#[derive(clap::Args)]
struct Options {
    /// An option for `kustomize build`, such as --enable-helm
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    kustomize_option: Vec<String>,
}

/// Each parameter's name, collection type and tooltip.
const PARAMETERS: [(&str, &str, &str); 10] = [
    ("step", "string", "Hold the canary at FRAME@RELEASE."),
    (
        "rollout",
        "string",
        "The Rollout that `step` holds, if the app has several.",
    ),
    (
        "traffic",
        "string",
        "Who moves traffic: controller (the default) or git.",
    ),
    (
        "stable",
        "string",
        "Which of pingPong's Services is stable when Git moves traffic: ping (the default) or pong.",
    ),
    (
        "controller",
        "string",
        "The version of Argo Rollouts: 1.8, 1.9 or 1.10 (the default).",
    ),
    (
        "recurse",
        "string",
        "true to read subfolders of a plain folder too.",
    ),
    (
        "exclude",
        "array",
        "Globs of files to leave out of a plain folder.",
    ),
    (
        "values",
        "array",
        "Helm values files, from the app's folder and inside the repository.",
    ),
    ("set", "map", "Helm values."),
    (
        "release",
        "string",
        "The Helm release's name; by default the Application's.",
    ),
];

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    match args.command {
        Command::Generate(options) => generate(options, terminal),
        Command::Parameters(options) => Ok(announce(options, terminal).into()),
        Command::Plugin => Ok(include_str!("../../deploy/argocd/plugin.yaml")
            .to_owned()
            .into()),
    }
}

fn generate(options: Options, terminal: &Terminal) -> Outcome {
    let parameters = Parameters::read()?;
    let build_options = BuildOptions {
        hold: parameters.one("step")?,
        is_committed: true,
        traffic: parameters.one("traffic")?,
    };
    build(&parameters.job(options)?, &build_options, terminal)
}

/// An app that cannot be read still gets its parameters, as they may be what mends it.
fn announce(options: Options, terminal: &Terminal) -> String {
    let job = Parameters::read().and_then(|parameters| parameters.job(options));
    let frames = job.and_then(|job| {
        job.each(terminal, |app, run| {
            let forecast = run.forecast(app);
            let each = forecast.selected().map(|plan| {
                let release = plan.rollout.release().unwrap_or("RELEASE".into());
                let frames = plan
                    .promote
                    .iter()
                    .filter(|moment| moment.name != FrameName::Stalled);
                let holds = frames.map(|moment| {
                    format!(
                        "{}@{release} ({})",
                        moment.name,
                        output::plan::does(plan, &moment.state, moment)
                    )
                });
                format!(
                    " {}: {}.",
                    plan.rollout.name(),
                    holds.collect::<Vec<_>>().join(", ")
                )
            });
            Ok(each.collect::<String>())
        })
    });
    let frames = frames.map_or_else(
        |failure| {
            format!(
                " The frames are not known: {}.",
                words::list(failure.0.iter().map(|problem| &problem.message))
            )
        },
        |apps| apps.concat(),
    );
    let announcements = PARAMETERS.map(|(name, collection, tooltip)| {
        let tooltip = format!("{tooltip}{}", if name == "step" { &frames } else { "" });
        json!({"name": name, "title": name, "tooltip": tooltip, "collectionType": collection})
    });
    output::json(&Value::from_iter(announcements))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

#[derive(Deserialize)]
struct Parameter {
    name: String,
    string: Option<String>,
    array: Option<Vec<String>>,
    map: Option<BTreeMap<String, String>>,
}

struct Parameters(Vec<Parameter>);

impl Parameters {
    fn read() -> Result<Parameters, Failure> {
        let given: Option<Vec<Parameter>> =
            serde_json::from_str(&variable("ARGOCD_APP_PARAMETERS").unwrap_or("null".into()))
                .map_err(|error| {
                    Problem::new(
                        format!("ARGOCD_APP_PARAMETERS cannot be read: {error}"),
                        "give a JSON list such as [{\"name\": \"recurse\", \"string\": \"true\"}]",
                    )
                })?;
        let (given, known) = (given.unwrap_or_default(), PARAMETERS.map(|(name, ..)| name));
        let unknown = given
            .iter()
            .filter(|parameter| !known.contains(&&*parameter.name));
        Failure::of(unknown.map(|parameter| {
            Problem::new(
                format!("the plugin has no parameter `{}`", parameter.name),
                words::choices(&parameter.name, known),
            )
        }))?;
        Ok(Parameters(given))
    }

    /// The values in any of the three forms. Argo CD's form sends an empty string for a field that was cleared.
    fn all(&self, name: &str) -> Vec<String> {
        let values = self
            .0
            .iter()
            .filter(|parameter| parameter.name == name)
            .flat_map(
                |Parameter {
                     string, array, map, ..
                 }| {
                    // Helm parts values at commas.
                    let pairs = map.iter().flatten().map(|(key, value)| {
                        format!(
                            "{key}={}",
                            if value.starts_with('{') {
                                value.clone()
                            } else {
                                value.replace("\\,", ",").replace(',', "\\,")
                            }
                        )
                    });
                    string
                        .iter()
                        .chain(array.iter().flatten())
                        .cloned()
                        .chain(pairs)
                },
            );
        values.filter(|value| !value.is_empty()).collect()
    }

    fn one<T: FromStr<Err: ToString>>(&self, name: &str) -> Result<Option<T>> {
        match &self.all(name)[..] {
            [] => Ok(None),
            [text] => text.parse().map(Some).map_err(|why: T::Err| {
                Problem::new(
                    format!("the parameter `{name}` cannot be `{text}`"),
                    why.to_string(),
                )
            }),
            _ => Err(Problem::new(
                format!("the parameter `{name}` has several values"),
                "give it once, as a string",
            )),
        }
    }

    fn job(&self, options: Options) -> Result<Job, Failure> {
        // An Application outside Argo CD's own namespace is called `namespace_name`.
        let app_name =
            variable("ARGOCD_APP_NAME").and_then(|name| name.rsplit('_').next().map(Into::into));
        let input = Input {
            paths: vec![".".into()],
            rollout: self.one("rollout")?,
            namespace: variable("ARGOCD_APP_NAMESPACE"),
            exclude: self.all("exclude"),
            controller: self.one("controller")?,
            stable: self.one("stable")?,
            values: Failure::gather(self.all("values").iter().map(|file| in_repository(file)))?,
            set: self.all("set"),
            release: self.one("release")?.or(app_name),
            kube_version: variable("KUBE_VERSION"),
            api_versions: variable("KUBE_API_VERSIONS")
                .iter()
                .flat_map(|list| list.split(','))
                .map(Into::into)
                .collect(),
            kustomize_option: options.kustomize_option,
            ..Input::default()
        };
        let mut job = input.job(None)?;
        let app = &mut job.apps[0].description;
        let depth = Path::new(&variable("ARGOCD_APP_SOURCE_PATH").unwrap_or_default())
            .iter()
            .filter(|part| *part != ".")
            .count();
        app.confined_to = Some(vec!["../".repeat(depth).into()]);
        app.sources[0].directory.walk = Walk::ArgoCd {
            recurse: self.one("recurse")?.unwrap_or(false),
            include: Default::default(),
            exclude: Default::default(),
        };
        Ok(job)
    }
}

/// A values file, with every link resolved. As in Argo CD, a leading `/` is the repository's root.
fn in_repository(file: &str) -> Result<PathBuf> {
    let refuse = |why: &str| {
        Problem::new(
            format!("the values file `{file}` {why}"),
            "name a file inside the repository, from the app's folder",
        )
    };
    if file.contains("://") {
        return Err(refuse("is a URL"));
    }
    let here = Path::new(".")
        .canonicalize()
        .map_err(|_| refuse("cannot be found"))?;
    let source = variable("ARGOCD_APP_SOURCE_PATH").unwrap_or_default();
    let source: PathBuf = Path::new(&source)
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    let root = here
        .ancestors()
        .nth(source.iter().count())
        .filter(|_| here.ends_with(&source))
        .unwrap_or(&here);
    let path = file
        .strip_prefix('/')
        .map_or(here.join(file), |from_root| root.join(from_root));
    path.canonicalize()
        .ok()
        .filter(|path| path.starts_with(root))
        .ok_or_else(|| refuse("is not in the repository"))
}
