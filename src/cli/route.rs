//! `rollcast route`.

use std::net::IpAddr;

use super::{
    Outcome, Terminal,
    input::Input,
    start::{Apps, StartFlags},
};
use crate::{
    check::Depth,
    forecast,
    model::{Failure, Problem, Result, Scenario, words},
    output::{self, route::Route},
    traffic::Request,
};

/// Show where one request goes in each frame, and by which rule
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollcast route https://shop.example.com/cart manifests/
  rollcast route https://shop.example.com/orders manifests/ -X PUT -H 'X-Canary: always'")]
pub struct Args {
    /// The request's URL
    url: String,
    /// The request's method
    #[arg(short = 'X', long, default_value = "GET")]
    method: String,
    /// A header, as `Name: value`
    #[arg(short = 'H', long)]
    header: Vec<String>,
    /// A cookie, as `name=value`
    #[arg(long)]
    cookie: Vec<String>,
    /// The client's address
    #[arg(long, value_name = "ADDRESS")]
    source_ip: Option<IpAddr>,
    #[arg(long, default_value = "promote", help = format!("One of {}", Scenario::choices()))]
    scenario: Scenario,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: super::TextOrJson,
    #[command(flatten)]
    start: StartFlags,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: Args, terminal: &Terminal) -> Outcome {
    let mut request = Request::new(
        &args.url,
        &args.method.to_uppercase(),
        &args.header,
        &args.cookie,
    )?;
    request.source_ip = args.source_ip;
    let job = args.start.job(args.input, Apps::All, terminal)?;
    let apps = job.previews(terminal, Depth::Errors, |checked, run| {
        let traces = forecast::trace(&checked.forecast, &request, args.scenario)
            .map_err(|problem| run.about(problem));
        Ok(traces.map(|traces| {
            traces
                .iter()
                .map(|trace| Route::new(&checked.forecast.app.name, trace))
                .collect()
        }))
    })?;
    let route = most_relevant(apps.done)?;
    Ok(args
        .format
        .pick(
            || route.text(&request, terminal.out),
            || output::json(&route),
        )
        .into())
}

/// An app that cannot answer matters only if no other knows the request's host.
fn most_relevant(apps: Vec<Result<Vec<Route>>>) -> Result<Route, Failure> {
    let mut routes = Vec::new();
    let unanswered = Failure::gather(
        apps.into_iter()
            .map(|app| app.map(|more| routes.extend(more))),
    );
    let best = routes.iter().map(|route| route.relevance).max();
    if best.is_none_or(|best| best == Default::default()) {
        unanswered?;
    }
    routes.retain(|route| Some(route.relevance) == best);
    if routes.len() > 1 && routes[0].relevance.reaches_rollout {
        let names = routes.iter().map(|route| match route.app.given() {
            Some(app) => format!("{} in {app}", route.rollout),
            None => route.rollout.clone(),
        });
        return Err(Problem::new(
            "the request reaches several Rollouts",
            format!("pick one with --rollout or --app: {}", words::list(names)),
        )
        .into());
    }
    routes.into_iter().next().ok_or_else(|| {
        Problem::new(
            "there is no canary Rollout, and so no frames",
            "add one to the input",
        )
        .into()
    })
}
