//! What a change does, in words: pure comparisons of an app before and after it. Each file has one
//! kind of sentence.

mod config;
mod effect;
mod fields;
mod gates;
mod hold;
mod lifetime;
mod metrics;
mod objects;
mod requests;
mod revision;
mod spec;
mod steps;
mod threshold;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

pub use effect::{Effect, Risk};
pub use hold::HoldInForce;
pub use steps::in_flight;

use crate::{
    forecast::{Earlier, Forecast, RolloutPlan},
    model::{App, Finding, Gate, Key, Kind, Rollout, Severity, SizedBy, json::Json},
};

/// What a change does to one app.
#[derive(Default)]
pub struct AppChange {
    /// For each Rollout that both sides can plan, or that only one side has. Why a revision is new
    /// comes first, and then the riskiest.
    pub rollouts: BTreeMap<Key, Vec<Effect>>,
    /// The objects that differ, and of which no sentence tells.
    pub others: BTreeSet<Key>,
}

/// A Rollout on one side of a change.
struct Side<'a> {
    forecast: &'a Forecast,
    plan: &'a RolloutPlan,
    rollout: &'a Rollout,
    gates: Vec<Gate>,
}

/// A Rollout that both sides have.
struct Sides<'a> {
    before: Side<'a>,
    after: Side<'a>,
    /// `before` is a dump: it has fields that no manifest states, and may lack objects that exist.
    is_live: bool,
    /// The one that `after` has.
    hold: Option<&'a HoldInForce>,
}

impl AppChange {
    /// Both sides have their own steps, and not those that `build` makes of a hold.
    pub fn between(
        before: &Forecast,
        after: &Forecast,
        holds: &HashMap<Key, HoldInForce>,
    ) -> AppChange {
        let mut change = AppChange::default();
        let mut others = differing(&before.app, &after.app);
        others.retain(|key| key.kind != Kind::ROLLOUT);
        // The objects of a Rollout that comes or goes need no word of their own.
        let mut told = HashSet::new();
        let synced = after.with_state_of(before);
        for plan in after.selected() {
            let key = plan.rollout.key();
            let side = Side::new(after, plan);
            let effects = match before.earlier(key) {
                Earlier::Ran(earlier) => {
                    let against =
                        |after| Sides::new(Side::new(before, earlier), after, holds.get(key));
                    let synced = synced
                        .as_ref()
                        .and_then(|one| Some(against(Side::new(one, one.plan(key)?))));
                    against(side).effects(synced.as_ref(), !others.is_empty())
                }
                Earlier::NeverRan => {
                    told.extend(after.objects_of(plan));
                    lifetime::created(before, &side)
                }
                Earlier::Unplanned => continue,
            };
            told.extend(effects.iter().filter_map(|effect| effect.object.clone()));
            change.rollouts.insert(key.clone(), effects);
        }
        if before.is_dump {
            return change;
        }
        for plan in before.selected() {
            let key = plan.rollout.key();
            if after.app.get(key).is_none() {
                told.extend(before.objects_of(plan));
                let side = Side::new(before, plan);
                change
                    .rollouts
                    .insert(key.clone(), lifetime::deleted(&side));
            }
        }
        others.retain(|key| !told.contains(key));
        AppChange { others, ..change }
    }

    /// Adds a new finding to the sentences of each Rollout that it bears on.
    pub fn add(&mut self, finding: &Finding) {
        let severity = finding.severity();
        let risk = (severity == Severity::Error).then_some(Risk::Breaks);
        let message = &finding.problem.message;
        let text = match finding
            .object()
            .filter(|object| object.kind != Kind::ROLLOUT)
        {
            Some(object) => format!("new {severity} in {object}: {message}"),
            None => format!("new {severity}: {message}"),
        };
        for rollout in &finding.rollouts {
            if let Some(effects) = self.rollouts.get_mut(rollout) {
                effects.push(Effect::new(risk, &text));
                effects.sort_by_key(Effect::rank);
            }
        }
    }

