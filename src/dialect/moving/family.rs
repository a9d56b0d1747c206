//! The trait behind which families of languages differ in how their files name each other.

use std::path::{Path, PathBuf};

use super::findings::Findings;
use super::relocation::{Relocation, stem};
use crate::dialect::syntax::{Source, Word};
use crate::error::Result;

/// What a language server has to do with a move.
#[derive(Clone, Copy, PartialEq)]
pub enum ServerRole {
    /// Only it knows how the language imports files.
    Needed,
    /// Its edit comes first, if it has one.
    Helps,
    NotAsked,
}

pub trait Moving: Sync {
    fn server_role(&self, _relocation: &Relocation) -> ServerRole {
        ServerRole::NotAsked
    }

    /// The word by which other files import this one.
    fn import_name(&self, file: &Path) -> String {
        stem(file)
    }

    /// What has to move along with a file, and where to.
    fn companions(&self, _from: &Path, _to: &Path) -> Vec<(PathBuf, PathBuf)> {
        Vec::new()
    }

    /// The same for a folder that holds files of this family.
    fn folder_companions(&self, _from: &Path, _to: &Path) -> Vec<(PathBuf, PathBuf)> {
        Vec::new()
    }

    /// Finds what the move changes in the language's own ways to name a file, such as module names.
    fn update(&self, _relocation: &Relocation, _findings: &mut Findings) -> Result<()> {
        Ok(())
    }

    /// What a path in a file of this family has to become. `None` if it leads nowhere.
    fn follow(&self, path: &Path, relocation: &Relocation) -> Option<PathBuf> {
        relocation.follow(path)
    }

    /// Whether a path is surely read from its own file's folder, and not from where the program runs.
    fn is_anchored(&self, _path: Word) -> bool {
        false
    }

    /// Where code asks for a folder above its own file, and how many levels up that is.
    fn own_folders<'a>(&self, _source: &'a Source) -> Vec<(Word<'a>, usize)> {
        Vec::new()
    }

    /// Whether a path needs no quotes in code.
    fn has_bare_paths(&self) -> bool {
        false
    }

    /// The extensions of what is built from a file.
    fn products(&self) -> &'static [&'static str] {
        &[]
    }
}

/// Files that are named by their paths alone.
pub enum ByPath {
    /// Documents, data and settings.
    Data,
    Shell,
    /// Code in a language of which lspipe knows no more.
    Unknown,
}

impl Moving for ByPath {
    fn server_role(&self, _: &Relocation) -> ServerRole {
        match self {
            ByPath::Data | ByPath::Shell => ServerRole::NotAsked,
            ByPath::Unknown => ServerRole::Needed,
        }
    }

    /// Many languages let a file with one of these names stand for its folder.
    fn import_name(&self, file: &Path) -> String {
        match (stem(file).as_str(), file.parent()) {
            ("index" | "init" | "mod", Some(folder)) if matches!(self, ByPath::Unknown) => stem(folder),
            (name, _) => name.to_owned(),
        }
    }

    fn is_anchored(&self, path: Word) -> bool {
        match self {
            ByPath::Data => true,
            ByPath::Shell => path.as_str().starts_with('/') && path.line().contains("dirname"),
            ByPath::Unknown => false,
        }
    }

    fn has_bare_paths(&self) -> bool {
        !matches!(self, ByPath::Unknown)
    }
}
