//! One row for each Rollout, with which a plan of many begins.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{
    Change, Timeline,
    facts::{self, HARM},
    verdict::UPDATES,
};
use crate::{
    change::Risk,
    model::{AppName, Severity, duration, words},
};

/// Up to this many Rollouts are quicker to read than a list of them.
const FEW: usize = 3;

#[derive(Serialize)]
pub struct Summary {
    pub title: String,
    #[serde(skip)]
    pub app: AppName,
    pub change: Option<ChangeSummary>,
    pub strategy: &'static str,
    pub router: String,
    pub steps: Option<usize>,
    pub gates: usize,
    pub manual_gates: usize,
    /// None if no scenario reaches the promotion.
    pub least_time: Option<String>,
    /// The most of any scenario.
    pub peak_pods: i64,
    pub errors: usize,
    pub warnings: usize,
    /// Those that its findings break, for the page to search.
    pub rules: BTreeSet<&'static str>,
    /// The first harm that a scenario does: "stalls in abort@5".
    pub harm: Option<String>,
    #[serde(skip)]
    pub rank: Rank,
}

/// What a reviewer must see first is the least. The fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    is_riskless: bool,
    risk: Option<Risk>,
    has_no_error: bool,
    is_unchanged: bool,
    update: Option<usize>,
    is_harmless: bool,
    has_no_warning: bool,
}

#[derive(Serialize)]
pub struct ChangeSummary {
    /// As the JSON has it.
    pub update: String,
    pub headline: &'static str,
    pub is_empty: bool,
    pub is_risky: bool,
}

/// The rows for a text, which has none for a few Rollouts.
pub fn of_many(rollouts: &[Vec<&Timeline>]) -> Vec<Summary> {
    if rollouts.len() <= FEW {
        return Vec::new();
    }
    let mut summaries: Vec<_> = rollouts.iter().map(|one| Summary::of(one)).collect();
    summaries.sort_by_key(|summary| summary.rank);
    summaries
}

impl Summary {
    pub fn of(scenarios: &[&Timeline]) -> Summary {
        let first = scenarios[0];
        let count = |severity| {
            let findings = first.findings.iter();
            findings
                .filter(|remark| remark.finding.severity() == severity)
                .count()
        };
        let harm = |timeline: &&Timeline| {
            let label = facts::harms(timeline).first()?.label.to_lowercase();
            Some(format!("{label} in {}", timeline.scenario))
        };
        let harm = scenarios.iter().find_map(harm);
        let errors = count(Severity::Error);
        let warnings = count(Severity::Warning);
        let change = first.change.as_ref();
        let risk = change.and_then(|change| change.risks.first().copied());
        let rank = Rank {
            is_riskless: risk.is_none(),
            risk,
            has_no_error: errors == 0,
            is_unchanged: change.is_none_or(Change::is_empty),
            update: change.and_then(|change| UPDATES.iter().position(|one| *one == change.update)),
            is_harmless: harm.is_none(),
            has_no_warning: warnings == 0,
        };
        Summary {
            title: first.title(),
            app: first.app.clone(),
            change: change.map(|change| ChangeSummary {
                update: change.update.to_string(),
                headline: change.headline(),
                is_empty: change.is_empty(),
                is_risky: !change.risks.is_empty(),
            }),
            strategy: first.steps.map_or("blue-green", |_| "canary"),
            router: words::list(&first.routers),
            steps: first.steps,
            gates: first.gates.list.len(),
            manual_gates: first.gates.manual_gates.len(),
            least_time: first
                .is_promoted()
                .then(|| duration::spell(first.gates.least_seconds)),
            peak_pods: scenarios.iter().map(|one| one.peak_pods).max().unwrap_or(0),
            errors,
            warnings,
            rules: first.findings.iter().map(|remark| remark.rule).collect(),
            harm,
            rank,
        }
    }

    /// "1 error", "stalls in abort@5" and "2 warnings", each with how bad it is.
    pub fn findings(&self) -> Vec<(Severity, String)> {
        let count = |count, severity: Severity| {
            (count > 0).then(|| (severity, words::count(count, &severity.to_string())))
        };
        let all = [
            count(self.errors, Severity::Error),
            self.harm.clone().map(|harm| (HARM, harm)),
            count(self.warnings, Severity::Warning),
        ];
        all.into_iter().flatten().collect()
    }
}
