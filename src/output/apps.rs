//! The list of `rollcast apps`.

use serde::Serialize;

use super::diagnostic::cite;
use super::{JSON_VERSION, Paint, paint};
use crate::{
    model::{AppName, Failure, words},
    read::{config::AppConfig, display},
    yaml::locate,
};

#[derive(Serialize)]
pub struct Listed<'a> {
    name: &'a AppName,
    namespace: Option<&'a str>,
    sources: Vec<String>,
    file: Option<&'a str>,
    line: Option<usize>,
    /// Why it cannot be built, be it skipped or broken.
    skipped: Option<String>,
    broken: bool,
}

impl<'a> Listed<'a> {
    pub fn new(app: &'a AppConfig, obstacle: Option<Failure>) -> Listed<'a> {
        let description = &app.description;
        let paths = || {
            description
                .sources
                .iter()
                .map(|source| display(&source.path))
                .collect()
        };
        let spot = app.place.as_ref().map(locate);
        Listed {
            name: &description.name,
            namespace: description.namespace.as_deref(),
            sources: app
                .discovered
                .as_ref()
                .map_or_else(paths, |found| found.sources.clone()),
            file: spot.as_ref().map(|spot| spot.file),
            line: spot.and_then(|spot| spot.line),
            broken: obstacle.as_ref().is_some_and(|failure| !failure.is_skip()),
            skipped: obstacle.map(|failure| failure.summary()),
        }
    }

    fn row(&self) -> Vec<String> {
        let cells = [
            self.name.as_str(),
            self.namespace.unwrap_or("-"),
            &self.sources.join(", "),
            &self
                .file
                .map_or("-".into(), |file| cite(file, self.line, None)),
        ];
        cells.map(words::printable).into()
    }
}

pub fn json(apps: &[Listed]) -> String {
    super::json(&serde_json::json!({"version": JSON_VERSION, "apps": apps}))
}

pub fn text(apps: &[Listed], paint: Paint) -> String {
    let (skipped, built): (Vec<_>, Vec<_>) = apps.iter().partition(|app| app.skipped.is_some());
    let mut text = String::new();
    if !built.is_empty() {
        let heading = ["APP", "NAMESPACE", "SOURCES", "FROM"]
            .map(String::from)
            .into();
        let rows: Vec<_> = [heading]
            .into_iter()
            .chain(built.iter().map(|app| app.row()))
            .collect();
        let mut lines = paint::columns(&rows, &[]);
        lines[0] = paint.text(paint::BOLD, &lines[0]);
        text += &(lines.join("\n") + "\n\n");
    }
    for app in &skipped {
        let row = app.row();
        let reason = app.skipped.as_deref().unwrap_or_default();
        let label = if app.broken { "Broken" } else { "Skipped" };
        let label = paint.text(paint::YELLOW, label);
        text += &format!("{label} {} ({})\n", row[0], row[3]);
        text += &(paint.labelled(paint::DIM, "  ", reason) + "\n");
    }
    text += &words::count(apps.len(), "app");
    let broken = skipped.iter().filter(|app| app.broken).count();
    for (count, word) in [(skipped.len() - broken, "skipped"), (broken, "broken")] {
        if count > 0 {
            text += &format!(", {count} {word}");
        }
    }
    text + ".\n"
}
