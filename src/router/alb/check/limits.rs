//! What AWS refuses in one listener rule, or in its action.

use crate::{
    model::{Object, Place, Problem, Rule},
    router::{
        RefusedWrite, Refuser,
        alb::{
            balancer::{Condition, ListenerRule, Member, Target},
            config::AlbConfig,
        },
    },
    traffic::OwnedIngress,
};

const MOST_TARGETS: usize = 5;
const HIGHEST_WEIGHT: i64 = 999;
const MOST_VALUES: usize = 5;
const MOST_WILDCARDS: usize = 6;
const LONGEST_VALUE: usize = 128;
const LONGEST_HEADER_NAME: usize = 40;

/// What the rule has, and the remedy.
type Fault = (String, &'static str);

pub fn over_limit(rule: &ListenerRule, place: impl FnOnce() -> Place) -> Option<Problem> {
    let (what, remedy) =
        value_fault(rule).or_else(|| condition_fault(&rule.settings.conditions))?;
    let message = format!("the rule for {} has {what}", rule.path);
    Some(Rule::AlbLimit.at(place(), message, remedy))
}

pub fn action_over_limit(targets: &[Target], place: impl FnOnce() -> Place) -> Option<Problem> {
    let (what, remedy) = action_fault(targets)?;
    Some(Rule::AlbLimit.at(place(), format!("the action has {what}"), remedy))
}

/// The first of these actions, by their annotations, that AWS refuses.
pub fn refused_write(
    ingress: &Object,
    config: &AlbConfig,
    actions: &[String],
) -> Option<RefusedWrite> {
    let prefix = config.prefix();
    let member = Member::new(OwnedIngress { ingress, prefix });
    member.backends().find_map(|(backend, settings, path)| {
        let is_written = actions.contains(&config.annotation("actions", backend.service));
        let (fault, remedy) = action_fault(settings.action.targets()).filter(|_| is_written)?;
        Some(RefusedWrite {
            by: Refuser::Aws,
            place: member.backend_place(path),
            fault,
            remedy,
        })
    })
}

fn action_fault(targets: &[Target]) -> Option<Fault> {
    if targets.len() > MOST_TARGETS {
        let what = format!(
            "{} target groups, and AWS allows {MOST_TARGETS}",
            targets.len()
        );
        let remedy = "use fewer; beside stable and canary, an experiment can weight 3 templates";
        return Some((what, remedy));
    }
    let mut weights = targets.iter().map(Target::weight);
    let weight = weights.find(|weight| !(0..=HIGHEST_WEIGHT).contains(weight))?;
    let what = format!("the weight {weight}, and AWS allows 0 to {HIGHEST_WEIGHT}");
    let remedy = "use smaller weights; those of a step must not add up to more than 100";
    Some((what, remedy))
}

fn value_fault(rule: &ListenerRule) -> Option<Fault> {
    let count = rule.values().count();
    if count > MOST_VALUES {
        let what =
            format!("{count} values, its host and paths included, and AWS allows {MOST_VALUES}");
        let remedy = "spread the values over several paths; a Prefix path counts twice";
        return Some((what, remedy));
    }
    let globs = rule.values().filter(|value| !value.is_regex());
    let wildcards = globs
        .flat_map(|glob| glob.text().matches(['*', '?']))
        .count();
    if wildcards > MOST_WILDCARDS {
        let what = format!("{wildcards} wildcards, and AWS allows {MOST_WILDCARDS}");
        return Some((what, "use fewer"));
    }
    rule.values()
        .find(|value| value.text().len() > LONGEST_VALUE)?;
    let what = format!("a value of over {LONGEST_VALUE} characters, which AWS refuses");
    Some((what, "shorten it"))
}

fn condition_fault(conditions: &[Condition]) -> Option<Fault> {
    let is_cidr = |text: &str| text.parse::<ipnet::IpNet>().is_ok();
    let mut methods = 0;
    let mut sources = 0;
    for condition in conditions {
        match condition {
            Condition::Header(name, _) if !is_header_name(name) => {
                let remedy = "use 1 to 40 characters, and `host-header` for the host";
                return Some(("a header name that AWS refuses".into(), remedy));
            }
            Condition::SourceIp(blocks) if !blocks.iter().all(|block| is_cidr(block.text())) => {
                let what = "a source that is not a CIDR block, which AWS refuses";
                return Some((what.into(), "write it like 10.0.0.1/32"));
            }
            Condition::SourceIp(_) => sources += 1,
            Condition::Method(_) => methods += 1,
            Condition::Header(..) | Condition::Query(..) => {}
        }
    }
    let what = "two conditions on the method or the source, and AWS allows one";
    (methods > 1 || sources > 1).then(|| (what.into(), "merge their values"))
}

fn is_header_name(name: &str) -> bool {
    (1..=LONGEST_HEADER_NAME).contains(&name.len()) && !name.eq_ignore_ascii_case("host")
}
