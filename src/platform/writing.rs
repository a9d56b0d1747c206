//! Replacing files: modes and owners, links, and renames that destroy nothing.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, RenameFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

/// Whether [`sync_file_system`] flushes anything here.
pub const CAN_SYNC_FILE_SYSTEM: bool = cfg!(target_os = "linux");

/// Mode and owner.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Ownership {
    pub mode: u32,
    pub user: u32,
    pub group: u32,
}

impl Ownership {
    pub fn of(metadata: &Metadata) -> Ownership {
        Ownership { mode: metadata.mode() & 0o7777, user: metadata.uid(), group: metadata.gid() }
    }

    /// For a file that only the present user may read.
    pub fn private() -> Ownership {
        let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        Ownership { mode: 0o600, user, group }
    }

    pub fn owner(self) -> (u32, u32) {
        (self.user, self.group)
    }

    /// Gives `file` this mode, and this owner if we may. Returns whether it has the owner.
    pub fn give_to(self, file: &File) -> io::Result<bool> {
        // Only what differs is set, since a disk with fixed owners and modes may reject any such call.
        let present = Ownership::of(&file.metadata()?);
        let mut has_owner = present.owner() == self.owner();
        if !has_owner && fchown(file, Some(self.user), Some(self.group)).is_ok() {
            has_owner = Ownership::of(&file.metadata()?).owner() == self.owner();
        }
        if present.mode != self.mode {
            file.set_permissions(Permissions::from_mode(self.mode))?;
        }
        Ok(has_owner)
    }
}

pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

/// A new file. A private one is closed to other users until it is given its mode.
pub fn create_file(path: &Path, private: bool) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(if private { 0o600 } else { 0o666 }).open(path)
}

pub fn create_link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Returns false, having done nothing, if the file system lacks this kind of rename.
fn rename_with(from: &Path, to: &Path, flags: RenameFlags) -> io::Result<bool> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, flags) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(cause) => Err(cause.into()),
    }
}

/// Swaps two names in one step. Returns false, having done nothing, if the file system cannot.
pub fn exchange(one: &Path, other: &Path) -> io::Result<bool> {
    rename_with(one, other, RenameFlags::EXCHANGE)
}

/// A rename that fails with `AlreadyExists` rather than replace anything.
pub fn rename_no_replace(from: &Path, to: &Path) -> io::Result<()> {
    if rename_with(from, to, RenameFlags::NOREPLACE)? {
        return Ok(());
    }
    // A new hard link replaces nothing either. Without those, looking first is all that is left.
    match fs::hard_link(from, to) {
        Ok(()) => fs::remove_file(from),
        Err(_) if to.symlink_metadata().is_ok() => Err(ErrorKind::AlreadyExists.into()),
        Err(_) => fs::rename(from, to),
    }
}

/// Flushes the whole file system that holds `folder`.
#[cfg(target_os = "linux")]
pub fn sync_file_system(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
pub fn sync_file_system(_folder: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// Whether some process is known to have this regular file open for writing. Linux tells the file's
/// owner so, by denying a read lease.
#[cfg(target_os = "linux")]
pub fn is_open_for_writing(path: &Path) -> bool {
    use std::os::fd::AsRawFd;

    const F_SETSIG: libc::c_int = 10;
    /// NFS and SMB deny a lease whenever their server has granted none.
    const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

    let Ok(file) = File::open(path) else { return false };
    // SAFETY: both calls take integers only, on a descriptor that is open. Closing it ends the lease.
    // A lease that is broken before then raises a signal, so one is chosen that is ignored by default.
    let is_denied = unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) != 0
    };
    is_denied
        && io::Error::last_os_error().kind() == ErrorKind::WouldBlock
        && rustix::fs::fstatfs(&file).is_ok_and(|disk| !NETWORK_FILE_SYSTEMS.contains(&(disk.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub fn is_open_for_writing(_path: &Path) -> bool {
    false
}
