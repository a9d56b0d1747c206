//! How Rust's modules follow a move.
//!
//! A module is known here by the folder that its submodules are in, whether or not that exists: `src` for a
//! crate's root, and `src/a` for both `src/a.rs` and `src/a/mod.rs`.

mod declaration;
mod paths;
mod tree;
mod uses;

use std::path::{Path, PathBuf};

use super::syntax::Rust;
use crate::dialect::moving::{Findings, Moving, Relocation, ServerRole, stem};
use crate::dialect::syntax::Word;
use crate::error::Result;
use tree::{Transfer, module_of};

impl Moving for Rust {
    /// The server renames a module where it stands, and knows the names that others pass on.
    fn server_role(&self, relocation: &Relocation) -> ServerRole {
        match Transfer::of(relocation) {
            Some(transfer) if transfer.keeps_parent() => ServerRole::Helps,
            _ => ServerRole::NotAsked,
        }
    }

    fn import_name(&self, file: &Path) -> String {
        if file.ends_with("mod.rs") { stem(&module_of(file)) } else { stem(file) }
    }

    /// The folder of its submodules, or for `mod.rs` what stands beside it.
    fn companions(&self, from: &Path, to: &Path) -> Vec<(PathBuf, PathBuf)> {
        let (old, new) = (module_of(from), module_of(to));
        if old == new || !old.is_dir() || new.starts_with(&old) || tree::is_crate_root(from) {
            return Vec::new();
        }
        if !from.starts_with(&old) && !to.starts_with(&new) {
            return vec![(old, new)];
        }
        let entries = old.read_dir().into_iter().flatten().flatten().filter(|entry| entry.path() != from);
        entries.map(|entry| (entry.path(), new.join(entry.file_name()))).collect()
    }

    fn folder_companions(&self, from: &Path, to: &Path) -> Vec<(PathBuf, PathBuf)> {
        let file = from.with_extension("rs");
        if file.is_file() { vec![(file, to.with_extension("rs"))] } else { Vec::new() }
    }

    fn update(&self, relocation: &Relocation, findings: &mut Findings) -> Result<()> {
        let Some(transfer) = Transfer::of(relocation) else { return Ok(()) };
        declaration::update(&transfer, findings)?;
        for source in &relocation.sources {
            if source.has_extension(&["rs"]) {
                paths::update(&transfer, source, findings);
            }
            paths::update_documentation(&transfer, source, findings);
        }
        Ok(())
    }

    fn is_anchored(&self, path: Word) -> bool {
        let before = path.source.as_str()[..path.start].strip_suffix('"').map(str::trim_end);
        let marks = ["include!(", "include_str!(", "include_bytes!(", "path ="];
        before.is_some_and(|before| {
            marks.iter().any(|mark| before.ends_with(mark))
                && (before.ends_with('(') || path.line().starts_with("#["))
        })
    }
}
