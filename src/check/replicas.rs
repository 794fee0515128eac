//! Who sets a Rollout's size: Git, an autoscaler, and the Deployment of a `workloadRef`.

use std::collections::HashMap;

use super::Reporter;
use crate::{
    forecast::{Forecast, RolloutPlan},
    model::{
        App, Autoscaler, Key, Kind, Object, Problem, Report, Rollout, Rule, WhyRunning,
        WorkloadPods, json::Json, names, words,
    },
    timeline::Update,
};

pub fn check(rollout: &Rollout, forecast: &Forecast, report: &mut Reporter) {
    report.extend(replicas_beside_autoscaler(&rollout.object, &forecast.app));
    // Revision 1 is still to come, and will scale them away.
    let update = forecast.plan(rollout.key()).and_then(RolloutPlan::update);
    let will_go = |pods: &WorkloadPods| {
        pods.cause == WhyRunning::ReplicasRemoved && update == Some(Update::Creates)
    };
    let lasting = rollout.workload_pods.filter(|pods| !will_go(pods));
    report.extend(lasting.map(|pods| workload_runs(rollout, pods)));
}

fn replicas_beside_autoscaler(rollout: &Object, app: &App) -> Option<Problem> {
    let replicas = app.replicas_in_git(rollout)?;
    let autoscaler = app.resizer(&rollout.key, replicas)?;
    let Autoscaler {
        object, min, max, ..
    } = autoscaler;
    let message = format!(
        "{} keeps {min} to {max} pods, and each sync sets them back to {replicas}",
        object.key
    );
    let remedy = "remove `replicas`, at a quiet time: the sync that removes it sets 1 \
                  until the autoscaler acts";
    let problem = Rule::ReplicasCommitted.at(rollout.place("spec.replicas"), message, remedy);
    Some(problem.see(object.place("spec.scaleTargetRef"), "the other writer"))
}

fn workload_runs(rollout: &Rollout, pods: WorkloadPods) -> Problem {
    let deployment = rollout.template_owner();
    let runs = format!(
        "{} keeps {} of its own, and a new template reaches them with no step",
        deployment.key,
        words::count(pods.count as usize, "pod")
    );
    let (rule, message) = match pods.cause {
        WhyRunning::NoScaleDown => (Rule::WorkloadNotScaledDown, runs),
        WhyRunning::ReplicasInGit => {
            let why = "`scaleDown` acts in revision 1 only, and each sync undoes it";
            (Rule::WorkloadKeepsPods, format!("{why}, so {runs}"))
        }
        WhyRunning::ReplicasRemoved => {
            let why = "the sync that removes `replicas` sets the default, and nothing undoes that";
            (Rule::WorkloadKeepsPods, format!("{why}, so {runs}"))
        }
        WhyRunning::NeverSucceeds => {
            let why = "`onsuccess` never fires beside `postPromotionAnalysis`";
            (Rule::WorkloadKeepsPods, format!("{why}, so {runs}"))
        }
    };
    let problem = rule.breach(deployment.place("spec.replicas"), message);
    problem.see(
        rollout.object.place("spec.workloadRef.scaleDown"),
        "its Rollout",
    )
}

/// Autoscalers that are meant for a Rollout and miss it, or that share one.
pub fn check_autoscalers(app: &App, report: &mut Report) {
    let by_workload: HashMap<Key, &Object> = app
        .all(&Kind::ROLLOUT)
        .filter_map(|rollout| Some((Rollout::workload_of(rollout)?, rollout)))
        .collect();
    for autoscaler in app
        .objects
        .iter()
        .filter_map(Autoscaler::read)
        .filter(Autoscaler::is_written)
    {
        let target = &autoscaler.target;
        let place = autoscaler.object.place("spec.scaleTargetRef");
        let (rollout, what) = if let Some(rollout) = by_workload.get(target) {
            (
                *rollout,
                format!("this scales {target}, which only lends its template to a Rollout"),
            )
        } else if let Some(rollout) = meant_rollout(target, &autoscaler.object, app) {
            let version = autoscaler.object.value.at("spec.scaleTargetRef.apiVersion");
            let version = version
                .as_str()
                .map_or("with no `apiVersion`".into(), |one| format!("in `{one}`"));
            (
                rollout,
                format!("there is no {target} {version}, so nothing is scaled"),
            )
        } else {
            let first = &app.autoscaler(target).unwrap_or(&autoscaler).object;
            if target.kind == Kind::ROLLOUT && first.key != autoscaler.object.key {
                let message = format!(
                    "{} scales {target} too, and they get in each other's way",
                    first.key
                );
                let problem =
                    Rule::AutoscalerTarget.at(place, message, "keep one, with all the metrics");
                report.on([target]).add(problem);
            }
            continue;
        };
        let remedy = format!(
            "write `apiVersion: argoproj.io/v1alpha1`, `kind: Rollout` and `name: {}`",
            rollout.key.name
        );
        report
            .on([&rollout.key])
            .add(Rule::AutoscalerTarget.at(place, what, remedy));
    }
}

/// The Rollout that a target which the app lacks most likely stands for.
fn meant_rollout<'a>(target: &Key, autoscaler: &Object, app: &'a App) -> Option<&'a Object> {
    if app.get(target).is_some() {
        return None;
    }
    let named = |name: &str| app.get(&target.sibling(Kind::ROLLOUT, name));
    let renamed = || {
        let mut renamings = names::with_affixes(&target.name, &autoscaler.key.name);
        renamings
            .find_map(|name| named(&name))
            .filter(|_| target.kind == Kind::ROLLOUT)
    };
    let only = || {
        let mut rollouts = app.all(&Kind::ROLLOUT);
        let first = rollouts.next().filter(|_| rollouts.next().is_none())?;
        let name = &*first.key.name;
        let is_like =
            name.contains(&*target.name) || words::nearest(&target.name, [name]).is_some();
        named(name).filter(|_| is_like && target.kind == Kind::ROLLOUT)
    };
    named(&target.name).or_else(renamed).or_else(only)
}
