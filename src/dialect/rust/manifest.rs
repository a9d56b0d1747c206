//! What a `Cargo.toml` says.

use std::path::Path;

use serde::Deserialize;

use crate::workspace::text::Text;

#[derive(Deserialize)]
struct CargoManifest {
    lib: Option<Named>,
    package: Option<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

/// The name by which code knows the library of the package around a folder.
pub fn crate_name(folder: &Path) -> Option<String> {
    let text = folder.ancestors().find_map(|folder| Text::read(&folder.join("Cargo.toml")).ok())?;
    let CargoManifest { lib, package } = toml::from_str(text.as_str()).ok()?;
    Some(lib.into_iter().chain(package).find_map(|named| named.name)?.replace('-', "_"))
}
