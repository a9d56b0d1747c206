//! Comparing folders on disk with their record, which is the only way that the record changes.
//!
//! What must hold: after a folder is compared, its record is what a first listing would give, and each
//! difference is in `changes`. A folder is watched before it is listed, so that no write falls between
//! the two. A stamp proves nothing about a file written in the tick in which it was taken, so such a
//! file is compared by its contents next time, or else counted as changed.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::changes::{Change, Changes};
use super::paths::{self, below};
use super::record::{Entry, Folder, Omission, Record};
use super::rules::FolderRules;
use super::stamp::{Stamp, is_stamped_since, may_have_changed_since};
use super::text::{MAX_FILE_BYTES, read_bytes};
use crate::platform::files::has_other_names;
use crate::platform::notifier::Notifier;

/// Version control's own data, and what Python writes whenever it runs.
pub fn is_never_seen(name: &OsStr) -> bool {
    [".git", ".hg", ".svn", ".jj", "__pycache__"].iter().any(|never| name == *never)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Following {
    /// The tree is only listed, for a command that ends at once.
    No,
    Scanning,
    /// Falls back to scanning where the kernel cannot help.
    Notified,
}

/// How much of a folder somebody wants to follow.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Depth {
    Entries,
    Recursive,
}

/// What is known of an entry before it is compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Hint {
    None,
    /// The kernel says that it was written, so it has changed whatever its stamp says.
    Touched,
    /// The rules above it may have changed, so none that were derived from them can be kept.
    NewRules,
}

pub struct Scanner {
    pub record: Record,
    pub following: Following,
    pub notifier: Option<Notifier>,
    /// Folders that are followed though they are ignored or outside.
    pub wanted: BTreeMap<PathBuf, Depth>,
    /// While folders that existed before are first listed, only files stamped since this are changes.
    pub news_since: Option<SystemTime>,
    /// When the current comparison began.
    pub now: SystemTime,
    pub changes: Changes,
    /// A file with hard links was touched or appeared, and its other names are not known.
    pub met_hard_link: bool,
    /// The contents of files that were too recently written for their stamp to be trusted.
    unsettled: HashMap<PathBuf, Option<Stamp>>,
}

impl Scanner {
    pub fn new(root: &Path, following: Following) -> Scanner {
        Scanner {
            record: Record::new(root),
            following,
            notifier: if following == Following::Notified { Notifier::new(root) } else { None },
            wanted: BTreeMap::new(),
            news_since: None,
            now: SystemTime::now(),
            changes: Changes::default(),
            met_hard_link: false,
            unsettled: HashMap::new(),
        }
    }

    /// Brings the record of a folder and all below it up to date.
    pub fn compare_folder(&mut self, folder: &Path, hint: Hint) {
        let is_root = folder == self.record.root;
        let mut rules = match self.record.parent_of(folder) {
            _ if is_root => FolderRules::of_root(folder),
            Some(parent) => parent.rules.of_subfolder(folder, &self.record.repository),
            None => FolderRules::outside(),
        };
        if !self.is_followed(folder, &rules) {
            return self.leave_unlisted(folder, &rules);
        }
        if self.notifier.as_mut().is_some_and(|notifier| !notifier.watch_folder(folder)) {
            self.notifier = None;
        }
        let listing = match list(folder) {
            Ok(listing) => listing,
            Err(cause) => return self.give_up_on(folder, &rules, &cause),
        };
        let has = |name: &str| listing.contains_key(OsStr::new(name));
        if !is_root {
            rules.note_markers(folder, has, &self.record.repository);
        }
        if !self.is_followed(folder, &rules) {
            return self.leave_unlisted(folder, &rules);
        }
        self.note_left_out(folder, &rules);
        let hint = self.adopt_rules(folder, rules, has, hint);

        let recorded = self.record.folders.get(folder).into_iter().flat_map(|folder| folder.entries.keys());
        let gone: Vec<_> = recorded.filter(|name| !listing.contains_key(&***name)).cloned().collect();
        for name in gone {
            self.compare_entry(folder, &name, None, hint);
        }
        for (name, entry) in listing.iter().filter(|(name, _)| !is_never_seen(name)) {
            match entry.metadata() {
                Ok(metadata) => self.compare_entry(folder, name, Some(&metadata), hint),
                Err(cause) if is_absence(&cause) => self.compare_entry(folder, name, None, hint),
                Err(cause) => {
                    let Some(rules) = self.record.folders.get(folder).map(|own| own.rules.clone()) else {
                        return;
                    };
                    return self.give_up_on(folder, &rules, &cause);
                }
            }
        }
    }

