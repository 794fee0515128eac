//! An Ingress as the AWS console lists it: listener rules, each with its conditions and weights.

use std::sync::Arc;

use serde_json::Value;

use super::{
    balancer::{Action, ListenerRule, Member, Pattern, Target},
    config::prefix_of_actions,
};
use crate::{model::Object, router::kind::ListedRule, traffic::OwnedIngress};

/// By priority. An object with no action is not the ALB's to explain, and has none.
pub fn rules(object: &Value) -> Vec<ListedRule> {
    let Some(prefix) = prefix_of_actions(object) else {
        return Vec::new();
    };
    let ingress = &Object::new(&Arc::default(), Vec::new(), object.clone(), None);
    let member = Member::new(OwnedIngress { ingress, prefix });
    let mut rules = Vec::new();
    for rule in &member.rules {
        rules.push(listed(conditions(rule), &rule.settings.action));
    }
    if let Some((_, settings)) = &member.default {
        rules.push(listed("no other rule matches".into(), &settings.action));
    }
    rules
}

fn conditions(rule: &ListenerRule) -> String {
    let mut conditions = Vec::new();
    for (field, patterns) in [("host", &rule.hosts), ("path", &rule.paths)] {
        let values: Vec<_> = patterns.iter().map(Pattern::text).collect();
        if !values.is_empty() {
            conditions.push(format!("{field} {}", values.join(" or ")));
        }
    }
    conditions.extend(rule.settings.conditions.iter().map(ToString::to_string));
    conditions.join(" and ")
}

fn listed(conditions: String, action: &Action) -> ListedRule {
    let words = match action {
        Action::Forward { is_sticky, .. } if *is_sticky => "forward, with stickiness, to".into(),
        Action::Forward { .. } => "forward to".into(),
        Action::Redirect(redirect) => format!("redirect ({})", redirect.statuscode),
        Action::Fixed(status) => format!("answer {status}"),
        Action::Missing => "no valid action".into(),
    };
    let targets = match action {
        Action::Forward { targets, .. } => targets.iter().map(weighted).collect(),
        _ => Vec::new(),
    };
    ListedRule {
        conditions,
        action: words,
        targets,
    }
}

/// A lone target needs no weight, and AWS gives it 1.
fn weighted(target: &Target) -> (String, i64) {
    let name = if target.service.is_empty() {
        target.name().into()
    } else {
        format!("{}:{}", target.service, target.port())
    };
    (name, target.weight())
}
