//! Arguments that have no value or two, and tags that no argument fills.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Role, Site, Stage};
use crate::{
    check::Reporter,
    model::{
        Place, Problem,
        analysis::{Arguments, FieldError, Template, field_of, tags},
        json::Json,
        words,
    },
};

pub fn check(site: &Site, report: &mut Reporter) {
    check_fields(site, report);
    check_declarations(site, report);
    for template in &site.run.templates {
        check_tags(site, template, report);
    }
}

fn check_fields(site: &Site, report: &mut Reporter) {
    let passed = &site.run.analysis.args;
    let paths = passed.iter().enumerate();
    let paths: Vec<_> = paths
        .filter_map(|(index, argument)| Some((index, argument.field_path()?)))
        .collect();
    for &(index, path) in &paths {
        let Err(error) = field_of(site.rollout, path) else {
            continue;
        };
        let (stage, remedy) = match error {
            FieldError::Unsupported => (unsupported_stage(site), metadata_remedy(path)),
            // The controller keeps the error of the last path only, and passes "" for the others.
            _ if paths.last() != Some(&(index, path)) => continue,
            FieldError::NotScalar => (Stage::Creation, "name one string or number".into()),
            FieldError::Missing => (Stage::Creation, "name a field that the Rollout has".into()),
        };
        let place = site.place.clone().key("args").index(index);
        let place = place.field("valueFrom.fieldRef.fieldPath");
        report.add(stage.fault(place, format!("`{path}` cannot be resolved"), remedy));
    }
}

/// Outside the steps, validation drops all passed arguments and then may miss one of them.
fn unsupported_stage(site: &Site) -> Stage {
    let mut declared = site.run.templates.iter().flat_map(|one| &one.spec.args);
    let defaults = Arguments::merge(declared.clone(), &[], site.rollout);
    let needs_one = declared.any(|one| one.value_from.is_none() && defaults.lacks_value(&one.name));
    if needs_one || matches!(site.role, Role::Step | Role::Experiment) {
        Stage::Validation
    } else {
        Stage::Creation
    }
}

fn metadata_remedy(path: &str) -> String {
    for map in ["metadata.labels", "metadata.annotations"] {
        if let Some(key) = path.strip_prefix(map).filter(|key| key.len() > 1) {
            let key = key.trim_matches(['.', '[', ']', '"', '\'']);
            return format!("write `{map}['{key}']`");
        }
    }
    "under `metadata`, use `name`, `namespace`, `uid`, `labels['KEY']` or `annotations['KEY']`"
        .into()
}

fn check_declarations(site: &Site, report: &mut Reporter) {
    let run = &site.run;
    let mut defaults = HashMap::new();
    for template in &run.templates {
        for (index, argument) in template.spec.args.iter().enumerate() {
            let name = &argument.name;
            let place = template.object.place("spec.args").index(index);
            if run.is_whole() && run.arguments.lacks_value(name) {
                report.add(no_value(site, template, index));
            }
            let Some(value) = &argument.value else {
                continue;
            };
            if argument.value_from.is_some() && site.is_validated_alone() {
                let what = format!("the argument `{name}` has both `value` and `valueFrom`");
                let problem = Stage::Validation.fault(place.clone(), what, "remove one");
                report.add(site.used_by(problem));
            }
            let (first, first_place) = defaults.entry(name).or_insert((value, place.clone()));
            if *first != value {
                let what = format!("one analysis gets two defaults for the argument `{name}`");
                let remedy = "rename the argument in one template; passing a value does not help";
                let problem = site.merge_stage().fault(place, what, remedy);
                report.add(site.used_by(problem.see(first_place.clone(), "the other default")));
            }
        }
    }
}

fn no_value(site: &Site, template: &Template, index: usize) -> Problem {
    let argument = &template.spec.args[index];
    let name = &argument.name;
    let passed = site.run.analysis.args.iter().map(|one| one.name.as_str());
    let unused = passed.filter(|name| !site.run.arguments.declares(name));
    let (stage, remedy) = match (&argument.value_from, words::nearest(name, unused)) {
        (Some(_), _) => (
            Stage::Start,
            "pass it in `args`; a template's own `fieldRef` is never read".into(),
        ),
        (None, Some(typo)) => (
            site.merge_stage(),
            format!("in `args`, rename `{typo}` to `{name}`"),
        ),
        (None, None) => (site.merge_stage(), "pass it in `args`".into()),
    };
    let place = site.place_of(template);
    let problem = stage.fault(place, format!("the argument `{name}` has no value"), remedy);
    problem.see(
        template.object.place("spec.args").index(index),
        "declared here",
    )
}

/// A template that is not validated alone may use what a fellow template declares.
fn check_tags(site: &Site, template: &Template, report: &mut Reporter) {
    if !site.is_validated_alone() && !site.run.is_whole() {
        return;
    }
    let own = template.spec.args.iter().map(|one| one.name.as_str());
    let declared: HashSet<_> = own.clone().collect();
    let (stage, is_declared): (_, &dyn Fn(&str) -> bool) = if site.is_validated_alone() {
        (Stage::Validation, &|name| declared.contains(name))
    } else {
        (Stage::Start, &|name| site.run.arguments.declares(name))
    };
    let metrics = template.object.value.at("spec.metrics");
    let root = || template.object.place("spec.metrics");
    each_text(metrics, &root, &mut |text, place| {
        for (_, tag) in tags(text) {
            let remedy = match tag.strip_prefix("args.") {
                Some(name) if is_declared(name) => continue,
                Some(name) => match words::nearest(name, own.clone()) {
                    Some(meant) => format!("did you mean `args.{meant}`?"),
                    None => format!("add `- name: {name}` to this template's `args`"),
                },
                None => "a tag is `{{args.NAME}}`, and a metric can hold no other `{{`".into(),
            };
            let what = format!("no argument fills `{{{{{}}}}}`", words::one_line(tag));
            report.add(site.used_by(stage.fault(place(), what, remedy)));
        }
    });
}

type Locate<'a> = &'a dyn Fn() -> Place;

/// Visits every string below a value.
fn each_text(value: &Value, place: Locate, visit: &mut dyn FnMut(&str, Locate)) {
    if let Value::String(text) = value {
        visit(text, place);
    }
    for (index, item) in value.items().iter().enumerate() {
        each_text(item, &|| place().index(index), visit);
    }
    for (key, entry) in value.entries() {
        each_text(entry, &|| place().key(key), visit);
    }
}
