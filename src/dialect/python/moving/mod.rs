//! How Python's module names follow a move.
//!
//! A module is known here by its path without an extension, which for a package is its folder. Each name in
//! an import, an attribute or a string is resolved to such a path, and spelled anew if that path moves.

mod modules;
mod statements;
mod strings;

use std::path::{Path, PathBuf};

use super::syntax::Python;
use crate::dialect::moving::{Findings, Moving, Relocation, stem};
use crate::dialect::syntax::{Source, Word};
use crate::error::Result;
use crate::workspace::words::words;
use modules::Modules;

impl Moving for Python {
    fn import_name(&self, file: &Path) -> String {
        stem(&modules::module_of(file))
    }

    /// A module's stub.
    fn companions(&self, from: &Path, to: &Path) -> Vec<(PathBuf, PathBuf)> {
        let stub = from.with_extension("pyi");
        if stub != from && stub.is_file() { vec![(stub, to.with_extension("pyi"))] } else { Vec::new() }
    }

    fn update(&self, relocation: &Relocation, findings: &mut Findings) -> Result<()> {
        let modules = Modules::new(relocation);
        findings
            .created
            .extend(modules.new_packages.iter().map(|folder| (folder.join("__init__.py"), String::new())));
        for source in relocation.sources_of("python") {
            statements::update(&modules, source, findings)?;
        }
        for source in &relocation.sources {
            strings::update(&modules, source, findings);
        }
        for source in relocation.near_folder().iter().filter(|source| source.has_extension(&["py"])) {
            strings::doubt_computed(&modules, source, findings);
        }
        Ok(())
    }

    fn own_folders<'a>(&self, source: &'a Source) -> Vec<(Word<'a>, usize)> {
        let levels = |file: Word| {
            let line = file.line();
            let steps = words(line).filter(|word| ["parent", "dirname"].contains(word)).count();
            let index =
                line.split_once("parents[").and_then(|(_, rest)| rest.split(']').next()?.parse().ok());
            steps + index.map_or(0, |index: u8| usize::from(index) + 1)
        };
        let own = source.in_code("__file__").filter(|word| !word.is_member_access());
        own.map(|word| (word, levels(word))).filter(|(_, levels)| *levels > 0).collect()
    }

    fn is_anchored(&self, path: Word) -> bool {
        let Some(before) = path.source.as_str()[..path.start].strip_suffix(['"', '\'']) else { return false };
        let folders = [
            "(__file__).parent /",
            "(__file__).resolve().parent /",
            "(__file__).parent.joinpath(",
            "dirname(__file__),",
            "dirname(os.path.abspath(__file__)),",
        ];
        folders.iter().any(|folder| before.trim_end().ends_with(folder))
    }
}
