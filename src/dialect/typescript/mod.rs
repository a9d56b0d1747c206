//! TypeScript and JavaScript, and their servers.

mod inputs;
mod projects;
mod refactor;
mod rename;
mod server;
mod tsserver;

pub use server::TypeScript;
