//! Metrics whose Job the API server refuses, so that every measurement is an error.

use super::Site;
use crate::{
    check::Reporter,
    model::{
        Place, Rule,
        analysis::{Metric, has_tag},
        json::Json,
        names,
    },
    timeline::Quirks,
};

/// A Job is named `UID.METRIC.N`, in at most 63 characters.
const LONGEST_NAME: usize = 63 - 36 - "..1".len();

pub fn check(site: &Site, quirks: Quirks, report: &mut Reporter) {
    for metric in site.run.metrics.iter().filter(|metric| !metric.is_dry_run) {
        if let Some((place, what, remedy)) = flaw(metric, quirks) {
            let message = format!("{what}, so the API server refuses the metric's Job");
            report.add(site.used_by(Rule::AnalysisCannotPass.at(place, message, remedy)));
        }
    }
}

fn flaw(metric: &Metric, quirks: Quirks) -> Option<(Place, &'static str, String)> {
    let job = metric.spec.provider.get("job")?;
    let name = &metric.spec.name;
    if !name.is_empty() && !has_tag(name) {
        let place = metric.place().key("name");
        if !names::is_dns_subdomain(name) {
            let remedy = "use only lower-case letters, digits and dashes";
            return Some((place, "this cannot be part of a Job's name", remedy.into()));
        }
        if name.len() > LONGEST_NAME && !quirks.shortens_job_names {
            let remedy = format!("use at most {LONGEST_NAME} characters");
            return Some((place, "this makes the Job's name too long", remedy));
        }
    }
    let pod = job.at("spec.template.spec");
    let restarts_always = pod.is_object() && ["", "Always"].contains(&pod["restartPolicy"].text());
    restarts_always.then(|| {
        let place = metric
            .place()
            .field("provider.job.spec.template.spec.restartPolicy");
        let what = "`restartPolicy` is neither `Never` nor `OnFailure`";
        (place, what, "set `restartPolicy: Never`".into())
    })
}
