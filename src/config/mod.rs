//! Which server serves a file, and how to start it. Knows nothing of running servers.

pub mod build;
pub mod caches;
pub mod catalogue;
pub mod component;
pub mod editorconfig;
mod entry;
mod files;
pub mod formatting;
mod grant;
mod key;
pub mod launch;
mod layering;
mod layers;
mod loaded;
pub mod marker;
pub mod marks;
pub mod notebook;
pub mod options;
pub mod placeholders;
pub mod program;
pub mod routing;
pub mod script;
pub mod server;
pub mod toolchains;
pub mod trust;
mod yaml;

pub use layers::Layers;
pub use loaded::Config;
