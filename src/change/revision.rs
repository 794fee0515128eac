//! Why the controller takes the pod template for another revision.

use serde_json::Value;

use super::{
    Effect, Sides,
    fields::{Difference, differences},
};
use crate::model::{Image, json::Json, template};

/// More reasons than these tell a reviewer nothing new.
const MOST: usize = 6;

pub fn effects(sides: &Sides) -> Vec<Effect> {
    let [before, after] = [&sides.before, &sides.after].map(|side| side.template());
    if template::keeps_revision(before, after) {
        return Vec::new();
    }
    let [before, after] = [before, after].map(template::normalised);
    let mut found = differences(&before, &after);
    found.sort_by_key(|one| one.path.last().is_none_or(|field| field != "image"));
    let mut reasons: Vec<_> = found.iter().take(MOST).map(reason).collect();
    match found.len() {
        0 => reasons.push("a list in the pod template has another order".into()),
        1..=MOST => {}
        all => reasons.push(format!("and {} more in the pod template", all - MOST)),
    }
    let owner = &sides.after.rollout.template_owner().key;
    let effect = |reason| Effect::reason(reason).about(owner);
    reasons.into_iter().map(effect).collect()
}

fn reason(difference: &Difference) -> String {
    let path: Vec<_> = difference.path.iter().map(String::as_str).collect();
    match path[..] {
        [
            "spec",
            "containers" | "initContainers",
            container,
            ref rest @ ..,
        ] => in_container(container, rest, difference),
        ["metadata", "labels", key] => difference.named(&format!("pod label {key}")),
        ["metadata", "annotations", key] => difference.named(&format!("pod annotation {key}")),
        ["spec", ref rest @ ..] => difference.named(&format!("pod {}", rest.join("."))),
        _ => difference.named(&format!("pod template {}", difference.field())),
    }
}

fn in_container(container: &str, path: &[&str], difference: &Difference) -> String {
    match path {
        [] => difference.named(&format!("container {container}")),
        ["image"] => image(container, difference.before, difference.after),
        ["env", variable, ..] => difference.named(&format!("env {variable} of {container}")),
        _ => difference.named(&format!("{} of {container}", path.join("."))),
    }
}

/// Only the tags, if the repository is the same.
fn image(container: &str, before: &Value, after: &Value) -> String {
    let (old_repository, old_version) = split_image(before.text());
    let (repository, version) = split_image(after.text());
    if old_repository == repository && old_version != version {
        format!("image {container}: {old_version} → {version}")
    } else {
        format!("image {container}: {} → {}", before.text(), after.text())
    }
}

/// The repository, and the tag with the start of any digest.
fn split_image(image: &str) -> (&str, String) {
    let image = Image::parse(image);
    let start = |digest: &str| -> String { digest.chars().take("sha256:".len() + 12).collect() };
    let version = match (image.tag, image.digest.map(start)) {
        (Some(tag), None) => tag.into(),
        (Some(tag), Some(digest)) => format!("{tag}@{digest}"),
        (None, None) => "no tag".into(),
        (None, Some(digest)) => digest,
    };
    (image.repository, version)
}
