//! Waiting for a folder to be deleted or moved away.

use std::fs::File;
use std::io;
use std::path::Path;

use super::files::inode;

/// Returns when `folder` no longer names the folder that it names now.
pub fn wait_for_removal(folder: &Path) -> io::Result<()> {
    // While it is open, no later folder can have its number.
    let original = match File::open(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let number = inode(&original.metadata()?);
    wait_while(folder, || folder.metadata().is_ok_and(|now| inode(&now) == number))
}

/// Asks `is_there` at first, and after each change to the way to `folder`.
#[cfg(target_os = "linux")]
fn wait_while(folder: &Path, is_there: impl Fn() -> bool) -> io::Result<()> {
    use std::io::Read;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    let mut events = File::from(inotify::init(CreateFlags::CLOEXEC)?);
    // Only its parent hears of a folder's deletion for as long as any process stands in it.
    for (height, above) in folder.ancestors().enumerate() {
        let entries = if height == 1 { WatchFlags::DELETE } else { WatchFlags::empty() };
        let _ = inotify::add_watch(&events, above, WatchFlags::MOVE_SELF | entries);
    }
    let mut buffer = [0; 4096];
    while is_there() {
        match events.read(&mut buffer) {
            Err(cause) if cause.kind() != io::ErrorKind::Interrupted => return Err(cause),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(target_os = "macos")]
fn wait_while(folder: &Path, is_there: impl Fn() -> bool) -> io::Result<()> {
    let events = super::kqueue::Queue::new()?;
    let watched: Vec<_> = folder.ancestors().filter_map(|above| File::open(above).ok()).collect();
    for above in &watched {
        events.watch(above, libc::EVFILT_VNODE, libc::NOTE_DELETE | libc::NOTE_RENAME | libc::NOTE_REVOKE)?;
    }
    while is_there() {
        events.wait()?;
    }
    Ok(())
}
