//! The report of `check`: text, JSON, GitHub's annotations and SARIF.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{JSON_VERSION, Paint, diagnostic, paint};
use crate::{
    check::Finding,
    model::{AppName, Place, Rule, Severity, words},
    yaml::locate,
};

/// A finding, and its app.
pub type Found = (AppName, Finding);

#[derive(Default, Serialize)]
struct Position<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    object: Option<&'a str>,
}

fn position(place: &Place) -> Position<'_> {
    let spot = locate(place);
    Position {
        file: spot.file,
        line: spot.line,
        column: spot.column,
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

pub fn text(found: &[Found], apps: usize, paint: Paint) -> String {
    let count = |severity: Severity| {
        let count = found
            .iter()
            .filter(|(_, finding)| finding.severity() == severity)
            .count();
        (count > 0).then(|| {
            paint.text(
                paint::style_of(severity),
                &words::count(count, &severity.to_string()),
            )
        })
    };
    let counts: Vec<_> = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter_map(count)
        .collect();
    let total = if counts.is_empty() {
        paint.text(paint::GREEN, "No findings")
    } else {
        counts.join(", ")
    };
    let scope = if apps > 1 {
        format!(" in {apps} apps")
    } else {
        String::new()
    };
    let each = found.iter().map(|(app, finding)| match apps {
        1 => diagnostic::finding(finding, paint),
        _ => diagnostic::finding(
            &Finding {
                problem: finding.problem.clone().about(app.as_str()),
                ..finding.clone()
            },
            paint,
        ),
    });
    format!("{}{total}{scope}.\n", each.collect::<String>())
}

#[derive(Serialize)]
struct FindingJson<'a> {
    rule: &'static str,
    severity: String,
    message: &'a str,
    remedy: &'a str,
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
    struct Report<'a> {
        version: u32,
        findings: Vec<FindingJson<'a>>,
    }
    let findings = found.iter().map(|(app, finding)| FindingJson {
        rule: finding.rule.info().id,
        severity: finding.severity().to_string(),
        message: &finding.problem.message,
        remedy: &finding.problem.remedy,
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
    super::json(&Report {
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
        let text = data(&format!("{}\nhelp: {}", problem.message, problem.remedy));
        format!(
            "::{level} file={},line={line},col={column},title={}::{text}\n",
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
        json!({
            "artifactLocation": {"uri": utf8_percent_encode(at.file, NOT_IN_URI).to_string()},
            "region": {"startLine": at.line, "startColumn": at.column},
        })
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
            "message": message(&format!("{}. To mend it: {}", finding.problem.message, finding.problem.remedy)),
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
