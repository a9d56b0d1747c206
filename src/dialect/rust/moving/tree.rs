//! The tree of modules, as the layout of files gives it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::dialect::moving::Relocation;
use crate::dialect::rust::manifest::crate_name;
use crate::dialect::syntax::{Source, Word};

/// Each file right inside one of these is a crate.
const TARGET_FOLDERS: [&str; 4] = ["tests", "examples", "benches", "src/bin"];

/// A module that gets another name or another parent.
pub struct Transfer<'a> {
    pub relocation: &'a Relocation<'a>,
    pub old: PathBuf,
    pub new: PathBuf,
    /// Its crate's root module.
    pub root: PathBuf,
    /// The name by which other crates know that crate.
    pub library: Option<String>,
    /// The files that declare it, each with the place of its name.
    pub declarations: Vec<(Arc<Source>, Range<usize>)>,
}

fn holds_targets(folder: &Path) -> bool {
    let is_in_package = |name: &&str| {
        let package = folder.ancestors().nth(Path::new(name).iter().count());
        folder.ends_with(name) && package.is_some_and(|package| package.join("Cargo.toml").is_file())
    };
    TARGET_FOLDERS.iter().any(is_in_package)
}

pub fn is_crate_root(file: &Path) -> bool {
    file.ends_with("lib.rs") || file.ends_with("main.rs") || file.parent().is_some_and(holds_targets)
}

pub fn module_of(file: &Path) -> PathBuf {
    match file.parent() {
        Some(folder) if file.ends_with("mod.rs") || is_crate_root(file) => folder.to_owned(),
        _ => file.with_extension(""),
    }
}

/// The root of the crate that a module is in.
pub fn root_of(module: &Path) -> Option<&Path> {
    let is_root = |folder: &&Path| {
        holds_targets(folder) || ["lib.rs", "main.rs"].iter().any(|file| folder.join(file).is_file())
    };
    module.ancestors().find(is_root)
}

pub fn exists(module: &Path) -> bool {
    module.is_dir() || module.with_extension("rs").is_file()
}

/// The files that hold a module's own items. Several crates may share a root.
pub fn files_of(relocation: &Relocation, module: &Path) -> Vec<Arc<Source>> {
    if holds_targets(module) {
        return relocation.read_folder(module, "rs");
    }
    let files =
        [module.with_extension("rs"), module.join("mod.rs"), module.join("lib.rs"), module.join("main.rs")];
    files.iter().filter_map(|file| relocation.read(file)).collect()
}

impl<'a> Transfer<'a> {
    /// `None` if no `mod` item declares what moves, or if it stays the same module.
    pub fn of(relocation: &'a Relocation<'a>) -> Option<Transfer<'a>> {
        let Relocation { from, to, .. } = *relocation;
        if from.is_file() && is_crate_root(from) {
            return None;
        }
        let (old, new) =
            if from.is_dir() { (from.to_owned(), to.to_owned()) } else { (module_of(from), module_of(to)) };
        let (parent, name) = (old.parent()?, old.file_name()?.to_str()?);
        let is_declaration = |word: &Word| {
            word.follows(&["mod"])
                && word.after().starts_with(';')
                && word.bracket().is_none_or(|(_, before)| before.is_none())
        };
        let mut declarations = Vec::new();
        for source in files_of(relocation, parent) {
            declarations.extend(
                source.in_code(name).filter(is_declaration).map(|word| (source.clone(), word.range())),
            );
        }
        if declarations.is_empty() || old == new {
            return None;
        }
        let root = root_of(parent)?.to_owned();
        let library = if root.join("lib.rs").is_file() { crate_name(&root) } else { None };
        Some(Transfer { relocation, library, root, old, new, declarations })
    }

    pub fn keeps_parent(&self) -> bool {
        self.old.parent() == self.new.parent()
    }

    /// The path from `start`, which is written as `head`, down to `module`.
    pub fn spell(head: &str, start: &Path, module: &Path) -> Option<String> {
        let names = module.strip_prefix(start).ok()?.iter().map(|name| name.to_string_lossy());
        let all: Vec<_> = [head.into()].into_iter().chain(names).filter(|name| !name.is_empty()).collect();
        Some(all.join("::"))
    }
}
