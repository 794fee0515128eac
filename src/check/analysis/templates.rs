//! What keeps the templates of one analysis from being merged into a run.

use std::collections::HashMap;

use super::{Role, Site, Stage};
use crate::{
    check::Reporter,
    model::{
        Place, Rollout, Rule,
        analysis::{Analysis, MetricPattern, Template, has_tag},
        words,
    },
};

/// The two lists that pick metrics by a pattern.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum List {
    DryRun,
    Retention,
}

impl List {
    const ALL: [List; 2] = [List::DryRun, List::Retention];

    fn field(self) -> &'static str {
        match self {
            List::DryRun => "dryRun",
            List::Retention => "measurementRetention",
        }
    }

    fn in_analysis(self, analysis: &Analysis) -> &[MetricPattern] {
        match self {
            List::DryRun => &analysis.dry_run,
            List::Retention => &analysis.measurement_retention,
        }
    }

    fn in_template(self, template: &Template) -> &[MetricPattern] {
        match self {
            List::DryRun => &template.spec.dry_run,
            List::Retention => &template.spec.measurement_retention,
        }
    }
}

pub type StepPatterns<'a> = HashMap<(List, &'a str), Place>;

/// The patterns of all steps. Validation merges each with the templates of every analysis.
pub fn step_patterns(rollout: &Rollout) -> StepPatterns<'_> {
    let mut patterns = HashMap::new();
    for (index, step) in rollout.steps().iter().enumerate() {
        let Some(analysis) = &step.analysis else {
            continue;
        };
        for list in List::ALL {
            for pattern in list.in_analysis(analysis) {
                let place = rollout.step_place(index).key("analysis").key(list.field());
                patterns.insert((list, pattern.metric_name.as_str()), place);
            }
        }
    }
    patterns
}

pub fn check(site: &Site, step_patterns: &StepPatterns, report: &mut Reporter) {
    let run = &site.run;
    if let Some(place) = run.cycle.clone() {
        let message =
            "this template is nested in itself, and the controller follows it until it crashes";
        let remedy = "remove the entry";
        report.add(site.used_by(Rule::AnalysisTemplate.at(place, message, remedy)));
    }
    if !run.analysis.has_templates() {
        return check_empty(site, report);
    }
    if run.is_whole() && run.metrics.is_empty() {
        let what = "the templates of this analysis have no metric";
        report.add(Stage::Start.fault(site.place.clone(), what, "add one under `spec.metrics`"));
    }
    check_metric_names(site, report);
    for list in List::ALL {
        check_patterns(site, list, step_patterns, report);
    }
}

fn check_empty(site: &Site, report: &mut Reporter) {
    let remedy = "list a `templateName` under `templates`, or remove the analysis";
    let place = site.place.clone();
    report.add(if site.is_awaited {
        let message =
            "this analysis names no template, so the rollout waits for a run that never starts";
        Rule::AnalysisInvalid.at(place, message, remedy)
    } else {
        let message = "this analysis names no template, so it never runs";
        Rule::GateSkipped.at(place, message, remedy)
    });
}

/// Names are compared as written when the templates are merged, and again with their arguments.
fn check_metric_names(site: &Site, report: &mut Reporter) {
    let mut as_written = HashMap::new();
    let mut as_filled = HashMap::new();
    let written = site.run.templates.iter().flat_map(|one| &one.spec.metrics);
    for (written, metric) in written.zip(&site.run.metrics) {
        let twins = (
            as_written.insert(&written.name, metric),
            as_filled.insert(&metric.spec.name, metric),
        );
        let (stage, first) = match twins {
            (Some(first), _) => (site.merge_stage(), first),
            (None, Some(first)) => (Stage::Start, first),
            (None, None) => continue,
        };
        let what = format!(
            "two metrics of one analysis are named `{}`",
            metric.spec.name
        );
        let problem = stage.fault(metric.place().key("name"), what, "rename one");
        report.add(site.used_by(problem.see(first.place().key("name"), "the other")));
    }
}

fn check_patterns(site: &Site, list: List, step_patterns: &StepPatterns, report: &mut Reporter) {
    let field = list.field();
    let mut patterns = Vec::new();
    for template in &site.run.templates {
        for (index, pattern) in list.in_template(template).iter().enumerate() {
            let place = template.object.place("spec").key(field).index(index);
            patterns.push((pattern, place, site.merge_stage()));
        }
    }
    if site.is_validated() {
        for (pattern, place, _) in &patterns {
            if let Some(other) = step_patterns.get(&(list, &pattern.metric_name)) {
                let what = format!("a step and a template both list `{}`", pattern.metric_name);
                let remedy = format!("keep it under `{field}` in one of them");
                let problem = Stage::Validation.fault(other.clone(), what, remedy);
                report.add(problem.see(place.clone(), "listed here too"));
            }
        }
    }
    let of_templates = patterns.len();
    for (index, pattern) in list.in_analysis(&site.run.analysis).iter().enumerate() {
        let stage = match site.role {
            Role::Step | Role::Experiment => site.merge_stage(),
            Role::Background | Role::Promotion => Stage::Creation,
        };
        patterns.push((pattern, site.place.clone().key(field).index(index), stage));
    }

    let mut seen = HashMap::new();
    for (index, (pattern, place, stage)) in patterns.into_iter().enumerate() {
        let name = &pattern.metric_name;
        match seen.insert(name, index) {
            // A step's clash with a template is told above.
            Some(first)
                if site.role == Role::Step && first < of_templates && of_templates <= index => {}
            Some(_) => {
                let what = format!("`{field}` lists `{name}` twice for one analysis");
                report.add(stage.fault(place, what, "remove one"));
            }
            None if matches_nothing(site, pattern) => {
                let what = format!("`{name}` under `{field}` matches no metric");
                let names = site.run.metrics.iter().map(|metric| &*metric.spec.name);
                report.add(Stage::Start.fault(place, what, words::choices(name, names)));
            }
            None => {}
        }
    }
}

fn matches_nothing(site: &Site, pattern: &MetricPattern) -> bool {
    let matches = pattern.matcher();
    let mut names = site.run.metrics.iter().map(|metric| &metric.spec.name);
    site.run.is_whole() && !names.any(|name| has_tag(name) || matches(name))
}