    /// Completes a folder's rules and records them, unless those on record still hold. Gives the hint
    /// for its entries.
    fn adopt_rules(
        &mut self,
        folder: &Path,
        mut rules: FolderRules,
        has: impl Fn(&str) -> bool,
        hint: Hint,
    ) -> Hint {
        let Record { root, repository, folders, .. } = &mut self.record;
        if hint != Hint::NewRules
            && folders.get(folder).is_some_and(|own| rules.confirm(&own.rules, folder, &has))
        {
            return Hint::None;
        }
        if folder == root {
            rules.add_excludes(folder, repository);
        }
        rules.read_patterns(folder, has, repository);
        let mut entries = BTreeMap::new();
        if let Some(earlier) = folders.remove(folder) {
            entries = earlier.entries;
            // To whoever keeps something about all source files, one that was left out until now is new,
            // and one that is left out from now on has changed.
            for (name, _) in entries.iter().filter(|(_, entry)| matches!(entry, Entry::File(_))) {
                let file = folder.join(&**name);
                match (earlier.rules.admits(&file, repository), rules.admits(&file, repository)) {
                    (false, true) => self.changes.add(file, Change::Created),
                    (true, false) if file.exists() => self.changes.add(file, Change::Changed),
                    _ => {}
                }
            }
        }
        folders.insert(folder.to_owned(), Folder { rules, entries });
        Hint::NewRules
    }

    /// Wanting a whole tree does not reach into the packages and caches inside it, which are many and must
    /// be wanted by name. It does show packages come, go and be replaced, as entries of their folder.
    fn is_followed(&self, folder: &Path, rules: &FolderRules) -> bool {
        if !rules.on_request || below(&self.wanted, folder).next().is_some() {
            return true;
        }
        let mut packages_depth = rules.packages_depth;
        if let Some(packages) = paths::package_list(folder)
            && let Some(parent) = self.record.parent_of(packages)
        {
            packages_depth = parent.rules.packages_depth;
        }
        let reach = folder.components().count() + 1 - packages_depth.unwrap_or(1);
        folder.ancestors().take(reach).any(|above| self.wanted.get(above) == Some(&Depth::Recursive))
    }

    /// Only the outermost folder that is left out is noted. It stands for all below it.
    fn note_left_out(&mut self, folder: &Path, rules: &FolderRules) {
        let among_sources =
            self.record.parent_of(folder).is_some_and(|parent| parent.rules.left_out.is_none());
        let reason = if among_sources { rules.left_out } else { None };
        self.record.set_omission(folder, reason.map(Omission::Folder));
    }

    fn leave_unlisted(&mut self, folder: &Path, rules: &FolderRules) {
        let held_sources = self.record.folders.get(folder).is_some_and(|own| own.rules.left_out.is_none());
        self.drop_record(folder, if held_sources { Some(Change::Changed) } else { None });
        self.note_left_out(folder, rules);
    }

    /// For a folder that cannot be listed. Its files are as good as deleted.
    fn give_up_on(&mut self, folder: &Path, rules: &FolderRules, cause: &io::Error) {
        self.drop_record(folder, Some(Change::Deleted));
        self.note_left_out(folder, rules);
        if rules.left_out.is_none() && !is_absence(cause) {
            self.record.set_omission(folder, Some(Omission::UnreadableFolder(cause.kind())));
        }
    }

