//! Telling that a file has changed without reading it.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::platform::files::{changed_at, has_coarse_times, inode};

/// How far a file's time can trail the clock: some milliseconds, or seconds on old file systems.
const TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A digest of a file's identity, size and times. It includes the change time, which no tool can set back.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Stamp(u64);

impl Stamp {
    pub fn of(metadata: &Metadata) -> Stamp {
        Stamp::digest((inode(metadata), metadata.len(), metadata.modified().ok(), changed_at(metadata)))
    }

    /// Stays the same while the folder's entries change, and differs for another folder in its place.
    pub fn of_folder(metadata: &Metadata) -> Stamp {
        Stamp::digest((inode(metadata), metadata.created().ok()))
    }

    pub fn digest(value: impl Hash) -> Stamp {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Stamp(hasher.finish())
    }

    /// `None` if the file is missing, or so recently written that another write could leave the same stamp.
    pub fn settled(path: &Path) -> Option<Stamp> {
        let now = SystemTime::now();
        let metadata = path.metadata().ok()?;
        if may_have_changed_since(&metadata, now) {
            return None;
        }
        Some(Stamp::of(&metadata))
    }
}

/// The state of a file from which something was derived, to tell later whether that still holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Missing,
    Settled(Stamp),
    /// Written so close to the reading that its stamp proves nothing.
    Unsettled,
}

impl Version {
    /// For a file that is read at some time after `since`.
    pub fn of(path: &Path, since: SystemTime) -> Version {
        let Ok(metadata) = path.metadata() else { return Version::Missing };
        // A time far ahead comes from another machine's clock, and would never settle.
        let is_far_ahead = || changed_at(&metadata) > SystemTime::now() + COARSE_TICK;
        if may_have_changed_since(&metadata, since) && !is_far_ahead() {
            return Version::Unsettled;
        }
        Version::Settled(Stamp::of(&metadata))
    }

    pub fn is_current(self, path: &Path) -> bool {
        match self {
            Version::Missing => !path.exists(),
            Version::Settled(stamp) => path.metadata().is_ok_and(|metadata| Stamp::of(&metadata) == stamp),
            Version::Unsettled => false,
        }
    }
}

/// For a `time` from the system's clock, which file times trail by up to a tick.
pub fn may_have_changed_since(metadata: &Metadata, time: SystemTime) -> bool {
    let tick = if has_coarse_times(metadata) { COARSE_TICK } else { TICK };
    changed_at(metadata) + tick >= time
}

/// The earliest that a file written after `time`, by the system's clock, can be stamped.
pub fn earliest_stamp(time: SystemTime) -> SystemTime {
    time - TICK
}

/// For a `time` from `earliest_stamp` or `files::file_clock`, so that no tick need be allowed for.
pub fn is_stamped_since(metadata: &Metadata, time: SystemTime) -> bool {
    if has_coarse_times(metadata) {
        return may_have_changed_since(metadata, time);
    }
    changed_at(metadata) >= time
}
