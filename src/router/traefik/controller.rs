//! The controller writes the weights of two entries of a TraefikService.

use serde_json::Value;

use super::kinds::{GROUP, OLD_GROUP, TRAEFIK_SERVICES};
use crate::{
    model::{App, Failure, Key, Object, Problem, Result, Rule, json::Json},
    router::{
        Cluster, OpenRouter, Opened, Router, Setup, Weights, kind::take_named_weight,
        named_services, no_backend, weight_committed,
    },
    timeline::Op,
};

const FIELD: &str = "weightedTraefikServiceName";
const SERVICES: &str = "spec.weighted.services";

struct Traefik {
    key: Key,
    /// The index of each Service's first entry.
    stable: usize,
    canary: usize,
    needs_flag: Option<Problem>,
}

pub fn open(setup: &Setup) -> Opened {
    setup.need_services()?;
    let (object, needs_flag) = find(setup)?;
    let entries = object.value.at(SERVICES).items();
    let names = || entries.iter().map(|service| service["name"].text());
    let (stable, canary) = named_services(setup.rollout);
    let found = Failure::gather([stable, canary].map(|wanted| {
        let missing = || {
            no_backend(
                Rule::RouterJams,
                setup.place(FIELD),
                object,
                wanted,
                names(),
            )
        };
        names().position(|name| name == wanted).ok_or_else(missing)
    }))?;
    Ok(OpenRouter::new(
        setup.wiring(),
        Traefik {
            key: object.key.clone(),
            stable: found[0],
            canary: found[1],
            needs_flag,
        },
    ))
}

/// The TraefikService in the controller's default API group, or else in the other, with a note that
/// says so.
fn find<'a>(setup: &'a Setup) -> Result<(&'a Object, Option<Problem>)> {
    let name = setup.config[FIELD].text();
    let [new, old] = TRAEFIK_SERVICES.map(|kind| setup.rollout.key().sibling(kind, name));
    let (default, other, group, controllers) = if setup.quirks.prefers_new_api_group {
        (new, old, OLD_GROUP, "from 1.10")
    } else {
        (old, new, GROUP, "before 1.10")
    };
    if setup.app.get(&default).is_some() || setup.app.all(&other.kind).next().is_none() {
        return Ok((setup.resolve(&default, &setup.place(FIELD))?, None));
    }
    let object = setup.resolve(&other, &setup.place(FIELD))?;
    let message = format!(
        "{controllers}, the controller finds a TraefikService of `{group}` only if a \
         flag tells it to"
    );
    let remedy =
        format!("run it with `--traefik-api-group={group} --traefik-api-version={group}/v1alpha1`");
    let note = Rule::TraefikApiGroup.at(object.place("apiVersion"), message, remedy);
    Ok((object, Some(note)))
}

impl Router for Traefik {
    fn keys(&self) -> Vec<Key> {
        vec![self.key.clone()]
    }

    fn apply(&self, op: Op, cluster: &mut Cluster) {
        let (Op::SetWeight { weight, .. }, Some(object)) = (op, cluster.get_mut(&self.key)) else {
            return;
        };
        for (index, weight) in [
            (self.canary, weight),
            (self.stable, 100i32.wrapping_sub(weight)),
        ] {
            let pointer = format!("/spec/weighted/services/{index}");
            if let Some(service) = object.edit().pointer_mut(&pointer) {
                service.map_at("").insert("weight".into(), weight.into());
            }
        }
    }

    fn flaws(&self, app: &App, _: &Cluster) -> Vec<Problem> {
        let committed = app
            .get(&self.key)
            .map(|object| weight_committed(object, SERVICES));
        committed
            .into_iter()
            .chain(self.needs_flag.clone())
            .collect()
    }
}

pub fn take_weights(object: &mut Value) -> Weights {
    object
        .items_mut(SERVICES)
        .iter_mut()
        .map(take_named_weight)
        .collect()
}
