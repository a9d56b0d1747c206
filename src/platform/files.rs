//! Files: their identity, modes and owners, and names as bytes.

use std::ffi::OsString;
use std::fs::{DirBuilder, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A path that holds nothing, and below which nothing can exist.
pub const NULL_DEVICE: &str = "/dev/null";

/// The bytes of a path, as a URI or git spells them.
pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn path_from_bytes(bytes: impl Into<Vec<u8>>) -> PathBuf {
    OsString::from_vec(bytes.into()).into()
}

/// The number that tells a file from the others on its disk. A later file may get it again.
pub fn inode(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Whether it is a regular file that has a hard link, and so can be written under another name.
pub fn has_other_names(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.nlink() > 1
}

/// When the file's contents or attributes last changed. No tool can set this time back.
pub fn changed_at(metadata: &Metadata) -> SystemTime {
    since_epoch(metadata.ctime(), metadata.ctime_nsec())
}

/// Whether its file system seems to keep times in whole seconds only.
pub fn has_coarse_times(metadata: &Metadata) -> bool {
    metadata.ctime_nsec() == 0
}

/// The clock that files are stamped by. No later write gets an earlier time, which is not true of
/// `SystemTime::now`: on Linux this clock moves in ticks, and trails that one.
pub fn file_clock() -> SystemTime {
    #[cfg(target_os = "linux")]
    {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
        since_epoch(now.tv_sec, now.tv_nsec)
    }
    #[cfg(not(target_os = "linux"))]
    SystemTime::now()
}

fn since_epoch(seconds: i64, nanoseconds: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32)
}

pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

/// Creates a folder, and any missing above it, for this user alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Anyone who could enter one of our folders could read our source code, or answer in our name.
pub fn check_private(folder: &Path) -> io::Result<()> {
    let metadata = folder.symlink_metadata()?;
    if metadata.is_dir() && metadata.uid() == user() && metadata.mode() & 0o077 == 0 {
        return Ok(());
    }
    Err(io::Error::other(format!("{} must be a directory of yours with mode 700", folder.display())))
}

/// The id of the user whose rights we have.
pub fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}
