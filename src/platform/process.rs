//! Processes: groups, what they use, and starting this binary again.

#[cfg(any(target_os = "macos", test))]
mod procargs;
#[cfg_attr(target_os = "linux", path = "process/linux.rs")]
#[cfg_attr(target_os = "macos", path = "process/macos.rs")]
mod system;

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// This binary. On Linux, even after an upgrade has replaced its file.
pub fn own_program() -> io::Result<Command> {
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0("lspipe");
    Ok(command)
}

/// Makes the child the leader of a new group, whose id is then its own.
pub fn lead_a_group(command: &mut Command) {
    command.process_group(0);
}

/// Goes on as a new process with no parent and no terminal, while the one that was started ends. A harness
/// may kill all descendants of a server as it closes. Call before any other thread exists.
pub(super) fn detach() -> io::Result<()> {
    // SAFETY: with only one thread, the copy holds no lock that it cannot release.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => Ok(rustix::process::setsid().map(drop)?),
        1.. => std::process::exit(0),
    }
}

pub fn kill_group(group: u32) {
    // The group 1 would mean every process.
    if let Some(group) = i32::try_from(group).ok().filter(|group| *group > 1).and_then(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Whether a process is this program, started with `argument` first.
pub fn was_started_with(id: u32, argument: &str) -> bool {
    let words = i32::try_from(id).map(system::arguments).unwrap_or_default();
    words.starts_with(format!("lspipe\0{argument}\0").as_bytes())
}

/// Lets a suspended process go on.
pub fn resume(id: u32) {
    if let Some(process) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        let _ = kill_process(process, Signal::CONT);
    }
}

/// Closes all but the standard descriptors, so that a lock or a pipe of our starter's ends with the starter.
/// Call before any file is opened, and before any other thread exists.
pub fn close_inherited_descriptors() {
    let listing = std::fs::read_dir(if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" });
    let entries = listing.into_iter().flatten().flatten();
    let numbers: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for number in numbers.into_iter().filter(|number| *number > libc::STDERR_FILENO) {
        // SAFETY: nothing in this process owns a descriptor yet. The listing's own is closed already.
        unsafe { libc::close(number) };
    }
}

pub fn killing_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Opens a file for appending that only this user can read, since a log holds their source code.
pub fn open_private_log(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}

/// Kills each process whose environment holds `variable`, written as `NAME=value`. Returns their number.
pub fn kill_all_with(variable: &[u8]) -> usize {
    let mut killed = 0;
    for id in system::all_processes() {
        if system::environment(id).split(|byte| *byte == 0).any(|each| each == variable)
            && Pid::from_raw(id).is_some_and(|process| kill_process(process, Signal::KILL).is_ok())
        {
            killed += 1;
        }
    }
    killed
}

/// The processor time that a group's processes and their finished children have used. `None` if it has none.
pub fn processor_time(group: u32) -> Option<Duration> {
    let times = system::all_processes().into_iter().filter_map(|id| system::processor_time_in(group, id));
    times.reduce(Duration::saturating_add)
}

/// The resident bytes of a group's processes.
pub fn memory(group: u32) -> u64 {
    system::all_processes().into_iter().filter_map(|id| system::memory_in(group, id)).sum()
}

pub use system::memory_available;

/// By default glibc reserves 64 MiB for each thread, and keeps large blocks once they are freed.
/// Call before any other thread exists.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes two plain numbers, and no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
    }
}
