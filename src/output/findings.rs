//! The report of `check`: text, JSON, GitHub's annotations and SARIF.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{JSON_VERSION, Paint, diagnostic, paint};
use crate::{
    check::Finding,
    model::{AppName, Place, Problem, Rule, Severity, words},
    yaml::locate,
};

/// A finding, and its app.
pub type Found = (AppName, Finding);

/// What was checked, and what was found in it.
#[derive(Default)]
pub struct Report {
    pub apps: usize,
    pub rollouts: usize,
    /// Findings that are left out, as the base has them too.
    pub in_base: usize,
    /// Apps that are not checked, as their inputs are the same in the base.
    pub unchanged_apps: usize,
    pub found: Vec<Found>,
}

impl Report {
    pub fn add(&mut self, other: Report) {
        self.apps += other.apps;
        self.rollouts += other.rollouts;
        self.in_base += other.in_base;
        self.found.extend(other.found);
    }
}

#[derive(Default, Serialize)]
struct Position<'a> {
    file: &'a str,
    /// None in built input whose line is not known.
    line: Option<usize>,
    column: Option<usize>,
    object: Option<&'a str>,
}

fn position(place: &Place) -> Position<'_> {
    let spot = locate(place);
    Position {
        file: spot.file,
        line: spot.line,
        column: spot.line.map(|_| spot.column),
        object: place.object.as_deref(),
    }
}

fn position_of(finding: &Finding) -> Position<'_> {
    finding
        .problem
        .place
        .as_ref()
        .map(position)
        .unwrap_or_default()
}

/// By file and line, as a reader goes through them.
pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|finding| {
        let Position {
            file, line, column, ..
        } = position_of(finding);
        (file.to_owned(), line, column)
    });
}

pub fn text(report: &Report, paint: Paint) -> String {
    let mut text = String::new();
    for (app, finding) in &report.found {
        let mut finding = finding.clone();
        if report.apps > 1 {
            finding.problem = finding.problem.about(app.as_str());
        }
        text += &diagnostic::finding(&finding, paint);
    }
    text += &tally(report, paint);
    text += &format!(" in {}", words::count(report.rollouts, "Rollout"));
    if report.apps > 1 {
        text += &format!(" of {} apps", report.apps);
    }
    if report.in_base > 0 {
        let known = words::count(report.in_base, "finding");
        text += &format!("; not shown: {known} in the base too");
    }
    if report.unchanged_apps > 0 {
        let unchanged = words::count(report.unchanged_apps, "unchanged app");
        text += &format!("; not checked: {unchanged}");
    }
    text + ".\n"
}

fn tally(report: &Report, paint: Paint) -> String {
    let mut counts = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let findings = report.found.iter().map(|(_, finding)| finding);
        let count = findings.filter(|one| one.severity() == severity).count();
        if count > 0 {
            let count = words::count(count, &severity.to_string());
            counts.push(paint.text(paint::style_of(severity), &count));
        }
    }
    match (counts.is_empty(), report.rollouts) {
        (true, 0) => "Nothing to report".into(),
        (true, _) => paint.text(paint::GREEN, "No findings"),
        (false, _) => counts.join(", "),
    }
}

/// A clean report of the wrong folder must not pass for a clean Rollout.
pub fn no_rollout(paint: Paint) -> String {
    let problem = Problem::new(
        "there is no Rollout in the input, so no step was checked",
        "name the folder, chart or overlay that holds the Rollout",
    );
    diagnostic::warning(&problem, paint)
}

#[derive(Serialize)]
struct FindingJson<'a> {
    rule: &'static str,
    severity: String,
    message: &'a str,
    remedy: String,
    #[serde(flatten)]
    position: Position<'a>,
    app: &'a AppName,
    frames: Vec<String>,
    related: Vec<Related<'a>>,
}

#[derive(Serialize)]
struct Related<'a> {
    message: &'a str,
    #[serde(flatten)]
    position: Position<'a>,
}

pub fn json(found: &[Found]) -> String {
    #[derive(Serialize)]
    struct ReportJson<'a> {
        version: u32,
        findings: Vec<FindingJson<'a>>,
    }
    let findings = found.iter().map(|(app, finding)| FindingJson {
        rule: finding.rule.info().id,
        severity: finding.severity().to_string(),
        message: &finding.problem.message,
        remedy: finding.problem.advice(),
        position: position_of(finding),
        app,
        frames: finding.frames.iter().map(ToString::to_string).collect(),
        related: finding
            .problem
            .related
            .iter()
            .map(|(place, message)| Related {
                message,
                position: position(place),
            })
            .collect(),
    });
    super::json(&ReportJson {
        version: JSON_VERSION,
        findings: findings.collect(),
    })
}

/// Workflow commands, escaped so that no text can end one or start another.
pub fn github(found: &[Found]) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |(_, finding): &Found| {
        let (
            Position {
                file, line, column, ..
            },
            problem,
        ) = (position_of(finding), &finding.problem);
        let level = if finding.severity() == Severity::Note {
            "notice".into()
        } else {
            finding.severity().to_string()
        };
        let text = data(&format!("{}\nhelp: {}", problem.message, problem.advice()));
        let at = line
            .zip(column)
            .map(|(line, column)| format!(",line={line},col={column}"));
        let at = at.unwrap_or_default();
        format!(
            "::{level} file={}{at},title={}::{text}\n",
            property(file),
            finding.rule.info().id
        )
    };
    found.iter().map(command).collect()
}

const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn sarif(found: &[Found]) -> String {
    // In a SARIF message, braces are placeholders and brackets are links.
    let message = |text: &str| json!({"text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")});
    let physical = |at: Position| {
        let mut location = json!({"artifactLocation": {"uri": utf8_percent_encode(at.file, NOT_IN_URI).to_string()}});
        if at.line.is_some() {
            location["region"] = json!({"startLine": at.line, "startColumn": at.column});
        }
        location
    };
    let rules = Rule::ALL.iter().map(|rule| rule.info()).map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.harm},
            "help": {"text": rule.remedy},
            "defaultConfiguration": {"level": rule.severity.to_string()},
        })
    });
    let results = found.iter().map(|(_, finding)| {
        let related = finding.problem.related.iter().enumerate();
        let related = related.map(|(id, (place, label))| json!({"id": id, "physicalLocation": physical(position(place)), "message": message(label)}));
        json!({
            "ruleId": finding.rule.info().id,
            "level": finding.severity().to_string(),
            "message": message(&format!("{}. To mend it: {}", finding.problem.message, finding.problem.advice())),
            "locations": [{"physicalLocation": physical(position_of(finding))}],
            "relatedLocations": related.collect::<Value>(),
        })
    });
    let tool = json!({"driver": {"name": "rollcast", "rules": rules.collect::<Value>()}});
    super::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "columnKind": "unicodeCodePoints", "results": results.collect::<Value>()}],
    }))
}
