//! The files that cargo builds though they are not among the workspace's sources: those behind a symlink,
//! and those of a dependency at a path outside.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::workspace::paths::resolved;
use crate::workspace::search::files_at;
use crate::workspace::text::Text;
use crate::workspace::{Workspace, paths};

const MANIFEST: &str = "Cargo.toml";

pub fn is_cargo_input(file: &Path) -> bool {
    file.extension().is_some_and(|own| own == "rs") || file.ends_with(MANIFEST)
}

/// Each under the name by which cargo reaches it.
pub fn files_beyond(workspace: &Workspace, sources: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let with_code: HashSet<_> =
        sources.iter().filter(|file| !file.ends_with(MANIFEST)).filter_map(|file| file.parent()).collect();
    let mut files = Vec::new();
    for link in workspace.links() {
        let may_be_module = link.parent().is_some_and(|folder| with_code.contains(folder));
        if is_cargo_input(&link) {
            files.push(link);
        } else if (may_be_module || link.join(MANIFEST).is_file()) && !link.starts_with(paths::real(&link)) {
            files.extend(inputs_below(&link));
        }
    }

    let mut manifests: Vec<_> =
        sources.iter().chain(&files).filter(|file| file.ends_with(MANIFEST)).cloned().collect();
    let mut seen = HashSet::new();
    while let Some(manifest) = manifests.pop() {
        for package in packages_named_by(&manifest) {
            if !package.starts_with(&workspace.root) && seen.insert(paths::real(&package)) {
                manifests.push(package.join(MANIFEST));
                files.extend(inputs_below(&package));
            }
        }
    }
    files
}

fn inputs_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = files_at(folder);
    files.retain(|file| is_cargo_input(file));
    files
}

/// Those at a relative path, in any of its tables.
fn packages_named_by(manifest: &Path) -> Vec<PathBuf> {
    let table = Text::read(manifest).ok().and_then(|text| toml::from_str::<toml::Table>(text.as_str()).ok());
    let (mut tables, mut packages) = (Vec::from_iter(&table), Vec::new());
    while let Some(table) = tables.pop() {
        tables.extend(table.values().filter_map(toml::Value::as_table));
        if let Some(written) = table.get("path").and_then(toml::Value::as_str)
            && Path::new(written).is_relative()
        {
            packages.push(resolved(&manifest.with_file_name(""), written));
        }
    }
    packages.retain(|package| package.join(MANIFEST).is_file());
    packages
}
