//! Whether ingress-nginx attaches a Rollout's canary Ingress to its stable paths.

use foldhash::HashSet;

use crate::{
    model::{
        CanaryRollout, Key, Object, Problem, Reporter, Rule,
        ingress::{self, Path},
        words,
    },
    router::nginx::balancer::{NginxConf, Upstream},
};

/// Returns whether the canary's weight takes effect. `own` are all the Rollout's canaries.
pub fn check(
    rollout: &CanaryRollout,
    canary: &Object,
    conf: &NginxConf,
    own: &HashSet<Key>,
    report: &mut Reporter,
) -> bool {
    let is_weighted = |path: &Path| path.backend.service == rollout.canary.canary_service;
    let (weighted, copied): (Vec<_>, Vec<_>) = ingress::paths(canary).partition(is_weighted);
    if let Some(path) = copied.first() {
        let message = format!(
            "the canary Ingress repeats {}, and if it is ever the older Ingress that stops working",
            words::list(&copied)
        );
        let remedy = "move paths to other Services to an Ingress of their own";
        report.add(Rule::NginxOtherPathsCopied.at(path.place(), message, remedy));
    }
    for path in &weighted {
        if let Some((other, does)) = rival(rollout, path, conf, own) {
            report.add(cancelled(rollout, path, other, does));
            return false;
        }
    }
    true
}

/// The Ingress that keeps a canary's path from being split, and what it does.
fn rival<'a>(
    rollout: &CanaryRollout,
    path: &Path<'a>,
    conf: &NginxConf<'a>,
    own: &HashSet<Key>,
) -> Option<(&'a Object, &'static str)> {
    let upstream = Upstream::of(path);
    if let Some(pool) = conf.pools.get(&upstream)
        && !own.contains(&pool.defined_by.ingress.key)
    {
        return Some((pool.defined_by.ingress, "uses the canary Service first"));
    }
    let location = conf.location_of(path)?;
    let primary = location.upstream?;
    if let Some((attached, pool)) = conf.canary_of(&primary)
        && attached != upstream
    {
        return Some((
            pool.defined_by.ingress,
            "is an older canary on the same Service",
        ));
    }
    let is_taken = primary.backend.service != rollout.canary.stable_service;
    is_taken.then_some((location.owned?.ingress, "has the same host and path"))
}

fn cancelled(rollout: &CanaryRollout, path: &Path, other: &Object, does: &str) -> Problem {
    let is_alike = |theirs: &Path| theirs.backend == path.backend || theirs.text == path.text;
    let theirs = ingress::paths(other).find(is_alike);
    let place = theirs.map_or(other.place("spec"), |theirs| theirs.place());
    let message = format!(
        "{} {does}, so ingress-nginx does not split {path} between the Rollout's Services",
        other.key
    );
    let remedy = "give it a Service and a path of its own, or remove it";
    let problem = Rule::NginxCanaryCancelled.at(place, message, remedy);
    problem.see(rollout.place("canaryService"), "the Rollout's canary")
}
