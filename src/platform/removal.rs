//! Waiting for a folder to be deleted or moved away.

use std::io;
use std::path::Path;

/// Returns when `folder` no longer names the folder that it names now. Fails where the system cannot tell.
#[cfg(target_os = "linux")]
pub fn wait_for_removal(folder: &Path) -> io::Result<()> {
    use std::fs::File;
    use std::io::Read;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    use super::files::inode;

    // While it is open, no later folder can have its number.
    let original = match File::open(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let number = inode(&original.metadata()?);
    let mut events = File::from(inotify::init(CreateFlags::CLOEXEC)?);
    // Only its parent hears of a folder's deletion for as long as any process stands in it.
    for (height, above) in folder.ancestors().enumerate() {
        let entries = if height == 1 { WatchFlags::DELETE } else { WatchFlags::empty() };
        let _ = inotify::add_watch(&events, above, WatchFlags::MOVE_SELF | entries);
    }
    let mut buffer = [0; 4096];
    while folder.metadata().is_ok_and(|now| inode(&now) == number) {
        match events.read(&mut buffer) {
            Err(cause) if cause.kind() != io::ErrorKind::Interrupted => return Err(cause),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn wait_for_removal(_folder: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
