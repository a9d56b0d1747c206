//! A tiny second process per server, which clears up after it even if lspipe is killed.
//!
//! It waits for its standard input to close. The kernel does that for us, however we end.

use std::io;
use std::path::Path;
use std::process::{Child, Stdio};

use super::process::{kill_all_with, kill_group, lead_a_group, own_program};

/// The first argument that makes the binary a reaper.
pub const ARGUMENT: &str = "__reap";

pub struct Reaper(Child);

impl Reaper {
    pub fn start(group: u32, scratch: &Path) -> io::Result<Reaper> {
        let mut command = own_program()?;
        command.arg(ARGUMENT).arg(group.to_string()).arg(scratch).current_dir("/");
        lead_a_group(&mut command);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Reaper)
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}

/// The reaper's `main`.
pub fn run(group: u32, scratch: &Path) {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    kill_group(group);
    // A child that has left the group, as cargo does, still carries the server's own TMPDIR.
    let mark = [b"TMPDIR=", scratch.as_os_str().as_encoded_bytes()].concat();
    for _ in 0..3 {
        let killed = kill_all_with(&mark);
        let _ = std::fs::remove_dir_all(scratch);
        // A dying process may just have made another, or a file.
        if killed == 0 && !scratch.exists() {
            break;
        }
    }
}
