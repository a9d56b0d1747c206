//! Which of a folder's files are source files, and whether its changes are followed.
//!
//! What must hold: a source file is one that git tracks or does not ignore. Whatever else keeps a folder
//! out has a reason in `LeftOut`, so that it can be told. A folder's rules depend only on its parent's,
//! on the `Repository`, and on those of its own entries for which `decides_rules` holds.

use std::ffi::OsStr;
use std::path::Path;
use std::time::SystemTime;

use super::ignores::{Ignores, hides_everything, read_or_empty};
use super::paths;
use super::repository::Repository;
use super::stamp::Version;

const GITIGNORE: &str = ".gitignore";
const IGNORE: &str = ".ignore";
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// Whether an entry of this name can change the rules of the folder that holds it.
pub fn decides_rules(name: &OsStr) -> bool {
    [".git", GITIGNORE, IGNORE, CACHE_TAG].iter().chain(&paths::PACKAGE_MARKERS).any(|known| name == *known)
}

/// Why a folder holds no source files.
#[derive(Clone, Copy, PartialEq)]
pub enum LeftOut {
    /// Git ignores all of it, or it lies outside the workspace.
    Ignored,
    /// A `.ignore` file lists it.
    Listed,
    /// It holds installed packages or a cache.
    Packages,
    /// It is a repository of its own, or a submodule.
    Repository,
    /// The root is nobody's project, so only its own entries are listed.
    TooBroad,
}

#[derive(Clone, Default)]
pub struct FolderRules {
    /// The outermost reason, of this folder or one above it.
    pub left_out: Option<LeftOut>,
    /// Its changes are followed only if somebody asks. A nested repository's always are.
    pub on_request: bool,
    /// The nearest folder of packages or caches at or above this one, as its number of components.
    pub packages_depth: Option<usize>,
    /// Git ignores the folder, so only what it tracks counts.
    tracked_only: bool,
    too_broad: bool,
    gitignore: Ignores,
    ignore: Ignores,
    /// This folder's `.gitignore` and `.ignore`, if its patterns were read.
    read_from: Option<[Version; 2]>,
}

impl FolderRules {
    /// The rules of the root, before its entries are known.
    pub fn of_root(root: &Path) -> FolderRules {
        FolderRules { too_broad: paths::is_too_broad(root), ..FolderRules::default() }
    }

    pub fn outside() -> FolderRules {
        FolderRules { left_out: Some(LeftOut::Ignored), on_request: true, ..FolderRules::default() }
    }

    /// The rules of a folder in this one, before its entries are known.
    pub fn of_subfolder(&self, folder: &Path, repository: &Repository) -> FolderRules {
        let mut rules = FolderRules { read_from: None, ..self.clone() };
        if !self.on_request {
            rules.tracked_only |= self.gitignore.ignores(folder, true);
            if rules.tracked_only && !repository.tracks(folder) {
                rules.leave_out(LeftOut::Ignored);
            } else if self.ignore.ignores(folder, true) {
                rules.leave_out(LeftOut::Listed);
            } else if self.too_broad {
                rules.leave_out(LeftOut::TooBroad);
            }
        }
        if paths::holds_packages(folder.file_name().unwrap_or_default(), |_| false) {
            rules.leave_out_packages(folder);
        }
        rules
    }

    /// Takes in what a subfolder's entries show it to be. `has` tells whether it has one of some name.
    pub fn note_markers(&mut self, folder: &Path, has: impl Fn(&str) -> bool, repository: &Repository) {
        if has(CACHE_TAG) || paths::holds_packages(folder.file_name().unwrap_or_default(), &has) {
            if self.left_out.is_none()
                && !repository.tracks(folder)
                && hides_everything(&read_or_empty(&folder.join(GITIGNORE)))
            {
                self.leave_out(LeftOut::Ignored);
            }
            self.leave_out_packages(folder);
        }
        if has(".git") {
            self.left_out.get_or_insert(LeftOut::Repository);
        }
    }

    fn leave_out(&mut self, reason: LeftOut) {
        self.left_out.get_or_insert(reason);
        self.on_request = true;
    }

    fn leave_out_packages(&mut self, folder: &Path) {
        self.leave_out(LeftOut::Packages);
        self.packages_depth = Some(folder.components().count());
    }

    /// Whether `earlier`, which were this folder's rules under the same outer patterns, still hold.
    pub fn confirm(&self, earlier: &FolderRules, folder: &Path, has: impl Fn(&str) -> bool) -> bool {
        let standing = |rules: &FolderRules| {
            (rules.left_out, rules.on_request, rules.packages_depth, rules.tracked_only, rules.too_broad)
        };
        let is_current = |(name, version): (&str, Version)| {
            if has(name) { version.is_current(&folder.join(name)) } else { version == Version::Missing }
        };
        let are_current = |versions| [GITIGNORE, IGNORE].into_iter().zip(versions).all(is_current);
        standing(self) == standing(earlier) && earlier.read_from.is_none_or(are_current)
    }

    /// Adds the patterns that come from outside the tree. For the root, before `read_patterns`.
    pub fn add_excludes(&mut self, root: &Path, repository: &Repository) {
        for text in &repository.excludes.texts {
            self.gitignore = self.gitignore.with(root, text, repository.excludes.ignore_case);
        }
    }

    /// Adds the patterns of the folder's own ignore files.
    pub fn read_patterns(&mut self, folder: &Path, has: impl Fn(&str) -> bool, repository: &Repository) {
        if self.on_request {
            return;
        }
        let mut versions = [Version::Missing; 2];
        let kinds = [(GITIGNORE, &mut self.gitignore), (IGNORE, &mut self.ignore)];
        for ((name, patterns), version) in kinds.into_iter().zip(&mut versions) {
            if !has(name) {
                continue;
            }
            let file = folder.join(name);
            *version = Version::of(&file, SystemTime::now());
            // Git does not follow a symlink here.
            if name != GITIGNORE || !file.is_symlink() {
                *patterns = patterns.with(folder, &read_or_empty(&file), repository.excludes.ignore_case);
            }
        }
        self.read_from = Some(versions);
    }

    /// Whether git's patterns match an entry of this folder, tracked or not.
    pub fn matches_gitignore(&self, path: &Path, is_folder: bool) -> bool {
        self.tracked_only || self.gitignore.ignores(path, is_folder)
    }

    pub fn git_ignores(&self, file: &Path, repository: &Repository) -> bool {
        self.matches_gitignore(file, false) && !repository.tracks(file)
    }

    /// Whether a `.ignore` file lists a file of this folder.
    pub fn lists(&self, file: &Path) -> bool {
        self.ignore.ignores(file, false)
    }

    /// Whether a regular file of this name in this folder is a source file.
    pub fn admits(&self, file: &Path, repository: &Repository) -> bool {
        self.left_out.is_none() && !self.git_ignores(file, repository) && !self.lists(file)
    }
}
