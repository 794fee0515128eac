//! The one printer of problems and findings, in a compiler's style.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use super::{Paint, paint};
use crate::{
    check::Finding,
    model::{Document, Place, Problem, Severity, words::printable},
    yaml::{Spot, locate},
};

/// Something that kept a job from being done.
pub fn problem(problem: &Problem, paint: Paint) -> String {
    render(problem, Severity::Error, None, paint)
}

/// Something that no rule covers, and that does not stop the job.
pub fn warning(problem: &Problem, paint: Paint) -> String {
    render(problem, Severity::Warning, None, paint)
}

pub fn finding(finding: &Finding, paint: Paint) -> String {
    render(
        &finding.problem,
        finding.severity(),
        Some(finding.rule.info().id),
        paint,
    )
}

pub fn note(text: &str, paint: Paint) -> String {
    format!(
        "{}: {}\n",
        paint.text(paint::style_of(Severity::Note), "note"),
        printable(text)
    )
}

fn render(problem: &Problem, severity: Severity, id: Option<&str>, paint: Paint) -> String {
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(printable(&problem.message));
    let mut group = Group::with_title(if let Some(id) = id {
        title.id(id)
    } else {
        title
    });
    let own = problem
        .place
        .iter()
        .map(|place| (place, AnnotationKind::Primary, ""));
    let related = problem
        .related
        .iter()
        .map(|(place, label)| (place, AnnotationKind::Context, label.as_str()));
    group = group.elements(
        own.chain(related)
            .map(|(place, kind, label)| excerpt(place, kind, label)),
    );
    if let Some(quote) = &problem.quote {
        let lines: Vec<_> = quote.lines().map(printable).collect();
        let is_secret = Document {
            text: quote.clone(),
            ..Document::default()
        }
        .is_secret();
        let said = if is_secret {
            "its message shows a Secret; run it yourself to read it".into()
        } else {
            lines.join("\n")
        };
        group = group.element(Level::NOTE.with_name("it says").message(said));
    }
    let report = [group.element(Level::HELP.message(printable(&problem.remedy)))];
    let renderer = if paint.0 {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.term_width(paint::WIDTH).render(&report) + "\n\n"
}

fn excerpt<'a>(place: &'a Place, kind: AnnotationKind, label: &'a str) -> Element<'a> {
    let Spot {
        file,
        line,
        column,
        text,
        marked,
    } = locate(place);
    let path = match (&place.object, place.document.is_built) {
        (Some(object), true) => format!("{file} ({object}, as built)"),
        (None, true) => format!("{file} (as built)"),
        (_, false) => file.into(),
    };
    if place.document.is_secret() {
        return Origin::path(printable(&path))
            .line(line)
            .char_column(column)
            .into();
    }
    let annotation = kind
        .span(marked)
        .label(Some(label).filter(|label| !label.is_empty()));
    Snippet::source(text)
        .path(printable(&path))
        .line_start(line)
        .fold(false)
        .annotation(annotation)
        .into()
}
