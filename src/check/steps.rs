//! Steps that the controller refuses, and steps that do less than they seem to.

use std::{collections::HashSet, fmt::Display};

use super::{Reporter, canary::check_feature, remedies};
use crate::{
    forecast::RolloutPlan,
    model::{
        CanaryRollout, CanaryScale, CanarySize, Place, Problem, Rule, Step, duration,
        experiment_infix, names, words,
    },
    router::Feature,
    timeline::Quirks,
};

/// Nearly every pod template hash has nine or ten characters.
const SHORTEST_HASH: &str = "123456789";
const ONE_WAY: &str = "set exactly one of `exact`, `prefix` and `regex`";

pub fn check(rollout: &CanaryRollout, quirks: Quirks, report: &mut Reporter) {
    for (index, step) in rollout.steps().iter().enumerate() {
        let mut check = StepCheck {
            rollout,
            index,
            step,
            report,
        };
        check.kinds();
        check.values();
        check.route_names();
        check.header_matches();
        check.mirror_matches();
        check.experiment();
        check.experiment_services();
        check.features(quirks);
    }
}

pub fn no_step_moves_traffic(plan: &RolloutPlan) -> Option<Problem> {
    let rollout = &plan.rollout;
    let moves_traffic = |(index, step): (usize, &Step)| {
        plan.controller.asked_share(index) > 0.0 || step.routes().any(|route| route.sets)
    };
    let steps = rollout.steps();
    if !plan.controller.has_router() || steps.iter().enumerate().any(moves_traffic) {
        return None;
    }
    let scales = |step: &Step| {
        let size = step.set_canary_scale.and_then(CanaryScale::size);
        matches!(size, Some(CanarySize::Weight(_)))
    };
    let place = rollout.step_place(steps.iter().position(scales)?);
    let message = "`setCanaryScale` moves pods only, and no step sets a weight, \
                   so all traffic switches at once at the end";
    let remedy = "write `setWeight`, which moves both";
    Some(Rule::NoStepMovesTraffic.at(place.key("setCanaryScale"), message, remedy))
}

struct StepCheck<'a, 'r> {
    rollout: &'a CanaryRollout,
    index: usize,
    step: &'a Step,
    report: &'a mut Reporter<'r>,
}

impl StepCheck<'_, '_> {
    fn place(&self, path: &str) -> Place {
        self.rollout.step_place(self.index).field(path)
    }

    fn refuse(&mut self, place: Place, what: impl Display, remedy: impl Into<String>) {
        self.report
            .add(Rule::InvalidStep.refusal(place, what, remedy));
    }

    fn kinds(&mut self) {
        let step = self.step;
        if let Some([first, second]) = step.clash() {
            let what = format!("this step has both `{first}` and `{second}`");
            let remedy = remedies::SPLIT_STEP;
            self.refuse(self.place(second), what, remedy);
        }
        if step.deciding_kind().is_none() {
            let remedy = "give it one; a pause with no end is written `pause: {}`";
            self.refuse(self.place(""), "this step has no kind", remedy);
        }
    }

    fn values(&mut self) {
        let most = self.rollout.max_weight();
        if let Some(weight) = self.step.set_weight
            && !self.rollout.allows_weight(weight)
        {
            let what = format!("the weight {weight} is out of range");
            self.refuse(self.place("setWeight"), what, format!("use 0 to {most}"));
        }
        let pause = self.step.pause.as_ref();
        if let Some(written) = pause.and_then(|pause| pause.duration.as_ref())
            && duration::seconds(written).is_none()
        {
            let remedy = "write seconds, or units such as `30s`, `10m` or `24h`; there is no `d`";
            self.refuse(self.place("pause.duration"), "this is no duration", remedy);
        }
        let Some(scale) = self.step.set_canary_scale else {
            return;
        };
        let place = self.place("setCanaryScale");
        if self.rollout.canary.traffic_routing.is_none() {
            let what = "`setCanaryScale` needs `trafficRouting`";
            self.refuse(place, what, "use `setWeight`, or add a router");
        } else if scale.size().is_none() && !scale.match_traffic_weight {
            let message =
                "this `setCanaryScale` names no size, so the canary goes on following the weight";
            self.report
                .add(Rule::ScaleSetsNothing.breach(place, message));
        }
    }

    fn route_names(&mut self) {
        let canary = &self.rollout.canary;
        for change in self.step.routes() {
            if canary.traffic_routing.is_none() || canary.managed_routes.contains(change.name) {
                continue;
            }
            let name = change.name;
            let listed = words::list(&canary.managed_routes);
            let what = format!("the route `{name}` is not in `managedRoutes`");
            let remedy = format!(
                "add `- name: {name}` to trafficRouting.managedRoutes, which has: {listed}"
            );
            self.refuse(self.place(change.field).key("name"), what, remedy);
        }
    }

