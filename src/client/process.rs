//! A server's process: starting it, keeping its last words, and ending all that it started.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};

use super::reaper::{Reaper, kill_group};
use crate::config::launch::LaunchPlan;
use crate::error::{Code, Result};
use crate::wait::{self, lock};

const KEPT_LINES: usize = 20;
const MAX_LINE_BYTES: u64 = 1000;

/// The file given by `--log`, if any.
#[derive(Clone, Default)]
pub struct Log(Option<Arc<(File, Instant)>>);

impl Log {
    pub fn open(path: &Path) -> Result<Log> {
        // It holds the user's source code.
        let file = std::os::unix::fs::OpenOptionsExt::mode(File::options().create(true).append(true), 0o600)
            .open(path);
        let file = file.map_err(|cause| {
            Code::BadRequest.because(format!("Cannot open the log {}: {cause}", path.display()))
        })?;
        Ok(Log(Some(Arc::new((file, Instant::now())))))
    }

    pub fn write<T: std::fmt::Display>(&self, server: &str, mark: &str, text: impl FnOnce() -> T) {
        if let Some((file, opened)) = self.0.as_deref() {
            let line = format!("{:9.3} {server} {mark} {}\n", opened.elapsed().as_secs_f64(), text());
            let _ = (&*file).write_all(line.as_bytes());
        }
    }
}

pub struct Exit {
    pub status: Option<ExitStatus>,
    pub last_words: String,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.status.and_then(|status| status.code()), self.status.and_then(|status| status.signal())) {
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

#[derive(Clone)]
pub struct Process {
    pub id: u32,
    /// Closes once the process and all of its own are gone.
    ended: Receiver<()>,
    last_lines: Arc<Mutex<VecDeque<String>>>,
}

impl Process {
    pub fn start(
        launch: &LaunchPlan,
        log: &Log,
        on_exit: impl FnOnce(Exit) + Send + 'static,
    ) -> Result<(Process, ChildStdin, ChildStdout)> {
        let failed =
            |cause| Code::ServerFailed.because(format!("Cannot start {}: {cause}", launch.program.display()));
        // Servers litter the temporary folder, so each gets its own.
        let scratch = tempfile::Builder::new().prefix("lspipe-").tempdir().map_err(failed)?;
        let mut command = Command::new(&launch.program);
        command
            .args(launch.arguments())
            .env("TMPDIR", scratch.path())
            .envs(launch.environment())
            .current_dir(&launch.root);
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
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
        let (lines, log, name) = (last_lines.clone(), log.clone(), launch.name().to_owned());
        wait::spawn("stderr", move || {
            drain(errors, &lines, |line| log.write(&name, "!!", || line));
            drop(draining);
        })?;
        let process = Process { id, ended, last_lines: last_lines.clone() };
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

    /// What follows `mark` in its latest standard error. Such lines are then forgotten.
    pub fn take_said(&self, mark: &str) -> Option<String> {
        let mut lines = lock(&self.last_lines);
        let said = lines.iter().find_map(|line| Some(line.split_once(mark)?.1.to_owned()));
        lines.retain(|line| !line.contains(mark));
        said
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
