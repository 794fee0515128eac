//! Which controller serves an Ingress. Manifests seldom say, so the Rollouts and the class names are the evidence.

use std::collections::{BTreeMap, HashMap};

use super::{alb, nginx};
use crate::{
    model::{App, CanaryRollout, Key, Kind, Object, Place, ingress, json::Json},
    router,
};

const INGRESS_CLASS: Kind = Kind::new("networking.k8s.io", "IngressClass");

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Alb,
    Nginx,
}

/// A controller, and the prefix of the annotations that it reads.
type Owner = (Family, String);

pub struct Owners {
    named: HashMap<Key, Owner>,
    /// None for a class of some other controller.
    classes: HashMap<String, Option<Owner>>,
}

/// An Ingress as its controller reads it.
#[derive(Clone, Copy)]
pub struct OwnedIngress<'a> {
    pub ingress: &'a Object,
    pub prefix: &'a str,
}

impl<'a> OwnedIngress<'a> {
    pub fn setting(&self, name: &str) -> Option<&'a str> {
        self.ingress.annotation(&format!("{}/{name}", self.prefix))
    }

    pub fn setting_place(&self, name: &str) -> Place {
        self.ingress
            .annotation_place(&format!("{}/{name}", self.prefix))
    }
}

impl Owners {
    pub fn of<'a>(app: &App, rollouts: impl Iterator<Item = &'a CanaryRollout>) -> Owners {
        let mut named = Vec::new();
        for rollout in rollouts {
            if let Some(config) = router::alb::Config::of(rollout) {
                named.extend(
                    config
                        .ingresses(rollout)
                        .map(|key| (key, (Family::Alb, config.prefix().to_owned()))),
                );
            }
            if let Some(config) = router::nginx::Config::of(rollout) {
                let keys = config
                    .ingresses(rollout)
                    .flat_map(|(stable, canary)| [stable, canary]);
                named.extend(keys.map(|key| (key, (Family::Nginx, config.prefix().to_owned()))));
            }
        }
        let mut classes = HashMap::new();
        for class in app.all(&INGRESS_CLASS) {
            let owner = match class.value.at("spec.controller").text() {
                "ingress.k8s.aws/alb" => Some((Family::Alb, router::alb::PREFIX.into())),
                "k8s.io/ingress-nginx" => Some((Family::Nginx, router::nginx::PREFIX.into())),
                _ => None,
            };
            classes.insert(class.key.name.to_string(), owner);
        }
        for (key, owner) in &named {
            let class = app.get(key).map(ingress::class);
            if let Some(class) =
                class.filter(|class| by_name(class).is_none_or(|(family, _)| family == owner.0))
            {
                classes.insert(class.into(), Some(owner.clone()));
            }
        }
        Owners {
            named: named.into_iter().collect(),
            classes,
        }
    }

    fn owner(&self, ingress: &Object) -> Option<(Family, &str)> {
        let class = ingress::class(ingress);
        let annotated = || {
            let mut keys = ingress.annotations().entries().filter(|_| class.is_empty());
            keys.find_map(|(key, _)| by_name(key.split_once(".ingress.kubernetes.io/")?.0))
        };
        match (self.named.get(&ingress.key), self.classes.get(class)) {
            (Some((family, prefix)), _) => Some((*family, prefix)),
            (None, Some(owner)) => annotated().or(owner
                .as_ref()
                .map(|(family, prefix)| (*family, prefix.as_str()))),
            (None, None) => by_name(class).or_else(annotated),
        }
    }

    fn served<'a>(
        &'a self,
        wanted: Family,
        ingresses: impl Iterator<Item = &'a Object>,
    ) -> impl Iterator<Item = OwnedIngress<'a>> {
        ingresses.filter_map(move |ingress| {
            self.owner(ingress)
                .filter(|(family, _)| *family == wanted)
                .map(|(_, prefix)| OwnedIngress { ingress, prefix })
        })
    }

    pub fn on_alb<'a>(
        &'a self,
        ingresses: impl Iterator<Item = &'a Object>,
    ) -> impl Iterator<Item = OwnedIngress<'a>> {
        self.served(Family::Alb, ingresses)
    }

    pub fn albs<'a>(&'a self, ingresses: impl Iterator<Item = &'a Object>) -> Vec<alb::Group<'a>> {
        alb::groups(self.on_alb(ingresses))
    }

    /// One for each class. `ingresses` come oldest first.
    pub fn nginxes<'a>(
        &'a self,
        ingresses: impl Iterator<Item = &'a Object>,
    ) -> Vec<nginx::Config<'a>> {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for served in self.served(Family::Nginx, ingresses) {
            classes
                .entry(ingress::class(served.ingress))
                .or_default()
                .push(served);
        }
        classes.into_values().map(nginx::Config::new).collect()
    }
}

/// The controller that a name such as `alb` or `nginx-internal` stands for.
fn by_name(class: &str) -> Option<(Family, &'static str)> {
    class.split(['-', '.']).find_map(|word| match word {
        "alb" => Some((Family::Alb, router::alb::PREFIX)),
        "nginx" => Some((Family::Nginx, router::nginx::PREFIX)),
        _ => None,
    })
}