    fn header_matches(&mut self) {
        let Some(route) = &self.step.set_header_route else {
            return;
        };
        for (index, test) in route.matches.iter().enumerate() {
            let ways = test.header_value.ways();
            let place = self
                .place("setHeaderRoute.match")
                .index(index)
                .key("headerValue");
            if ways.len() != 1 {
                self.refuse(place, "this header has no one way to match", ONE_WAY);
            }
        }
    }

    fn mirror_matches(&mut self) {
        let Some(route) = &self.step.set_mirror_route else {
            return;
        };
        for (index, test) in route.matches.iter().enumerate() {
            for (field, value) in [("method", &test.method), ("path", &test.path)] {
                if value.as_ref().is_some_and(|value| value.ways().len() != 1) {
                    let place = self.place("setMirrorRoute.match").index(index).key(field);
                    self.refuse(
                        place,
                        format!("this {field} has no one way to match"),
                        ONE_WAY,
                    );
                }
            }
        }
    }

    /// None of this is validated with the Rollout, so it comes to light only at the step. The
    /// timeline does not run experiments, and takes each to pass.
    fn experiment(&mut self) {
        let Some(experiment) = &self.step.experiment else {
            return;
        };
        let mut names = HashSet::new();
        for (index, template) in experiment.templates.iter().enumerate() {
            let place = self.place("experiment.templates").index(index);
            // One that is left out is reported as a missing field.
            if template.spec_ref.is_some() && template.revision().is_none() {
                let message = "this names no revision, so the experiment never starts";
                let remedy = "write `stable` or `canary`";
                self.report
                    .add(Rule::ExperimentStalls.at(place.key("specRef"), message, remedy));
            } else if !names.insert(&template.name) {
                let message = "two templates have this name, so the experiment never starts";
                self.report.add(Rule::ExperimentStalls.at(
                    place.key("name"),
                    message,
                    "rename one",
                ));
            }
        }
        if let Some(written) = experiment.written_time()
            && duration::parse(written).is_none()
        {
            let message =
                format!("`{written}` is no duration, so the experiment's time is never up");
            let remedy = duration::WRITE_A_UNIT;
            self.report.add(Rule::ExperimentStalls.at(
                self.place("experiment.duration"),
                message,
                remedy,
            ));
        }
    }

    fn experiment_services(&mut self) {
        let rollout = self.rollout;
        let Some(experiment) = &self.step.experiment else {
            return;
        };
        for (index, template) in experiment.templates.iter().enumerate() {
            if template.weight.is_none() && template.service.is_none() {
                continue;
            }
            let place = self.place("experiment.templates").index(index);
            let infix = experiment_infix(SHORTEST_HASH, Some("2"));
            let service = rollout.experiment_service(self.index, template, &infix);
            if !names::is_dns_label(&service) {
                let (message, remedy) = bad_service_name(&service);
                self.report
                    .add(Rule::ExperimentService.at(place.key("name"), message, remedy));
            } else if template.weight.is_some() && !rollout.experiments_get_services() {
                let message = "the pod template lists no port, \
                               so this template gets no Service and its weight reaches nothing";
                let remedy = "add `ports` to the container";
                self.report
                    .add(Rule::ExperimentService.at(place.key("weight"), message, remedy));
            }
        }
    }

    fn features(&mut self, quirks: Quirks) {
        let mut needed = Vec::new();
        if self.step.set_header_route.is_some() {
            needed.push((Feature::HeaderRoutes, self.place(""), "setHeaderRoute"));
        }
        if self.step.set_mirror_route.is_some() {
            needed.push((Feature::MirrorRoutes, self.place(""), "setMirrorRoute"));
        }
        if let Some((index, ..)) = self.step.weighted_templates().next() {
            let template = self.place("experiment.templates").index(index);
            needed.push((Feature::ExperimentWeights, template, "weight"));
        }
        for (feature, parent, name) in needed {
            check_feature(
                self.rollout,
                feature,
                name,
                parent.key(name),
                Some(quirks),
                self.report,
            );
        }
    }
}

/// Why the API server refuses an experiment's Service, and the remedy.
fn bad_service_name(service: &str) -> (String, &'static str) {
    let (length, most) = (service.len(), names::LONGEST_LABEL);
    if length <= most {
        let message = "this template's Service gets no valid name, so the rollout aborts here";
        return (message.into(), names::DNS_LABEL_REMEDY);
    }
    let message = format!(
        "this template's Service gets a name of {length} characters or more, \
         and at over {most} the rollout aborts here"
    );
    (
        message,
        "shorten the template's name, or set a short `service.name`",
    )
}
