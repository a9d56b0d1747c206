//! How Go's packages follow a move. A folder takes its import path along. A file that changes folders
//! changes packages, and takes its declarations along.

mod file;
mod imports;
mod packages;

use std::path::Path;

use super::syntax::{Go, clause};
use crate::dialect::moving::{Findings, Moving, Relocation, qualifying_uses, stem};
use crate::dialect::syntax::Word;
use crate::error::Result;
use packages::{import_path, is_name};

impl Moving for Go {
    fn update(&self, relocation: &Relocation, findings: &mut Findings) -> Result<()> {
        if relocation.from.is_dir() {
            move_folder(relocation, findings);
            Ok(())
        } else {
            file::change_package(relocation, findings)
        }
    }

    fn is_anchored(&self, path: Word) -> bool {
        path.line().starts_with("//go:embed ") && path.source.as_str()[..path.start].ends_with([' ', '"'])
    }
}

fn move_folder(relocation: &Relocation, findings: &mut Findings) {
    let Relocation { from, to, .. } = *relocation;
    // A module that moves whole keeps its import paths.
    let (Some(old_path), false) = (import_path(from), from.join("go.mod").is_file()) else { return };
    let Some(new_path) = import_path(to) else { return };
    let (old_name, new_name) = (stem(from), stem(to));

    // The package follows its folder's name if it did so before.
    let mut is_renamed = false;
    for source in relocation.sources_of("go").filter(|source| source.path.parent() == Some(from)) {
        let Some(name) = clause(source) else { continue };
        let own = name.as_str().strip_suffix("_test").unwrap_or(name.as_str());
        if own == old_name && own != new_name && own != "main" && is_name(&new_name) {
            findings.replace(source, name.start..name.start + own.len(), &new_name);
            is_renamed = true;
        }
    }
    for source in relocation.sources_of("go") {
        let specs = imports::read(source);
        let mut changes = imports::Changes::default();
        for spec in &specs {
            let Ok(inner) = Path::new(spec.path).strip_prefix(&old_path) else { continue };
            let is_nested_module = inner.ancestors().any(|part| from.join(part).join("go.mod").is_file());
            if is_nested_module {
                continue;
            }
            let mut alias = spec.alias;
            if is_renamed && alias.is_none() && spec.path == old_path {
                match qualifying_uses(source, &old_name, &new_name, |at| imports::is_in_header(source, at)) {
                    Some(uses) => {
                        for word in uses {
                            findings.replace(source, word.range(), &new_name);
                        }
                    }
                    None => alias = Some(&old_name),
                }
            }
            let path = format!("{new_path}{}", &spec.path[old_path.len()..]);
            changes.replaced.push((spec.range.start, imports::spell(alias, &path)));
        }
        changes.apply(source, &specs, findings);
    }
    packages::update_mentions(relocation, &old_path, &new_path, findings);
}
