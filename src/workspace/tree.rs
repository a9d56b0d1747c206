//! A workspace's files as last seen, and what has changed since.
//!
//! Comparing a folder with its record is the only way that the record changes. The kernel's
//! notifications merely say which entries are worth comparing.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::ignores::{IGNORE_FILES, Ignores};
use super::notifier::Notifier;
use super::paths::{self, below};
use super::stamp::{Stamp, changed_at, may_have_changed_since};
use super::text::{MAX_FILE_BYTES, read_bytes};

const NEVER_SEEN: [&str; 5] = [".git", ".hg", ".svn", ".jj", "__pycache__"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Created = 1,
    Changed = 2,
    Deleted = 3,
}

/// The net change of each path. A folder is listed only if its files are not.
#[derive(Clone, Debug, Default)]
pub struct Changes(pub BTreeMap<PathBuf, Change>);

impl Changes {
    pub fn add(&mut self, path: PathBuf, change: Change) {
        let net = match (self.0.get(&path), change) {
            (Some(Change::Created), Change::Changed) => Change::Created,
            (Some(Change::Deleted), Change::Created) => Change::Changed,
            _ => change,
        };
        self.0.insert(path, net);
    }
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

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    File(Stamp),
    Folder,
    Link(Stamp),
}

#[derive(Clone)]
struct FolderRules {
    ignores: Ignores,
    ignored: bool,
    /// In a nested repository: followed, but not this workspace's source.
    foreign: bool,
    /// The nearest folder of packages or caches at or above this one, as its number of components.
    bulk_depth: usize,
}

struct Folder {
    standing: FolderRules,
    entries: BTreeMap<Box<OsStr>, Entry>,
}

pub struct Tree {
    root: PathBuf,
    /// Only the root's own entries are listed.
    root_too_broad: bool,
    root_identity: Option<u64>,
    following: Following,
    notifier: Option<Notifier>,
    folders: BTreeMap<PathBuf, Folder>,
    wanted: BTreeMap<PathBuf, Depth>,
    /// Each symlink's target. A change to the target is a change to the link.
    links: HashMap<PathBuf, PathBuf>,
    /// The contents of files that were too recently written for their stamp to be trusted.
    unsettled: HashMap<PathBuf, Option<Stamp>>,
    /// While folders that existed before are first listed, only files newer than this are changes.
    news_since: Option<SystemTime>,
    /// When the current comparison began.
    now: SystemTime,
    changes: Changes,
}

impl Tree {
    /// Files written after `since` are the first changes.
    pub fn new(root: &Path, following: Following, since: SystemTime) -> Tree {
        let mut tree = Tree {
            root: root.to_owned(),
            root_too_broad: paths::is_too_broad(root),
            root_identity: paths::identity(root),
            following,
            notifier: (following == Following::Notified).then(|| Notifier::new(root)).flatten(),
            folders: BTreeMap::new(),
            wanted: BTreeMap::new(),
            links: HashMap::new(),
            unsettled: HashMap::new(),
            news_since: Some(since),
            now: SystemTime::now(),
            changes: Changes::default(),
        };
        tree.compare_folder(root, true);
        tree.follow_links();
        tree.news_since = None;
        tree
    }

    pub fn take_changes(&mut self) -> Changes {
        self.now = SystemTime::now();
        // No watch tells that the root itself was replaced.
        let same_root =
            std::mem::replace(&mut self.root_identity, paths::identity(&self.root)) == self.root_identity;
        match self.notifier.as_mut().and_then(Notifier::drain).filter(|_| same_root) {
            Some(mut touched) => {
                touched.sort_unstable();
                touched.dedup();
                touched.iter().for_each(|path| self.compare_touched(path));
            }
            None if self.following == Following::No => {}
            None => self.compare_all(),
        }
        if !self.changes.0.is_empty() {
            self.follow_links();
        }
        let mut changes = std::mem::take(&mut self.changes);
        for (link, target) in self.links.iter().take(if changes.0.is_empty() { 0 } else { usize::MAX }) {
            let through_link = |(path, change): (&PathBuf, &Change)| {
                Some((link.join(path.strip_prefix(target).ok()?), *change))
            };
            for (path, change) in below(&changes.0, target).filter_map(through_link).collect::<Vec<_>>() {
                changes.add(path.components().collect(), change);
            }
        }
        changes
    }

