//! A connection to a background process, and starting one.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::address::{Address, lock_folder_of};
use super::messages::{ARGUMENT, Charge, Hello, STOP, STOP_IF_UNUSED};
use crate::error::{Code, Error, Result, fail};
use crate::frontend::lines;
use crate::platform::process;
use crate::platform::sockets::{self, Stream};
use crate::printing::tell;
use crate::session::{Setup, own_program};
use crate::workspace::paths;

/// A process that takes longer to greet us is stuck.
const GREETING: Duration = Duration::from_secs(5);
/// One that takes longer to stop is killed. Its reapers end its servers, and its journal mends an open edit.
const STOPPING: Duration = Duration::from_secs(30);

pub struct Link {
    pub replies: BufReader<Stream>,
}

pub fn lost() -> Error {
    Code::Internal.because("The background process has stopped. Run the command again.")
}

fn cannot_start(cause: io::Error) -> Error {
    Code::Internal.because(format!("Cannot start the background process: {cause}"))
}

impl Link {
    /// `None` unless a process with this very setup is running.
    pub fn open(setup: &Setup, hello: &Hello) -> Option<Link> {
        let address = Address::of(setup);
        // Usually none runs, and then no config need be read to find the right one.
        address.all_sockets().first()?;
        let (_, socket) = address.resolve();
        Link::greet(&socket, hello).ok()
    }

    pub fn open_or_start(setup: &Setup, hello: &Hello) -> Result<Link> {
        let address = Address::of(setup);
        address.prepare().map_err(cannot_start)?;
        let (setup, socket) = address.resolve();
        let start_and_greet = || {
            start(&setup, &socket)?;
            for old in address.superseded_sockets() {
                let _ = say(&old, STOP_IF_UNUSED);
            }
            Link::greet(&socket, hello)
        };
        let greeted = paths::identity(&socket);
        Link::greet(&socket, hello).or_else(|cause| {
            if cause.kind() == io::ErrorKind::WouldBlock {
                set_aside(&socket, greeted).map_err(cannot_start)?;
            }
            // Twice, since the first may meet a process that is just ending.
            start_and_greet().or_else(|_| start_and_greet()).map_err(cannot_start)
        })
    }

    /// One to each of the workspace's processes.
    pub fn open_all(setup: &Setup, hello: &Hello) -> Vec<Link> {
        Address::of(setup).all_sockets().iter().filter_map(|socket| Link::greet(socket, hello).ok()).collect()
    }

    /// Returns when they and their servers are gone, with how many there were.
    pub fn stop_all(setup: &Setup) -> Result<usize> {
        let sockets = Address::of(setup).all_sockets();
        let mut stopping = Vec::new();
        for socket in &sockets {
            match say(socket, STOP) {
                Ok(stream) => stopping.push(stream),
                Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                    fail!(
                        Internal,
                        "Cannot reach the background process, as may be so in a sandbox: {cause}"
                    );
                }
                Err(_) => {}
            }
        }
        for stream in &stopping {
            see_to_its_end(stream);
        }
        for socket in &sockets {
            if let Ok(_lock) = lock_folder_of(socket) {
                remove_if_stale(socket);
            }
        }
        Ok(stopping.len())
    }

    /// Nothing has been asked yet if this fails, so it is safe to try elsewhere.
    fn greet(socket: &Path, hello: &Hello) -> io::Result<Link> {
        let stream = say(socket, &serde_json::to_string(hello)?)?;
        let mut link = Link { replies: BufReader::new(stream) };
        link.limit_waiting(Some(GREETING));
        for warning in link.read::<Vec<String>>()? {
            tell(format_args!("lspipe: warning: {warning}"));
        }
        link.limit_waiting(None);
        Ok(link)
    }

    pub fn limit_waiting(&self, limit: Option<Duration>) {
        // macOS refuses once the other end has closed. What that sent can still be read, and without waiting.
        let _ = self.replies.get_ref().set_read_timeout(limit);
    }

    pub fn sending_half(&self) -> Result<Stream> {
        self.replies.get_ref().try_clone().map_err(cannot_start)
    }

    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        self.replies.get_ref().write_all(&lines::encode(message)).map_err(|_| lost())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.read().map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => {
                Code::Timeout.because("The background process did not answer in time.")
            }
            _ => lost(),
        })
    }

    fn read<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

fn say(socket: &Path, line: &str) -> io::Result<Stream> {
    let mut stream = Stream::connect(socket)?;
    stream.write_all(format!("{line}\n").as_bytes())?;
    Ok(stream)
}

/// Returns when the process that was told to stop on `stream` is gone.
fn see_to_its_end(mut stream: &Stream) {
    let keeper = || sockets::listening_process(stream).filter(|id| process::was_started_with(*id, ARGUMENT));
    if let Some(id) = keeper() {
        process::resume(id);
    }
    let _ = stream.set_read_timeout(Some(STOPPING));
    if io::copy(&mut stream, &mut io::sink()).is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock)
        && let Some(id) = keeper()
    {
        process::kill_group(id);
        let _ = io::copy(&mut stream, &mut io::sink());
    }
}

/// Frees a stuck process's path for a successor. Its socket keeps a name that `stop` finds, which
/// differs only in the part that stands for the environment.
fn set_aside(socket: &Path, stuck: Option<u64>) -> io::Result<()> {
    let _lock = lock_folder_of(socket)?;
    // Another command may have replaced it while we waited.
    let Some(identity) = stuck.filter(|stuck| paths::identity(socket) == Some(*stuck)) else { return Ok(()) };
    let name = socket.file_name().unwrap_or_default().to_string_lossy();
    let (shared, _) = name.rsplit_once('-').unwrap_or((&name, ""));
    std::fs::rename(socket, socket.with_file_name(format!("{shared}-{:08x}", identity as u32)))
}

/// Any other failure, such as a sandbox's refusal, says nothing of the process there.
fn means_nobody_listens(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::ConnectionRefused | io::ErrorKind::NotFound)
}

/// Whether nothing listens there now.
fn remove_if_stale(socket: &Path) -> bool {
    let is_stale = Stream::connect(socket).is_err_and(|cause| means_nobody_listens(&cause));
    if is_stale {
        let _ = std::fs::remove_file(socket);
    }
    is_stale
}

/// We bind the socket and hand it over, so it takes connections before the process has even loaded.
fn start(setup: &Setup, socket: &Path) -> io::Result<()> {
    let _lock = lock_folder_of(socket)?;
    if remove_if_stale(socket) {
        let mut command = own_program()?;
        let listener = sockets::listen_for_child(socket)?;
        let charge = Charge { setup: setup.clone(), socket_identity: paths::identity(socket) };
        command.arg(ARGUMENT).arg(serde_json::to_string(&charge)?).current_dir("/");
        // It returns as soon as the process has detached itself.
        command.stdin(listener).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    }
    Ok(())
}
