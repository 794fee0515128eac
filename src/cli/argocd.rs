//! `rollcast argocd`: the config management plugin. Argo CD runs it in the app's folder, and speaks
//! through the environment.

use serde_json::{Value, json};

use super::{Outcome, Terminal, build};
use crate::{
    check,
    forecast::{Forecast, RolloutPlan},
    lower::{self, BuildOptions, Hold, Point},
    model::{Failure, Problem, Version, words},
    output,
    pipeline::{BuildRequest, Job},
    read::argocd::plugin::{self, PARAMETERS},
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
    #[command(after_help = "Example:\n  \
            ARGOCD_APP_PARAMETERS='[{\"name\":\"step\",\"string\":\"step-2@3f9a1c07\"}]' \
            rollcast argocd generate")]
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

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    match args.command {
        Command::Generate(options) => {
            // `build` adds the parameters.
            let request = BuildRequest {
                options: BuildOptions::of_plugin(),
                ..BuildRequest::default()
            };
            build::build(job(options)?, request, terminal)
        }
        Command::Parameters(options) => Ok(announce(options, terminal).into()),
        Command::Plugin => Ok(include_str!("../../deploy/argocd/plugin.yaml")
            .to_owned()
            .into()),
    }
}

fn job(options: Options) -> Result<Job, Failure> {
    let app = plugin::app_here(options.kustomize_option)?;
    Ok(Job {
        apps: vec![app],
        ..Job::default()
    })
}

/// An app that cannot be read still gets its parameters, as they may be what mends it.
fn announce(options: Options, terminal: &Terminal) -> String {
    let frames = frames(options, terminal)
        .unwrap_or_else(|failure| format!(" The frames are not known: {}.", reasons(&failure.0)));
    let announcements = PARAMETERS.map(|(name, collection, tooltip)| {
        let tooltip = match name {
            "step" => format!("{tooltip}{frames}"),
            "controller" => format!("{tooltip} {}.", Version::choices()),
            _ => tooltip.into(),
        };
        json!({"name": name, "title": name, "tooltip": tooltip, "collectionType": collection})
    });
    output::json(&Value::from_iter(announcements))
}

fn frames(options: Options, terminal: &Terminal) -> Result<String, Failure> {
    let mut job = job(options)?;
    // A step that the plugin refuses must not hide the steps that it takes.
    let parameters = std::mem::take(&mut job.apps[0].plugin);
    let request = BuildRequest::of_plugin(&parameters.without("step"))?;
    job.rollout.clone_from(&request.traffic.rollout);
    let apps = job.each(terminal, |app, run| {
        let forecast = request.forecast(app, &run.assumptions);
        let blockers = check::blockers(&forecast);
        if !blockers.is_empty() {
            return Ok(format!(
                " The plugin refuses this app: {}.",
                reasons(&blockers)
            ));
        }
        let each = forecast.selected().map(|plan| holds(plan, &forecast));
        Ok(each.collect::<String>())
    })?;
    Ok(apps.concat())
}

fn reasons(problems: &[Problem]) -> String {
    words::list(problems.iter().map(|problem| &problem.message))
}

/// The values that `step` can take for one Rollout.
fn holds(plan: &RolloutPlan, forecast: &Forecast) -> String {
    let mut holds = Vec::new();
    for frame in lower::holdable_frames(plan, forecast, |_| true) {
        let hold = Hold::of_release(Point::Frame(frame), &plan.rollout);
        // Git can write the weight of a frame that lies past a stall.
        let moment = plan.promote.iter().find(|moment| moment.name == frame);
        let does = moment.map(|moment| output::plan::does(plan, &moment.state, moment));
        holds.push(does.map_or(hold.to_string(), |does| format!("{hold} ({does})")));
    }
    if holds.is_empty() {
        return format!(" {} cannot be held.", plan.rollout.name());
    }
    format!(" {}: {}.", plan.rollout.name(), holds.join(", "))
}
