//! Paths, text, and what changed on disk. Knows nothing of servers or tools.

mod changes;
pub mod compare;
pub mod digests;
pub mod git;
mod ignores;
pub mod lexer;
mod links;
pub mod paths;
mod record;
pub mod replica;
mod repository;
mod rules;
mod scanner;
pub mod search;
pub mod stamp;
pub mod store;
pub mod text;
pub mod tree;
pub mod versions;
mod word_filter;
pub mod words;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use crate::fate::Fates;
use crate::platform::files::file_clock;
use crate::wait::lock;
use digests::Digests;
use tree::{Change, Changes, Depth, Following, Tree};
use word_filter::{Query, WordFilter};

/// Changes that one reader has not yet taken.
pub type Inbox = Arc<Mutex<Changes>>;

/// A workspace's files, shared by all that depend on them.
pub struct Workspace {
    pub root: PathBuf,
    following: Following,
    /// Files stamped at or after this are the first changes.
    launched: SystemTime,
    /// Listed on first use.
    tree: Mutex<Option<Tree>>,
    listed: AtomicBool,
    inboxes: Mutex<Vec<Weak<Mutex<Changes>>>>,
    word_filters: Digests<WordFilter>,
}

impl Workspace {
    pub fn new(root: PathBuf, following: Following, launched: SystemTime) -> Workspace {
        let word_changes = Inbox::default();
        Workspace {
            root,
            following,
            // A file written from now on may still get a time before `launched`.
            launched: launched.min(file_clock()),
            tree: Mutex::default(),
            listed: AtomicBool::new(false),
            inboxes: Mutex::new(vec![Arc::downgrade(&word_changes)]),
            word_filters: Digests::new(word_changes),
        }
    }

    pub fn with_tree<R>(&self, work: impl FnOnce(&mut Tree) -> R) -> R {
        let mut tree = lock(&self.tree);
        let tree = tree.get_or_insert_with(|| Tree::new(&self.root, self.following, self.launched));
        self.listed.store(true, Ordering::Release);
        work(tree)
    }

    pub fn subscribe(&self) -> Inbox {
        let inbox = Inbox::default();
        lock(&self.inboxes).push(Arc::downgrade(&inbox));
        inbox
    }

    /// Puts every change made so far into every inbox.
    pub fn collect(&self) {
        if self.following != Following::No {
            // Delivered under the lock, so that a second collector cannot overtake the first.
            self.with_tree(|tree| self.deliver(tree.take_changes().0));
        }
    }

    /// As `collect`, but does not wait for the first listing, which can then overlap with a server's start.
    pub fn collect_unless_unlisted(&self) {
        if self.listed.load(Ordering::Acquire) {
            self.collect();
        }
    }

    /// Delivers changes that we made ourselves, where `collect` would not see them.
    pub fn announce(&self, changes: impl IntoIterator<Item = (PathBuf, Change)>) {
        self.collect();
        self.deliver(changes.into_iter().filter(|(path, _)| !self.covers(path)).collect());
    }

    fn deliver(&self, changes: std::collections::BTreeMap<PathBuf, Change>) {
        if changes.is_empty() {
            return;
        }
        let mut inboxes = lock(&self.inboxes);
        inboxes.retain(|inbox| inbox.strong_count() > 0);
        for inbox in inboxes.iter().filter_map(Weak::upgrade) {
            let mut inbox = lock(&inbox);
            for (path, change) in &changes {
                inbox.add(path.clone(), *change);
            }
        }
    }

    /// False for a command that ends at once.
    pub fn is_followed(&self) -> bool {
        self.following != Following::No
    }

    /// The symlinks that stand among the source files.
    pub fn links(&self) -> Vec<PathBuf> {
        self.with_tree(|tree| tree.links())
    }

    /// Whether a change to this file would be seen.
    pub fn covers(&self, file: &Path) -> bool {
        self.following != Following::No && self.with_tree(|tree| tree.covers(file))
    }

    /// Follows a folder though it is ignored or outside. Its files written after `since` are changes.
    pub fn want(&self, folder: &Path, depth: Depth, since: SystemTime) {
        if self.following != Following::No {
            self.with_tree(|tree| tree.want(folder, depth, stamp::earliest_stamp(since)));
        }
    }

    /// Follows one file, at the cost of a `stat` for each request. This works also where `want` does not:
    /// in the home directory and in the folders above the workspace.
    pub fn want_file(&self, file: &Path, since: SystemTime) {
        if self.following != Following::No {
            self.with_tree(|tree| tree.want_file(file, since));
        }
    }

    /// Whether it is one of the workspace's own files, and not ignored.
    pub fn is_source(&self, file: &Path) -> bool {
        self.with_tree(|tree| tree.is_source(file))
    }

    /// As `is_source`, but false as long as the tree has not been listed.
    pub fn is_known_source(&self, file: &Path) -> bool {
        self.listed.load(Ordering::Acquire) && self.is_source(file)
    }

    /// What `sources` leaves out at and below `folder`, though git would not ignore it: folders, which stand
    /// for all below them, and files that pass `keep`. Its cost does not grow with the number of sources.
    pub fn omissions(&self, folder: &Path, keep: impl Fn(&Path) -> bool) -> Fates {
        self.with_tree(|tree| tree.omissions(folder, keep))
    }

    /// The source files that may mention `name`, among them all that do and all that cannot be read.
    pub fn may_mention(&self, name: &str) -> Vec<PathBuf> {
        self.may_mention_any(&[name])
    }

    pub fn may_mention_any(&self, names: &[&str]) -> Vec<PathBuf> {
        // For one question, reading each file once costs less than indexing it.
        if self.following == Following::No {
            return self.sources(|_| true);
        }
        let filters = self.word_filters.get(|| self.sources(|_| true), WordFilter::of_file);
        let queries: Vec<_> = names.iter().map(|name| Query::new(name)).collect();
        let claimed = filters.iter().filter(|(_, filter)| queries.iter().any(|query| filter.may_hold(query)));
        self.with_tree(|tree| {
            claimed.filter(|(file, _)| tree.is_source(file)).map(|(file, _)| file.to_path_buf()).collect()
        })
    }

    /// The files that git tracks or does not ignore, less the `omissions`, whose path passes `keep`.
    pub fn sources(&self, keep: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.with_tree(|tree| tree.sources(&self.root, keep))
    }
}
