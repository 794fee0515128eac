//! x
mod forecast;
mod model;
mod router;
mod timeline;
mod yaml;
