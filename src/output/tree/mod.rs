//! The rendered tree: files in memory, then the changes that they make, then a diff or a write.

mod apply;
mod compare;
mod lock;
mod marker;
mod temporary;

use std::collections::HashMap;

pub use apply::apply;
pub use compare::{Change, Prune, TreeDiff, compare};
pub use lock::Lock;

use super::{
    manifests::{self, FrameText},
    plan::{self, Plan, Timeline},
};
use crate::{
    check::CheckedApp,
    forecast::{Frame, RolloutPlan},
    model::{AppName, Failure, FrameName, Key, Object, Problem, Result, Scenario},
};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Layout {
    /// A file for each frame
    #[default]
    Files,
    /// A folder for each frame, with a file for each object
    Dirs,
}

/// The files of one Rollout.
pub struct Folder {
    /// From the output folder, as every path here is.
    pub path: String,
    app: AppName,
    pub files: Vec<(String, String)>,
}

/// Whether a frame is written out: the ends are, and each frame whose objects differ from those of
/// the one before.
pub fn is_distinct(name: FrameName, is_same_as_before: bool) -> bool {
    let is_between = matches!(name, FrameName::Step(_) | FrameName::Round(_, 1..));
    !(is_between && is_same_as_before)
}

fn distinct(frames: &[Frame]) -> impl Iterator<Item = &Frame> {
    let befores = [None].into_iter().chain(frames.iter().map(Some));
    frames.iter().zip(befores).filter_map(|(frame, before)| {
        let is_same = before.is_some_and(|before| before.objects.same_as(&frame.objects));
        debug_assert!(
            before.is_none_or(|before| is_same
                == (FrameText::of(&before.objects) == FrameText::of(&frame.objects))),
            "`render --all` compares the texts, and would print other frames"
        );
        is_distinct(frame.moment.name, is_same).then_some(frame)
    })
}

/// A file that is to go has only its path, so these read back what [`Folder`] wrote into it.
impl Change<'_> {
    pub fn is_timeline(&self) -> bool {
        self.path.ends_with(".md")
    }

    /// `[SCENARIO/]FRAME`.
    pub fn frame(&self) -> &str {
        let below = self.path.get(self.folder.len() + 1..);
        let below = below.unwrap_or(&self.path).trim_end_matches(".yaml");
        match below.rsplit_once('/') {
            // With a folder for each frame, the last part names an object.
            Some((frame, last)) if last.parse::<FrameName>().is_err() => frame,
            _ => below,
        }
    }
}

/// The parts of [`Change::frame`]. The promotion's scenario is "".
pub fn scenario_and_frame(frame: &str) -> (&str, Option<FrameName>) {
    let (scenario, frame) = frame.rsplit_once('/').unwrap_or(("", frame));
    (scenario, frame.parse().ok())
}

impl Folder {
    /// The names that lead from the output folder to a Rollout's.
    fn parts<'a>(
        app: &'a AppName,
        namespace: &'a str,
        name: &'a str,
    ) -> impl Iterator<Item = &'a str> {
        app.parts().chain([namespace, name])
    }

    /// `scenarios` are those beside `promote`, which every folder has.
    pub fn new(
        checked: &CheckedApp,
        plan: &RolloutPlan,
        scenarios: &[Scenario],
        layout: Layout,
    ) -> Result<Folder> {
        let app = &checked.forecast.app.name;
        let key = plan.rollout.key();
        let parts = Folder::parts(app, &key.namespace, &key.name);
        let path = Vec::from_iter(parts.map(|part| marker::safe_name(part, ""))).join("/");
        let mut folder = Folder {
            path,
            app: app.clone(),
            files: Vec::new(),
        };
        let mut timelines = Vec::new();
        let others = scenarios.iter().filter(|one| **one != Scenario::Promote);
        for &scenario in [Scenario::Promote].iter().chain(others) {
            let frames = checked.forecast.frames(plan, scenario)?;
            for frame in distinct(&frames) {
                match (scenario, frame.moment.name) {
                    (Scenario::Promote, name) => folder.add_frame(&name.file_stem(), frame, layout),
                    (_, name @ FrameName::Round(..)) => {
                        folder.add_frame(&format!("{scenario}/{name}"), frame, layout)
                    }
                    _ => {}
                }
            }
            timelines.push(Timeline::new(checked, plan, scenario, &frames));
        }
        folder.add("README.md", &plan::markdown(&Plan::new(timelines)));
        Ok(folder)
    }

    fn add_frame(&mut self, stem: &str, frame: &Frame, layout: Layout) {
        let objects = Vec::from_iter(frame.objects.objects());
        match layout {
            Layout::Files if objects.is_empty() => {}
            Layout::Files => {
                let body = manifests::written(objects.into_iter());
                self.add(&format!("{stem}.yaml"), &body);
            }
            Layout::Dirs => {
                for object in &objects {
                    let name = file_name(&object.key, &objects);
                    let body = manifests::written([*object].into_iter());
                    self.add(&format!("{stem}/{name}"), &body);
                }
            }
        }
    }

    fn add(&mut self, name: &str, body: &str) {
        let path = format!("{}/{name}", self.path);
        debug_assert!(marker::may_be_generated(&path));
        let text = marker::line(&path, &self.app) + body;
        self.files.push((path, text));
    }
}

/// It has the namespace only where another of the frame's objects would take the same name.
fn file_name(key: &Key, objects: &[&Object]) -> String {
    let is_namesake =
        |other: &Key| other != key && other.name == key.name && other.kind == key.kind;
    let kind = key.kind.to_string().to_lowercase();
    let stem = if objects.iter().any(|other| is_namesake(&other.key)) {
        format!("{kind}-{}.{}", key.namespace, key.name)
    } else {
        format!("{kind}-{}", key.name)
    };
    marker::safe_name(&stem, ".yaml")
}

/// Refuses paths that would be one on a disk that ignores case.
fn check_paths(folders: &[Folder]) -> Result<(), Failure> {
    let mut seen = HashMap::new();
    let mut clashes = Vec::new();
    for folder in folders {
        for (path, _) in &folder.files {
            if let Some(other) = seen.insert(path.to_lowercase(), path) {
                let message = format!("{other} and {path} would be one file where case is ignored");
                clashes.push(Problem::new(
                    message,
                    "rename one of the two apps or objects",
                ));
                break;
            }
        }
    }
    Failure::of(clashes)
}
