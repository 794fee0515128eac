//! The findings that a change brings: those that its base does not have.

use std::{collections::HashMap, sync::Arc};

use crate::{
    change::AppChange,
    check::{CheckedApp, Depth},
    forecast::Forecast,
    model::{Finding, Key, Rule},
};

/// Adds each new error and warning to the sentences of the Rollouts that it bears on.
/// Each side comes with the rules that it ignores.
pub fn tell(
    change: &mut AppChange,
    before: (&Arc<Forecast>, &[Rule]),
    (after, ignored): (&Forecast, &[Rule]),
) {
    let after = Forecast::new(after.app.clone(), after.assumptions.clone());
    let mut brought = findings(after.into(), ignored);
    brought.retain(Finding::is_told_in_plan);
    drop_known(&mut brought, before);
    brought.iter().for_each(|finding| change.add(finding));
}

/// A side that cannot be checked has none.
fn findings(forecast: Arc<Forecast>, ignored: &[Rule]) -> Vec<Finding> {
    let checked = CheckedApp::new(forecast, Depth::Scenarios, ignored);
    checked.map(|checked| checked.findings).unwrap_or_default()
}

/// Each finding of the base excuses one, so that a second copy of an old mistake is still new.
pub fn drop_known(found: &mut Vec<Finding>, (base, ignored): (&Arc<Forecast>, &[Rule])) {
    if found.is_empty() {
        return;
    }
    let mut excuses = HashMap::<_, usize>::new();
    for finding in &findings(base.clone(), ignored) {
        *excuses.entry(identity(finding)).or_default() += 1;
    }
    found.retain(|finding| match excuses.get_mut(&identity(finding)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
}

/// With no line and no number, as both move when a step or a comment is added.
fn identity(finding: &Finding) -> (Rule, Option<Key>, String) {
    let (rule, object, gist) = finding.claim();
    let words = gist.replace(|c: char| c.is_ascii_digit(), "");
    (rule, object.cloned(), words)
}
