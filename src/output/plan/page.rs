//! The plan as one web page. Its markup, style and script are in `templates/`.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::{Plan, Pods, Remark, Timeline, view::View};
use crate::{
    output::{change, templates},
    yaml,
};

#[derive(Serialize)]
struct Page<'a> {
    /// The scenarios of each Rollout.
    rollouts: Vec<Vec<Section<'a>>>,
}

#[derive(Serialize)]
struct Section<'a> {
    view: View<'a>,
    peak: i64,
    frames: Vec<Panel<'a>>,
}

#[derive(Serialize)]
struct Panel<'a> {
    pods: &'a Pods,
    services: &'a BTreeMap<String, String>,
    stalled: Option<&'a str>,
    findings: Vec<&'a Remark>,
    manifests: Vec<Manifest>,
}

#[derive(Serialize)]
struct Manifest {
    object: String,
    summary: Vec<String>,
    /// Each line after its element: `ins`, `del` or `span`.
    lines: Vec<(&'static str, String)>,
}

pub fn page(plan: &Plan) -> String {
    let rollouts = plan
        .rollouts
        .chunk_by(|a, b| (&a.app, &a.namespace, &a.name) == (&b.app, &b.namespace, &b.name));
    templates::render(
        "page.html",
        &Page {
            rollouts: rollouts
                .map(|scenarios| scenarios.iter().map(section).collect())
                .collect(),
        },
    )
}

fn section(timeline: &Timeline) -> Section<'_> {
    let frames = timeline.frames.iter().enumerate().map(|(index, frame)| {
        let before: Vec<_> = timeline.frames[index.saturating_sub(1)]
            .objects
            .iter()
            .map(Arc::as_ref)
            .collect();
        Panel {
            pods: &frame.pods,
            services: &frame.services,
            stalled: frame.stalled.as_deref(),
            findings: timeline
                .findings
                .iter()
                .filter(|finding| finding.frames.contains(&frame.name))
                .collect(),
            manifests: frame
                .objects
                .iter()
                .map(|object| manifest(object, &before))
                .collect(),
        }
    });
    Section {
        view: View::of(timeline),
        peak: timeline.peak_pods.max(1),
        frames: frames.collect(),
    }
}

fn manifest(object: &Value, before: &[&Value]) -> Manifest {
    let edit = change::edits(before, &[object]).into_iter().next();
    let edit = edit.filter(|edit| edit.after().is_some());
    let old = edit.map_or(Some(object), change::Edit::before);
    let (old_text, new_text) = (
        old.map(yaml::write).unwrap_or_default(),
        yaml::write(object),
    );
    let diff = TextDiff::from_lines(&old_text, &new_text);
    let lines = diff.iter_all_changes().map(|line| {
        let element = match line.tag() {
            ChangeTag::Insert => "ins",
            ChangeTag::Delete => "del",
            ChangeTag::Equal => "span",
        };
        (element, line.value().trim_end_matches('\n').into())
    });
    Manifest {
        object: change::Edit::Added(object).title(),
        summary: edit.map(change::Edit::summary).unwrap_or_default(),
        lines: lines.collect(),
    }
}
