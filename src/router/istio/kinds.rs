//! Istio's objects.

use crate::model::Kind;

const GROUP: &str = "networking.istio.io";
pub const VIRTUAL_SERVICE: Kind = Kind::new(GROUP, "VirtualService");
pub const DESTINATION_RULE: Kind = Kind::new(GROUP, "DestinationRule");
pub const GATEWAY: Kind = Kind::new(GROUP, "Gateway");
