//! The Services behind a route, through TraefikServices that weight and mirror.

use serde_json::Value;

use super::Route;
use crate::{
    model::{Key, Kind, Object, json::Json},
    router::traefik::kinds::TRAEFIK_SERVICES,
    traffic::{Deployed, Destination, TotalWeight},
};

/// TraefikServices can name each other, in a circle too. No real route goes through as many.
const MOST_OBJECTS: usize = 64;

#[derive(Default)]
pub struct Backends {
    pub forwards: Vec<Destination>,
    pub mirrors: Vec<Destination>,
    /// The IngressRoute, and then each TraefikService on the way.
    pub objects: Vec<Key>,
}

struct Walk<'w, 'f> {
    found: Backends,
    deployed: &'f Deployed,
    current: &'w dyn Fn(&'f Object) -> &'f Object,
}

impl Backends {
    /// `current` gives a TraefikService as the frame has it.
    pub(super) fn of<'f>(
        route: &Route,
        deployed: &'f Deployed,
        current: &dyn Fn(&'f Object) -> &'f Object,
    ) -> Backends {
        let mut walk = Walk {
            found: Backends::default(),
            deployed,
            current,
        };
        let key = &route.object.key;
        walk.found.objects.push(key.clone());
        match route.value["services"].items() {
            [only] => walk.follow(only, key, 1.0),
            several => walk.split(several, key, 1.0),
        }
        walk.found
    }
}

impl Walk<'_, '_> {
    fn split(&mut self, services: &[Value], from: &Key, share: f64) {
        let weight = |service: &Value| service["weight"].as_f64().unwrap_or(1.0);
        let total = TotalWeight::of(services.iter().map(weight));
        for service in services {
            let part = total.map_or(0.0, |total| total.share_of(weight(service)));
            self.follow(service, from, share * part);
        }
    }

    fn follow(&mut self, reference: &Value, from: &Key, share: f64) {
        let named = |kind| from.referent(kind, reference);
        let is_followed =
            reference["kind"] == "TraefikService" && self.found.objects.len() < MOST_OBJECTS;
        let inner = TRAEFIK_SERVICES
            .into_iter()
            .find_map(|kind| self.deployed.get(&named(kind)));
        let Some(inner) = inner.filter(|_| is_followed).map(self.current) else {
            self.found
                .forwards
                .push(Destination::new(named(Kind::SERVICE), share));
            return;
        };
        self.found.objects.push(inner.key.clone());
        let mirroring = inner.value.at("spec.mirroring");
        if mirroring.is_null() {
            return self.split(
                inner.value.at("spec.weighted.services").items(),
                &inner.key,
                share,
            );
        }
        self.follow(mirroring, &inner.key, share);
        for mirror in mirroring["mirrors"].items() {
            let copied = share * mirror["percent"].as_f64().unwrap_or(0.0) / 100.0;
            let first = self.found.forwards.len();
            self.follow(mirror, &inner.key, copied);
            self.found
                .mirrors
                .extend(self.found.forwards.drain(first..));
        }
    }
}