    /// `metadata` is `None` if there is no such entry now.
    pub fn compare_entry(&mut self, folder: &Path, name: &OsStr, metadata: Option<&Metadata>, hint: Hint) {
        let Some(record) = self.record.folders.get_mut(folder) else { return };
        let path = folder.join(name);
        let new = metadata.map(Entry::of);
        let old = match new {
            Some(entry) => record.entries.insert(name.into(), entry),
            None => record.entries.remove(name),
        };
        // Nearly all of a first listing, with nothing to note or to take back.
        let is_plain_and_new = old.is_none()
            && metadata.is_some_and(|metadata| metadata.is_file() && !has_other_names(metadata))
            && new.is_some_and(|entry| Omission::of_file(&path, entry, &record.rules).is_none());
        if !is_plain_and_new && (old != new || hint == Hint::NewRules) {
            self.classify(&path, metadata);
        }
        let was_listed = old.is_some_and(Entry::is_folder) && self.record.folders.contains_key(&path);
        let mut is_listed = false;
        if new.is_some_and(Entry::is_folder) {
            self.compare_folder(&path, hint);
            is_listed = self.record.folders.contains_key(&path);
        } else if was_listed {
            self.drop_record(&path, Some(Change::Deleted));
        }
        let is_rewritten = self.is_rewritten(&path, metadata, hint);

        // A listed folder's changes are those of its files, and no server reads a special file.
        let old = if was_listed || old == Some(Entry::Special) { None } else { old };
        let new = if is_listed || new == Some(Entry::Special) { None } else { new };
        let change = match (old, new) {
            (None, None) => return,
            // These two have only begun or ceased to be followed.
            (Some(Entry::Folder(_)), None) if is_listed => return,
            (None, Some(Entry::Folder(_))) if was_listed => return,
            (None, Some(_)) if !self.is_news(metadata) => return,
            (None, Some(_)) => Change::Created,
            (Some(_), None) => Change::Deleted,
            (Some(old), Some(new)) if old == new && !is_rewritten && hint != Hint::Touched => return,
            (Some(_), Some(_)) => Change::Changed,
        };
        self.changes.add(path, change);
    }

    fn is_news(&self, metadata: Option<&Metadata>) -> bool {
        let Some(since) = self.news_since else { return true };
        metadata.is_some_and(|metadata| is_stamped_since(metadata, since))
    }

    /// Notes what is particular about an entry that is new, has changed, or has come under other rules.
    fn classify(&mut self, path: &Path, metadata: Option<&Metadata>) {
        let Some(Folder { rules, .. }) = self.record.parent_of(path) else { return };
        let (mut omission, mut is_own_link) = (None, false);
        if let Some(metadata) = metadata
            && !metadata.is_dir()
            && !rules.on_request
        {
            omission = Omission::of_file(path, Entry::of(metadata), rules);
            is_own_link = metadata.is_symlink()
                && !rules.git_ignores(path, &self.record.repository)
                && !rules.lists(path);
            if has_other_names(metadata) {
                self.met_hard_link = true;
                // A folder's watch tells only of writes that go through that folder.
                if self.notifier.as_mut().is_some_and(|notifier| !notifier.watch_file(path)) {
                    self.notifier = None;
                }
            }
        }
        self.record.set_omission(path, omission);
        if is_own_link {
            self.record.links.resolve(path);
        } else {
            self.record.links.remove(path);
        }
    }

    /// Whether a file that was too recent for its stamp to be trusted may hold other bytes now.
    fn is_rewritten(&mut self, path: &Path, metadata: Option<&Metadata>, hint: Hint) -> bool {
        if self.following == Following::No {
            return false;
        }
        let before = if self.unsettled.is_empty() { None } else { self.unsettled.remove(path) };
        let is_recent =
            metadata.is_some_and(|metadata| metadata.is_file() && may_have_changed_since(metadata, self.now));
        let mut contents = None;
        if self.notifier.is_none() && hint != Hint::Touched && (is_recent || before.is_some()) {
            contents = read_bytes(path, MAX_FILE_BYTES).ok().map(Stamp::digest);
        }
        if is_recent {
            self.unsettled.insert(path.to_owned(), contents);
        }
        before.is_some_and(|before| before.is_none() || before != contents)
    }

    /// Forgets all that is below a folder, and tells of `change` for each of its files.
    fn drop_record(&mut self, folder: &Path, change: Option<Change>) {
        let paths: Vec<_> = below(&self.record.folders, folder).map(|(path, _)| path.clone()).collect();
        for path in paths {
            let Some(dropped) = self.record.folders.remove(&path) else { continue };
            for file in dropped.entries.keys().map(|name| path.join(&**name)) {
                self.record.links.remove(&file);
                self.record.omitted.remove(&file);
                self.unsettled.remove(&file);
                if let Some(change) = change
                    && !self.record.folders.contains_key(&file)
                {
                    self.changes.add(file, change);
                }
            }
        }
    }
}

fn list(folder: &Path) -> io::Result<HashMap<OsString, DirEntry>> {
    folder.read_dir()?.map(|entry| entry.map(|entry| (entry.file_name(), entry))).collect()
}

fn is_absence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
