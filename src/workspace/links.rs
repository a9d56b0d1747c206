//! The workspace's symlinks, and the changes that show through them.
//!
//! What must hold: a server may know a file under a link's name. So a change to a target is also told
//! under that name, and when a link comes to lead elsewhere, so is every file at either end.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::changes::{Change, Changes};
use super::paths::{self, below};
use super::paths::{rebased, resolved};
use super::stamp::Stamp;

struct Link {
    /// With all symlinks resolved. A link that leads nowhere stands for itself.
    target: PathBuf,
    /// It leaves the workspace or passes another link, where no watch may tell of a change.
    is_indirect: bool,
    found: Option<Stamp>,
}

pub struct Links {
    root: PathBuf,
    all: BTreeMap<PathBuf, Link>,
    /// The links that have come, gone or been pointed elsewhere, each with the target that it had.
    moved: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Links {
    pub fn new(root: &Path) -> Links {
        Links { root: root.to_owned(), all: BTreeMap::new(), moved: BTreeMap::new() }
    }

    pub fn target_of(&self, link: &Path) -> Option<&Path> {
        self.all.get(link).map(|link| link.target.as_path())
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.all.keys()
    }

    pub fn targets(&self) -> impl Iterator<Item = &PathBuf> {
        self.all.values().map(|link| &link.target)
    }

    /// Records where a link leads now, and says whether that is news.
    pub fn resolve(&mut self, path: &Path) -> bool {
        let target = paths::real(path);
        let is_indirect = !target.starts_with(&self.root) || written_target(path).as_ref() != Some(&target);
        let link = Link { target: target.clone(), is_indirect, found: stamp_behind(path) };
        let earlier = self.all.insert(path.to_owned(), link).map(|link| link.target);
        let has_moved = earlier != Some(target);
        if has_moved {
            self.moved.entry(path.to_owned()).or_insert(earlier);
        }
        has_moved
    }

    /// For a path that is no longer a link, or no longer followed.
    pub fn remove(&mut self, path: &Path) {
        if let Some(link) = self.all.remove(path) {
            self.moved.entry(path.to_owned()).or_insert(Some(link.target));
        }
    }

    /// Makes the links as they are now the starting point.
    pub fn forget_moves(&mut self) {
        self.moved.clear();
    }

    /// Finds the links that lead to something else, though they were not written themselves.
    pub fn recheck(&mut self, changes: &mut Changes) {
        // A new link may stand where the target of another was.
        let recheck_all = !self.moved.is_empty();
        let mut due = Vec::new();
        for (path, link) in &self.all {
            let differs = link.is_indirect && link.found != stamp_behind(path);
            if differs || recheck_all {
                due.push((path.clone(), differs));
            }
        }
        for (path, differs) in due {
            if self.resolve(&path) || differs {
                changes.add(path, Change::Changed);
            }
        }
    }

    /// Adds what `changes` mean under the links' names. `files_below` lists the known files of a folder.
    pub fn add_changes(&mut self, changes: &mut Changes, files_below: impl Fn(&Path) -> Vec<PathBuf>) {
        let mut seen = BTreeMap::new();
        for (path, link) in &self.all {
            for (file, change) in below(&changes.0, &link.target) {
                seen.insert(rebased(file, &link.target, path), *change);
            }
        }
        for (path, earlier) in std::mem::take(&mut self.moved) {
            let mut before = BTreeSet::new();
            if let Some(target) = &earlier {
                let changed = below(&changes.0, target).map(|(file, _)| file.clone());
                before.extend(changed.chain(files_below(target)).map(|file| rebased(&file, target, &path)));
            }
            if let Some(target) = self.target_of(&path) {
                for file in files_below(target) {
                    seen.insert(rebased(&file, target, &path), Change::Created);
                }
            }
            for file in before {
                let change = if file.exists() { Change::Changed } else { Change::Deleted };
                seen.insert(file, change);
            }
        }
        for (file, change) in seen {
            changes.add(file, change);
        }
    }
}

/// Where a link would lead if it passed no other.
fn written_target(link: &Path) -> Option<PathBuf> {
    Some(resolved(link.parent()?, link.read_link().ok()?))
}

fn stamp_behind(link: &Path) -> Option<Stamp> {
    let metadata = link.metadata().ok()?;
    Some(if metadata.is_dir() { Stamp::of_folder(&metadata) } else { Stamp::of(&metadata) })
}
