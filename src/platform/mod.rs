//! Everything that differs between operating systems. No other folder names a Unix interface.

pub mod files;
#[cfg(target_os = "macos")]
mod kqueue;
pub mod notifier;
pub mod process;
pub mod reaper;
pub mod removal;
pub mod scripts;
pub mod signals;
pub mod sockets;
pub mod writing;
