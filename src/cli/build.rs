//! `rollcast build`.

use super::{Outcome, Terminal, input::Input};
use crate::{
    check::{CheckedApp, Depth},
    forecast::{TrafficMover, TrafficSettings},
    lower::{self, BuildOptions, Hold, Point},
    model::{BuildEffect, Failure, Problem, Rule, words},
    output::manifests,
    pipeline::{BuildRequest, Job},
};

/// Print the whole app in one state that stock controllers accept
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast build manifests/ | kubectl apply -f -
  rollcast build manifests/ --step 2
  rollcast build manifests/ --weight 25 --traffic git")]
pub struct Args {
    /// Hold the Rollout at initial, step-N (or N), full or promoted; with @RELEASE, only that
    /// release
    #[arg(long, value_name = "FRAME")]
    step: Option<Hold>,
    /// Hold it at this weight
    #[arg(
        long,
        value_name = "W",
        conflicts_with = "step",
        allow_negative_numbers = true
    )]
    weight: Option<i32>,
    /// Who moves traffic: the controller, or Git, which deploys the frame's routing objects
    /// [default: controller]
    #[arg(long, value_name = "controller|git")]
    traffic: Option<TrafficMover>,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    let hold = args.step.or(args.weight.map(|weight| Hold {
        point: Point::Weight(weight),
        release: None,
    }));
    let options = BuildOptions {
        hold,
        is_committed: false,
    };
    let request = BuildRequest {
        options,
        traffic: TrafficSettings {
            rollout: args.input.rollout.clone(),
            mover: args.traffic,
            stable: None,
        },
    };
    build(args.input.job(None)?, request, terminal)
}

pub fn build(mut job: Job, request: BuildRequest, terminal: &Terminal) -> Outcome {
    let [app] = &mut job.apps[..] else {
        let names = words::list(job.apps.iter().map(|app| &app.description.name));
        let remedy = format!("pick it with --app: {names}");
        return Err(Problem::new("build prints one app, and there are several", remedy).into());
    };
    // An app that the plugin deploys is built as the plugin builds it, unless a flag says
    // otherwise.
    let parameters = std::mem::take(&mut app.plugin);
    let request = request.or_plugin(&parameters)?;
    job.rollout = request.traffic.rollout.clone();
    let options = &request.options;
    let built = job.only(terminal, |app, run| {
        request.keeps_hold(&parameters, &app)?;
        let checked = CheckedApp::new(
            request.forecast(app, &run.assumptions),
            Depth::Errors,
            // That rule foretells a build by the annotation, which the request may replace.
            &run.config.ignored_with(&[Rule::BuildRefuses]),
        )?;
        Failure::of(checked.blockers.iter().cloned())?;
        let objects = lower::build(&checked.forecast, options)?;
        run.report(&checked, Some(BuildEffect::ToldByBuild));
        lower::stale_holds(&objects).for_each(|note| run.note(&note));
        Ok(manifests::app(&objects))
    })?;
    Ok(built.into())
}
