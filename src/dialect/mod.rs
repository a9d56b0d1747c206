//! What differs between servers and between languages, with a file or a folder for each family.

pub mod ambient;
mod biome;
mod c;
mod compiler;
mod dart;
mod go;
pub mod grammar;
pub mod installed;
mod java;
pub mod moving;
mod outside;
pub mod packages;
mod plain;
mod projects;
mod python;
pub mod reading;
mod registry;
mod rust;
mod server;
mod signposts;
pub mod syntax;
mod typescript;
mod visible;
mod yaml;

pub use compiler::{Compiler, Contents};
pub use registry::{compiler_for, dependencies_of, grammar_of, import_name, moving_of, syntax_of};
pub use server::{LanguageServer, RunningServer};
pub use signposts::signposts;
pub use typescript::{broken_imports, is_plain_script, update_aliases};
pub use visible::visible_text;