    /// Follows a folder though it is ignored or outside. Its files written after `since` are changes.
    pub fn want(&mut self, folder: &Path, depth: Depth, since: SystemTime) {
        let known = self.wanted.get(folder).is_some_and(|known| *known >= depth);
        // Folders above the workspace, such as the temporary one, are other programs' busy ground.
        let above = self.root.starts_with(folder) && (folder != self.root || self.root_too_broad);
        if self.following == Following::No || known || above || paths::is_too_broad(folder) {
            return;
        }
        self.wanted.insert(folder.to_owned(), depth);
        (self.now, self.news_since) = (SystemTime::now(), Some(since));
        if folder.starts_with(&self.root) {
            let known = folder.ancestors().find(|above| self.folders.contains_key(*above));
            let listed = known.into_iter().flat_map(|known| below(&self.folders, known));
            let near = listed.filter(|(path, _)| path.starts_with(folder) || folder.starts_with(path));
            let unlisted = near
                .flat_map(|(path, record)| record.subfolders(path))
                .filter(|path| !self.folders.contains_key(path));
            for path in unlisted.collect::<Vec<_>>() {
                self.compare_folder(&path, true);
            }
        } else {
            self.compare_folder(folder, true);
        }
        self.news_since = None;
    }

    /// Whether a change to this file would be seen.
    pub fn covers(&self, file: &Path) -> bool {
        self.following != Following::No
            && file.parent().is_some_and(|folder| self.folders.contains_key(folder))
    }

    /// Whether this is one of the workspace's own files, or was before it was deleted.
    pub fn is_source(&self, file: &Path) -> bool {
        let record = file.ancestors().skip(1).find_map(|folder| self.folders.get(folder));
        let is_listed = file.parent().is_some_and(|folder| self.folders.contains_key(folder));
        let passes = |own: &FolderRules| !own.ignored && !own.foreign && !own.ignores.ignores(file, false);
        record.is_some_and(|record| passes(&record.standing)) && (is_listed || !file.exists())
    }

    /// The files at and below `folder` that are not ignored and whose path passes `keep`, in a stable order.
    pub fn sources(&self, folder: &Path, keep: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let own = below(&self.folders, folder)
            .filter(|(_, record)| !record.standing.ignored && !record.standing.foreign);
        let files = own.flat_map(|(path, record)| {
            let names = record.entries.iter().filter(|(_, entry)| matches!(entry, Entry::File(_)));
            names
                .map(|(name, _)| path.join(&**name))
                .filter(|file| keep(file) && !record.standing.ignores.ignores(file, false))
        });
        files.collect()
    }

    pub fn nested_repositories(&self, folder: &Path) -> Vec<PathBuf> {
        let foreign = below(&self.folders, folder)
            .filter(|(_, record)| record.standing.foreign && !record.standing.ignored);
        foreign.map(|(path, _)| path).filter(|path| path.join(".git").exists()).cloned().collect()
    }

    fn compare_all(&mut self) {
        let outside = self.wanted.keys().filter(|path| !path.starts_with(&self.root));
        for top in outside.chain([&self.root]).cloned().collect::<Vec<_>>() {
            self.compare_folder(&top, true);
        }
    }

