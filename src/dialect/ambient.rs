//! The ways in which a file bears on others, or is read by them, that its imports do not show.

use std::path::Path;

pub use super::c::is_header;
pub use super::go::embed::Embeddings;
use super::syntax::Source;
pub use super::typescript::{Roots, loads_no_code};
use crate::config::catalogue::CATALOGUE;

/// Whether a project holds what its files import, so that one import can bring globals to them all.
pub fn imports_shape_project(file: &Path) -> bool {
    CATALOGUE.family_of(file) == Some("typescript")
}

/// The lines of such a file that load global declarations.
pub fn directives(source: &Source) -> impl Iterator<Item = &str> {
    source.as_str().lines().filter(|line| line.starts_with("///") && line.contains("<reference"))
}

/// Whether this file's mere presence decides how the modules around it are found.
pub fn marks_a_package(file: &Path) -> bool {
    file.ends_with("__init__.py") || file.ends_with("__init__.pyi")
}
