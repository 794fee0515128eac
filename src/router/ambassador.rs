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
            let message = "this names no Mapping, so the controller refuses the Rollout";
            report.add(Rule::InvalidSpec.at(place(), message, "name the stable Service's Mapping"));
        }
        for name in names.items() {
            let key = rollout.key().sibling(MAPPING, name.text());
            if let Some(mapping) = installed.app.get(&key)
                && mapping.value.at("spec.weight").as_i64().unwrap_or(0) != 0
            {
                let message = format!("{key} has a weight, so the controller refuses the Rollout");
                let problem =
                    Rule::InvalidSpec.at(mapping.place("spec.weight"), message, "remove it");
                report.add(problem.see(place(), "the Rollout names it here"));
            }
        }
    }
}
