//! Kubernetes' rules for names, labels and annotation keys, and how Kustomize changes a name.

use super::{Problem, Result};

pub const LONGEST_LABEL: usize = 63;
pub const DNS_LABEL_REMEDY: &str = "use at most 63 lower-case letters, digits and dashes";
pub const DNS_SUBDOMAIN_REMEDY: &str =
    "use at most 253 lower-case letters, digits, dashes and dots";
pub const PORT_NAME_REMEDY: &str = "use at most 15 lower-case letters, digits and single dashes";
pub const LABEL_REMEDY: &str =
    "use at most 63 letters, digits and `-_.`, with a letter or digit at each end";

fn edges_are_alphanumeric(text: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(alphanumeric) && text.ends_with(alphanumeric)
}

fn is_dns_part(text: &str) -> bool {
    edges_are_alphanumeric(text)
        && text
            .bytes()
            .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// The name of a namespace or a Service.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= LONGEST_LABEL && is_dns_part(text)
}

/// The name of most other objects.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_part)
}

/// The name of a container's port, or of the port that an Ingress asks for.
pub fn is_port_name(text: &str) -> bool {
    let has_letter = text.bytes().any(|b| b.is_ascii_lowercase());
    text.len() <= 15 && has_letter && !text.contains("--") && is_dns_part(text)
}

pub fn is_label_value(text: &str) -> bool {
    let legal = |b: u8| b.is_ascii_alphanumeric() || b"-_.".contains(&b);
    text.is_empty() || (text.len() <= 63 && edges_are_alphanumeric(text) && text.bytes().all(legal))
}

pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text
        .split_once('/')
        .map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

pub fn is_annotation_key(text: &str) -> bool {
    is_label_key(&text.to_ascii_lowercase())
}

/// What Kustomize may have made of `name` where the `referrer` still spells it so: it gives both
/// objects the same prefix and suffix. An affix is taken to meet the name with a dash, or `secrets`
/// would pass for a renamed `secret` beside `orders`. That is sure enough to make a finding. A caller
/// that only words the remedy of a sure finding may go on to guess more loosely.
pub fn with_affixes<'a>(name: &'a str, referrer: &'a str) -> impl Iterator<Item = String> + 'a {
    let dashes = || referrer.match_indices('-').map(|(at, _)| at);
    let prefixes = dashes().map(|at| &referrer[..=at]).chain([""]);
    prefixes.flat_map(move |prefix| {
        let suffixes = dashes().map(|at| &referrer[at..]).chain([""]);
        suffixes.map(move |suffix| format!("{prefix}{name}{suffix}"))
    })
}

/// Refuses a namespace that the user gives outside a manifest.
pub fn check_namespace(namespace: &str) -> Result<()> {
    if is_dns_label(namespace) {
        return Ok(());
    }
    let message = format!("`{namespace}` is not the name of a namespace");
    Err(Problem::new(message, DNS_LABEL_REMEDY))
}
