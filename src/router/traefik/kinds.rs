//! Traefik's objects. Version 2.10 moved them to a new group, and version 3 dropped the old one.

use crate::model::Kind;

pub const GROUP: &str = "traefik.io";
pub const OLD_GROUP: &str = "traefik.containo.us";

/// In the new group, and in the old.
pub const TRAEFIK_SERVICES: [Kind; 2] = [
    Kind::new(GROUP, "TraefikService"),
    Kind::new(OLD_GROUP, "TraefikService"),
];
pub const INGRESS_ROUTES: [Kind; 2] = [
    Kind::new(GROUP, "IngressRoute"),
    Kind::new(OLD_GROUP, "IngressRoute"),
];
