//! The kernel's list of touched files, read on demand. Only Linux has one that can be drained.

use std::path::PathBuf;

pub use system::Notifier;

/// What was touched since the last drain, or `None` if that could be anything.
pub type Touched = Option<Vec<PathBuf>>;

#[cfg(target_os = "linux")]
mod system {
    use std::collections::{HashMap, HashSet};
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

    const WRITES: WatchFlags = WatchFlags::MODIFY.union(WatchFlags::CLOSE_WRITE);

    pub struct Notifier {
        descriptor: OwnedFd,
        folders: HashMap<i32, PathBuf>,
        files: HashSet<i32>,
    }

    impl Notifier {
        pub fn new(root: &Path) -> Option<Notifier> {
            if SHARED_FILE_SYSTEMS.contains(&(rustix::fs::statfs(root).ok()?.f_type as u32)) {
                return None;
            }
            let descriptor = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
            Some(Notifier { descriptor, folders: HashMap::new(), files: HashSet::new() })
        }

        /// False if the kernel has no watch to spare.
        pub fn watch_folder(&mut self, folder: &Path) -> bool {
            let entries = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::ATTRIB;
            match inotify::add_watch(&self.descriptor, folder, WRITES | entries | WatchFlags::ONLYDIR) {
                Ok(watch) => {
                    // A moved folder keeps its watch, and is known by its new path from here on.
                    self.folders.insert(watch, folder.to_owned());
                    true
                }
                Err(cause) => !is_exhaustion(cause),
            }
        }

        /// Notices a write to this file under any of its names. False if the kernel has no watch to spare.
        pub fn watch_file(&mut self, file: &Path) -> bool {
            match inotify::add_watch(&self.descriptor, file, WRITES | WatchFlags::MASK_ADD) {
                Ok(watch) => {
                    self.files.insert(watch);
                    true
                }
                Err(cause) => !is_exhaustion(cause),
            }
        }

        pub fn drain(&mut self) -> super::Touched {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut events = inotify::Reader::new(&self.descriptor, &mut buffer);
            let mut touched = Vec::new();
            let mut is_complete = true;
            loop {
                let event = match events.next() {
                    Ok(event) => event,
                    Err(Errno::AGAIN) if is_complete => return Some(touched),
                    Err(_) => return None,
                };
                let watch = event.wd();
                if event.events().contains(ReadFlags::IGNORED) {
                    touched.extend(self.folders.remove(&watch));
                    self.files.remove(&watch);
                } else if event.events().contains(ReadFlags::QUEUE_OVERFLOW) || self.files.contains(&watch) {
                    // The kernel does not say which names a file has.
                    is_complete = false;
                } else if let Some(folder) = self.folders.get(&watch) {
                    touched.push(match event.file_name() {
                        Some(name) => folder.join(OsStr::from_bytes(name.to_bytes())),
                        None => folder.clone(),
                    });
                }
            }
        }
    }

    fn is_exhaustion(cause: Errno) -> bool {
        matches!(cause, Errno::NOSPC | Errno::NOMEM)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    pub enum Notifier {}

    impl Notifier {
        pub fn new(_root: &Path) -> Option<Notifier> {
            None
        }

        pub fn watch_file(&mut self, _file: &Path) -> bool {
            match *self {}
        }

        pub fn watch_folder(&mut self, _folder: &Path) -> bool {
            match *self {}
        }

        pub fn drain(&mut self) -> super::Touched {
            match *self {}
        }
    }
}
