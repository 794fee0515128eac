//! The report of `check`: text, JSON, GitHub's annotations and SARIF.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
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
    object: Option<String>,
}

fn position(place: &Place) -> Position<'_> {
    let spot = locate(place);
    Position {
        file: spot.file,
        line: spot.line,
        column: spot.line.map(|_| spot.column),
        object: place.object.as_ref().map(ToString::to_string),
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
    let one = |(app, finding): &Found| {
        let mut finding = finding.clone();
        if report.apps > 1 {
            finding.problem = finding.problem.about(app.as_str());
        }
        diagnostic::finding(&finding, paint)
    };
    // The first finding in a document parses it again, for its lines.
    let mut text: String = report.found.par_iter().map(one).collect();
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
    let findings = found.iter().map(|(app, finding)| {
        let related = finding.problem.related.iter();
        let related = related.map(|(place, message)| Related {
            message,
            position: position(place),
        });
        FindingJson {
            rule: finding.rule.info().id,
            severity: finding.severity().to_string(),
            message: &finding.problem.message,
            remedy: finding.problem.advice(),
            position: position_of(finding),
            app,
            frames: finding.frames.iter().map(ToString::to_string).collect(),
            related: related.collect(),
        }
    });
    super::json(&ReportJson {
        version: JSON_VERSION,
        findings: findings.collect(),
    })
}

/// GitHub's workflow commands.
pub fn github(found: &[Found]) -> String {
    found
        .iter()
        .map(|(_, finding)| workflow_command(finding))
        .collect()
}

fn workflow_command(finding: &Finding) -> String {
    let level = match finding.severity() {
        Severity::Note => "notice".into(),
        severity => severity.to_string(),
    };
    let at = position_of(finding);
    let file = within_command(at.file)
        .replace(':', "%3A")
        .replace(',', "%2C");
    let mut properties = format!("file={file}");
    if let Some((line, column)) = at.line.zip(at.column) {
        properties += &format!(",line={line},col={column}");
    }
    let title = finding.rule.info().id;
    let problem = &finding.problem;
    let text = within_command(&format!("{}\nhelp: {}", problem.message, problem.advice()));
    format!("::{level} {properties},title={title}::{text}\n")
}

/// Escaped so that no text can end a command or start another.
fn within_command(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn sarif(found: &[Found]) -> String {
    let rules = Value::from_iter(Rule::ALL.iter().map(|rule| sarif_rule(*rule)));
    let results = Value::from_iter(found.iter().map(|(_, finding)| sarif_result(finding)));
    super::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "rollcast", "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    }))
}

fn sarif_rule(rule: Rule) -> Value {
    let rule = rule.info();
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.harm},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": rule.severity.to_string()},
    })
}

fn sarif_result(finding: &Finding) -> Value {
    let problem = &finding.problem;
    let message = format!("{}. To mend it: {}", problem.message, problem.advice());
    let mut related = Vec::new();
    for (id, (place, label)) in problem.related.iter().enumerate() {
        related.push(json!({
            "id": id,
            "physicalLocation": sarif_location(&position(place)),
            "message": sarif_message(label),
        }));
    }
    json!({
        "ruleId": finding.rule.info().id,
        "level": finding.severity().to_string(),
        "message": sarif_message(&message),
        "locations": [{"physicalLocation": sarif_location(&position_of(finding))}],
        "relatedLocations": related,
    })
}

fn sarif_location(at: &Position) -> Value {
    let uri = utf8_percent_encode(at.file, NOT_IN_URI).to_string();
    let mut location = json!({"artifactLocation": {"uri": uri}});
    if at.line.is_some() {
        location["region"] = json!({"startLine": at.line, "startColumn": at.column});
    }
    location
}

/// In a SARIF message, braces are placeholders and brackets are links.
fn sarif_message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace('[', "\\[").replace(']', "\\]")})
}