    /// What `check` reports of the change itself.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (key, effects) in &self.rollouts {
            for problem in effects.iter().filter_map(|effect| effect.problem.as_ref()) {
                findings.extend(problem.rule.map(|rule| Finding {
                    rule,
                    problem: problem.clone(),
                    rollouts: vec![key.clone()],
                    frames: Vec::new(),
                }));
            }
        }
        findings
    }
}

/// The objects that only one app has, or that are not the same in both.
pub fn differing(before: &App, after: &App) -> BTreeSet<Key> {
    let mut keys = BTreeSet::new();
    for (app, other) in [(before, after), (after, before)] {
        for object in app.objects.iter().filter(|one| !one.key.name.is_empty()) {
            if !other
                .get(&object.key)
                .is_some_and(|one| one.same_as(object))
            {
                keys.insert(object.key.clone());
            }
        }
    }
    keys
}

impl<'a> Side<'a> {
    fn new(forecast: &'a Forecast, plan: &'a RolloutPlan) -> Side<'a> {
        Side {
            forecast,
            plan,
            rollout: &plan.rollout,
            gates: plan.rollout.gates(&forecast.app),
        }
    }

    /// The pods that the Rollout is known to run. Its frames keep a stated size that is below its
    /// autoscaler's minimum, but a warning of pods that go counts as it does for any workload.
    fn running_pods(&self) -> u64 {
        match self.rollout.sized_by {
            SizedBy::User => self.rollout.replicas.try_into().unwrap_or(0),
            SizedBy::Manifest | SizedBy::Default => self.app().fewest_pods(&self.rollout.object),
        }
    }

    fn template(&self) -> &'a Value {
        self.plan.running_template()
    }

    fn app(&self) -> &'a App {
        &self.forecast.app
    }
}

impl<'a> Sides<'a> {
    fn new(before: Side<'a>, after: Side<'a>, hold: Option<&'a HoldInForce>) -> Sides<'a> {
        Sides {
            is_live: before.forecast.is_dump,
            before,
            after,
            hold,
        }
    }

    fn has_one_strategy(&self) -> bool {
        self.before.rollout.canary().is_some() == self.after.rollout.canary().is_some()
    }

    /// Whether the sides differ in nothing but what the pods run, which no request depends on.
    fn differs_only_in_pods(&self) -> bool {
        let [before, after] = [&self.before, &self.after].map(|side| {
            let spec = side.rollout.object.value["spec"].entries();
            let others: Vec<_> = spec.filter(|(field, _)| *field != "template").collect();
            let ports: Vec<_> = side.rollout.container_ports().collect();
            let metadata = &side.template()["metadata"];
            (others, metadata, ports, &side.forecast.assumptions)
        });
        before == after
    }

    /// The sentences name what Git states. Requests meet what the sync leaves, which is `synced` if
    /// that differs.
    fn effects(&self, synced: Option<&Sides>, do_objects_differ: bool) -> Vec<Effect> {
        let requests = || requests::effects(synced.unwrap_or(self));
        let mut effects = revision::effects(self);
        effects.extend(hold::effects(self));
        effects.extend(hold::of_movers(self));
        // A cluster has the steps of the last hold, which say nothing of the source's.
        if self.before.rollout.is_built() == self.after.rollout.is_built() {
            effects.extend(gates::effects(self));
            effects.extend(metrics::effects(self));
            effects.extend(steps::effects(self));
        }
        if do_objects_differ || !self.differs_only_in_pods() {
            effects.extend(requests());
        } else {
            debug_assert!(
                requests().iter().all(|one| one.risk.is_none()),
                "a request depends on more than `differs_only_in_pods` compares"
            );
        }
        effects.extend(spec::effects(self));
        effects.extend(config::effects(self));
        effects.extend(objects::effects(self));
        effects.sort_by_key(Effect::rank);
        let mut said = HashSet::new();
        effects.retain(|effect| said.insert(effect.text.clone()));
        effects
    }
}
