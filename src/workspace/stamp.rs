//! Telling that a file has changed without reading it.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// A digest of a file's identity, size and times. It includes the change time, which no tool can set back.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Stamp(u64);

impl Stamp {
    pub fn of(metadata: &Metadata) -> Stamp {
        Stamp::digest((metadata.ino(), metadata.len(), metadata.modified().ok(), changed_at(metadata)))
    }

    pub fn digest(value: impl Hash) -> Stamp {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Stamp(hasher.finish())
    }

    /// `None` if the file is missing, or so recently written that another write could leave the same stamp.
    pub fn settled(path: &Path) -> Option<Stamp> {
        let now = SystemTime::now();
        path.metadata()
            .ok()
            .filter(|metadata| !may_have_changed_since(metadata, now))
            .map(|metadata| Stamp::of(&metadata))
    }
}

pub fn changed_at(metadata: &Metadata) -> SystemTime {
    let since_epoch = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH + since_epoch
}

/// File times trail the clock by up to a tick: some milliseconds, or seconds on old file systems.
pub fn may_have_changed_since(metadata: &Metadata, time: SystemTime) -> bool {
    let tick = Duration::from_millis(if metadata.ctime_nsec() == 0 { 2000 } else { 20 });
    changed_at(metadata) + tick >= time
}
