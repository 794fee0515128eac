//! Traefik: the weights of two entries of a TraefikService.

use serde_json::Value;

use crate::router::{
    Cluster, OpenRouter, Opened, Router, Setup, Weights, no_backend, weight_committed,
};
use crate::{
    model::{App, Failure, Key, Kind, Problem, Rule, json::Json},
    timeline::{Gate, Op, Targets, Wiring},
};

const KIND: Kind = Kind::new("traefik.io", "TraefikService");
const FIELD: &str = "weightedTraefikServiceName";
const SERVICES: &str = "spec.weighted.services";

struct Traefik {
    key: Key,
    /// The index of each Service's first entry.
    stable: usize,
    canary: usize,
}

pub fn open(setup: &Setup) -> Opened {
    setup.need_services()?;
    let key = setup
        .rollout
        .key()
        .sibling(KIND, setup.config[FIELD].text());
    let object = setup.resolve(&key, &setup.place(FIELD))?;
    let names = || {
        object
            .value
            .at(SERVICES)
            .items()
            .iter()
            .map(|service| service["name"].text())
    };
    let (stable, canary) = crate::router::services(setup.rollout, None);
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
    Ok(OpenRouter::new(Traefik {
        key,
        stable: found[0],
        canary: found[1],
    }))
}

impl Router for Traefik {
    fn keys(&self) -> Vec<Key> {
        vec![self.key.clone()]
    }

    fn wiring(&self) -> Wiring {
        Wiring {
            targets: Targets::Services,
            total: 100,
            gate: Gate::Open,
        }
    }

    fn apply(&self, op: Op, cluster: &mut Cluster) {
        let (Op::SetWeight { weight, .. }, Some(object)) = (op, cluster.get_mut(&self.key)) else {
            return;
        };
        for (index, weight) in [
            (self.canary, weight),
            (self.stable, 100i32.wrapping_sub(weight)),
        ] {
            if let Some(service) = object
                .edit()
                .pointer_mut(&format!("/spec/weighted/services/{index}"))
            {
                service.map_at("").insert("weight".into(), weight.into());
            }
        }
    }

    fn flaws(&self, app: &App) -> Vec<Problem> {
        let committed = app
            .get(&self.key)
            .filter(|object| !object.value.at(SERVICES).items().is_empty());
        committed
            .map(|object| weight_committed(object, SERVICES))
            .into_iter()
            .collect()
    }
}

pub fn weights(object: &Value) -> Weights {
    let services = object.at(SERVICES).items().iter();
    services
        .map(|service| {
            (
                format!("{} weight", service["name"].text()),
                service["weight"].to_string(),
            )
        })
        .collect()
}
