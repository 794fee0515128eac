//! The one printer of problems and findings, in a compiler's style.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use super::{Paint, paint};
use crate::{
    check::Finding,
    model::{Key, Place, Problem, Severity, words::printable},
    yaml::locate,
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
    let mut title = level.primary_title(printable(&problem.message));
    if let Some(id) = id {
        title = title.id(id);
    }
    let mut group = Group::with_title(title);
    if let Some(place) = &problem.place {
        group = group.elements(excerpt(place, AnnotationKind::Primary, ""));
    }
    for (place, label) in &problem.related {
        group = group.elements(excerpt(place, AnnotationKind::Context, label));
    }
    if let Some(quote) = &problem.quote {
        let lines: Vec<_> = quote.lines().map(printable).collect();
        group = group.element(Level::NOTE.with_name("it says").message(lines.join("\n")));
    }
    let help = problem.advice_with(printable);
    let report = [group.element(Level::HELP.message(help))];
    let renderer = if paint.0 {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.term_width(paint::WIDTH).render(&report) + "\n\n"
}

fn excerpt<'a>(place: &'a Place, kind: AnnotationKind, label: &'a str) -> Vec<Element<'a>> {
    let spot = locate(place);
    let file = printable(spot.file);
    let is_secret = spot.document.is_secret();
    let Some(line) = spot.line else {
        let origin = Origin::path(printable(&file_and_line(place)));
        let shown = [printable(spot.text.trim()), label.into()].join("  ");
        let built = Level::NOTE
            .with_name("built")
            .message(shown.trim_end().to_owned());
        let built = (!is_secret).then(|| built.into());
        return [origin.into()].into_iter().chain(built).collect();
    };
    if is_secret {
        let origin = Origin::path(file).line(line).char_column(spot.column);
        return vec![origin.into()];
    }
    let label = Some(label).filter(|label| !label.is_empty());
    let annotation = kind.span(spot.marked).label(label);
    let snippet = Snippet::source(spot.text).path(file).line_start(line);
    vec![snippet.fold(false).annotation(annotation).into()]
}

/// Where a tool's output has no line in its source, the object stands for the line.
pub fn file_and_line(place: &Place) -> String {
    let spot = locate(place);
    cite(spot.file, spot.line, place.object.as_ref())
}

/// `file_and_line`, of a place that is located already.
pub fn cite(file: &str, line: Option<usize>, object: Option<&Key>) -> String {
    match (line, object) {
        (Some(line), _) => format!("{file}:{line}"),
        (None, Some(object)) => format!("{file} ({object}, as built)"),
        (None, None) => format!("{file} (as built)"),
    }
}
