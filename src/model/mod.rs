//! The words of the domain: objects, Rollouts, frames and problems. Nothing here reads or writes.

pub mod annotation;
mod app;
mod app_name;
mod blue_green;
mod canary;
pub mod duration;
mod frame;
pub mod ingress;
pub mod json;
pub mod limits;
pub mod names;
mod object;
mod place;
mod problem;
mod quantity;
mod rollout;
mod rule;
pub mod selector;
mod step;
pub mod template;
mod version;
pub mod words;

pub use app::App;
pub use app_name::AppName;
pub use blue_green::BlueGreen;
pub use canary::{Canary, CanaryRollout, Side};
pub use frame::{Event, FrameName, Scenario, StepRef};
pub use object::{Key, Kind, Object};
pub use place::{Document, Outline, Place, Segment, Span};
pub use problem::{Failure, Problem, Result};
pub use rollout::{Rollout, Strategy, short_hash};
pub use rule::{Effect, Rule, Severity};
pub use step::{CanaryScale, Completion, HeaderRoute, MirrorRoute, Step, StringMatch};
pub use version::Version;
