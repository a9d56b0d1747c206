//! What differs between servers and between languages, with a file or a folder for each family.

mod biome;
mod c;
mod compiler;
mod dependent_projects;
mod go;
mod hidden_uses;
mod outside;
mod overrides;
mod plain;
mod python;
mod registry;
mod rust;
mod server;
pub mod spelling;
mod typescript;

pub use compiler::{Compiler, Contents};
pub use registry::compiler_for;
pub use server::{LanguageServer, RunningServer};
