//! A connection to a background process, and starting one.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::address::{Address, lock_folder_of};
use super::messages::{ARGUMENT, Hello, STOP, STOP_IF_UNUSED};
use crate::error::{Code, Error, Result};
use crate::frontend::lines;
use crate::platform::sockets::{self, Stream};
use crate::printing::tell;
use crate::session::{Session, Setup, own_program};

/// A process that takes longer to greet us is stuck.
const GREETING: Duration = Duration::from_secs(5);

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
        // Usually none runs, and then no config need be read to find the right one.
        Address::of(setup).all_sockets().first()?;
        Link::greet(&Address::of(&setup.widened()).socket(), hello).ok()
    }

    pub fn open_or_start(setup: &Setup, hello: &Hello) -> Result<Link> {
        let setup = setup.widened();
        let address = Address::of(&setup);
        address.prepare().map_err(cannot_start)?;
        let socket = address.socket();
        let start_and_greet = || {
            start(&setup, &socket)?;
            for old in address.superseded_sockets() {
                let _ = say(&old, STOP_IF_UNUSED);
            }
            Link::greet(&socket, hello)
        };
        Link::greet(&socket, hello).or_else(|cause| {
            Session::vet(&setup)?;
            if cause.kind() == io::ErrorKind::WouldBlock {
                let _ = std::fs::remove_file(&socket);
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
    pub fn stop_all(setup: &Setup) -> usize {
        let sockets = Address::of(setup).all_sockets();
        let stopping: Vec<_> = sockets.iter().filter_map(|socket| say(socket, STOP).ok()).collect();
        for mut stream in &stopping {
            let _ = stream
                .set_read_timeout(Some(GREETING * 6))
                .and_then(|()| io::copy(&mut stream, &mut io::sink()));
        }
        for socket in &sockets {
            if let Ok(_lock) = lock_folder_of(socket) {
                remove_if_stale(socket);
            }
        }
        stopping.len()
    }

    /// Nothing has been asked yet if this fails, so it is safe to try elsewhere.
    fn greet(socket: &Path, hello: &Hello) -> io::Result<Link> {
        let stream = say(socket, &serde_json::to_string(hello)?)?;
        stream.set_read_timeout(Some(GREETING))?;
        let mut link = Link { replies: BufReader::new(stream) };
        for warning in link.read::<Vec<String>>()? {
            tell(format_args!("lspipe: warning: {warning}"));
        }
        link.limit_waiting(None)?;
        Ok(link)
    }

    pub fn limit_waiting(&self, limit: Option<Duration>) -> io::Result<()> {
        self.replies.get_ref().set_read_timeout(limit)
    }

    pub fn sending_half(&self) -> Result<Stream> {
        self.replies.get_ref().try_clone().map_err(cannot_start)
    }

    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        self.replies.get_ref().write_all(&lines::encode(message)).map_err(|_| lost())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.read().map_err(|_| lost())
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

/// Whether nothing listens there now.
fn remove_if_stale(socket: &Path) -> bool {
    let is_stale = Stream::connect(socket).is_err();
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
        command.arg(ARGUMENT).arg(serde_json::to_string(setup)?).current_dir("/");
        command.stdin(listener).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    }
    Ok(())
}