    fn compare_touched(&mut self, path: &Path) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return };
        if !self.folders.contains_key(folder) {
            // The top of a followed tree was replaced or removed.
            if self.folders.contains_key(path) {
                self.compare_folder(path, true);
            }
        } else if !NEVER_SEEN.iter().any(|never| name == *never) {
            self.compare_entry(folder, name, path.symlink_metadata().ok(), true, true);
            if IGNORE_FILES.iter().chain(&["pyvenv.cfg", "CACHEDIR.TAG"]).any(|special| name == *special) {
                self.compare_folder(folder, false);
            }
        }
    }

    /// Brings the record of a folder and all below it up to date. `same_rules` may keep compiled ignore files.
    fn compare_folder(&mut self, folder: &Path, same_rules: bool) {
        let outer = self.inherited_standing(folder);
        if !self.is_followed(folder, &outer) {
            return self.drop_record(folder, false);
        }
        // Watch first and list second, so that nothing falls between the two.
        if self.notifier.as_mut().is_some_and(|notifier| !notifier.watch(folder)) {
            self.notifier = None;
        }
        let Ok(listing) = folder.read_dir() else { return self.drop_record(folder, true) };
        let listing = listing.flatten().map(|entry| (entry.file_name(), entry));
        let listing: HashMap<OsString, _> = listing.collect();
        let has = |name: &str| listing.contains_key(OsStr::new(name));
        let (standing, same_rules) = self.own_standing(folder, outer, has, same_rules);
        if !self.is_followed(folder, &standing) {
            return self.drop_record(folder, false);
        }
        let entries = self.folders.remove(folder).map(|record| record.entries).unwrap_or_default();
        let gone: Vec<_> = entries.keys().filter(|name| !listing.contains_key(&***name)).cloned().collect();
        self.folders.insert(folder.to_owned(), Folder { standing, entries });
        for name in gone {
            self.compare_entry(folder, &name, None, false, same_rules);
        }
        for (name, entry) in
            listing.into_iter().filter(|(name, _)| !NEVER_SEEN.iter().any(|never| name == *never))
        {
            self.compare_entry(folder, &name, entry.metadata().ok(), false, same_rules);
        }
    }

    fn inherited_standing(&self, folder: &Path) -> FolderRules {
        let name = folder.file_name().unwrap_or_default();
        let mut standing = match folder.parent().and_then(|parent| self.folders.get(parent)) {
            _ if folder == self.root => {
                return FolderRules {
                    ignores: Ignores::default(),
                    ignored: false,
                    foreign: false,
                    bulk_depth: 0,
                };
            }
            Some(parent) => parent.standing.clone(),
            None => FolderRules { ignores: Ignores::default(), ignored: true, foreign: false, bulk_depth: 0 },
        };
        standing.ignored = standing.ignored || self.root_too_broad || standing.ignores.ignores(folder, true);
        if paths::holds_packages(name, |_| false) {
            (standing.ignored, standing.bulk_depth) = (true, folder.components().count());
        }
        standing
    }

    /// What the folder's own entries add to its standing, and whether its ignore rules are as before.
    fn own_standing(
        &self,
        folder: &Path,
        mut standing: FolderRules,
        has: impl Fn(&str) -> bool,
        same_rules: bool,
    ) -> (FolderRules, bool) {
        if folder != self.root {
            if has("CACHEDIR.TAG") || paths::holds_packages(folder.file_name().unwrap_or_default(), &has) {
                (standing.ignored, standing.bulk_depth) = (true, folder.components().count());
            }
            standing.foreign |= has(".git");
        }
        let known = self.folders.get(folder).filter(|record| {
            let on_disk = |name: &str| has(name).then(|| Stamp::settled(&folder.join(name)).map(Entry::File));
            same_rules
                && IGNORE_FILES.iter().all(|name| {
                    on_disk(name) == record.entries.get(OsStr::new(name)).map(|entry| Some(*entry))
                })
        });
        if let Some(record) = known {
            standing.ignores = record.standing.ignores.clone();
        } else if folder == self.root {
            standing.ignores = Ignores::outer(folder).within(folder);
        } else if !standing.ignored && IGNORE_FILES.iter().any(|name| has(name)) {
            standing.ignores = standing.ignores.within(folder);
        }
        (standing, known.is_some())
    }

    /// A wish for a whole tree stops at packages and caches inside it: those must be asked for by name.
    fn is_followed(&self, folder: &Path, standing: &FolderRules) -> bool {
        let reach = folder.components().count() + 1 - standing.bulk_depth.max(1);
        let within_wish =
            || folder.ancestors().take(reach).any(|above| self.wanted.get(above) == Some(&Depth::Recursive));
        !standing.ignored || below(&self.wanted, folder).next().is_some() || within_wish()
    }

    fn compare_entry(
        &mut self,
        folder: &Path,
        name: &OsStr,
        metadata: Option<Metadata>,
        touched: bool,
        same_rules: bool,
    ) {
        let Some(record) = self.folders.get_mut(folder) else { return };
        let path = folder.join(name);
        let new = metadata.as_ref().and_then(|metadata| match metadata.file_type() {
            kind if kind.is_dir() => Some(Entry::Folder),
            kind if kind.is_symlink() => Some(Entry::Link(Stamp::of(metadata))),
            kind => kind.is_file().then(|| Entry::File(Stamp::of(metadata))),
        });
        let old = match new {
            Some(entry) => record.entries.insert(name.into(), entry),
            None => record.entries.remove(name),
        };
        let own = !record.standing.ignored;
        if old != new {
            self.links.remove(&path);
            if own && matches!(new, Some(Entry::Link(_))) && !record.standing.ignores.ignores(&path, false) {
                self.links.insert(path.clone(), paths::real(&path));
            }
        }
        let was_listed = old == Some(Entry::Folder) && self.folders.contains_key(&path);
        match new {
            Some(Entry::Folder) => self.compare_folder(&path, same_rules),
            _ if was_listed => self.drop_record(&path, true),
            _ => {}
        }
        let is_listed = new == Some(Entry::Folder) && self.folders.contains_key(&path);
        let rewritten =
            self.was_rewritten(&path, metadata.as_ref().filter(|metadata| metadata.is_file()), touched);
        let is_news = |since| metadata.as_ref().is_some_and(|metadata| changed_at(metadata) >= since);
        let change = match (old.filter(|_| !was_listed), new.filter(|_| !is_listed)) {
            (Some(Entry::Folder), None) if is_listed => return,
            (None, Some(_)) if !was_listed && self.news_since.is_none_or(is_news) => Change::Created,
            (Some(_), None) => Change::Deleted,
            (Some(old), Some(new)) if old != new || rewritten || touched => Change::Changed,
            _ => return,
        };
        self.changes.add(path, change);
    }

    /// Whether a file that was too recent for its stamp to be trusted may hold other bytes now.
    fn was_rewritten(&mut self, path: &Path, metadata: Option<&Metadata>, touched: bool) -> bool {
        let before = if self.unsettled.is_empty() { None } else { self.unsettled.remove(path) };
        let recent = self.following != Following::No
            && metadata.is_some_and(|metadata| may_have_changed_since(metadata, self.now));
        let worth_reading = self.notifier.is_none() && !touched && (recent || before.is_some());
        let contents =
            worth_reading.then(|| read_bytes(path, MAX_FILE_BYTES).ok().map(Stamp::digest)).flatten();
        if recent {
            self.unsettled.insert(path.to_owned(), contents);
        }
        before.is_some_and(|before| before.is_none() || before != contents)
    }

    fn drop_record(&mut self, folder: &Path, deleted: bool) {
        for path in below(&self.folders, folder).map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let Some(record) = self.folders.remove(&path) else { continue };
            for file in record.entries.keys().map(|name| path.join(&**name)) {
                self.links.remove(&file);
                self.unsettled.remove(&file);
                if deleted && !self.folders.contains_key(&file) {
                    self.changes.add(file, Change::Deleted);
                }
            }
        }
    }

    fn follow_links(&mut self) {
        let since = self.news_since.unwrap_or(self.now);
        let unseen =
            |target: &&PathBuf| !self.folders.contains_key(*target) && !self.wanted.contains_key(*target);
        for target in self.links.values().filter(unseen).cloned().collect::<Vec<_>>() {
            match target.parent() {
                _ if target.is_dir() => self.want(&target, Depth::Recursive, since),
                Some(folder) if !self.folders.contains_key(folder) => {
                    self.want(folder, Depth::Entries, since)
                }
                _ => {}
            }
        }
    }
}

impl Folder {
    fn subfolders<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        self.entries.iter().filter(|(_, entry)| **entry == Entry::Folder).map(|(name, _)| path.join(&**name))
    }
}
