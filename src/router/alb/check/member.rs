//! One Ingress by itself: its targets, and AWS's fixed limits.

use super::{
    Writers,
    limits::{action_over_limit, over_limit},
};
use crate::{
    model::{
        App, CanaryRollout, Kind, Object, Place, Problem, Reporter, Rule,
        ingress::{self, Backend, Path},
        json::Json,
        words,
    },
    router::alb::balancer::{Action, ListenerRule, Member, Target, target_flaw},
    router::alb::config::{USE_ANNOTATION, pairs},
    traffic::OwnedIngress,
};

pub fn check(member: &Member, app: &App, writers: &Writers, report: &mut Reporter) {
    report.extend(member.flaws.iter().cloned());
    for rule in &member.rules {
        report.extend(over_limit(rule, || condition_place(member, rule)));
    }
    report.extend(misspelt_conditions(member));
    let ingress = &member.owned.ingress.key;
    for (backend, settings, path) in member.backends() {
        let usage = Usage {
            member,
            backend,
            path,
            writer: writers.get(ingress, backend),
        };
        match &settings.action {
            Action::Missing if usage.writer.is_none() => report.extend(usage.missing_action()),
            Action::Forward { targets, is_sticky } => {
                let unusable = |target| usage.unusable_target(target, app);
                report.extend(targets.iter().filter_map(unusable));
                if !is_sticky {
                    report.extend(usage.sticky_groups(targets, app));
                }
                report.extend(action_over_limit(targets, || usage.place("")));
            }
            _ => {}
        }
    }
}

/// A backend, as a path or the default uses it.
struct Usage<'a> {
    member: &'a Member<'a>,
    backend: Backend<'a>,
    path: Option<Path<'a>>,
    /// The Rollout that writes its action.
    writer: Option<&'a CanaryRollout>,
}

impl Usage<'_> {
    fn annotation(&self) -> String {
        format!("actions.{}", self.backend.service)
    }

    /// Where a setting of the action is written: in the Rollout, the annotation or the backend.
    fn place(&self, field: &str) -> Place {
        match self.writer {
            Some(rollout) => rollout.place("trafficRouting.alb").field(field),
            None if self.backend.port == USE_ANNOTATION => {
                self.member.owned.setting_place(&self.annotation())
            }
            None => self.member.backend_place(self.path),
        }
    }

    fn service<'o>(&self, target: &Target, app: &'o App) -> Option<&'o Object> {
        let ingress = &self.member.owned.ingress.key;
        app.get(&ingress.sibling(Kind::SERVICE, &target.service))
    }

    fn missing_action(&self) -> Option<Problem> {
        let name = self.annotation();
        if self.member.owned.setting(&name).is_some() {
            return None;
        }
        let message = format!(
            "nothing in this app writes `{name}`, so the load balancer answers here with 503"
        );
        let remedy = "add the annotation, name it under a Rollout's `trafficRouting.alb`, \
            or give the backend a real port";
        let place = self.member.backend_place(self.path);
        Some(Rule::AlbActionMissing.at(place, message, remedy))
    }

    fn unusable_target(&self, target: &Target, app: &App) -> Option<Problem> {
        let service = self.service(target, app)?;
        target_flaw(self.member, target, service, || self.place("servicePort"))
    }

    /// For an action that is not sticky.
    fn sticky_groups(&self, targets: &[Target], app: &App) -> Option<Problem> {
        let is_sticky = |target| is_sticky_group(self.member, self.service(target, app));
        if targets.len() < 2 || !targets.iter().any(is_sticky) {
            return None;
        }
        let message =
            "the target groups are sticky and this weighted action is not, so AWS refuses it";
        let remedy = match self.writer {
            Some(_) => "add `stickinessConfig: {enabled: true, durationSeconds: …}`",
            None => "enable `targetGroupStickinessConfig`",
        };
        let problem =
            Rule::AlbStickinessMissing.at(self.place("stickinessConfig"), message, remedy);
        let attributes = self.member.owned.setting_place("target-group-attributes");
        Some(problem.see(attributes, "stickiness is set here or on a Service"))
    }
}

/// Conditions for no backend do nothing, which matters when they were meant for one that has none.
fn misspelt_conditions(member: &Member) -> Vec<Problem> {
    // As written, since the split leaves such conditions out.
    let ingress = &Object {
        value: member.owned.ingress.origin.value.clone(),
        ..member.owned.ingress.clone()
    };
    let owned = OwnedIngress {
        ingress,
        ..member.owned
    };
    let backends = || ingress::paths(ingress).map(|path| path.backend.service);
    let has_none = |backend: &&str| owned.setting(&format!("conditions.{backend}")).is_none();
    let misspelt = |key: &str| {
        let name = key
            .strip_prefix(owned.prefix)?
            .strip_prefix("/conditions.")?;
        if backends().any(|backend| backend == name) {
            return None;
        }
        let meant = words::nearest(name, backends().filter(has_none))?;
        let place = owned.setting_place(&format!("conditions.{name}"));
        let message =
            format!("no path has the backend `{name}`, so these conditions narrow nothing");
        let remedy = format!("did you mean `conditions.{meant}`?");
        Some(Rule::AlbConditionDropped.at(place, message, remedy))
    };
    let annotations = ingress.annotations().entries();
    annotations.filter_map(|(key, _)| misspelt(key)).collect()
}

fn condition_place(member: &Member, rule: &ListenerRule) -> Place {
    let name = format!("conditions.{}", rule.path.backend.service);
    if member.owned.setting(&name).is_some() {
        member.owned.setting_place(&name)
    } else {
        rule.path.place()
    }
}

fn is_sticky_group(member: &Member, service: Option<&Object>) -> bool {
    let stickiness = |service| {
        let attributes = member.target_setting(service, "target-group-attributes")?;
        let (_, value) = pairs(attributes)
            .flatten()
            .find(|(key, _)| *key == "stickiness.enabled")?;
        Some(value)
    };
    stickiness(service).or_else(|| stickiness(None)) == Some("true")
}
