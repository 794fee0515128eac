//! Conditions that take a list from Prometheus for a number, or a number for a list.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::Site;
use crate::{
    check::Reporter,
    model::{Rule, json::Json},
};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// `result` itself beside a number, or in a function that takes a number.
static AS_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let before = r"(^|[\s(!&|])result\s*([<>]=?|[=!]=)\s*(-?[\d.]|\{\{)";
    let after = r"\d\s*([<>]=?|[=!]=)\s*result\s*($|[)&]|\|\||and\b|or\b)";
    let inside = r"\b(isNaN|isInf|asFloat|asInt)\(\s*result\s*\)";
    regex(&[before, after, inside].join("|"))
});
static AS_LIST: LazyLock<Regex> = LazyLock::new(|| regex(r"\bresult\s*\[|\blen\(\s*result\s*\)"));
/// The start of a series, or of a function of one.
static SERIES: LazyLock<Regex> = LazyLock::new(|| regex(r"^[\s(\d.*/+-]*[A-Za-z_]{2}"));
/// The only functions of PromQL that give a number.
static SCALAR: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(scalar|time|pi)\s*\("));

#[derive(Clone, Copy)]
enum Answer {
    List,
    Number,
}

pub fn check(site: &Site, report: &mut Reporter) {
    for metric in site.run.metrics.iter().filter(|metric| !metric.is_dry_run) {
        let Some(prometheus) = metric.spec.provider.get("prometheus") else {
            continue;
        };
        let conditions = [
            ("successCondition", &metric.spec.success_condition),
            ("failureCondition", &metric.spec.failure_condition),
        ];
        let query = site.run.arguments.fill(prometheus["query"].text());
        let (misuse, what, remedy) = match answer(&query, prometheus["rangeQuery"].is_object()) {
            Some(Answer::List) => (
                &AS_NUMBER,
                "the query gives a list and the condition takes it for a number",
                "write `result[0]`, or `all(result, # < LIMIT)` for every value",
            ),
            Some(Answer::Number) => (
                &AS_LIST,
                "the query gives a number and the condition takes it for a list",
                "compare `result` itself",
            ),
            None => continue,
        };
        for (field, condition) in conditions {
            if finds(misuse, condition) {
                let message = format!("{what}, so every measurement is an error");
                let place = metric.place().key(field);
                report.add(site.used_by(Rule::AnalysisCannotPass.at(place, message, remedy)));
            }
        }
    }
}

fn finds(pattern: &Regex, text: &str) -> bool {
    pattern.is_match(text).unwrap_or(false)
}

/// What a query gives, where its text leaves no doubt.
fn answer(query: &str, is_range: bool) -> Option<Answer> {
    if is_range || (finds(&SERIES, query) && !finds(&SCALAR, query)) {
        return Some(Answer::List);
    }
    let inner = query.trim().strip_prefix("scalar(")?.strip_suffix(')')?;
    let mut depth = 0_usize;
    for character in inner.chars() {
        match character {
            '(' => depth += 1,
            ')' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    Some(Answer::Number)
}
