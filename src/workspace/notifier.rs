//! The kernel's list of touched files, read on demand. Only Linux has one that can be drained.

use std::path::PathBuf;

pub use platform::Notifier;

/// What was touched since the last drain, or `None` if the kernel lost track.
pub type Touched = Option<Vec<PathBuf>>;

#[cfg(target_os = "linux")]
mod platform {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    /// NFS, SMB, SMB2, CIFS, 9P, FUSE, VirtualBox and Ceph: other machines write there unseen.
    const SHARED_FILE_SYSTEMS: [u32; 8] =
        [0x6969, 0x517b, 0xfe53_4d42, 0xff53_4d42, 0x0102_1997, 0x6573_5546, 0x786f_4256, 0x00c3_6400];

    pub struct Notifier {
        descriptor: OwnedFd,
        folders: HashMap<i32, PathBuf>,
    }

    impl Notifier {
        pub fn new(root: &Path) -> Option<Notifier> {
            if SHARED_FILE_SYSTEMS.contains(&(rustix::fs::statfs(root).ok()?.f_type as u32)) {
                return None;
            }
            let descriptor = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
            Some(Notifier { descriptor, folders: HashMap::new() })
        }

        /// False if the kernel has no watch to spare.
        pub fn watch(&mut self, folder: &Path) -> bool {
            let events = WatchFlags::MODIFY
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MOVE;
            match inotify::add_watch(&self.descriptor, folder, events | WatchFlags::ONLYDIR) {
                Ok(watch) => {
                    // A moved folder keeps its watch, and is known by its new path from here on.
                    self.folders.insert(watch, folder.to_owned());
                    true
                }
                Err(cause) => !matches!(cause, Errno::NOSPC | Errno::NOMEM),
            }
        }

        pub fn drain(&mut self) -> super::Touched {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut events = inotify::Reader::new(&self.descriptor, &mut buffer);
            let (mut touched, mut complete) = (Vec::new(), true);
            loop {
                match events.next() {
                    Ok(event) if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => complete = false,
                    Ok(event) if event.events().contains(ReadFlags::IGNORED) => {
                        touched.extend(self.folders.remove(&event.wd()))
                    }
                    Ok(event) => {
                        let named = self.folders.get(&event.wd()).zip(event.file_name());
                        touched.extend(
                            named.map(|(folder, name)| folder.join(OsStr::from_bytes(name.to_bytes()))),
                        );
                    }
                    Err(cause) => return (complete && cause == Errno::AGAIN).then_some(touched),
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::path::Path;

    pub enum Notifier {}

    impl Notifier {
        pub fn new(_root: &Path) -> Option<Notifier> {
            None
        }

        pub fn watch(&mut self, _folder: &Path) -> bool {
            match *self {}
        }

        pub fn drain(&mut self) -> super::Touched {
            match *self {}
        }
    }
}
