//! TypeScript and JavaScript, and their servers.

mod astro;
mod components;
mod conventions;
mod framework;
mod grammar;
mod heirs;
mod imports;
mod inputs;
mod keys;
mod moving;
mod navtree;
mod packages;
mod projects;
pub mod proxies;
mod refactor;
mod rename;
mod roots;
mod server;
mod sveltekit;
mod syntax;
mod tsserver;
mod unchecked;
mod values;
mod vue;

pub use framework::FrameworkServer;
pub use moving::update_aliases;
pub use roots::Roots;
pub use server::TypeScript;
pub use syntax::Scripts;
pub use unchecked::{broken_imports, is_plain_script, loads_no_code};
