//! x
mod forecast;
mod model;
mod read;
mod router;
mod timeline;
mod traffic;
mod yaml;
