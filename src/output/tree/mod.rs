//! The rendered tree: files in memory, then the changes that they make to a folder, then a diff or a write.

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
    manifests,
    plan::{self, Plan, Timeline},
};
use crate::{
    check::CheckedApp,
    forecast::{Frame, RolloutPlan},
    model::{AppName, Failure, FrameName, Problem, Result, Scenario},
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

/// The frames that get a file: the ends, and each one whose objects differ from the frame before.
pub fn distinct(frames: &[Frame]) -> impl Iterator<Item = &Frame> {
    let differs = |index: usize| !frames[index].objects.same_as(&frames[index - 1].objects);
    let is_kept = move |(index, frame): &(usize, &Frame)| match frame.moment.name {
        FrameName::Step(_) | FrameName::Round(_, 1..) => differs(*index),
        _ => true,
    };
    frames
        .iter()
        .enumerate()
        .filter(is_kept)
        .map(|(_, frame)| frame)
}

impl Folder {
    /// `scenarios` are those beside `promote`, which every folder has.
    pub fn new(
        checked: &CheckedApp,
        plan: &RolloutPlan,
        scenarios: &[Scenario],
        layout: Layout,
    ) -> Result<Folder> {
        let (app, key) = (&checked.forecast.app.name, plan.rollout.key());
        let parts = app.parts().chain([&*key.namespace, &*key.name]);
        let path = parts
            .map(|part| marker::safe_name(part, ""))
            .collect::<Vec<_>>()
            .join("/");
        let mut folder = Folder {
            path,
            app: app.clone(),
            files: Vec::new(),
        };
        let mut timelines = Vec::new();
        for &scenario in [Scenario::Promote]
            .iter()
            .chain(scenarios.iter().filter(|one| **one != Scenario::Promote))
        {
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
        let objects = frame.objects.objects();
        if layout == Layout::Files && objects.clone().next().is_some() {
            self.add(
                &format!("{stem}.yaml"),
                &manifests::written(objects.clone(), ""),
            );
        }
        for object in objects.clone().filter(|_| layout == Layout::Dirs) {
            let key = &object.key;
            let has_namesake = objects.clone().any(|other| {
                other.key != *key && other.key.name == key.name && other.key.kind == key.kind
            });
            let namespace = if has_namesake {
                format!("{}.", key.namespace)
            } else {
                String::new()
            };
            let name = marker::safe_name(
                &format!(
                    "{}-{namespace}{}",
                    key.kind.to_string().to_lowercase(),
                    key.name
                ),
                ".yaml",
            );
            self.add(
                &format!("{stem}/{name}"),
                &manifests::written([object].into_iter(), ""),
            );
        }
    }

    fn add(&mut self, name: &str, body: &str) {
        let path = format!("{}/{name}", self.path);
        let text = marker::line(&path, &self.app) + body;
        self.files.push((path, text));
    }
}

/// Refuses paths that would be one on a disk that ignores case.
fn check_paths(folders: &[Folder]) -> Result<(), Failure> {
    let mut seen = HashMap::new();
    let clashes = folders.iter().filter_map(|folder| {
        folder.files.iter().find_map(|(path, _)| {
            let other = seen.insert(path.to_lowercase(), path)?;
            Some(Problem::new(
                format!("{other} and {path} would be one file where case is ignored"),
                "rename one of the two apps or objects",
            ))
        })
    });
    Failure::of(clashes)
}
