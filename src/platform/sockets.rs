//! Local sockets, and the private folder that holds them.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::files::{check_private, user};

/// The system allows a socket's path about 100 bytes.
const MAX_BASE_BYTES: usize = 50;

/// The folder for this user's sockets, which need not exist. Harnesses give their children different
/// values of `XDG_RUNTIME_DIR` and `TMPDIR`, or none, so it follows from the user's id alone.
pub fn folder() -> PathBuf {
    let is_usable =
        |base: &PathBuf| base.is_absolute() && base.as_os_str().len() <= MAX_BASE_BYTES && base.is_dir();
    let chosen = std::env::var_os("LSPIPE_RUNTIME_DIR").map(PathBuf::from).filter(is_usable);
    let base = chosen.unwrap_or_else(|| {
        let of_login = PathBuf::from(format!("/run/user/{}", user()));
        if check_private(&of_login).is_ok() { of_login } else { "/tmp".into() }
    });
    base.join(format!("lspipe-{}", user()))
}

/// A new listener, as the standard input of the process that will `take_over`.
pub fn listen_for_child(socket: &Path) -> io::Result<Stdio> {
    Ok(OwnedFd::from(Listener::bind(socket)?).into())
}

/// The listener that is our standard input, and its path. Call before any other thread exists, since it
/// also detaches this process.
pub fn take_over() -> io::Result<(Listener, PathBuf)> {
    let listener = Listener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let socket = listener.local_addr()?.as_pathname().map(Path::to_owned).unwrap_or_default();
    super::process::detach()?;
    // Listening anew makes us, and not our starter, the process that `listening_process` names.
    // SAFETY: the descriptor is open, and `listen` takes only numbers.
    unsafe { libc::listen(listener.as_raw_fd(), libc::SOMAXCONN) };
    Ok((listener, socket))
}

/// The process that was listening when `stream` connected.
pub fn listening_process(stream: &Stream) -> Option<u32> {
    // Both answers begin with the process's id.
    #[cfg(target_os = "linux")]
    let (level, option) = (libc::SOL_SOCKET, libc::SO_PEERCRED);
    #[cfg(target_os = "macos")]
    let (level, option) = (libc::SOL_LOCAL, libc::LOCAL_PEERPID);
    let mut answer: [libc::pid_t; 3] = [0; 3];
    let mut size = size_of_val(&answer) as libc::socklen_t;
    // SAFETY: `answer` has `size` bytes, and outlives the call.
    unsafe { libc::getsockopt(stream.as_raw_fd(), level, option, answer.as_mut_ptr().cast(), &mut size) };
    // It stays 0 after a failure, and for a process in another namespace.
    if answer[0] > 0 { u32::try_from(answer[0]).ok() } else { None }
}

/// Returns when the other end is gone, and not when it has merely stopped sending.
#[cfg(target_os = "linux")]
pub fn wait_for_hang_up(stream: &Stream) {
    use rustix::event::{PollFd, PollFlags, poll};

    let _ = rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(stream, PollFlags::HUP)], None));
}

/// Here `poll` reports a hang-up as soon as the other end stops sending, so the writing side is watched.
#[cfg(target_os = "macos")]
pub fn wait_for_hang_up(stream: &Stream) {
    if let Ok(events) = super::kqueue::Queue::new()
        && events.watch(stream, libc::EVFILT_WRITE, 0).is_ok()
    {
        while events.wait().is_ok_and(|flags| flags & libc::EV_EOF == 0) {}
    }
}
