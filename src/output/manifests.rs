//! Objects as a YAML stream.

use std::{rc::Rc, sync::Arc};

use crate::{
    model::{AppName, Key, Object},
    read::{PREVIEW_OPENING, SKIP_MARKER},
    router::Cluster,
    yaml,
};

/// The first line of frames on stdout.
pub fn preview_header() -> String {
    format!(
        "{PREVIEW_OPENING} Applying it beside a live controller jams the rollout. {SKIP_MARKER}\n"
    )
}

/// Each object after a `---` line.
pub fn written<'a>(objects: impl Iterator<Item = &'a Object>) -> String {
    let mut text = String::new();
    for object in objects {
        text.push_str("---\n");
        yaml::append(&mut text, &object.value);
    }
    text
}

/// The YAML of each object of a frame.
#[derive(PartialEq)]
pub struct FrameText(Vec<String>);

impl FrameText {
    pub fn of(objects: &Cluster) -> FrameText {
        let texts = objects.objects().map(|object| yaml::write(&object.value));
        FrameText(texts.collect())
    }
}

/// Named frames for stdout, where a comment on each object says whose it is.
pub fn frames(app: &AppName, rollout: &Key, frames: &[(String, Rc<FrameText>)]) -> String {
    // Escaped, because YAML ends a comment at more characters than the newline.
    let owner = app.prefix() + &rollout.full_name();
    let owner = owner.escape_debug().to_string();
    let mut parts = Vec::with_capacity(64);
    for (name, frame) in frames {
        for object in &frame.0 {
            parts.extend(["---\n# ", &owner, " ", name, "\n", object]);
        }
    }
    parts.concat()
}

/// A whole app. A document whose objects are all untouched keeps its own text, comments included.
pub fn app(objects: &[Object]) -> String {
    // An object that was made from another, as a canary Ingress is, shares its origin and not its
    // text.
    let documents = objects.chunk_by(|a, b| {
        Arc::ptr_eq(&a.origin.document, &b.origin.document) && !Arc::ptr_eq(&a.origin, &b.origin)
    });
    let text = |objects: &[Object]| match &objects[0].origin.document {
        document if !document.is_json && objects.iter().all(Object::is_untouched) => {
            format!("---\n{}", document.text)
        }
        _ => written(objects.iter()),
    };
    documents.map(text).collect()
}
