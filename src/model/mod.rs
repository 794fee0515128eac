//! The words of the domain: objects, Rollouts, frames and problems. Nothing here reads or writes.

pub mod analysis;
pub mod annotation;
mod app;
mod app_name;
mod application;
mod autoscaler;
mod blue_green;
mod canary;
mod config_ref;
pub mod duration;
mod field_filter;
mod frame;
mod gate;
mod image;
pub mod ingress;
pub mod json;
pub mod limits;
pub mod login;
pub mod names;
mod object;
mod place;
mod problem;
pub mod quantity;
mod report;
mod rollout;
mod rule;
pub mod secret;
pub mod selector;
mod service_role;
mod steered;
mod step;
pub mod template;
mod version;
pub mod well_known;
pub mod words;
mod workload;

pub use app::{App, namespace_unstated};
pub use app_name::AppName;
pub use application::Application;
pub use autoscaler::Autoscaler;
pub use blue_green::BlueGreen;
pub use canary::{Canary, CanaryRollout, Side, Threshold};
pub use config_ref::{ConfigRef, FETCHED_KEYS, config_entries, stored_data};
pub use field_filter::FieldFilter;
pub use frame::{At, Event, FrameName, Scenario};
pub use gate::{Gate, GateKind, Stopper};
pub use image::Image;
pub use object::{Key, Kind, Object};
pub use place::{Document, MadeBy, Outline, Place, Segment, Span, holds_secret};
pub use problem::{Failure, Problem, Result};
pub use report::{Finding, Report, Reporter};
pub use rollout::{Rollout, SizedBy, Strategy, experiment_infix, short_hash};
pub use rule::{BuildEffect, Rule, Severity};
pub use service_role::ServiceRole;
pub use steered::SteeredServices;
pub use step::{
    CanaryScale, CanarySize, Completion, HeaderRoute, MirrorRoute, PauseEnd, RouteChange, SpecRef,
    Step, StepKind, StringMatch, same_steps, steps_as_hashed,
};
pub use version::Version;
pub use workload::{WhyRunning, WorkloadPods};
