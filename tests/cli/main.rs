//! The real binary, as users run it.

mod argocd;
mod build;
mod check;
mod diff;
mod docs;
mod faults;
mod fuzz;
mod input;
mod integrations;
mod limits;
mod nodes;
mod page;
mod plan;
mod reading;
mod recordings;
mod released;
mod render;
mod repository;
mod route;
mod routers;
mod split;
mod support;
mod timeline;
mod tools;
