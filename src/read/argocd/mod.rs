//! What Argo CD is told about an app, as a description: by an Application, or through the plugin.

mod application;
mod options;
pub mod plugin;
mod repository;
mod spec;
mod variables;

pub use application::describe;
pub use repository::Repository;
