//! What each conversation has seen of a workspace, and has been told about it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::diagnostic_diff::{Fingerprint, are_new};
use super::ignored::IgnoredCode;
use crate::client::answer::{Diagnostic, Severity};
use crate::dialect::Contents;
use crate::workspace::Inbox;
use crate::workspace::versions::WrittenLinks;

/// Nothing says when a conversation ends. One that is forgotten begins again at git's HEAD.
const MAX_CONVERSATIONS: usize = 32;

#[derive(Default)]
pub struct History {
    /// The files that requests have named.
    pub used: BTreeSet<PathBuf>,
    /// For the files that a conversation said it wrote.
    pub authors: HashMap<PathBuf, Author>,
    /// Renames and moves that a look has noticed. HEAD may know neither name.
    pub renames: BTreeSet<Rename>,
    /// By the new path.
    pub origins: BTreeMap<PathBuf, PathBuf>,
    pub ignored_code: IgnoredCode,
    /// The most recently heard from comes last.
    conversations: Vec<(String, Arc<Mutex<Conversation>>)>,
}

pub struct Author {
    pub conversation: String,
    /// Of the bytes that it wrote.
    pub hash: Option<u64>,
}

#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub struct Rename {
    /// The one that declares the symbol.
    pub file: PathBuf,
    pub old: String,
    pub new: String,
}

#[derive(Default)]
pub struct Conversation {
    /// The changes that it has not looked at. `None` until its first look.
    pub due: Option<Inbox>,
    /// HEAD at its first look. Each file that `texts` lacks was as in this commit at the last look.
    pub base: Option<String>,
    pub texts: Contents,
    /// The symlinks at the last look.
    pub links: WrittenLinks,
    /// The earlier texts of files whose change has not reached all that depend on them.
    pub unsettled: Contents,
    /// The files that such a change has not reached.
    pub owed: BTreeMap<PathBuf, Debt>,
    pub seen: HashMap<PathBuf, Seen>,
    /// Then `seen` may tell of a state that is neither in `base` nor in `texts`.
    pub has_looked_by_itself: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Debt {
    /// There was no time to check it.
    Unreached,
    /// Its server failed, or it may have an error to tell of.
    Untold,
}

/// A file's errors and warnings at the last look.
#[derive(Clone, Default)]
pub struct Seen {
    /// Those that were never new to the conversation.
    pub inherited: Vec<Fingerprint>,
    pub told: Vec<Fingerprint>,
    /// Another conversation's change may have added to those that are inherited.
    pub is_outdated: bool,
}

impl History {
    pub fn find(&self, name: &str) -> Option<Arc<Mutex<Conversation>>> {
        self.conversations.iter().find(|(own, _)| own == name).map(|(_, found)| found.clone())
    }

    /// Begins it if it is not known.
    pub fn conversation(&mut self, name: &str) -> Arc<Mutex<Conversation>> {
        let conversation = self.find(name).unwrap_or_default();
        self.conversations.retain(|(own, _)| own != name);
        if self.conversations.len() == MAX_CONVERSATIONS {
            self.conversations.remove(0);
        }
        self.conversations.push((name.to_owned(), conversation.clone()));
        conversation
    }
}

impl Conversation {
    /// For a file's diagnostics that it has asked for by itself. None of them is new after that.
    pub fn record(&mut self, file: &Path, found: &[Diagnostic]) {
        self.has_looked_by_itself = true;
        let serious = found.iter().filter(|each| each.severity <= Severity::Warning);
        let now: Vec<_> = serious.map(Fingerprint::of).collect();
        let earlier = self.seen.remove(file).unwrap_or_default();
        let mut seen = Seen::default();
        for (is_untold, each) in are_new(&earlier.told, &now).into_iter().zip(now) {
            if is_untold { &mut seen.inherited } else { &mut seen.told }.push(each);
        }
        self.seen.insert(file.to_owned(), seen);
    }

    /// How many of the errors that it was told of each file still has.
    pub fn standing(&self) -> BTreeMap<PathBuf, usize> {
        let errors = |seen: &Seen| seen.told.iter().filter(|each| each.severity == Severity::Error).count();
        let counts = self.seen.iter().map(|(file, seen)| (file, errors(seen)));
        counts.filter(|(_, count)| *count > 0).map(|(file, count)| (file.clone(), count)).collect()
    }

    pub fn unreached(&self) -> Vec<PathBuf> {
        let unreached = self.owed.iter().filter(|(_, debt)| **debt == Debt::Unreached);
        unreached.map(|(file, _)| file.clone()).collect()
    }
}
