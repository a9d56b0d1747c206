//! A workspace's files as last seen, and what has changed since.
//!
//! What must hold: after `take_changes`, the record equals that of a process started at that moment.
//! This file decides what is worth comparing to get there, and `scanner.rs` compares it. The kernel's
//! notices only ever narrow that down. What no watch tells of is looked at each time: git's own files,
//! the identity of the outermost followed folders, lone files, and the symlinks that lead far.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use super::changes::{Change, Changes};
use super::paths::{self, below};
use super::record::files_below;
use super::repository::Repository;
use super::rules::decides_rules;
pub use super::scanner::{Depth, Following};
use super::scanner::{Hint, Scanner, is_never_seen};
use super::stamp::{Stamp, Version, earliest_stamp};
use crate::fate::Fates;
use crate::platform::notifier::Notifier;

pub struct Tree {
    scanner: Scanner,
    /// The root and the wanted folders outside it, each with what tells it from another in its place.
    tops: BTreeMap<PathBuf, Option<Stamp>>,
    /// Single files that are wanted where their folder is not followed.
    lone_files: BTreeMap<PathBuf, Version>,
}

impl Tree {
    /// Files stamped at or after `since` are the first changes.
    pub fn new(root: &Path, following: Following, since: SystemTime) -> Tree {
        let tops = BTreeMap::from([(root.to_owned(), folder_stamp(root))]);
        let mut tree = Tree { scanner: Scanner::new(root, following), tops, lone_files: BTreeMap::new() };
        tree.scanner.news_since = Some(since);
        tree.scanner.compare_folder(root, Hint::None);
        tree.scanner.news_since = None;
        tree.scanner.record.links.forget_moves();
        tree.want_link_targets(since);
        tree
    }

    pub fn take_changes(&mut self) -> Changes {
        if self.scanner.following != Following::No {
            self.catch_up();
        }
        std::mem::take(&mut self.scanner.changes)
    }

    fn catch_up(&mut self) {
        let now = SystemTime::now();
        self.scanner.now = now;
        if !self.scanner.record.repository.is_current() {
            self.reread_repository();
        }
        let mut is_complete = false;
        if let Some(mut touched) = self.scanner.notifier.as_mut().and_then(Notifier::drain) {
            touched.sort_unstable();
            touched.dedup();
            self.scanner.met_hard_link = false;
            for path in &touched {
                self.compare_touched(path);
            }
            is_complete = !self.scanner.met_hard_link;
        }
        for (top, stamp) in &mut self.tops {
            let is_replaced = std::mem::replace(stamp, folder_stamp(top)) != *stamp;
            if is_replaced || !is_complete {
                self.scanner.compare_folder(top, Hint::None);
            }
        }
        for (file, version) in &mut self.lone_files {
            if !version.is_current(file) {
                let change = match (std::mem::replace(version, Version::of(file, now)), *version) {
                    (_, Version::Missing) => Change::Deleted,
                    (Version::Missing, _) => Change::Created,
                    _ => Change::Changed,
                };
                self.scanner.changes.add(file.clone(), change);
            }
        }

        self.scanner.record.links.recheck(&mut self.scanner.changes);
        if self.scanner.changes.0.is_empty() {
            return;
        }
        self.want_link_targets(earliest_stamp(now));
        let Scanner { record, changes, .. } = &mut self.scanner;
        record.links.add_changes(changes, |folder| files_below(&record.folders, folder));
    }

