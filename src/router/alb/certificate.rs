//! Where an Ingress gets the certificate of its HTTPS listener.

use crate::traffic::OwnedIngress;

/// The annotation that has the load balancer controller order one.
pub const ORDER: &str = "create-acm-cert";

pub fn is_named(ingress: OwnedIngress) -> bool {
    let arn = ingress.setting("certificate-arn");
    arn.is_some_and(|arn| !arn.is_empty())
}

pub fn is_ordered(ingress: OwnedIngress) -> bool {
    ingress.flag(ORDER) == Some(true)
}
