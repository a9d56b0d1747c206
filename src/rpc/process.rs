//! A child process: starting it, keeping its last words, and ending all that it started.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};

use super::log::Log;
use crate::error::{Code, Result};
use crate::platform::process::{kill_group, killing_signal, lead_a_group};
use crate::platform::reaper::Reaper;
use crate::wait::{self, lock};

const KEPT_LINES: usize = 20;
const MAX_LINE_BYTES: u64 = 1000;

pub struct Exit {
    pub status: Option<ExitStatus>,
    pub last_words: String,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.status.and_then(|status| status.code()), self.status.and_then(killing_signal)) {
            (Some(code), _) => write!(formatter, "LSP server process exited with code {code}"),
            (_, Some(signal)) => write!(
                formatter,
                "LSP server process exited with code {} (killed by signal {signal})",
                128 + signal
            ),
            _ => write!(formatter, "LSP server process exited"),
        }?;
        if self.last_words.is_empty() { Ok(()) } else { write!(formatter, "\n{}", self.last_words) }
    }
}

/// As the value of a variable, it stands for a folder that is removed when the process ends.
pub const SCRATCH: &str = "{scratch}";

#[derive(Clone)]
pub struct Process {
    pub id: u32,
    /// Closes once the process and all of its own are gone.
    ended: Receiver<()>,
}

impl Process {
    pub fn start(
        mut command: Command,
        log: &Log,
        on_exit: impl FnOnce(Exit) + Send + 'static,
    ) -> Result<(Process, ChildStdin, ChildStdout)> {
        let program = command.get_program().to_owned();
        let failed =
            |cause| Code::ServerFailed.because(format!("Cannot start {}: {cause}", program.display()));
        // Servers litter the temporary folder, so each gets its own.
        let scratch = tempfile::Builder::new().prefix("lspipe-").tempdir().map_err(failed)?;
        if command.get_envs().all(|(name, _)| name != "TMPDIR") {
            command.env("TMPDIR", scratch.path());
        }
        let wants_scratch = command.get_envs().filter(|(_, value)| *value == Some(SCRATCH.as_ref()));
        for name in wants_scratch.map(|(name, _)| name.to_owned()).collect::<Vec<_>>() {
            command.env(name, scratch.path());
        }
        lead_a_group(&mut command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(failed)?;
        let id = child.id();
        let reaper = Reaper::start(id, scratch.path()).map_err(failed).inspect_err(|_| kill_group(id))?;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed(std::io::ErrorKind::BrokenPipe.into()));
        };

        let last_lines = Arc::new(Mutex::new(VecDeque::new()));
        let ((draining, drained), (running, ended)) = (bounded::<()>(0), bounded(0));
        let (lines, log) = (last_lines.clone(), log.clone());
        wait::spawn("stderr", move || {
            drain(errors, &lines, |line| log.write("!!", || line));
            drop(draining);
        })?;
        let process = Process { id, ended };
        wait::spawn("exit", move || {
            let status = child.wait().ok();
            drop((reaper, scratch));
            // Bounded, because a stray descendant could hold the pipe open.
            let _ = drained.recv_timeout(Duration::from_millis(500));
            on_exit(Exit { status, last_words: lock(&last_lines).make_contiguous().join("\n") });
            drop(running);
        })?;
        Ok((process, input, output))
    }

    /// Gives it `grace` to end by itself, then kills it. Returns when it is gone.
    pub fn end(&self, grace: Duration) {
        if self.ended.recv_timeout(grace) == Err(RecvTimeoutError::Timeout) {
            kill_group(self.id);
            let _ = self.ended.recv_timeout(Duration::from_secs(2));
        }
    }
}

fn drain(errors: ChildStderr, last_lines: &Mutex<VecDeque<String>>, log: impl Fn(&str)) {
    let (mut errors, mut bytes) = (BufReader::new(errors), Vec::new());
    while errors.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|count| count > 0) {
        let line = String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned();
        bytes.clear();
        log(&line);
        let mut kept = lock(last_lines);
        if kept.len() == KEPT_LINES {
            kept.pop_front();
        }
        kept.push_back(line);
    }
}