    fn compare_touched(&mut self, path: &Path) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return };
        let scanner = &mut self.scanner;
        if self.tops.contains_key(path) {
            scanner.compare_folder(path, Hint::None);
        }
        if !is_never_seen(name) {
            scanner.compare_entry(folder, name, path.symlink_metadata().ok().as_ref(), Hint::Touched);
        }
        // An unlisted folder is still watched if it was one of its entries that ruled it out.
        let is_known =
            scanner.record.folders.contains_key(folder) || scanner.record.omitted.contains_key(folder);
        if decides_rules(name) && is_known {
            scanner.compare_folder(folder, Hint::None);
        }
    }

    /// Takes in a change to the index, to `info/exclude` or to git's config.
    fn reread_repository(&mut self) {
        let record = &mut self.scanner.record;
        let earlier = std::mem::replace(&mut record.repository, Repository::read(&record.root));
        let have_new_excludes = earlier.excludes != record.repository.excludes;

        // Being tracked matters only for what git would otherwise ignore.
        let mut affected = Vec::new();
        if !earlier.tracks_the_same(&record.repository) {
            for (path, folder) in record.folders.iter().filter(|(_, folder)| folder.rules.left_out.is_none())
            {
                for (name, entry) in &folder.entries {
                    let entry_path = path.join(&**name);
                    if earlier.tracks(&entry_path) != record.repository.tracks(&entry_path)
                        && (record.omitted.contains_key(&entry_path)
                            || folder.rules.matches_gitignore(&entry_path, entry.is_folder()))
                    {
                        affected.push((path.clone(), name.clone()));
                    }
                }
            }
        }
        if have_new_excludes {
            let root = record.root.clone();
            self.scanner.compare_folder(&root, Hint::NewRules);
        }
        for (folder, name) in affected {
            let path = folder.join(&*name);
            if path.is_file() && self.is_source(&path) {
                self.scanner.changes.add(path.clone(), Change::Created);
            }
            self.scanner.compare_entry(&folder, &name, path.symlink_metadata().ok().as_ref(), Hint::NewRules);
        }
    }

    /// Follows a folder though it is ignored or outside. Its files stamped at or after `since` are changes.
    pub fn want(&mut self, folder: &Path, depth: Depth, since: SystemTime) {
        let scanner = &mut self.scanner;
        let root = &scanner.record.root;
        let is_known = scanner.wanted.get(folder).is_some_and(|known| *known >= depth);
        // Folders above the workspace, such as the temporary one, are written by all kinds of programs.
        let is_above = root.starts_with(folder) && folder != root;
        if scanner.following == Following::No || is_known || is_above || paths::is_too_broad(folder) {
            return;
        }
        let mut unlisted = Vec::new();
        if folder.starts_with(root) {
            let folders = &scanner.record.folders;
            let nearest = folder.ancestors().find(|above| folders.contains_key(*above)).unwrap_or(root);
            for (path, listed) in below(folders, nearest) {
                if path == nearest || path.starts_with(folder) {
                    let names = listed.entries.iter().filter(|(_, entry)| entry.is_folder());
                    unlisted.extend(names.map(|(name, _)| path.join(&**name)));
                }
            }
            unlisted.retain(|path| !folders.contains_key(path));
        } else {
            self.tops.insert(folder.to_owned(), folder_stamp(folder));
            unlisted.push(folder.to_owned());
        }
        scanner.wanted.insert(folder.to_owned(), depth);
        scanner.now = SystemTime::now();
        scanner.news_since = Some(since);
        for path in unlisted {
            scanner.compare_folder(&path, Hint::None);
        }
        scanner.news_since = None;
    }

    pub fn want_file(&mut self, file: &Path, since: SystemTime) {
        if !self.covers(file) {
            self.lone_files.entry(file.to_owned()).or_insert_with(|| Version::of(file, since));
        }
    }

    fn want_link_targets(&mut self, since: SystemTime) {
        let Scanner { record, wanted, .. } = &self.scanner;
        let mut wishes = Vec::new();
        for target in record.links.targets() {
            if record.folders.contains_key(target) || wanted.get(target) == Some(&Depth::Recursive) {
                continue;
            }
            if target.is_dir() {
                wishes.push((target.clone(), Depth::Recursive));
            } else if record.parent_of(target).is_none() {
                wishes.extend(target.parent().map(|folder| (folder.to_owned(), Depth::Entries)));
            }
        }
        for (folder, depth) in wishes {
            self.want(&folder, depth, since);
        }
    }

    /// Whether a change to this file would be seen.
    pub fn covers(&self, file: &Path) -> bool {
        self.scanner.following != Following::No && self.scanner.record.parent_of(file).is_some()
    }

    /// Whether this is one of the workspace's own files, or was before it was deleted.
    pub fn is_source(&self, file: &Path) -> bool {
        self.scanner.record.is_source(file)
    }

    /// The source files at and below `folder` whose path passes `keep`, in a stable order.
    pub fn sources(&self, folder: &Path, keep: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.scanner.record.sources(folder, keep)
    }

    pub fn links(&self) -> Vec<PathBuf> {
        self.scanner.record.links.paths().cloned().collect()
    }

    pub fn omissions(&self, folder: &Path, keep: impl Fn(&Path) -> bool) -> Fates {
        self.scanner.record.omissions(folder, keep)
    }
}

fn folder_stamp(folder: &Path) -> Option<Stamp> {
    folder.metadata().ok().as_ref().map(Stamp::of_folder)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn what_is_wanted_outside_is_followed_through_replacement() {
        for following in [Following::Notified, Following::Scanning] {
            let scratch = tempfile::tempdir().unwrap();
            let base = paths::real(scratch.path());
            let write = |path: &str| {
                fs::create_dir_all(base.join(path).parent().unwrap()).unwrap();
                fs::write(base.join(path), "").unwrap();
            };
            fs::create_dir(base.join("root")).unwrap();
            let mut tree = Tree::new(&base.join("root"), following, SystemTime::now());
            tree.want(&base.join("beside"), Depth::Recursive, SystemTime::now());
            tree.want_file(&base.join("above"), SystemTime::now());
            let mut expect = |expected: &[(&str, Change)]| {
                let expected = expected.iter().map(|(path, change)| (base.join(path), *change));
                assert_eq!(tree.take_changes().0, expected.collect());
            };

            write("beside/deep/old");
            expect(&[("beside/deep/old", Change::Created)]);
            fs::rename(base.join("beside"), base.join("aside")).unwrap();
            write("beside/new");
            expect(&[("beside/deep/old", Change::Deleted), ("beside/new", Change::Created)]);
            write("above");
            write("unwanted");
            expect(&[("above", Change::Created)]);
            fs::write(base.join("above"), "more").unwrap();
            expect(&[("above", Change::Changed)]);
            fs::remove_file(base.join("above")).unwrap();
            expect(&[("above", Change::Deleted)]);
        }
    }
}
