//! Splits that would change where a request goes, or that the cluster would not take.

use super::{ALB, Run, Splitter};
use crate::{
    model::{Kind, Object, Place, Problem, Result, Rule, annotation, json::Json, names},
    router::alb::{
        balancer::{rank, tier},
        config::{AlbConfig, ROUTE_PATH_TYPE, USE_ANNOTATION, group_of},
    },
    traffic::OwnedIngress,
};

struct Refusal {
    place: Place,
    why: String,
    remedy: &'static str,
}

impl Splitter<'_> {
    pub(super) fn refuse_unsafe_split(
        &self,
        original: &Object,
        runs: &[Run],
        names: &[String],
    ) -> Result<()> {
        let refusal = action_with_port(runs)
            .or_else(|| self.other_rollout(original))
            .or_else(|| self.broken_group(original, names))
            .or_else(|| self.overtaken_path(runs));
        let Some(Refusal { place, why, remedy }) = refusal else {
            return Ok(());
        };
        let message = format!("{} cannot be split: {why}", original.key);
        let remedy = format!("{remedy}, or deploy with `--traffic git`");
        Err(Rule::AlbSplitRefused.at(place, message, remedy))
    }

    fn other_rollout(&self, original: &Object) -> Option<Refusal> {
        let shares_it =
            |other: &&Object| other.key != *self.rollout.key() && names_ingress(other, original);
        let other = self.app.all(&Kind::ROLLOUT).find(shares_it)?;
        Some(Refusal {
            place: other.place(ALB),
            why: format!("{} uses it too", other.key),
            remedy: "give each Rollout an Ingress of its own",
        })
    }

    /// Several members must stand side by side in one IngressGroup.
    fn broken_group(&self, original: &Object, names: &[String]) -> Option<Refusal> {
        let [first, .., last] = names else {
            return None;
        };
        let owned = self.owned(original);
        let Some(group) = group_of(&owned) else {
            return Some(Refusal {
                place: original.place("metadata.annotations"),
                why: "it has no `group.name`, and joining a group replaces the load balancer"
                    .into(),
                remedy: "move it into a group first, as a planned change of address",
            });
        };
        if !names::is_dns_subdomain(last) {
            return Some(Refusal {
                place: original.place("metadata.name"),
                why: format!("`{last}` is no valid name for a member"),
                remedy: "shorten its name",
            });
        }
        let span = rank(&owned, first)..=rank(&owned, last);
        // An Ingress that names the group counts whatever its class, which the app may not declare,
        // and so under any prefix that its controller may read.
        let is_between = |other: &Object| {
            let keys = other.annotations().entries();
            let mut prefixes = keys.filter_map(|(key, _)| Some(key.split_once('/')?.0));
            prefixes.any(|prefix| {
                let owned = OwnedIngress {
                    ingress: other,
                    prefix,
                };
                group_of(&owned) == Some(group) && span.contains(&rank(&owned, &other.key.name))
            })
        };
        let takes_a_name = |other: &Object| {
            other.key.namespace == original.key.namespace
                && names.iter().any(|name| **name == *other.key.name)
        };
        let ingresses = self.app.all(&Kind::INGRESS);
        let mut others = ingresses.filter(|other| other.key != original.key);
        let other = others.find(|other| is_between(other) || takes_a_name(other))?;
        let key = &other.key;
        Some(Refusal {
            place: other.place("metadata.name"),
            why: format!("{key} would fall among its members, {first} to {last}"),
            remedy: "rename one of the two, or give them different values of `group.order`",
        })
    }

    /// Each member gets the header route, behind its own Exact and Prefix paths only.
    fn overtaken_path(&self, runs: &[Run]) -> Option<Refusal> {
        self.rollout.header_routes().next()?;
        let mut cuts = runs
            .windows(2)
            .filter_map(|pair| pair[0].paths.last().zip(pair[1].paths.first()));
        let (_, overtaken) = cuts.find(|(before, after)| {
            before.rule == after.rule && tier(after.kind) < tier(ROUTE_PATH_TYPE)
        })?;
        Some(Refusal {
            place: overtaken.place(),
            why: "a header route would come before this path, and unsplit it comes after".into(),
            remedy: "make the paths of this rule `ImplementationSpecific`",
        })
    }
}

fn action_with_port(runs: &[Run]) -> Option<Refusal> {
    let path = runs.iter().find_map(|run| {
        run.paths.iter().find(|path| {
            Some(path.backend.service) == run.action && path.backend.port != USE_ANNOTATION
        })
    })?;
    Some(Refusal {
        place: path.port_place(),
        why: "this path names an action, and has a real port".into(),
        remedy: "set the port's name to `use-annotation`",
    })
}

fn names_ingress(rollout: &Object, ingress: &Object) -> bool {
    let config = AlbConfig::read(rollout.value.at(ALB)).unwrap_or_default();
    config.ingresses(&rollout.key).any(|key| key == ingress.key)
}

/// What is left unsplit cannot be deployed.
pub fn unsplit(rollout: &Object) -> Option<Problem> {
    const FIELD: &str = "spec.strategy.canary.trafficRouting.alb.actionNames";
    let names = rollout.value.at(FIELD);
    let remedy = match names.items() {
        _ if names.is_null() => return None,
        [] => "list the actions, or remove the field".into(),
        _ if annotation::asks_for_split(rollout) => {
            "mend what keeps the Ingress from being split".into()
        }
        _ => format!(
            "annotate the Rollout `{}: \"true\"` for the controller to move traffic, \
             or build with `--traffic git`",
            annotation::SPLIT_INGRESS
        ),
    };
    let message = "the API server refuses `actionNames`, so it cannot be deployed as it is";
    Some(Rule::AlbActionNamesUnsplit.at(rollout.place(FIELD), message, remedy))
}
