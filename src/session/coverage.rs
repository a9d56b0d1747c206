//! The account of what became of each file that a request concerned.
//!
//! What must hold: a file is only ever called checked because a server said something about it.
//! `Job::fan_out` is the one place that records this, and a file that its work does not mention has
//! failed. A result is handed over inside `Covered`, and the only way to get it out is to add its
//! coverage to the request's own. So `settled`, which is computed from that, cannot be forgotten.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Code, Error};
use crate::fate::{Caveat, Fate, Settled};

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// A folder stands for all below it, where that could not be listed.
    files: BTreeMap<PathBuf, Fate>,
    caveats: Vec<Caveat>,
    /// What the caller must hear, though it makes the answer no less certain,
    /// such as an edit that was undone.
    pub notices: Vec<String>,
}

/// A result, and the account of the files that it rests on.
#[must_use]
pub struct Covered<T> {
    pub(super) value: T,
    pub coverage: Coverage,
}

impl Coverage {
    /// A file may have several servers.
    /// It has failed if one of them failed, and is else checked if one checked it.
    pub fn record(&mut self, file: PathBuf, fate: Fate) {
        fn weight(fate: &Fate) -> u8 {
            match fate {
                Fate::Excluded(_) => 0,
                Fate::Checked(()) => 1,
                // A server that is missing may be excused, and must not hide one that broke down.
                Fate::Failed(cause) if cause.code == Code::ServerNotFound => 2,
                Fate::Failed(_) => 3,
            }
        }
        let stands = self.files.get(&file).is_some_and(|earlier| weight(earlier) >= weight(&fate));
        if !stands {
            self.files.insert(file, fate);
        }
    }

    pub fn note(&mut self, caveat: Caveat) {
        if let Err(place) = self.caveats.binary_search_by(|known| known.reason.cmp(&caveat.reason)) {
            self.caveats.insert(place, caveat);
        }
    }

    pub fn absorb(&mut self, other: Coverage) {
        for (file, fate) in other.files {
            self.record(file, fate);
        }
        for caveat in other.caveats {
            self.note(caveat);
        }
        self.notices.extend(other.notices);
    }

    /// Turns failures into exclusions.
    /// `excuse` gives the reason why nobody would expect a file to be checked.
    pub fn excuse(&mut self, excuse: impl Fn(&Path, &Error) -> Option<String>) {
        for (file, fate) in &mut self.files {
            if let Fate::Failed(cause) = fate
                && let Some(reason) = excuse(file, cause)
            {
                *fate = Fate::Excluded(reason);
            }
        }
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &Fate)> {
        self.files.iter().map(|(file, fate)| (file.as_path(), fate))
    }

    /// Sorted by their reasons.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }

    /// Each cause of failure once, with the files that it cost.
    pub fn failures(&self) -> Vec<(&Error, Vec<&Path>)> {
        let mut by_cause = BTreeMap::<&str, (&Error, Vec<&Path>)>::new();
        for (file, fate) in self.files() {
            if let Fate::Failed(cause) = fate {
                by_cause.entry(&cause.message).or_insert((cause, Vec::new())).1.push(file);
            }
        }
        by_cause.into_values().collect()
    }

    /// Each reason for exclusion once, with its files.
    pub fn exclusions(&self) -> Vec<(&str, Vec<&Path>)> {
        let mut by_reason = BTreeMap::<&str, Vec<&Path>>::new();
        for (file, fate) in self.files() {
            if let Fate::Excluded(reason) = fate {
                by_reason.entry(reason).or_default().push(file);
            }
        }
        by_reason.into_iter().collect()
    }

    pub fn settled(&self) -> Settled {
        if self.files.values().any(|fate| matches!(fate, Fate::Failed(_))) {
            return Settled::Partial;
        }
        self.caveats.iter().map(|caveat| caveat.settled).max().unwrap_or(Settled::Confirmed)
    }
}

impl<T> Covered<T> {
    /// For the end of a request, where the answer and its account are printed together.
    pub fn into_parts(self) -> (T, Coverage) {
        (self.value, self.coverage)
    }
}
