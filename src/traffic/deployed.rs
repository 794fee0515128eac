//! An app's objects as a cluster holds them, which is what load balancers are built from.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{IngressController, OwnedIngress, Owners};
use crate::model::{Key, Kind, Object, SteeredServices};

#[derive(Clone)]
pub struct Deployed {
    pub owners: Owners,
    pub steered: SteeredServices,
    /// Oldest first.
    objects: Vec<Object>,
    by_key: HashMap<Key, usize>,
}

impl Deployed {
    pub fn new(owners: Owners, steered: SteeredServices) -> Deployed {
        Deployed {
            owners,
            steered,
            objects: Vec::new(),
            by_key: HashMap::default(),
        }
    }

    /// Creates the object, or replaces it and keeps its age.
    pub fn apply(&mut self, object: &Object) {
        match self.by_key.entry(object.key.clone()) {
            Entry::Occupied(index) => self.objects[*index.get()] = object.clone(),
            Entry::Vacant(vacant) => {
                vacant.insert(self.objects.len());
                self.objects.push(object.clone());
            }
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.by_key.get(key).map(|&index| &self.objects[index])
    }

    /// Oldest first.
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.objects
            .iter()
            .filter(move |object| object.key.kind == kind)
    }

    /// The Ingresses that a controller serves, oldest first.
    pub fn ingresses_of(
        &self,
        controller: &IngressController,
    ) -> impl Iterator<Item = OwnedIngress<'_>> {
        self.all(Kind::INGRESS)
            .filter_map(|ingress| self.owners.owned_by(controller, ingress))
    }
}
