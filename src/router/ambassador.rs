//! Ambassador. Its objects are not rendered, so this is only the controller's validation of them.

use super::{Installed, RouterKind};
use crate::model::{Kind, Report, Rule, json::Json};

const MAPPING: Kind = Kind::new("getambassador.io", "Mapping");

pub const ROUTER: RouterKind = RouterKind {
    check,
    ..RouterKind::unrendered(&["ambassador"], "Ambassador", &[])
};

fn check(installed: &Installed, report: &mut Report) {
    for rollout in &installed.canaries {
        let mut report = report.on([rollout.key()]);
        let names = rollout.field("trafficRouting.ambassador.mappings");
        let place = || rollout.place("trafficRouting.ambassador.mappings");
        if names.as_array().is_some_and(Vec::is_empty) {
            let remedy = "name the stable Service's Mapping";
            report.add(Rule::InvalidSpec.refusal(place(), "this names no Mapping", remedy));
        }
        for name in names.items() {
            let key = rollout.key().sibling(MAPPING, name.text());
            if let Some(mapping) = installed.app.get(&key)
                && mapping.value.at("spec.weight").as_i64().unwrap_or(0) != 0
            {
                let what = format!("{key} has a weight");
                let problem =
                    Rule::InvalidSpec.refusal(mapping.place("spec.weight"), what, "remove it");
                report.add(problem.see(place(), "the Rollout names it here"));
            }
        }
    }
}
