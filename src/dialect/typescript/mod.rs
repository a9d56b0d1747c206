//! TypeScript and JavaScript, and their servers.

mod projects;
mod rename;
mod server;
mod tsserver;

pub use server::TypeScript;
