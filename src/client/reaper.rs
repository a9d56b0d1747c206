//! A tiny second process per server, which clears up after it even if lspipe is killed.
//!
//! It waits for its standard input to close. The kernel does that for us, however we end.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The first argument that makes the binary a reaper.
pub const ARGUMENT: &str = "__reap";

pub struct Reaper(Child);

/// This binary, even after an upgrade has replaced its file.
pub fn own_program() -> io::Result<Command> {
    let mut command = Command::new(if cfg!(target_os = "linux") {
        "/proc/self/exe".into()
    } else {
        std::env::current_exe()?
    });
    command.arg0("lspipe");
    Ok(command)
}

impl Reaper {
    pub fn start(group: u32, scratch: &Path) -> io::Result<Reaper> {
        let mut command = own_program()?;
        command.arg(ARGUMENT).arg(group.to_string()).arg(scratch).current_dir("/").process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Reaper)
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}

pub fn kill_group(group: u32) {
    if let Some(group) = i32::try_from(group).ok().filter(|group| *group > 1).and_then(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// The reaper's `main`.
pub fn run(group: u32, scratch: &Path) {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    kill_group(group);
    // A child that has left the group, as cargo does, still carries the server's own TMPDIR.
    let mark = [b"TMPDIR=", scratch.as_os_str().as_encoded_bytes()].concat();
    for _ in 0..3 {
        let numbers = std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let is_marked = |number: &i32| {
            std::fs::read(format!("/proc/{number}/environ"))
                .is_ok_and(|all| all.split(|byte| *byte == 0).any(|variable| variable == mark))
        };
        let killed = numbers
            .filter(is_marked)
            .filter_map(Pid::from_raw)
            .filter(|process| kill_process(*process, Signal::KILL).is_ok())
            .count();
        let _ = std::fs::remove_dir_all(scratch);
        // A dying process may just have made another, or a file.
        if killed == 0 && !scratch.exists() {
            break;
        }
    }
}
