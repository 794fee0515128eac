//! Settings of the Rollout that ingress-nginx drops or reads otherwise.

use crate::{
    model::{CanaryRollout, Reporter, Rule, words},
    router::nginx::{
        balancer::policy::{
            HEADER, LEAST_TOTAL, OF_HEADER, PATTERN, SETTINGS, WEIGHT, is_accepted,
        },
        config::{Annotation, NginxConfig},
        controller::forced_settings,
    },
};

pub fn check(rollout: &CanaryRollout, config: &NginxConfig, report: &mut Reporter) {
    let most = rollout.max_weight();
    if most < LEAST_TOTAL {
        let place = rollout.place("trafficRouting.maxTrafficWeight");
        let message = format!(
            "ingress-nginx raises a total under {LEAST_TOTAL} to {LEAST_TOTAL}, \
             so weight {most} sends {most}% and not all"
        );
        let remedy = "remove it and write the weights in percent";
        report.add(Rule::NginxTotalFloor.at(place, message, remedy));
    }
    let all: Vec<_> = config.annotations(rollout).collect();
    // A header that is refused counts, as it has a finding of its own.
    let names_header =
        |one: &Annotation| name_of(one, config) == HEADER && !one.value.trim().is_empty();
    let has_header = all.iter().any(names_header);
    for (index, one) in all.iter().enumerate() {
        let overrides = |later: &Annotation| later.key == one.key && later.value != one.value;
        let fault = if all[index + 1..].iter().any(overrides) {
            let message = format!("`{}` is set twice, and this value can be lost", one.key);
            Some((message, "set it once".into()))
        } else {
            let name = name_of(one, config);
            overwritten(rollout, name, one.value).or_else(|| dropped(name, one.value, has_header))
        };
        if let Some((message, remedy)) = fault {
            report.add(Rule::NginxAnnotationDropped.at(one.place.clone(), message, remedy));
        }
    }
}

/// The key without the controller's prefix, or "" for a key with another.
fn name_of<'a>(annotation: &'a Annotation, config: &NginxConfig) -> &'a str {
    let rest = annotation.key.strip_prefix(config.prefix());
    rest.and_then(|rest| rest.strip_prefix('/'))
        .unwrap_or_default()
}

/// Why a setting never reaches the canary Ingress, and the remedy.
fn overwritten(rollout: &CanaryRollout, name: &str, value: &str) -> Option<(String, String)> {
    let mut forced = forced_settings(rollout).into_iter();
    let (_, forced) = forced.find(|(own, _)| *own == name)?;
    let remedy = match name {
        WEIGHT => "remove it, and use `setWeight` steps",
        _ if value == forced => return None,
        _ => "remove it",
    };
    Some((format!("the controller overwrites `{name}`"), remedy.into()))
}

/// Why ingress-nginx passes over a setting, and the remedy.
fn dropped(name: &str, value: &str, has_header: bool) -> Option<(String, String)> {
    let is_known = SETTINGS.contains(&name);
    if is_known && !is_accepted(name, value) {
        let message = format!(
            "ingress-nginx discards this `{name}`, because of a character that it does not allow"
        );
        let remedy = match name {
            PATTERN => "use no space and none of ` ! \" # % ' , ; < > @",
            _ => "use only letters, digits, spaces and - . _ ~ / :",
        };
        Some((message, remedy.into()))
    } else if OF_HEADER.contains(&name) && !has_header {
        let message = format!("`{name}` does nothing without `{HEADER}`");
        Some((message, "name the header".into()))
    } else if name.starts_with("canary-by") && !is_known {
        let message = format!("ingress-nginx has no annotation `{name}`");
        Some((message, words::choices(name, SETTINGS)))
    } else {
        None
    }
}
