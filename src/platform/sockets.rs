//! Local sockets, and the private folder that holds them.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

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

/// The listener that is our standard input, and its path. From now on the starter's terminal cannot end us.
pub fn take_over() -> io::Result<(Listener, PathBuf)> {
    let listener = Listener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let socket = listener.local_addr()?.as_pathname().map(Path::to_owned).unwrap_or_default();
    let _ = rustix::process::setsid();
    // Listening anew makes us, and not our starter, the process that `listening_process` names.
    // SAFETY: the descriptor is open, and `listen` takes only numbers.
    unsafe { libc::listen(listener.as_raw_fd(), libc::SOMAXCONN) };
    Ok((listener, socket))
}

/// The process that was listening when `stream` connected. Only Linux says.
pub fn listening_process(stream: &Stream) -> Option<u32> {
    #[cfg(target_os = "linux")]
    {
        let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
        let mut size = size_of::<libc::ucred>() as libc::socklen_t;
        let place = (&raw mut peer).cast();
        // SAFETY: `place` points to a `ucred` of `size` bytes, which outlives the call.
        unsafe {
            libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, place, &mut size)
        };
        // It stays 0 after a failure, and for a process in another namespace.
        if peer.pid > 0 {
            return u32::try_from(peer.pid).ok();
        }
    }
    None
}

/// Returns when the other end is gone, and not when it has merely stopped sending.
pub fn wait_for_hang_up(stream: &Stream) {
    let _ = retry_on_intr(|| poll(&mut [PollFd::new(stream, PollFlags::HUP)], None));
}
