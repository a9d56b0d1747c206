//! The ways in which a file bears on others, or is read by them, that its imports do not show.

use std::path::Path;

pub use super::c::is_header;
pub use super::go::embed::Embeddings;
use super::syntax::Source;
pub use super::typescript::proxies::{is_proxy, with_proxies};
pub use super::typescript::{Roots, loads_no_code};
use crate::config::catalogue::CATALOGUE;

/// Whether a project holds what its files import, so that one import can bring globals to them all.
pub fn imports_shape_project(file: &Path) -> bool {
    CATALOGUE.family_of(file) == Some("typescript")
}

/// Whether a function's body can bring findings to other files, whatever result it declares. In Go those
/// are an initialisation cycle, which is an error within the folder, and warnings such as `printf`'s.
pub fn bodies_bear_on_others(file: &Path) -> bool {
    CATALOGUE.family_of(file) == Some("go")
}

/// The lines of a TypeScript file that load global declarations.
pub fn directives(source: &Source) -> impl Iterator<Item = &str> {
    source.as_str().lines().filter(|line| line.starts_with("///") && line.contains("<reference"))
}

/// Whether a folder can be imported just because it holds this file, however deep.
pub fn makes_folders_importable(file: &Path) -> bool {
    CATALOGUE.family_of(file) == Some("python")
}

/// Whether this file's mere presence decides how the modules around it are found.
pub fn marks_a_package(file: &Path) -> bool {
    file.ends_with("__init__.py") || file.ends_with("__init__.pyi")
}
