//! Waiting for the kernel's events on macOS.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::ptr::{null, null_mut};

pub struct Queue(OwnedFd);

fn event(descriptor: usize, filter: i16, notes: u32) -> libc::kevent {
    // Cleared once reported, so that a state that lasts does not wake us again and again.
    let flags = libc::EV_ADD | libc::EV_CLEAR;
    libc::kevent { ident: descriptor, filter, flags, fflags: notes, data: 0, udata: null_mut() }
}

fn checked(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

impl Queue {
    pub fn new() -> io::Result<Queue> {
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(Queue(unsafe { OwnedFd::from_raw_fd(checked(libc::kqueue())?) }))
    }

    /// The watch lasts while `watched` is open.
    pub fn watch(&self, watched: &impl AsRawFd, filter: i16, notes: u32) -> io::Result<()> {
        let change = event(watched.as_raw_fd() as usize, filter, notes);
        // SAFETY: it reads one event, and writes none.
        checked(unsafe { libc::kevent(self.0.as_raw_fd(), &change, 1, null_mut(), 0, null()) }).map(drop)
    }

    /// The flags of the next event.
    pub fn wait(&self) -> io::Result<u16> {
        let mut next = event(0, 0, 0);
        loop {
            // SAFETY: it reads no event, and writes at most one.
            match checked(unsafe { libc::kevent(self.0.as_raw_fd(), null(), 0, &mut next, 1, null()) }) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map(|_| next.flags),
            }
        }
    }
}
