//! `actionNames` for the stock controller, which manages one action an Ingress: the Ingress is cut,
//! in the load balancer's order, into members of its IngressGroup that have one managed action
//! each.

mod member;
mod refusals;

use std::collections::HashMap;

pub use refusals::unsplit;

use super::{ROUTER, balancer::ordered_paths, config::AlbConfig, controller};
use crate::{
    model::{
        App, CanaryRollout, Kind, Object, Problem, Result, Rollout, Rule, Version, annotation,
        ingress::Path, json::Json, words,
    },
    router::Setup,
    timeline::Quirks,
    traffic::OwnedIngress,
};

const ALB: &str = "spec.strategy.canary.trafficRouting.alb";

/// Splits for each Rollout that opts in and `is_wanted`. A refusal becomes a flaw of the app.
pub fn split(mut app: App, is_wanted: &dyn Fn(&Object) -> bool) -> App {
    let opts_in = |object: &&Object| annotation::asks_for_split(object) && is_wanted(object);
    let mut replacements = HashMap::new();
    let mut flaws = Vec::new();
    for object in app.all(&Kind::ROLLOUT).filter(opts_in) {
        match Split::of(object, &app) {
            None => {}
            Some(Err(refusal)) => flaws.push(refusal),
            Some(Ok(split)) => {
                replacements.insert(object.key.clone(), vec![split.rollout]);
                for members in split.ingresses {
                    flaws.extend(moved_paths(&members));
                    replacements.insert(members[0].key.clone(), members);
                }
            }
        }
    }
    app.flaws.extend(flaws);
    app.replace(replacements)
}

/// What takes the place of a Rollout and its Ingresses.
struct Split {
    rollout: Object,
    /// The members of each Ingress, the original first.
    ingresses: Vec<Vec<Object>>,
}

impl Split {
    /// None if there is nothing to split, or if the settings do not fit. The router then reports
    /// why, on the objects as they were written.
    fn of(object: &Object, app: &App) -> Option<Result<Split>> {
        let rollout = CanaryRollout::of(&Rollout::read(object, app, None).ok()?)?;
        let config = AlbConfig::of(&rollout).filter(|config| !config.action_names.is_empty())?;
        let splitter = Splitter {
            app,
            actions: config.actions(&rollout),
            rollout: &rollout,
            config: &config,
        };
        let setup = Setup {
            rollout: &rollout,
            app,
            // All releases ask the same of the settings.
            quirks: Quirks::of(Version::default()),
            path: ROUTER.path,
            features: ROUTER.features,
            config: rollout.canary.routing("alb")?,
        };
        let managed = controller::managed(&setup, &config).ok()?;
        let originals = Vec::from_iter(managed.iter().map(|one| one.ingress));
        Some(splitter.split(&originals))
    }
}

fn moved_paths(members: &[Object]) -> Option<Problem> {
    let (original, others) = members.split_first()?;
    if others.is_empty() {
        return None;
    }
    let names = words::list(others.iter().map(|member| &member.key.name));
    let message = format!(
        "the split moves paths of {} to {names}, where they get new target groups",
        original.key
    );
    let remedy = "deploy the first split at rest and at a quiet time: \
        new targets take some seconds to turn healthy";
    Some(Rule::AlbSplitMovesPaths.at(original.place("metadata.name"), message, remedy))
}

struct Splitter<'a> {
    app: &'a App,
    rollout: &'a CanaryRollout,
    config: &'a AlbConfig,
    actions: Vec<&'a str>,
}

/// Neighbouring paths that use at most one managed action.
#[derive(Default)]
struct Run<'a> {
    action: Option<&'a str>,
    paths: Vec<Path<'a>>,
}

impl<'a> Splitter<'a> {
    /// The name that every member gives its managed backend.
    fn root(&self) -> &str {
        if self.config.root_service.is_empty() {
            self.actions[0]
        } else {
            &self.config.root_service
        }
    }

    fn owned<'o>(&'o self, ingress: &'o Object) -> OwnedIngress<'o> {
        OwnedIngress {
            ingress,
            prefix: self.config.prefix(),
        }
    }

    fn split(&self, originals: &[&'a Object]) -> Result<Split> {
        let members = originals.iter().map(|original| self.members(original));
        let ingresses = members.collect::<Result<Vec<_>>>()?;
        let rollout = self.rollout_listing(&ingresses);
        Ok(Split { rollout, ingresses })
    }

    /// The original, which keeps the first run, and then a new member for each other run.
    fn members(&self, original: &'a Object) -> Result<Vec<Object>> {
        let runs = self.runs(original);
        let width = (runs.len() - 1).to_string().len();
        let name = |index| match index {
            0 => original.key.name.to_string(),
            _ => format!("{}-{index:0width$}", original.key.name),
        };
        let names: Vec<_> = (0..runs.len()).map(name).collect();
        self.refuse_unsafe_split(original, &runs, &names)?;
        let member = |(run, name): (&Run, &String)| self.member(original, run, name);
        Ok(runs.iter().zip(&names).map(member).collect())
    }

    fn runs(&self, original: &'a Object) -> Vec<Run<'a>> {
        let mut runs = Vec::new();
        let mut run = Run::default();
        for path in ordered_paths(original) {
            let action = Some(path.backend.service).filter(|name| self.actions.contains(name));
            if action.is_some() && run.action.is_some() && action != run.action {
                runs.push(std::mem::take(&mut run));
            }
            run.action = run.action.or(action);
            run.paths.push(path);
        }
        runs.push(run);
        runs
    }

    /// The controller stops at the first Ingress that needs no change, so the newest member comes
    /// first.
    fn rollout_listing(&self, ingresses: &[Vec<Object>]) -> Object {
        let added = ingresses
            .iter()
            .flat_map(|members| members[1..].iter().rev());
        let originals = ingresses.iter().map(|members| &members[0]);
        let names = added.chain(originals).map(|member| &*member.key.name);
        let mut rollout = self.rollout.object.clone();
        let settings = rollout.edit().map_at(ALB);
        settings.retain(|key, _| key != "ingress" && key != "actionNames");
        settings.insert("ingresses".into(), names.collect());
        settings.insert("rootService".into(), self.root().into());
        rollout
    }
}
