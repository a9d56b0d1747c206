//! Child processes: talking to them, and what they use.

use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

const PATIENCE_MS: i32 = 300_000;

/// Ends with its input, as lspipe and every server do.
pub struct Process {
    child: Child,
    pub output: BufReader<Patient>,
}

/// Gives up on a silent process. A reader thread would add its own delay to every timing.
pub struct Patient(ChildStdout);

impl Read for Patient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut wanted = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: it points to one live entry.
        match unsafe { libc::poll(&mut wanted, 1, PATIENCE_MS) } {
            0 => Err(io::ErrorKind::TimedOut.into()),
            _ => self.0.read(buffer),
        }
    }
}

impl Process {
    pub fn start(command: &mut Command) -> Process {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.unwrap_or_else(|cause| panic!("cannot start {command:?}: {cause}"));
        Process { output: BufReader::with_capacity(1 << 16, Patient(child.stdout.take().unwrap())), child }
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.child.stdin.as_ref().unwrap().write_all(bytes).expect("the process has ended");
    }

    /// Closes its input, and gives its output and exit code.
    pub fn finish(&mut self) -> (String, Option<i32>) {
        self.child.stdin = None;
        (io::read_to_string(&mut self.output).unwrap(), self.child.wait().unwrap().code())
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.stdin = None;
        let deadline = Instant::now() + Duration::from_secs(5);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The first word after `label` in a file.
pub fn field_in(file: &str, label: &str) -> Option<String> {
    Some(std::fs::read_to_string(file).ok()?.split_once(label)?.1.split_whitespace().next()?.to_owned())
}

fn memory(id: u32, label: &str) -> Option<u64> {
    field_in(&format!("/proc/{id}/status"), label)?.parse().ok().map(|kilobytes: u64| kilobytes * 1024)
}

pub fn resident_memory(id: u32) -> u64 {
    memory(id, "VmRSS:").expect("the process has ended")
}

/// `None` once it has ended. Unlike `getrusage`, this leaves out its servers.
pub fn peak_memory(id: u32) -> Option<u64> {
    memory(id, "VmHWM:")
}

/// Of all its threads and none of its children. It can be read until the process is reaped.
pub fn cpu_time(id: u32) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each call writes to one live value.
    let failed = unsafe {
        libc::clock_getcpuclockid(id as _, &mut clock) != 0 || libc::clock_gettime(clock, &mut time) != 0
    };
    assert!(!failed, "cannot read the CPU time of process {id}");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
