//! The findings that a change brings: those that its base does not have.

use std::collections::HashMap;

use crate::{
    change::AppChange,
    check::{CheckedApp, Depth},
    forecast::Forecast,
    model::{Finding, Key, Rule, Severity},
};

/// Adds each new error and warning to the sentences of the Rollouts that it bears on.
/// Each side comes with the rules that it ignores.
pub fn tell(change: &mut AppChange, before: (&Forecast, &[Rule]), after: (&Forecast, &[Rule])) {
    let findings = |(forecast, ignored): (&Forecast, &[Rule])| {
        let again = Forecast::new(forecast.app.clone(), forecast.assumptions.clone());
        let checked = CheckedApp::new(again, Depth::Promotion, ignored);
        checked.map(|checked| checked.findings).unwrap_or_default()
    };
    let mut brought = findings(after);
    // A stale hold has a sentence of its own.
    brought.retain(|one| one.severity() > Severity::Note && one.rule != Rule::StaleHold);
    if !brought.is_empty() {
        drop_known(&mut brought, &findings(before));
    }
    brought.iter().for_each(|finding| change.add(finding));
}

/// Each known finding excuses one, so that a second copy of an old mistake is still new.
pub fn drop_known(findings: &mut Vec<Finding>, known: &[Finding]) {
    let mut excuses = HashMap::<_, usize>::new();
    for finding in known {
        *excuses.entry(identity(finding)).or_default() += 1;
    }
    findings.retain(|finding| match excuses.get_mut(&identity(finding)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
}

/// With no line and no number, as both move when a step or a comment is added.
fn identity(finding: &Finding) -> (Rule, Option<Key>, String) {
    let problem = &finding.problem;
    let object = problem
        .place
        .as_ref()
        .and_then(|place| place.object.clone());
    (
        finding.rule,
        object,
        problem.message.replace(|c: char| c.is_ascii_digit(), ""),
    )
}
